//! Growing, shrinking and merging.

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
        assert!(filter.stats().current_load_factor > 0.45);
    }
    assert_contains_all(&filter, &collect_keys(0..10_000_000));
}

#[test]
fn a_filter_doubles_at_its_load_and_not_before_its_capacity() {
    let mut filter = create_filled_filter(
        &Options { load_factor: Some(0.5), ..create_growing_options(1000, 64_000) },
        1000,
    );
    assert_eq!(filter.stats().slots, 2000);
    filter.add(1000).unwrap();
    assert_eq!(filter.stats().slots, 4000);
}

#[test]
fn rounding_does_not_make_a_filter_start_at_twice_its_size() {
    for (capacity, doublings) in (10_000..10_400).zip((1..12).cycle()) {
        let initial_slot_count =
            create_filled_filter(&create_growing_options(capacity, capacity << doublings), 0)
                .stats()
                .slots;
        assert_eq!(
            initial_slot_count,
            (capacity * 25).div_ceil(96) * 4,
            "{capacity} << {doublings}"
        );
    }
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
