//! Growing, shrinking and merging.

use std::time::Duration;

use cuckoo::{Error, Filter, Options, Refusal};

use crate::{
    assert_contains_all, collect_keys, create_filled_filter, create_growing_options,
    create_options, measure_false_positive_rate,
};

#[test]
fn the_rate_holds_at_every_size_from_a_thousand_to_ten_million() {
    let options =
        Options { false_positive_rate: Some(0.01), ..create_growing_options(1000, 10_000_000) };
    let mut filter = Filter::with_options(&options).unwrap();
    for len in (0..15).map(|doublings| (1000 << doublings).min(10_000_000)) {
        filter.add_many(&collect_keys(filter.len()..len), None).unwrap();
        assert!(measure_false_positive_rate(&filter) <= 0.01, "{len} keys");
        assert!(filter.stats().current_load_factor > if len < 200_000 { 0.42 } else { 0.82 });
    }
    assert_contains_all(&filter, &collect_keys(0..10_000_000));
}

#[test]
fn a_table_splits_2048_buckets_whenever_it_exceeds_its_load() {
    for (bucket_size, load) in [(2, 0.75), (4, 0.86), (8, 0.92)] {
        let options =
            Options { bucket_size: Some(bucket_size), ..create_growing_options(1, 1_000_000_000) };
        let mut filter = Filter::with_options(&options).unwrap();
        let mut before = filter.stats();
        for key in 0..150_000 {
            filter.add(key).unwrap();
            let after = filter.stats();
            let is_due = before.current_load_factor >= load && after.used_slots > before.used_slots;
            assert_eq!(after.slots > before.slots, is_due, "{before:?}");
            assert!(after.slots - before.slots <= 2048 * u64::from(bucket_size));
            before = after;
        }
    }
}

#[test]
fn a_filter_starts_within_one_step_of_its_capacity_and_accepts_it_without_growing() {
    for (capacity, max_fold) in (10_000..60_000).step_by(997).zip((1..18).cycle()) {
        let mut filter =
            Filter::with_options(&create_growing_options(capacity, capacity << max_fold)).unwrap();
        let (slot_count, min_slot_count) = (filter.stats().slots, (capacity as f64 / 0.86) as u64);
        assert!(
            (min_slot_count - 2..min_slot_count + 4 * 2048).contains(&slot_count),
            "{capacity} << {max_fold}"
        );
        filter.add_many(&collect_keys(0..capacity), None).unwrap();
        assert_eq!(filter.stats().slots, slot_count);
    }
}

#[test]
fn a_filter_starts_small_at_any_rate_and_maximum() {
    for (bucket_size, ttl) in
        [2, 4, 8].into_iter().flat_map(|size| [(size, None), (size, Some(Duration::from_hours(1)))])
    {
        for (rate, max_capacity) in [
            (0.1, 1_000_000),
            (1e-8, 1_000_000_000),
            (1e-11, 1_000_000),
            (1e-15, Options::UNLIMITED),
        ] {
            let (bucket_size, false_positive_rate) = (Some(bucket_size), Some(rate));
            let options = Options {
                bucket_size,
                false_positive_rate,
                ttl,
                ..create_growing_options(1, max_capacity)
            };
            let filter = create_filled_filter(&options, 1);
            assert!(filter.stats().max_false_positive_rate <= rate, "{options:?}");
            assert!(filter.stats().memory_bytes < 100_000 && filter.serialized_size() < 100_000);
        }
    }
}

#[test]
fn an_unlimited_filter_needs_no_capacity() {
    let stats = Filter::unlimited().unwrap().stats();
    assert_eq!((stats.max_capacity / 1_000_000_000, stats.fingerprint_bits), (15, 13));
    assert!(stats.max_false_positive_rate <= 0.001 && stats.memory_bytes < 10_000);

    let options =
        Options { fingerprint_bits: Some(32), ..create_growing_options(0, Options::UNLIMITED) };
    let mut filter = create_filled_filter(&options, 50_000);
    assert!(filter.stats().current_false_positive_rate < 50_000.0 * 1.13 / 2f64.powi(63));
    // The capacity has no effect on the entries.
    filter.merge(&create_filled_filter(&Options { capacity: 100_000, ..options }, 10)).unwrap();
    assert_eq!((filter.count(0), filter.count(49_999), filter.count(50_000)), (2, 1, 0));
}

#[test]
fn copies_of_one_key_do_not_grow_a_filter() {
    // The second filter is at the load where any new key would make it grow.
    for other_key_count in [0, 999] {
        let mut filter = create_filled_filter(
            &Options { load_factor: Some(0.5), ..create_growing_options(1000, 64_000) },
            other_key_count,
        );
        filter.add_many(&vec!["again"; 100_000], None).unwrap();
        assert_eq!(filter.add_if_absent("again"), Ok(false));
        assert_eq!((filter.len(), filter.stats().slots), (other_key_count + 100_000, 2000));
    }
}

#[test]
fn shrinking_releases_memory_down_to_the_initial_size() {
    let mut filter = create_filled_filter(&create_growing_options(1000, 1_000_000), 200_000);
    filter.remove_many(&collect_keys(10_000..200_000), None);
    filter.shrink_to_fit().unwrap();
    assert_eq!(
        filter.stats().slots,
        create_filled_filter(&create_growing_options(1000, 1_000_000), 10_000).stats().slots
    );
    assert_contains_all(&filter, &collect_keys(0..10_000));
    filter.clear();
    filter.shrink_to_fit().unwrap();
    assert_eq!(filter.stats(), filter.new_like().unwrap().stats());
}

#[test]
fn shards_merge_into_the_filter_of_all_their_keys() {
    let expected = create_filled_filter(&create_growing_options(100, 100_000), 100_000);
    let mut merged = expected.new_like().unwrap();
    for start in (0..100_000).step_by(12_500) {
        let mut shard = expected.new_like().unwrap();
        shard.add_many(&collect_keys(start..start + 12_500), None).unwrap();
        merged.merge(&shard).unwrap();
    }
    assert!(merged == expected);
    let mut excess = expected.new_like().unwrap();
    excess.add_many(&collect_keys(100_000..110_000), None).unwrap();
    assert!(matches!(merged.merge(&excess), Err(Error::Refused(Refusal::Full))));
    assert!(merged == expected);
}

#[test]
fn shrinking_is_a_no_op_if_no_smaller_table_fits() {
    let mut filter = create_filled_filter(&create_growing_options(100, 10_000), 1000);
    let before = filter.to_bytes().unwrap();
    filter.shrink_to_fit().unwrap();
    assert!(filter.to_bytes().unwrap() == before);
}

#[test]
fn a_mismatch_names_its_field() {
    let base = create_options(1000);
    let cases = [
        (
            Options { seed: 2.try_into().ok(), ..base },
            "differ in seed: create both with the same seed",
        ),
        (Options { bucket_size: Some(2), ..base }, "bucket_size: 4 in the target, 2 in"),
        (Options { fingerprint_bits: Some(9), ..base }, "fingerprint_bits: 13 in the target, 9 in"),
        (create_options(1010), "capacity"),
    ];
    for (other, expected) in cases {
        let message = create_filled_filter(&base, 0)
            .merge(&create_filled_filter(&other, 0))
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
}
