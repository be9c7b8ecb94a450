//! `IncrementalFilter`, compared with a plain filter and with one that keeps no progress.

use std::time::Duration;

use cuckoo::{Clock, Filter, IncrementalFilter, Options, Relocator};

use crate::{collect_keys, create_filled_filter, create_growing_options};

/// The filters double in steps from this size.
const CAPACITY: u64 = 260_000;

/// Three filters that receive the same calls.
struct Filters {
    incremental: IncrementalFilter,
    /// Its next table is discarded before each call, as after a reload.
    restarted: IncrementalFilter,
    plain: Filter,
    next_key: u64,
}

/// Makes the same call on all three filters, whose results must be equal.
macro_rules! call_all {
    ($filters:expr, $($call:tt)+) => {{
        let filters: &mut Filters = $filters;
        filters.restarted.get_mut();
        let expected = filters.plain.$($call)+.unwrap();
        assert_eq!(filters.incremental.$($call)+.unwrap(), expected);
        assert_eq!(filters.restarted.$($call)+.unwrap(), expected);
    }};
}

impl Filters {
    fn new(options: &Options) -> Self {
        let plain = create_filled_filter(options, options.capacity);
        let [incremental, restarted] = [plain.clone().into(), plain.clone().into()];
        Self { incremental, restarted, plain, next_key: options.capacity }
    }

    fn add_next_key(&mut self) {
        let key = self.next_key;
        call_all!(self, add(key));
        self.next_key += 1;
    }

    fn has_next_table(&self) -> bool {
        self.incremental.get_heap_usage().next_table_bytes > 0
    }

    fn start_doubling(&mut self) {
        while !self.has_next_table() {
            self.add_next_key();
        }
        (0..30).for_each(|_| self.add_next_key());
    }

    /// Calls `interleave` before each add, until the table doubles.
    fn finish_doubling(&mut self, mut interleave: impl FnMut(&mut Self, u64)) {
        let slot_count = self.incremental.stats().slots;
        let mut had_next_table = false;
        while self.incremental.stats().slots == slot_count {
            interleave(self, self.next_key - CAPACITY);
            had_next_table = self.has_next_table();
            self.add_next_key();
        }
        assert!(had_next_table && !self.has_next_table());
        assert!(*self.incremental == self.plain);
        assert!(self.incremental.to_bytes().unwrap() == self.restarted.to_bytes().unwrap());
    }
}

fn create_incremental_options() -> Options {
    create_growing_options(CAPACITY, 8 * CAPACITY)
}

fn create_expiring_options() -> Options {
    Options {
        ttl: Some(Duration::from_secs(15)),
        clock: Clock::Manual,
        ..create_incremental_options()
    }
}

#[test]
fn every_layout_doubles_during_adds_and_removals() {
    let plain = [(2, 17, false), (4, 9, false), (4, 14, false), (4, 29, false), (8, 12, false)];
    for (bucket_size, bits, semi_sorted) in plain.into_iter().chain([(4, 11, true), (4, 20, true)])
    {
        let (bucket_size, fingerprint_bits) = (Some(bucket_size), Some(bits));
        let options =
            Options { bucket_size, fingerprint_bits, semi_sorted, ..create_incremental_options() };
        Filters::new(&options).finish_doubling(|filters, old_key| {
            if old_key.is_multiple_of(3) {
                call_all!(filters, try_remove(old_key));
                call_all!(filters, add_if_absent(old_key + 1));
                call_all!(filters, add(old_key + 2));
            }
        });
    }
}

#[test]
fn only_a_filter_past_its_capacity_allocates_the_next_table() {
    let mut filter =
        IncrementalFilter::from(Filter::with_options(&create_incremental_options()).unwrap());
    (0..CAPACITY).for_each(|key| filter.add(key).unwrap());
    assert_eq!(filter.get_heap_usage().next_table_bytes, 0);

    let mut filters = Filters::new(&create_incremental_options());
    filters.start_doubling();
    let expected_bytes = filters.incremental.get_heap_usage().next_table_bytes;
    filters.finish_doubling(|_, _| {});
    assert_eq!(filters.incremental.get_heap_usage().table_bytes, expected_bytes);
}

#[test]
fn removals_free_the_next_table() {
    let mut filters = Filters::new(&create_incremental_options());
    filters.start_doubling();
    (0..CAPACITY / 50).for_each(|key| call_all!(&mut filters, try_remove(key)));
    assert!(!filters.has_next_table());
    filters.finish_doubling(|_, _| {});
}

#[test]
fn a_write_through_get_mut_applies_to_the_doubled_table() {
    let mut filters = Filters::new(&create_incremental_options());
    filters.start_doubling();
    let Filters { incremental, restarted, plain, .. } = &mut filters;
    for filter in [incremental.get_mut(), restarted.get_mut(), plain] {
        assert_eq!(filter.remove_many(&collect_keys(0..200), None), 200);
    }
    filters.finish_doubling(|_, _| {});
}

#[test]
fn repeats_take_no_slot_and_survive_a_doubling() {
    let mut filters = Filters::new(&create_incremental_options());
    filters.start_doubling();
    let used_slot_count = filters.incremental.stats().used_slots;
    (0..400).chain([0u64; 20]).for_each(|key| call_all!(&mut filters, add(key)));
    assert_eq!(filters.incremental.stats().used_slots, used_slot_count);
    filters.finish_doubling(|_, _| {});
    assert_eq!(filters.incremental.count(0u64), 22);
}

#[test]
fn no_add_scans_the_table_for_earlier_repeats() {
    let mut plain = create_filled_filter(&create_incremental_options(), 50);
    (0..7).for_each(|_| plain.add_many(&collect_keys(0..50), None).unwrap());
    assert_eq!(plain.stats().used_slots, 400);
    let mut filter = IncrementalFilter::from(plain);
    (50..CAPACITY + 10_000).for_each(|key| filter.add(key).unwrap());
    // Only collisions are in counters. A scan would also have moved the 350 repeats there.
    let stats = filter.stats();
    assert!(stats.slots > 2 * CAPACITY && stats.len - stats.used_slots < 100);
}

#[test]
fn sweeps_and_ttl_extensions_apply_to_the_doubled_table() {
    let [short_ttl, full_ttl] = [1, 15_000].map(Duration::from_millis);
    // The add that sweeps can log few removals, but not many.
    for (expiring_key_count, is_explicit) in [(5, false), (300, false), (5, true)] {
        let mut filters = Filters::new(&create_expiring_options());
        for key in u64::MAX - expiring_key_count..u64::MAX {
            call_all!(&mut filters, add_with_ttl(key, short_ttl));
        }
        filters.start_doubling();
        call_all!(&mut filters, set_time(1000));
        if is_explicit {
            call_all!(&mut filters, sweep_expired());
        }
        filters.finish_doubling(|filters, old_key| {
            call_all!(filters, add_with_ttl(old_key, full_ttl));
            call_all!(filters, add_if_absent_with_ttl(old_key + 1, full_ttl));
        });
    }
}

/// Copies each allocation, and sums their sizes.
#[derive(Default)]
struct CopyingRelocator {
    relocated_bytes: usize,
}

impl Relocator for CopyingRelocator {
    fn relocate_vec<T>(&mut self, items: &mut Vec<T>) {
        self.relocated_bytes += items.capacity() * size_of::<T>();
        let mut copy = Vec::with_capacity(items.capacity());
        copy.append(items);
        *items = copy;
    }

    fn relocate_box<T>(&mut self, value: Box<T>) -> Box<T> {
        self.relocated_bytes += size_of::<T>();
        Box::new(*value)
    }
}

#[test]
fn relocation_visits_every_allocation_and_keeps_the_contents() {
    let mut filter = IncrementalFilter::from(create_filled_filter(
        &create_growing_options(10_000, 20_000),
        5000,
    ));
    (0..50_000u64).for_each(|index| filter.add(index % 5000).unwrap());
    let (expected, usage) = (filter.to_bytes().unwrap(), filter.get_heap_usage());
    let mut relocator = CopyingRelocator::default();
    filter.relocate(&mut relocator);
    assert!(usage.counter_bytes > 0);
    assert_eq!(relocator.relocated_bytes as u64, usage.table_bytes + usage.counter_bytes);
    assert!(filter.to_bytes().unwrap() == expected);
}
