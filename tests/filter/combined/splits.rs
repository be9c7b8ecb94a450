//! Grows a filter through every size of three rounds of splits, and checks each against the model.

use std::time::Duration;

use cuckoo::{Clock, Filter, FilterView, MergeMode, Options, Storage, SyncFilter, Verify};

use super::model::Model;
use crate::reader::Reader;
use crate::{collect_keys, create_growing_options};

const TICK_MS: u64 = 1000;
/// This gives odd bucket counts at the folds 1 to 3, whose last bucket is narrower than the others.
const FINAL_BUCKET_COUNT: u64 = 18_002;
/// A step of growth takes more keys than this.
const KEYS_PER_CALL: u64 = 100;
/// The checks cover this many keys from `Walk::next_key` on.
const LATER_KEY_COUNT: u64 = 400;

/// An unshared and a shared filter that receive the same calls.
struct Walk {
    filter: Filter,
    shared: SyncFilter,
    model: Model,
    empty_model: Model,
    next_key: u64,
}

impl Walk {
    fn new(options: &Options) -> Self {
        let filter = Filter::with_options(options).unwrap();
        let keys = (0..options.max_capacity.unwrap() + LATER_KEY_COUNT)
            .map(|key| key.to_le_bytes().to_vec());
        let model = Model::new(&filter, &keys.collect::<Vec<_>>());
        let shared = filter.clone().into_sync().unwrap();
        Self { filter, shared, empty_model: model.clone(), model, next_key: 0 }
    }

    fn add(&mut self, keys: &[u64], is_batch: bool) {
        if is_batch {
            self.filter.add_many(keys, None).and(self.shared.add_many(keys, None)).unwrap();
        } else {
            keys.iter().for_each(|key| self.filter.add(key).and(self.shared.add(key)).unwrap());
        }
        keys.iter().for_each(|&key| self.model.add(key as usize, None));
    }

    fn grow_by_one_step(&mut self) {
        let slot_count = self.filter.stats().slots;
        while self.filter.stats().slots == slot_count {
            let keys = collect_keys(self.next_key..self.next_key + KEYS_PER_CALL);
            self.add(&keys, !self.next_key.is_multiple_of(3 * KEYS_PER_CALL));
            self.next_key += KEYS_PER_CALL;
        }
    }

    /// Repeats some keys, and removes others or lets them expire.
    fn change_contents(&mut self) {
        self.add(&Vec::from_iter((0..self.next_key).step_by(101)).repeat(2), true);
        let keys = (0..self.next_key).step_by(53);
        if self.model.ttl_ms.is_none() {
            let keys: Vec<_> = keys.filter(|&key| self.model.remove(key as usize)).collect();
            assert_eq!(self.filter.remove_many(&keys, None), keys.len());
            return assert!(keys.iter().all(|key| self.shared.remove(key)));
        }
        for key in self.next_key..self.next_key + 100 {
            let ttl = Duration::from_millis(1);
            self.filter.add_with_ttl(key, ttl).and(self.shared.add_with_ttl(key, ttl)).unwrap();
            self.model.add(key as usize, Some(1));
        }
        self.model.time_ms += TICK_MS;
        let time_ms = self.model.time_ms;
        self.filter.set_time(time_ms).and(self.shared.set_time(time_ms)).unwrap();
    }

    #[track_caller]
    fn assert_matches(&self, filter: &Filter<impl Storage>, model: &Model) {
        let keys = collect_keys(0..self.next_key + LATER_KEY_COUNT);
        let (mut counts, mut found) = (vec![0; keys.len()], vec![false; keys.len()]);
        filter.count_many(&keys, &mut counts);
        filter.contains_many(&keys, &mut found);
        for (index, key) in keys.into_iter().enumerate() {
            let expected = model.get_count(index);
            assert_eq!((counts[index], found[index]), (expected, expected > 0), "key {key}");
            assert!(index % 8 > 0 || filter.contains(key) == (expected > 0), "key {key}");
        }
    }

    /// Continues with a reloaded filter. Returns its fold and its split index.
    fn check_saved_forms(&mut self) -> (u64, u64) {
        let (bytes, file) =
            (self.filter.to_bytes().unwrap(), tempfile::NamedTempFile::new().unwrap());
        assert!(self.shared.to_bytes().unwrap() == bytes);
        self.assert_matches(&self.filter, &self.model);
        self.assert_matches(&self.shared, &self.model);
        self.assert_matches(&FilterView::view(&bytes, Verify::All).unwrap(), &self.model);
        let reader = Reader::new(&bytes);
        for key in (0..self.next_key + LATER_KEY_COUNT).step_by(29) {
            let key_bytes = key.to_le_bytes();
            let count = match self.model.ttl_ms {
                Some(_) => {
                    usize::from(reader.find_deadline_ms(&key_bytes) > Some(self.model.time_ms))
                }
                None => reader.count(&key_bytes),
            };
            assert_eq!(count, self.model.get_count(key as usize) as usize);
        }
        self.shared.write_to(file.as_file()).unwrap();
        #[allow(unsafe_code)]
        // SAFETY: nothing else writes to the file.
        let mapped = unsafe { FilterView::map(file.path(), Verify::All) }.unwrap();
        assert!(mapped == self.shared && mapped.try_clone().unwrap().to_bytes().unwrap() == bytes);
        self.filter = Filter::read_from(&bytes[..]).unwrap();
        reader.get_table_size()
    }

    /// Merges and shrinks copies, so that the walk itself skips no size.
    fn check_merges_and_shrinking(&self) {
        let (mut shard, mut shard_model) =
            (self.filter.new_like().unwrap(), self.empty_model.clone());
        shard_model.time_ms = self.model.time_ms;
        for key in self.next_key.saturating_sub(100)..self.next_key + 200 {
            shard.add(key).unwrap();
            shard_model.add(key as usize, None);
        }
        let (mut merged, mut model) = (self.filter.clone(), self.model.clone());
        merged.merge(&shard).and(shard.merge(&self.shared)).unwrap();
        model.merge(&shard_model, MergeMode::Sum);
        self.assert_matches(&merged, &model);
        assert!(shard == merged && merged != self.filter);

        let shrunk = merged.into_sync().unwrap();
        if model.ttl_ms.is_some() {
            model.time_ms += 14 * TICK_MS;
            shrunk.set_time(model.time_ms).unwrap();
        } else {
            let keys = (0..self.next_key).filter(|&key| key % 3 > 0 && model.remove(key as usize));
            shrunk.remove_many(&keys.collect::<Vec<_>>(), None);
        }
        shrunk.shrink_to_fit().unwrap();
        self.assert_matches(&shrunk, &model);
        let stats = shrunk.stats();
        let bucket_count = stats.slots / u64::from(stats.bucket_size);
        assert!(stats.current_load_factor > 0.35 || bucket_count == FINAL_BUCKET_COUNT.div_ceil(8));
    }
}

/// `final_slot_bits` is the width at fold 0, and the table starts at fold 3.
fn walk_through_splits(bucket_size: u32, semi_sorted: bool, final_slot_bits: u32) {
    for ttl in [None, Some(Duration::from_millis(15 * TICK_MS))] {
        // The last factor is the number of live keys per 15 keys of capacity.
        let key_count = FINAL_BUCKET_COUNT
            * u64::from(bucket_size)
            * [86, 96, 98][bucket_size as usize / 4]
            * 15
            / (100 * if ttl.is_some() { 16 } else { 15 });
        let mut walk = Walk::new(&Options {
            fingerprint_bits: Some(final_slot_bits - if ttl.is_some() { 4 } else { 0 }),
            bucket_size: Some(bucket_size),
            semi_sorted,
            ttl,
            clock: Clock::Manual,
            ..create_growing_options(key_count / 11, key_count - 1)
        });
        for (fold, step_count) in [(3, 2), (2, 3), (1, 5), (0, 1)] {
            for step in 0..step_count {
                walk.change_contents();
                assert_eq!(walk.check_saved_forms(), (fold, step * 2048));
                walk.check_merges_and_shrinking();
                if fold > 0 {
                    walk.grow_by_one_step();
                }
            }
        }
    }
}

// In each of these, the slots are wide down to fold 2, and narrow from fold 1.

#[test]
fn two_slots_match_the_model_at_every_size() {
    walk_through_splits(2, false, 31);
}

#[test]
fn four_slots_match_the_model_at_every_size() {
    walk_through_splits(4, false, 31);
}

#[test]
fn semi_sorted_buckets_match_the_model_at_every_size() {
    walk_through_splits(4, true, 31);
}

#[test]
fn eight_slots_match_the_model_at_every_size() {
    walk_through_splits(8, false, 15);
}

#[test]
fn buckets_that_shrink_to_one_word_match_the_model_at_every_size() {
    [false, true].into_iter().for_each(|semi_sorted| walk_through_splits(4, semi_sorted, 14));
}
