//! Expiring filters against an exact map of expiry times.

use std::collections::HashMap;
use std::time::Duration;

use cuckoo::{Clock, Filter, FilterView, Options, Storage, Verify};
use proptest::prelude::*;

use crate::any_filter::{AnyFilter, with_filter};
use crate::reader::Reader;
use crate::{collect_keys, create_growing_options, create_proptest_config};

const KEY_COUNT: u64 = 2500;

#[derive(Clone, Debug)]
enum Action {
    Add {
        first_key: u64,
        len: u64,
        stride: u64,
        is_batch: bool,
        if_absent: bool,
    },
    AddWithTtl {
        first_key: u64,
        ttl_percent: u64,
        if_absent: bool,
    },
    /// The step is in thousandths of the TTL, and can be negative.
    StepClock(i64),
    Sweep,
    Shrink,
    Reload {
        is_shared: bool,
    },
    MergeOther,
    SwapWithOther,
    Clear,
}

fn generate_action() -> impl Strategy<Value = Action> {
    prop_oneof![
        8 => (0..KEY_COUNT, 1..700u64, 0..3u64, any::<bool>(), any::<bool>()).prop_map(
            |(first_key, len, stride, is_batch, if_absent)| Action::Add { first_key, len, stride, is_batch, if_absent }
        ),
        3 => (0..KEY_COUNT, 1..=100u64, any::<bool>()).prop_map(|(first_key, ttl_percent, if_absent)| Action::AddWithTtl { first_key, ttl_percent, if_absent }),
        8 => prop_oneof![4 => -100..200i64, 2 => 200..1200i64, 1 => 1200..40_000i64].prop_map(Action::StepClock),
        1 => Just(Action::Sweep),
        1 => Just(Action::Shrink),
        2 => any::<bool>().prop_map(|is_shared| Action::Reload { is_shared }),
        2 => Just(Action::MergeOther),
        2 => Just(Action::SwapWithOther),
        1 => any::<bool>().prop_map(|is_clear| if is_clear { Action::Clear } else { Action::Sweep }),
    ]
}

/// Colliding keys share an entry, so the map is keyed by entry id, and is exact at any width.
#[derive(Default)]
struct Model {
    time_ms: u64,
    deadlines_ms: HashMap<u64, u64>,
}

impl Model {
    fn is_live(&self, id: u64) -> bool {
        self.deadlines_ms.get(&id).is_some_and(|&deadline_ms| self.time_ms < deadline_ms)
    }

    fn extend(&mut self, id: u64, deadline_ms: u64) {
        let current = self.deadlines_ms.entry(id).or_default();
        *current = deadline_ms.max(*current);
    }

    /// Returns whether the key is stored or extended.
    fn add(&mut self, id: u64, ttl_ms: u64, tick_ms: u64, if_absent: bool) -> bool {
        let is_skipped = if_absent && self.is_live(id);
        if !is_skipped {
            self.extend(id, (self.time_ms + ttl_ms + 1).next_multiple_of(tick_ms));
        }
        !is_skipped
    }
}

#[track_caller]
fn assert_matches_model(filter: &Filter<impl Storage>, model: &Model, ids: &[u64]) {
    let expected: Vec<_> = ids.iter().map(|&id| model.is_live(id)).collect();
    let (all_keys, mut found) = (collect_keys(0..KEY_COUNT), vec![false; ids.len()]);
    filter.contains_many(&all_keys, &mut found);
    assert!(found == expected);
    assert!(all_keys.iter().map(|key| filter.contains(key)).eq(expected));
    assert_eq!(filter.stats().time_ms, model.time_ms);
}

fn run_actions(options: &Options, actions: &[Action]) {
    let initial = Filter::with_options(options).unwrap();
    let bytes = initial.to_bytes().unwrap();
    let reader = Reader::new(&bytes);
    let ids: Vec<_> = (0..KEY_COUNT).map(|key| reader.get_entry_id(&key.to_le_bytes())).collect();
    let ttl_ms = options.ttl.unwrap().as_millis() as u64;
    let tick_ms = ttl_ms.div_ceil(15);
    let mut other =
        (AnyFilter::Shared(initial.new_like().unwrap().into_sync().unwrap()), Model::default());
    let mut current = (AnyFilter::Unshared(initial), Model::default());

    for action in actions {
        let (filter, model) = &mut current;
        match *action {
            Action::Add { first_key, len, stride, is_batch, if_absent } => {
                let keys: Vec<_> =
                    (0..len).map(|index| (first_key + index * stride) % KEY_COUNT).collect();
                let expected: Vec<_> = keys
                    .iter()
                    .map(|&key| model.add(ids[key as usize], ttl_ms, tick_ms, if_absent))
                    .collect();
                let mut added = vec![false; keys.len()];
                with_filter!(filter, |filter| match (is_batch, if_absent) {
                    (true, true) => {
                        let stored_count =
                            filter.add_many_if_absent(&keys, Some(&mut added)).unwrap();
                        assert_eq!(stored_count, expected.iter().filter(|&&it| it).count());
                    }
                    (true, false) => filter.add_many(&keys, Some(&mut added)).unwrap(),
                    (false, true) =>
                        added = keys.iter().map(|key| filter.add_if_absent(key).unwrap()).collect(),
                    (false, false) =>
                        added = keys.iter().map(|key| filter.add(key).is_ok()).collect(),
                });
                assert!(added == expected);
            }
            Action::AddWithTtl { first_key, ttl_percent, if_absent } => {
                let ttl_ms = (ttl_ms * ttl_percent).div_ceil(100);
                for key in (first_key..KEY_COUNT).take(40) {
                    let expected = model.add(ids[key as usize], ttl_ms, tick_ms, if_absent);
                    let ttl = Duration::from_millis(ttl_ms);
                    with_filter!(filter, |filter| match if_absent {
                        true =>
                            assert_eq!(filter.add_if_absent_with_ttl(key, ttl).unwrap(), expected),
                        false => filter.add_with_ttl(key, ttl).unwrap(),
                    });
                }
            }
            Action::StepClock(step) => {
                let time_ms = model.time_ms.saturating_add_signed(step * ttl_ms as i64 / 1000 + 1);
                model.time_ms = model.time_ms.max(time_ms);
                with_filter!(filter, |filter| filter.set_time(time_ms).unwrap());
            }
            Action::Sweep => with_filter!(filter, |filter| {
                filter.sweep_expired().unwrap();
                assert_eq!(
                    filter.len(),
                    model.deadlines_ms.keys().filter(|&&id| model.is_live(id)).count() as u64
                );
            }),
            Action::Shrink => with_filter!(filter, |filter| filter.shrink_to_fit().unwrap()),
            Action::Reload { is_shared } => {
                let bytes = with_filter!(filter, |filter| filter.to_bytes().unwrap());
                let view = FilterView::view(&bytes, Verify::All).unwrap();
                assert_matches_model(&view, model, &ids);
                with_filter!(&*filter, |filter| assert!(*filter == view));
                let reader = Reader::new(&bytes);
                for (key, id) in
                    (0..KEY_COUNT).zip(&ids).step_by(23).filter(|(_, id)| model.is_live(**id))
                {
                    assert_eq!(
                        reader.find_deadline_ms(&key.to_le_bytes()),
                        Some(model.deadlines_ms[id])
                    );
                }
                let loaded = Filter::from_bytes(&bytes).unwrap();
                *filter = if is_shared {
                    AnyFilter::Shared(loaded.into_sync().unwrap())
                } else {
                    AnyFilter::Unshared(loaded)
                };
            }
            Action::MergeOther => {
                with_filter!(filter, |filter| with_filter!(&other.0, |source| filter
                    .merge(source)
                    .unwrap()));
                model.time_ms = model.time_ms.max(other.1.time_ms);
                other
                    .1
                    .deadlines_ms
                    .iter()
                    .for_each(|(&id, &deadline_ms)| model.extend(id, deadline_ms));
            }
            Action::SwapWithOther => std::mem::swap(&mut current, &mut other),
            Action::Clear => {
                with_filter!(filter, |filter| filter.clear());
                *model = Model::default();
            }
        }
        with_filter!(&current.0, |filter| assert_matches_model(filter, &current.1, &ids));
    }
}

proptest! {
    #![proptest_config(create_proptest_config(300))]
    #[test]
    fn an_expiring_filter_matches_a_map_of_expiry_times(
        (bucket_size, semi_sorted) in prop::sample::select(&[(4u32, false), (4, true), (2, false), (8, false)]),
        fingerprint_bits in 8..=28u32,
        hash_key in prop::option::weighted(0.2, Just([7; 16])),
        capacity in prop::sample::select(&[50, 50, 700, 700, KEY_COUNT, KEY_COUNT, 9000]),
        // The larger maximums give wide slots, and can give a partly split table.
        max_capacity in prop::sample::select(&[KEY_COUNT, KEY_COUNT, KEY_COUNT, 100_000, Options::UNLIMITED]),
        ttl_ms in prop::sample::select(&[1, 14, 16, 1000, 3_600_000u64]),
        actions in prop::collection::vec(generate_action(), 1..60),
    ) {
        let options = Options {
            bucket_size: Some(bucket_size),
            semi_sorted,
            fingerprint_bits: Some(fingerprint_bits),
            ttl: Some(Duration::from_millis(ttl_ms)),
            clock: Clock::Manual,
            hash_key,
            ..create_growing_options(capacity.min(max_capacity), max_capacity)
        };
        run_actions(&options, &actions);
    }
}
