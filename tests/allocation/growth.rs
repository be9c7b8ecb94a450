//! The allocations of a growing filter.

use std::time::Duration;

use cuckoo::{Clock, Filter, Options};

use crate::{LIVE_BYTES, PEAK_BYTES, count_failed_attempts, fail_each_allocation};

fn create_growing_options(max_capacity: u64) -> Options {
    Options {
        capacity: 1,
        max_capacity: Some(max_capacity),
        seed: 1.try_into().ok(),
        ..Options::default()
    }
}

fn create_filled_filter(keys: std::ops::Range<u64>) -> Filter {
    let mut filter = Filter::with_options(&create_growing_options(1_000_000_000)).unwrap();
    filter.add_many(&keys.collect::<Vec<_>>(), None).unwrap();
    filter
}

/// Returns the most bytes that `call` held at one time.
fn measure_peak_bytes(call: impl FnOnce()) -> u64 {
    LIVE_BYTES.set(0);
    PEAK_BYTES.set(0);
    call();
    PEAK_BYTES.get() as u64
}

/// The documented bound allows 4 MiB, which would hide a fault at these sizes.
const SLACK_BYTES: f64 = 300_000.0;

#[test]
fn the_peak_memory_stays_within_the_bound_at_every_key_count() {
    let ttl = Some(Duration::from_hours(1));
    let cases = [
        create_growing_options(1_500_000),
        create_growing_options(1_000_000_000),
        Options { ttl, clock: Clock::Manual, ..create_growing_options(Options::UNLIMITED) },
    ];
    for options in cases {
        measure_peak_bytes(|| {
            let mut filter = Filter::with_options(&options).unwrap();
            let stats = filter.stats();
            let slot_bits =
                f64::from(stats.fingerprint_bits + if options.ttl.is_some() { 4 } else { 0 });
            for key_count in (1000..=1_500_000).step_by(1000) {
                let keys: [u64; 1000] = std::array::from_fn(|index| key_count - index as u64);
                filter.add_many(&keys, None).unwrap();
                let n = key_count as f64;
                let bits_per_key =
                    (slot_bits + (stats.max_capacity as f64 / n).log2() + 0.5) / 0.82;
                let usage = filter.get_heap_usage();
                assert_eq!(LIVE_BYTES.get() as u64, usage.table_bytes + usage.counter_bytes);
                let peak_bytes = PEAK_BYTES.get() as u64 - usage.counter_bytes;
                assert!(
                    peak_bytes as f64 <= n * bits_per_key / 8.0 + SLACK_BYTES,
                    "{peak_bytes} bytes at {n} keys: {options:?}"
                );
            }
        });
    }
}

#[test]
fn a_failed_allocation_in_any_split_changes_nothing() {
    macro_rules! check {
        ($filter:expr) => {
            let (mut filter, mut failure_count) = ($filter, 0);
            for key in 0..70_000 {
                if filter.stats().current_load_factor < 0.86 {
                    filter.add(key).unwrap();
                    continue;
                }
                let original_bytes = filter.to_bytes().unwrap();
                failure_count += count_failed_attempts(
                    &mut filter,
                    |filter| Ok(filter.add(key)?),
                    |filter| filter.to_bytes().unwrap() == original_bytes,
                );
            }
            assert!(failure_count > 10 && (0..70_000).all(|key| filter.contains(key)));
        };
    }
    check!(create_filled_filter(0..0));
    check!(create_filled_filter(0..0).into_sync().unwrap());
}

#[test]
fn small_merges_grow_a_large_filter_without_copying_it() {
    let mut target = create_filled_filter(0..1_000_000);
    let initial_stats = target.stats();
    for start in (1_000_000..1_200_000).step_by(20_000) {
        let source = create_filled_filter(start..start + 20_000);
        let peak_bytes = measure_peak_bytes(|| target.merge(&source).unwrap());
        assert!(peak_bytes < initial_stats.memory_bytes / 3, "{peak_bytes} bytes");
    }
    assert!(target.len() == 1_200_000 && target.stats().current_load_factor > 0.85);
}

#[test]
fn a_merge_that_fails_after_a_split_restores_the_contents() {
    let (mut target, source) =
        (create_filled_filter(0..27_000), create_filled_filter(26_995..30_000));
    let original = target.clone();
    fail_each_allocation(&mut target, |target| target.merge(&source), |target| *target == original);
    assert!(target.len() == 30_005 && target.stats().slots > original.stats().slots);
}

#[test]
fn a_rejected_colliding_key_does_not_copy_the_table() {
    for (bucket_size, key_count) in [(2, 600_000), (4, 10)] {
        let (bucket_size, seed) = (Some(bucket_size), Some(1.try_into().unwrap()));
        let mut filter =
            Filter::with_options(&Options { bucket_size, seed, ..Options::unlimited() }).unwrap();
        filter.add_many(&(0..key_count).collect::<Vec<u64>>(), None).unwrap();
        let keys = crate::collisions::generate_hostile_keys(40);
        assert!(filter.add_many(&keys[1..], None).is_err());
        PEAK_BYTES.set(LIVE_BYTES.get());
        assert!(filter.add(keys[0]).is_err());
        // The queue of the extended search is the only large allocation.
        assert!(PEAK_BYTES.get() - LIVE_BYTES.get() < 600_000);
    }
}
