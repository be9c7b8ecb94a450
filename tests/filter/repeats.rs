//! Repeated keys and overflow counters.

use std::collections::HashMap;

use cuckoo::{Error, Filter, FilterView, MergeMode, Options, Refusal, Storage, Verify};
use proptest::prelude::*;

use crate::reader::Reader;
use crate::workloads::{generate_random, generate_zipf_keys, repeat_keys};
use crate::{
    HEADER_SIZE, assert_contains_all, collect_keys, create_filled_filter, create_growing_options,
    create_options, create_proptest_config,
};

fn has_counters(filter: &Filter<impl Storage>) -> bool {
    filter.stats().used_slots < filter.len()
}

fn count_keys(keys: &[u64]) -> HashMap<u64, u32> {
    let mut counts = HashMap::new();
    keys.iter().for_each(|&key| *counts.entry(key).or_default() += 1);
    counts
}

#[track_caller]
fn assert_counts(filter: &Filter<impl Storage>, expected: &HashMap<u64, u32>) {
    assert_eq!(filter.len(), expected.values().map(|&count| u64::from(count)).sum::<u64>());
    assert!(
        expected.iter().all(|(key, &count)| filter.count(key) >= count && filter.contains(key))
    );
}

/// Adds `stream`, checks every count, and removes it again.
#[track_caller]
fn check_stream(options: &Options, stream: &[u64]) -> Filter {
    let mut filter = Filter::with_options(options).unwrap();
    filter.add_many(stream, None).unwrap();
    assert_counts(&filter, &count_keys(stream));
    let mut emptied = filter.clone();
    assert_eq!(emptied.remove_many(stream, None), stream.len());
    assert!(emptied.to_bytes().unwrap()[HEADER_SIZE..].iter().all(|&byte| byte == 0));
    filter
}

#[test]
fn a_few_repeated_keys_leave_the_capacity_to_new_keys() {
    let stream = [repeat_keys(0..2000, 8), collect_keys(2000..1_000_000)].concat();
    for options in [create_options(1_000_000), create_growing_options(1_000_000, 1_000_000_000)] {
        assert_eq!(
            check_stream(&options, &stream).stats().slots,
            create_filled_filter(&options, 0).stats().slots
        );
    }
}

#[test]
fn a_zipf_write_log_is_accepted() {
    let filter = check_stream(&create_options(500_000), &generate_zipf_keys(500_000, 2_000_000, 1));
    assert!(filter.len() == 2_000_000 && filter.stats().used_slots < 400_000);
}

#[test]
fn a_million_keys_can_be_imported_twice() {
    let filter = check_stream(&create_options(2_000_000), &collect_keys(0..1_000_000).repeat(2));
    assert!(filter.stats().used_slots < 2_000_000);
}

#[test]
fn a_filter_accepts_its_capacity_regardless_of_repeats() {
    let encodings = [(2, false), (4, false), (4, true), (8, false)];
    for (trial, capacity) in (1..).zip([1, 7, 100, 960, 3000, 20_000].repeat(16)) {
        let (bucket_size, semi_sorted) = encodings[trial as usize % 5 % 4];
        let max_capacity = capacity << (trial % 3 * 3).min(4);
        let (bucket_size, seed) = (Some(bucket_size), u64::try_into(trial).ok());
        let options = Options {
            bucket_size,
            semi_sorted,
            seed,
            false_positive_rate: Some(0.01),
            ..create_growing_options(capacity, max_capacity)
        };
        let initial_slot_count = create_filled_filter(&options, 0).stats().slots;
        let repeated_count = (capacity >> (generate_random(trial, 0) % 11)).max(1);
        let repeats = repeat_keys(0..repeated_count, 1 + generate_random(trial, 1) as usize % 20);
        let mut shuffled = [&repeats[..], &collect_keys(0..capacity)].concat();
        let streams = [shuffled.clone(), [&collect_keys(0..capacity)[..], &repeats].concat(), {
            let mut index = 0..;
            shuffled.sort_by_cached_key(|_| generate_random(trial, index.next().unwrap()));
            shuffled
        }];
        for stream in streams {
            assert_eq!(
                check_stream(&options, &stream).stats().slots,
                initial_slot_count,
                "trial {trial}"
            );
        }
    }
}

#[test]
fn rare_repeats_neither_fill_nor_grow_a_large_table() {
    for repeated_count in [1, 300, 1500, 12_000] {
        let stream = [collect_keys(0..repeated_count), collect_keys(0..400_000)].concat();
        for options in [create_options(400_000), create_growing_options(400_000, 3_200_000)] {
            let (mut filter, options) =
                (create_filled_filter(&options, 0), Options { load_factor: Some(0.97), ..options });
            for filter in [&mut filter, &mut create_filled_filter(&options, 0)] {
                let initial_slot_count = filter.stats().slots;
                filter.add_many(&stream, None).unwrap();
                assert_eq!(filter.stats().slots, initial_slot_count);
            }
        }
    }
}

#[test]
fn a_key_that_fills_its_buckets_is_counted_at_the_growth_trigger() {
    for distinct_count in 985..1000 {
        let mut filter = create_filled_filter(
            &Options { load_factor: Some(0.5), ..create_growing_options(1000, 64_000) },
            distinct_count,
        );
        filter.add_many(&["hot"; 20], None).unwrap();
        assert_eq!((filter.stats().slots, filter.count("hot")), (2000, 20));
        filter.add_many(&collect_keys(distinct_count..1100), None).unwrap();
        assert_eq!(filter.stats().slots, 4000);
    }
}

#[test]
fn distinct_keys_create_no_counter_even_when_a_fixed_filter_overflows() {
    for (seed, capacity) in (1..).zip([30, 500, 4000, 30_000, 300_000].repeat(3)) {
        let false_positive_rate = Some([0.001, 0.01, 0.05][seed as usize % 3]);
        let options = Options {
            false_positive_rate,
            seed: u64::try_into(seed).ok(),
            ..create_options(capacity)
        };
        let mut filter = create_filled_filter(&options, capacity);
        assert_eq!(
            filter.add_many(&collect_keys(capacity..capacity * 11 / 10 + 40), None),
            Err(Refusal::Full)
        );
        assert!(!has_counters(&filter), "seed {seed}");
    }
}

#[test]
fn a_filter_that_overflowed_accepts_repeats_again_after_removals() {
    let mut filter = create_filled_filter(&create_options(20_000), 20_000);
    let extra_keys: Vec<_> = (20_000..21_000).filter(|key| filter.add(key).is_ok()).collect();
    assert!(extra_keys.len() < 1000);
    for key in extra_keys.into_iter().chain(0..1000) {
        assert!(filter.remove(key));
        let _ = filter.add(5000 + key % 1000);
    }
    filter.add_many(&collect_keys(0..1000), None).unwrap();
}

#[test]
fn removing_the_last_counter_releases_the_counters() {
    let mut filter = create_filled_filter(&create_options(1000), 500);
    let (initial_memory_bytes, initial_size) =
        (filter.stats().memory_bytes, filter.serialized_size());
    filter.add_many(&["hot"; 300], None).unwrap();
    assert!(filter.count("hot") == 300 && filter.serialized_size() > initial_size);
    assert!(filter.stats().memory_bytes > initial_memory_bytes);
    assert_eq!(filter.remove_many(&["hot"; 301], None), 300);
    assert_eq!(
        (filter.stats().memory_bytes, filter.serialized_size()),
        (initial_memory_bytes, initial_size)
    );
}

#[test]
fn a_count_is_limited_to_u32_max() {
    let mut filter = create_filled_filter(&create_options(1000), 0);
    let mut single = filter.clone();
    single.add("hot").unwrap();
    for _ in 0..32 {
        filter.merge_many([&filter.clone(), &single], MergeMode::Sum).unwrap();
    }
    assert_eq!((filter.count("hot"), filter.len()), (u32::MAX, u32::MAX.into()));
    let (original, shared) = (filter.clone(), filter.clone().into_sync().unwrap());
    assert_eq!([filter.add("hot"), shared.add("hot")], [Err(Refusal::TooManyCopies); 2]);
    assert!(matches!(filter.merge(&single), Err(Error::Refused(Refusal::TooManyCopies))));
    assert!(
        filter == original && Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap() == original
    );

    let (batch, mut added) = (["hot", "cold"].repeat(20), [false; 40]);
    assert_eq!(filter.add_many(&batch, Some(&mut added)), Err(Refusal::TooManyCopies));
    assert_eq!(added[..], [false, true].repeat(20));
    let overflow = batch.into_iter().map(String::from).chain((0..2000).map(|key| key.to_string()));
    assert_eq!(filter.add_many(&overflow.collect::<Vec<_>>(), None), Err(Refusal::Full));
}

#[test]
fn counters_take_few_bits_per_repeated_key() {
    for (key_count, repeated_count) in [(200_000, 2000), (1_000_000, 10_000), (200_000, 200_000)] {
        for (options, max_bits) in [
            (create_options(key_count), 40),
            (create_growing_options(key_count, 1_000_000_000), 48),
        ] {
            let mut filter = create_filled_filter(&options, key_count);
            let table_bytes = filter.stats().memory_bytes;
            filter.add_many(&repeat_keys(0..repeated_count, 9), None).unwrap();
            let counter_bytes = filter.stats().memory_bytes - table_bytes;
            assert!(
                counter_bytes <= repeated_count * max_bits / 8 + 4096,
                "{counter_bytes} bytes for {repeated_count} keys"
            );
        }
    }
}

#[test]
fn shrinking_discounts_repeats_and_compacts_the_counters() {
    let mut filter = create_filled_filter(&create_growing_options(1000, 1_000_000), 100_000);
    filter.add_many(&repeat_keys(0..10_000, 2), None).unwrap();
    filter.remove_many(&collect_keys(10_000..100_000), None);
    let original = filter.clone();
    filter.shrink_to_fit().unwrap();
    assert!(filter == original);
    assert_eq!(
        filter.stats().slots,
        create_filled_filter(&create_growing_options(1000, 1_000_000), 10_000).stats().slots
    );

    filter.remove_many(&repeat_keys(1000..10_000, 2), None);
    let memory_bytes = filter.stats().memory_bytes;
    filter.shrink_to_fit().unwrap();
    assert!(filter.stats().memory_bytes < memory_bytes - 20_000 && filter.count(0) >= 3);
}

#[test]
fn every_serialized_form_keeps_the_counters() {
    let stream = generate_zipf_keys(5000, 60_000, 2);
    let filter = check_stream(&create_growing_options(100, 5000), &stream);
    let (bytes, directory) = (filter.to_bytes().unwrap(), tempfile::tempdir().unwrap());
    assert!(has_counters(&filter) && bytes.len() == filter.serialized_size());
    assert_eq!(Filter::serialized_size_of(&bytes).unwrap(), bytes.len() as u64);

    let (path, shared) = (directory.path().join("filter"), filter.clone().into_sync().unwrap());
    shared.save(&path).unwrap();
    #[allow(unsafe_code)]
    // SAFETY: nothing else writes to the file.
    let mapped = unsafe { FilterView::map(&path, Verify::All) }.unwrap();
    assert_counts(&mapped, &count_keys(&stream));
    let view_bytes = FilterView::view(&bytes, Verify::All).unwrap().stats().memory_bytes;
    assert_eq!(mapped.stats().memory_bytes, view_bytes + (bytes.len() - HEADER_SIZE) as u64);
    for copy in
        [Filter::load(&path), Filter::read_from(&bytes[..]), mapped.try_clone(), shared.try_clone()]
    {
        assert!(copy.unwrap().to_bytes().unwrap() == bytes);
    }
    for chunk_size in [1, 7, 4096, 5001] {
        let mut buffer = vec![0; chunk_size];
        for (index, expected) in bytes.chunks(chunk_size).enumerate().skip(HEADER_SIZE / chunk_size)
        {
            let len = filter.serialize_at(index * chunk_size, &mut buffer);
            assert_eq!(&buffer[..len], expected);
            let len = mapped.serialize_at(index * chunk_size, &mut buffer);
            assert_eq!(&buffer[..len], expected);
        }
        assert_eq!(
            [bytes.len(), usize::MAX].map(|offset| filter.serialize_at(offset, &mut buffer)),
            [0, 0]
        );
    }
}

#[derive(Clone, Debug)]
enum Call {
    Add(Vec<u64>),
    /// Removes up to `count` copies of each stored key that is a multiple of `divisor`.
    Remove {
        divisor: u64,
        count: u32,
    },
    Merge(Vec<Vec<u64>>, MergeMode),
    Shrink,
    Reload,
}

const KEY_COUNT: u64 = 3000;

fn generate_stream() -> impl Strategy<Value = Vec<u64>> {
    (1..=KEY_COUNT, 0..13u32, any::<u64>(), 0..3).prop_map(
        |(key_count, len_log2, seed, distribution)| match distribution {
            0 => generate_zipf_keys(key_count, 1 << len_log2, seed),
            1 => (0..1 << len_log2).map(|index| generate_random(seed, index) % key_count).collect(),
            _ => vec![key_count - 1; 1 << len_log2],
        },
    )
}

fn generate_calls() -> impl Strategy<Value = Vec<Call>> {
    let mode = prop::sample::select(&[MergeMode::Sum, MergeMode::Union]);
    let call = prop_oneof![
        5 => generate_stream().prop_map(Call::Add),
        3 => (1..4u64, prop::sample::select(&[1, 3, u32::MAX])).prop_map(|(divisor, count)| Call::Remove { divisor, count }),
        3 => (prop::collection::vec(generate_stream(), 0..4), mode).prop_map(|(streams, mode)| Call::Merge(streams, mode)),
        1 => Just(Call::Shrink),
        2 => Just(Call::Reload),
    ];
    prop::collection::vec(call, 1..14)
}

fn compare_with_multiset(options: &Options, calls: &[Call]) {
    let mut filter = Filter::with_options(options).unwrap();
    // The reference filter is shared, removes keys individually, and is never reloaded.
    let reference_filter = filter.new_like().unwrap().into_sync().unwrap();
    // Colliding keys share one count, so the model is keyed by entry.
    let empty_bytes = filter.to_bytes().unwrap();
    let reader = Reader::new(&empty_bytes);
    let get_id = |key: &u64| reader.get_entry_id(&key.to_le_bytes());
    let representatives: HashMap<_, _> = (0..KEY_COUNT).map(|key| (get_id(&key), key)).collect();
    let count_entries = |keys: &[u64]| {
        count_keys(&keys.iter().map(|key| representatives[&get_id(key)]).collect::<Vec<_>>())
    };
    let mut model = HashMap::<u64, u32>::new();
    let combine = |model: &mut HashMap<u64, u32>, keys: &[u64], mode| {
        for (key, count) in count_entries(keys) {
            let total = model.entry(key).or_default();
            *total = if mode == MergeMode::Sum { *total + count } else { count.max(*total) };
        }
    };
    for call in calls {
        match call {
            Call::Add(keys) => {
                filter.add_many(keys, None).unwrap();
                reference_filter.add_many(keys, None).unwrap();
                combine(&mut model, keys, MergeMode::Sum);
            }
            &Call::Remove { divisor, count } => {
                let mut keys = Vec::new();
                for key in (0..KEY_COUNT).step_by(divisor as usize) {
                    let total = model.entry(key).or_default();
                    keys.extend(std::iter::repeat_n(key, count.min(*total) as usize));
                    *total = total.saturating_sub(count);
                }
                assert_eq!(filter.remove_many(&keys, None), keys.len());
                assert!(keys.iter().all(|key| reference_filter.remove(key)));
            }
            Call::Merge(streams, mode) => {
                let sources: Vec<_> =
                    streams.iter().map(|keys| check_stream(options, keys)).collect();
                filter.merge_many(&sources, *mode).unwrap();
                reference_filter.merge_many(&sources, *mode).unwrap();
                streams.iter().for_each(|keys| combine(&mut model, keys, *mode));
            }
            Call::Shrink => filter.shrink_to_fit().and(reference_filter.shrink_to_fit()).unwrap(),
            Call::Reload => filter = Filter::read_from(&filter.to_bytes().unwrap()[..]).unwrap(),
        }
        assert_eq!(filter.len(), model.values().map(|&count| u64::from(count)).sum::<u64>());
        for key in representatives.values() {
            let expected = model.get(key).copied().unwrap_or(0);
            assert_eq!(
                (filter.count(key), reference_filter.count(key), filter.contains(key)),
                (expected, expected, expected > 0)
            );
        }
        assert!(filter.to_bytes().unwrap() == reference_filter.to_bytes().unwrap());
    }
    let bytes = filter.to_bytes().unwrap();
    let (reader, view) = (Reader::new(&bytes), FilterView::view(&bytes, Verify::All).unwrap());
    assert!(view == filter);
    for key in (0..KEY_COUNT).step_by(17) {
        assert_eq!(
            (reader.count(&key.to_le_bytes()), view.count(key)),
            (filter.count(key) as usize, filter.count(key))
        );
    }
    assert_contains_all(
        &view,
        &model.into_iter().filter(|&(_, count)| count > 0).map(|(key, _)| key).collect::<Vec<_>>(),
    );
}

proptest! {
    #![proptest_config(create_proptest_config(150))]

    #[test]
    fn counts_equal_those_of_a_multiset(
        (bucket_size, semi_sorted) in prop::sample::select(&[(2, false), (4, false), (4, true), (8, false)]),
        rate in prop::sample::select(&[0.05, 0.001, 1e-7, 1e-13]),
        capacity in prop::sample::select(&[1, 500, KEY_COUNT]),
        seed in 1..u64::MAX,
        calls in generate_calls(),
    ) {
        let options = Options {
            bucket_size: Some(bucket_size),
            false_positive_rate: Some(rate),
            seed: seed.try_into().ok(),
            allow_unsafe_removal: true,
            semi_sorted,
            ..create_growing_options(capacity, KEY_COUNT)
        };
        compare_with_multiset(&options, &calls);
    }
}
