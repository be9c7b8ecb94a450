//! Growing, shrinking and merging.

use cuckoo::{Error, Filter, Options, Refusal};

use crate::{assert_holds, filled, growing, keys, measured_rate, options};

#[test]
fn the_rate_holds_at_every_size_from_a_thousand_to_ten_million() {
    let options = Options { false_positive_rate: Some(0.01), ..growing(1000, 10_000_000) };
    let mut filter = Filter::with_options(&options).unwrap();
    for len in (0..15).map(|doublings| (1000 << doublings).min(10_000_000)) {
        filter.add_many(&keys(filter.len()..len), None).unwrap();
        assert!(measured_rate(&filter) <= 0.01, "{len} keys");
        assert!(filter.stats().current_load_factor > 0.45);
    }
    assert_holds(&filter, &keys(0..10_000_000));
}

#[test]
fn a_filter_doubles_at_its_load_and_not_before_its_capacity() {
    let mut filter = filled(&Options { load_factor: Some(0.5), ..growing(1000, 64_000) }, 1000);
    assert_eq!(filter.stats().slots, 2000);
    filter.add(1000).unwrap();
    assert_eq!(filter.stats().slots, 4000);
}

#[test]
fn rounding_does_not_make_a_filter_start_at_twice_its_size() {
    for (capacity, doublings) in (10_000..10_400).zip((1..12).cycle()) {
        let first = filled(&growing(capacity, capacity << doublings), 0).stats().slots;
        assert_eq!(first, (capacity * 25).div_ceil(96) * 4, "{capacity} << {doublings}");
    }
}

#[test]
fn copies_of_one_key_do_not_grow_a_filter() {
    // The second filter is at the load where any new key would make it grow.
    for others in [0, 999] {
        let mut filter =
            filled(&Options { load_factor: Some(0.5), ..growing(1000, 64_000) }, others);
        filter.add_many(&vec!["again"; 100_000], None).unwrap();
        assert_eq!(filter.add_if_absent("again"), Ok(false));
        assert_eq!((filter.len(), filter.stats().slots), (others + 100_000, 2000));
    }
}

#[test]
fn shrinking_gives_memory_back_down_to_the_first_size() {
    let mut filter = filled(&growing(1000, 1_000_000), 200_000);
    filter.remove_many(&keys(10_000..200_000), None);
    filter.shrink_to_fit().unwrap();
    assert_eq!(filter.stats().slots, filled(&growing(1000, 1_000_000), 10_000).stats().slots);
    assert_holds(&filter, &keys(0..10_000));
    filter.clear();
    filter.shrink_to_fit().unwrap();
    assert_eq!(filter.stats(), filter.new_like().unwrap().stats());
}

#[test]
fn shards_merge_into_the_filter_of_all_their_keys() {
    let whole = filled(&growing(100, 100_000), 100_000);
    let mut merged = whole.new_like().unwrap();
    for start in (0..100_000).step_by(12_500) {
        let mut shard = whole.new_like().unwrap();
        shard.add_many(&keys(start..start + 12_500), None).unwrap();
        merged.merge(&shard).unwrap();
    }
    assert!(merged == whole);
    let mut excess = whole.new_like().unwrap();
    excess.add_many(&keys(100_000..110_000), None).unwrap();
    assert!(matches!(merged.merge(&excess), Err(Error::Refused(Refusal::Full))));
    assert!(merged == whole);
}

#[test]
fn shrinking_leaves_a_table_alone_if_none_is_smaller() {
    let mut filter = filled(&growing(100, 10_000), 1000);
    let before = filter.to_bytes().unwrap();
    filter.shrink_to_fit().unwrap();
    assert!(filter.to_bytes().unwrap() == before);
}

#[test]
fn a_mismatch_names_its_field() {
    let base = options(1000);
    let cases = [
        (
            Options { seed: 2.try_into().ok(), ..base },
            "differ in seed: create both with the same seed",
        ),
        (Options { bucket_size: Some(2), ..base }, "bucket_size: 4 in the target, 2 in"),
        (Options { fingerprint_bits: Some(9), ..base }, "fingerprint_bits: 13 in the target, 9 in"),
        (options(1010), "capacity"),
    ];
    for (other, expected) in cases {
        let message = filled(&base, 0).merge(&filled(&other, 0)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
