//! A batch defers the keys that need an eviction, yet gives each key the result that a loop would.

use std::time::Duration;

use cuckoo::{Clock, Filter, Options};

use crate::{assert_contains_all, collect_keys, create_options};

/// Each key occurs twice, a few keys apart, so that both occurrences are often deferred together.
fn interleave_repeats(key_count: u64) -> Vec<u64> {
    (0..key_count).flat_map(|key| [key, key.saturating_sub(key % 7)]).collect()
}

#[test]
fn only_the_first_occurrence_of_an_entry_is_added() {
    for ttl in [None, Some(Duration::from_secs(60))] {
        // Narrow fingerprints make distinct keys collide too.
        let options = Options {
            fingerprint_bits: Some(8),
            ttl,
            clock: Clock::Manual,
            ..create_options(20_000)
        };
        let (mut batched, keys) =
            (Filter::with_options(&options).unwrap(), interleave_repeats(20_000));
        let (mut looped, mut added) = (batched.clone(), vec![false; keys.len()]);
        let added_count = batched.add_many_if_absent(&keys, Some(&mut added)).unwrap();
        let expected: Vec<_> = keys.iter().map(|key| looped.add_if_absent(key).unwrap()).collect();
        assert!(added == expected && batched == looped);
        assert_eq!(added_count as u64, looped.len());
    }
}

#[test]
fn a_key_beyond_the_capacity_never_displaces_one_within_it() {
    for capacity in (100..3000).step_by(53) {
        let options = Options { load_factor: Some(0.97), ..create_options(capacity) };
        let (mut filter, keys) =
            (Filter::with_options(&options).unwrap(), collect_keys(0..2 * capacity));
        let mut added = vec![false; keys.len()];
        assert!(filter.add_many(&keys, Some(&mut added)).is_err());
        assert!(!added[..capacity as usize].contains(&false), "capacity {capacity}");
        assert_eq!(filter.len(), added.iter().filter(|&&is_added| is_added).count() as u64);
    }
}

/// At this load some bounded searches fail, which leaves deferred keys to the slow path.
#[test]
fn a_deferred_key_gets_a_slot_and_not_a_counter() {
    let options = Options { load_factor: Some(0.97), ..create_options(30_000) };
    let mut filter = Filter::with_options(&options).unwrap();
    filter.add_many(&[u64::MAX; 20], None).unwrap();
    assert!(filter.stats().used_slots < filter.len(), "the filter must be in counting mode");
    filter.add_many(&collect_keys(0..29_999), None).unwrap();
    assert_contains_all(&filter, &collect_keys(0..29_999));
    assert_eq!(filter.len(), 20 + 29_999);
}

#[test]
fn a_batch_counts_repeats_in_an_overfull_filter() {
    let mut filter = Filter::with_options(&create_options(1000)).unwrap();
    filter.add_many(&[u64::MAX; 8], None).unwrap();
    assert!(filter.add_many(&collect_keys(0..2000), None).is_err());
    filter.add_many(&[u64::MAX; 32], None).unwrap();
    assert_eq!(filter.count(u64::MAX), 40);
}
