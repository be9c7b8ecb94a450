//! One random sequence of steps on two filters that can be merged.

use std::thread;
use std::time::Duration;

use cuckoo::{
    Builder, Clock, Error, Filter, FilterView, MergeMode, Options, Refusal, Storage, Verify,
};

use super::keys::{Arguments, Batch, create_key};
use super::model::Model;
use super::subject::{
    AddResult, add_shared, add_unshared, count_keys, look_up_keys, remove_shared, remove_unshared,
};
use crate::any_filter::{AnyFilter, with_filter};
use crate::create_growing_options;
use crate::guarantees::select_length;
use crate::workloads::Random;

const STEP_COUNT: usize = 300;

#[derive(Debug, Default)]
pub struct Totals {
    pub write_count: u64,
    pub read_count: u64,
    pub rejection_count: u64,
    pub merge_count: u64,
    pub reload_count: u64,
    pub partly_split_reload_count: u64,
    pub threaded_step_count: u64,
}

/// The state that the steps share, apart from the filters and their models.
pub struct Scenario {
    random: Random,
    options: Options,
    keys: Vec<Vec<u8>>,
}

type FilterAndModel = (AnyFilter, Model);

impl Scenario {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        // Only a table of over 2,048 buckets is ever partly split.
        let min_capacity = if seed % 16 == 3 { 20_000 } else { 20 };
        let max_capacity = min_capacity
            + (random.draw_below(select_length(8_000, 400_000) as usize) >> random.draw_below(10))
                as u64;
        let (bucket_size, semi_sorted) =
            [(4, false), (4, true), (4, false), (8, false), (2, false)][random.draw_below(5)];
        let ttl = (random.draw_below(3) == 0)
            .then(|| Duration::from_millis(1 + random.draw_below(5000) as u64));
        let max_bits = if ttl.is_some() { 28 } else { 32 };
        let options = Options {
            fingerprint_bits: Some(4 + random.draw_below(max_bits - 3) as u32),
            bucket_size: Some(bucket_size),
            semi_sorted,
            ttl,
            clock: Clock::Manual,
            seed: seed.try_into().ok(),
            hash_key: seed.is_multiple_of(4).then(|| u128::from(seed).to_le_bytes()),
            // The model predicts the keys that such removals lose.
            allow_unsafe_removal: true,
            ..create_growing_options(
                max_capacity.div_ceil(1 << (random.draw_below(5) * 2)),
                if seed.is_multiple_of(5) { Options::UNLIMITED } else { max_capacity },
            )
        };
        // With more keys than the capacity, the filter is sometimes overloaded.
        let key_count = max_capacity as usize * [1, 1, 2, 3][random.draw_below(4)];
        Self { random, options, keys: (0..key_count).map(create_key).collect() }
    }

    pub fn run(mut self, totals: &mut Totals) {
        let empty = Filter::with_options(&self.options).unwrap();
        let model = Model::new(&empty, &self.keys);
        let mut other = (AnyFilter::Unshared(empty.clone()), model.clone());
        let mut current = (AnyFilter::Unshared(empty), model);
        for _ in 0..STEP_COUNT {
            let is_expiring = self.options.ttl.is_some();
            match self.random.draw_below(40) {
                0..14 => self.add(&mut current, totals),
                14..24 if is_expiring => self.advance_time(&mut current, totals),
                14..24 => self.remove(&mut current, totals),
                24..29 => self.write_concurrently(&mut current, totals),
                29..31 => self.merge(&mut current, &other, totals),
                31..33 => current.0 = self.reload(&current, totals),
                33..35 => {
                    current.0 = match current.0 {
                        AnyFilter::Unshared(filter) => {
                            AnyFilter::Shared(filter.into_sync().unwrap())
                        }
                        AnyFilter::Shared(filter) => {
                            AnyFilter::Unshared(filter.into_unshared().unwrap())
                        }
                    }
                }
                35 => with_filter!(&mut current.0, |filter| filter.shrink_to_fit().unwrap()),
                36 => self.build(&mut other),
                37 if self.random.draw_below(3) == 0 => {
                    with_filter!(&mut current.0, |filter| filter.clear());
                    current.1.clear();
                }
                _ => std::mem::swap(&mut current, &mut other),
            }
            with_filter!(&current.0, |filter| self.check_sample(filter, &current.1, totals));
        }
        for (subject, model) in [current, other] {
            let counts = with_filter!(&subject, |filter| self
                .keys
                .iter()
                .map(|key| filter.count(key))
                .collect::<Vec<_>>());
            assert!(
                counts.into_iter().eq((0..self.keys.len()).map(|index| model.get_count(index)))
            );
        }
    }

    fn generate_batch(&mut self) -> Batch {
        Batch::generate(&mut self.random, self.keys.len())
    }

    fn check_sample(&mut self, filter: &Filter<impl Storage>, model: &Model, totals: &mut Totals) {
        let batch = self.generate_batch();
        let (len, expected) =
            (batch.indices.len(), batch.indices.iter().map(|&it| model.get_count(it)));
        if self.random.draw_below(2) == 0 {
            let found = batch.with_arguments(&self.keys, |keys| look_up_keys(filter, keys, len));
            assert!(expected.map(|count| count > 0).eq(found));
        } else {
            assert!(
                expected.eq(batch.with_arguments(&self.keys, |keys| count_keys(filter, keys, len)))
            );
        }
        totals.read_count += len as u64;
        assert_eq!(filter.stats().time_ms, model.time_ms);
    }

    /// Fails unless a filter with the contents of `model` may reject a further key.
    fn check_rejection(&self, refusal: Refusal, model: &Model) {
        let Options { fingerprint_bits, bucket_size, max_capacity, .. } = self.options;
        let guarantees_capacity = fingerprint_bits >= Some(8) && bucket_size != Some(2);
        match refusal {
            Refusal::Full => {
                let key_count = model.count_distinct_keys();
                assert!(
                    !guarantees_capacity || Some(key_count) >= max_capacity,
                    "full with {key_count} keys: {:?}",
                    self.options
                );
            }
            _ => assert!(model.has_overflowed(), "{refusal}"),
        }
    }

    /// Applies the results of adds that may have been concurrent, so their order does not matter.
    fn record_adds(
        &self,
        model: &mut Model,
        adds: &[(&Batch, AddResult)],
        if_absent: bool,
        totals: &mut Totals,
    ) {
        for (batch, (added, _)) in adds {
            for (&index, _) in batch.indices.iter().zip(added).filter(|(_, is_added)| **is_added) {
                assert!(!if_absent || model.get_count(index) == 0);
                model.add(index, None);
            }
            totals.write_count += added.len() as u64;
        }
        adds.iter()
            .flat_map(|it| &it.0.indices)
            .filter(|_| if_absent)
            .for_each(|&it| model.skip(it));
        for (batch, (added, refusal)) in adds {
            match *refusal {
                Some(refusal) => self.check_rejection(refusal, model),
                None if if_absent => {
                    assert!(batch.indices.iter().all(|&it| model.get_count(it) > 0))
                }
                None => assert!(!added.contains(&false)),
            }
            totals.rejection_count += u64::from(refusal.is_some());
        }
    }

    fn add(&mut self, (subject, model): &mut FilterAndModel, totals: &mut Totals) {
        let (batch, if_absent) = (self.generate_batch(), self.random.draw_below(4) == 0);
        let len = batch.indices.len();
        let result = batch.with_arguments(&self.keys, |keys| match subject {
            AnyFilter::Unshared(filter) => add_unshared(filter, keys, len, if_absent),
            AnyFilter::Shared(filter) => add_shared(filter, keys, len, if_absent),
        });
        self.record_adds(model, &[(&batch, result)], if_absent, totals);
    }

    fn remove(&mut self, (subject, model): &mut FilterAndModel, totals: &mut Totals) {
        let mut batch = self.generate_batch();
        let mut expected_count = 0;
        // Removing an absent key is safe unless it is a false positive.
        batch.indices.retain(|&index| {
            let is_absent = model.get_count(index) == 0;
            let is_removed = model.remove(index);
            expected_count += usize::from(is_removed);
            is_absent || is_removed
        });
        let removed_count = batch.with_arguments(&self.keys, |keys| match subject {
            AnyFilter::Unshared(filter) => remove_unshared(filter, keys),
            AnyFilter::Shared(filter) => remove_shared(filter, keys),
        });
        assert_eq!(removed_count, expected_count);
        totals.write_count += batch.indices.len() as u64;
    }

    /// Also adds some keys with a shorter TTL, and sometimes sweeps.
    fn advance_time(&mut self, (subject, model): &mut FilterAndModel, totals: &mut Totals) {
        let ttl_ms = model.ttl_ms.unwrap() as usize;
        model.time_ms += (self.random.draw_below(3 * ttl_ms) >> self.random.draw_below(8)) as u64;
        with_filter!(&subject, |filter| filter.set_time(model.time_ms).unwrap());
        if self.random.draw_below(4) == 0 {
            with_filter!(&mut *subject, |filter| filter.sweep_expired().unwrap());
            assert_eq!(with_filter!(&subject, |filter| filter.len()), model.count_copies());
        }
        for index in self.generate_batch().indices.into_iter().take(50) {
            let key_ttl_ms = 1 + self.random.draw_below(ttl_ms) as u64;
            let ttl = Duration::from_millis(key_ttl_ms);
            match with_filter!(&mut *subject, |filter| filter.add_with_ttl(&self.keys[index], ttl))
            {
                Ok(()) => model.add(index, Some(key_ttl_ms)),
                Err(Error::Refused(refusal)) => self.check_rejection(refusal, model),
                Err(error) => panic!("{error}"),
            }
            totals.write_count += 1;
        }
    }

    /// Two threads add and one removes, while this one looks up keys, takes a snapshot or shrinks.
    fn write_concurrently(&mut self, (subject, model): &mut FilterAndModel, totals: &mut Totals) {
        let AnyFilter::Shared(filter) = &*subject else { return };
        let [first, second, mut removals, mut stable] = [(); 4].map(|()| self.generate_batch());
        let (if_absent, action) = (self.random.draw_below(3) == 0, self.random.draw_below(4));
        let mut after_removals = model.clone();
        removals
            .indices
            .retain(|&it| !if_absent && model.ttl_ms.is_none() && after_removals.remove(it));
        stable.indices.retain(|&index| after_removals.get_count(index) > 0);
        let keys = &self.keys;
        let add = |batch: &Batch| {
            batch.with_arguments(keys, |keys| {
                add_shared(filter, keys, batch.indices.len(), if_absent)
            })
        };
        let results = thread::scope(|scope| {
            let adders = [&first, &second].map(|batch| (batch, scope.spawn(|| add(batch))));
            let remover = scope.spawn(|| match removals.indices.len() {
                0 => 0,
                _ => removals.with_arguments(keys, |keys| remove_shared(filter, keys)),
            });
            let len = stable.indices.len();
            let found = stable.with_arguments(keys, |keys| match action {
                0 => look_up_keys(&filter.try_clone().unwrap(), keys, len),
                1 => filter.shrink_to_fit().map(|()| look_up_keys(filter, keys, len)).unwrap(),
                _ => look_up_keys(filter, keys, len),
            });
            assert!(!found.contains(&false));
            assert_eq!(remover.join().unwrap(), removals.indices.len());
            adders.map(|(batch, adder)| (batch, adder.join().unwrap()))
        });
        self.record_adds(model, &results, if_absent, totals);
        assert!(removals.indices.iter().all(|&index| model.remove(index)));
        totals.write_count += removals.indices.len() as u64;
        totals.read_count += stable.indices.len() as u64;
        totals.threaded_step_count += 1;
    }

    fn merge(
        &mut self,
        (subject, model): &mut FilterAndModel,
        source: &FilterAndModel,
        totals: &mut Totals,
    ) {
        let mode = [MergeMode::Sum, MergeMode::Union][self.random.draw_below(2)];
        let (mut merged, source_count) = (model.clone(), 1 + self.random.draw_below(2));
        (0..source_count).for_each(|_| merged.merge(&source.1, mode));
        let result = with_filter!(&mut *subject, |target| if self.random.draw_below(2) == 0 {
            with_filter!(&source.0, |it| target.merge_many(vec![it; source_count], mode))
        } else {
            let bytes = with_filter!(&source.0, |it| it.to_bytes().unwrap());
            let view = FilterView::view(&bytes, Verify::All).unwrap();
            target.merge_many(vec![&view; source_count], mode)
        });
        match result {
            Ok(()) => *model = merged,
            Err(Error::Refused(refusal)) => self.check_rejection(refusal, &merged),
            Err(error) => panic!("{error}"),
        }
        assert!(!model.has_overflowed());
        totals.merge_count += 1;
    }

    fn reload(&mut self, (subject, model): &FilterAndModel, totals: &mut Totals) -> AnyFilter {
        let bytes = with_filter!(subject, |filter| filter.to_bytes().unwrap());
        let view = FilterView::view(&bytes, Verify::All).unwrap();
        assert!(with_filter!(subject, |filter| *filter == view));
        assert!(model.ttl_ms.is_some() || view.len() == model.count_copies());
        self.check_sample(&view, model, totals);
        totals.reload_count += 1;
        totals.partly_split_reload_count += u64::from(bytes[100..104] != [0; 4]);
        let filter = match self.random.draw_below(3) {
            0 => view.try_clone(),
            1 => Filter::from_bytes(&bytes),
            _ => Filter::read_from(&bytes[..]),
        };
        let filter = filter.unwrap();
        match subject {
            AnyFilter::Unshared(_) => AnyFilter::Unshared(filter),
            AnyFilter::Shared(_) => AnyFilter::Shared(filter.into_sync().unwrap()),
        }
    }

    /// Replaces a filter with one that is built from a batch.
    fn build(&mut self, (subject, model): &mut FilterAndModel) {
        let (mut batch, mut built_model) = (self.generate_batch(), model.clone());
        let mut builder = with_filter!(&subject, |filter| Builder::new_like(filter).unwrap());
        let result = batch.with_arguments(&self.keys, |arguments| match arguments {
            Arguments::Single(keys) => keys.iter().try_for_each(|key| builder.add(key)),
            Arguments::Slices(keys) => builder.add_many(keys),
            Arguments::Integers(keys) => builder.add_many(keys),
            Arguments::Packed(keys) => builder.add_packed(keys),
        });
        batch.indices.sort_unstable();
        batch.indices.dedup();
        built_model.clear();
        built_model.time_ms = model.time_ms;
        batch.indices.iter().for_each(|&index| built_model.add(index, None));
        match result.and_then(|()| builder.build()) {
            Ok(filter) => (*subject, *model) = (AnyFilter::Unshared(filter), built_model),
            Err(Error::Refused(refusal)) => self.check_rejection(refusal, &built_model),
            Err(error) => panic!("{error}"),
        }
    }
}
