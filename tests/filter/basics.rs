//! Inserts, lookups and removals, including known failure cases of other implementations.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cuckoo::{Error, Filter, Key, Options, Refusal};
use twox_hash::XxHash3_64;

use crate::reader::Reader;
use crate::{
    assert_contains_all, collect_keys, count_found, create_filled_filter, create_growing_options,
    create_options,
};

#[test]
fn a_rejection_changes_no_byte_and_loses_no_key() {
    for semi_sorted in [false, true] {
        let mut filter =
            create_filled_filter(&Options { semi_sorted, ..create_options(10_000) }, 10_000);
        let (mut accepted, mut rejection_count) = (collect_keys(0..10_000), 0);
        for key in 10_000.. {
            let before = filter.to_bytes().unwrap();
            match filter.add(key) {
                Ok(()) => accepted.push(key),
                Err(refusal) => {
                    assert!(refusal == Refusal::Full && filter.to_bytes().unwrap() == before);
                    rejection_count += 1;
                }
            }
            if rejection_count == 500 {
                break;
            }
        }
        assert_contains_all(&filter, &accepted);
    }
}

#[test]
fn every_key_of_a_full_filter_can_be_removed() {
    let mut filter = create_filled_filter(&create_options(500_000), 500_000);
    assert_eq!(filter.remove_many(&collect_keys(0..500_000), None), 500_000);
    assert!(filter.is_empty());
    assert!(Reader::new(&filter.to_bytes().unwrap()).table.iter().all(|&byte| byte == 0));
}

#[test]
fn only_the_first_of_equal_keys_in_a_batch_takes_effect() {
    for len in [6, 6000] {
        let batch: Vec<_> = (0..len).map(|index| format!("key {}", index / 2)).collect();
        let options = Options {
            fingerprint_bits: Some(24),
            allow_unsafe_removal: true,
            ..create_growing_options(10, 10_000)
        };
        let (mut filter, mut results) = (Filter::with_options(&options).unwrap(), vec![false; len]);
        assert_eq!(filter.add_many_if_absent(&batch, Some(&mut results)), Ok(len / 2));
        assert_eq!(results, [true, false].repeat(len / 2));
        assert_eq!(filter.add_if_absent("key 0"), Ok(false));
        results.reverse();
        assert_eq!(filter.remove_many(&batch, Some(&mut results)), len / 2);
        assert_eq!(results, [true, false].repeat(len / 2));
        assert_eq!(filter.add_if_absent("key 0"), Ok(true));
    }
}

#[test]
fn keys_are_compared_as_exact_bytes() {
    let mut filter = Filter::with_options(&create_options(100)).unwrap();
    filter.add_many(&["", "a\0b", "*\0\0\0\0\0\0\0"], None).unwrap();
    assert!(filter.contains([]) && filter.contains(b"a\0b".to_vec()) && filter.contains(42));
    assert!(!filter.contains("a") && !filter.contains("a\0") && !filter.contains("42"));
}

#[test]
#[should_panic(expected = "one result for each key")]
fn a_batch_panics_if_the_results_slice_is_too_short() {
    create_filled_filter(&create_options(10), 1).remove_many(&[0, 1], Some(&mut [false]));
}

#[test]
fn from_keys_stores_each_distinct_key_once() {
    let repeated: Vec<_> = (0..30_000).map(|index| index % 1000).collect();
    let mut filter = Filter::from_keys(&create_options(0), &repeated).unwrap();
    assert_eq!((filter.len(), filter.stats().capacity), (1000, 1000));
    assert_eq!(filter.remove_many(&collect_keys(0..1000), None), 1000);

    assert_contains_all(&Filter::from_keys(&Options::default(), &repeated).unwrap(), &repeated);
    assert!(Filter::from_keys::<u64>(&create_options(0), &[]).unwrap().is_empty());
    assert_contains_all(
        &Filter::from_keys(&create_growing_options(10, 1000), &repeated).unwrap(),
        &repeated,
    );
    for too_small in [create_options(999), create_growing_options(0, 999)] {
        assert!(matches!(
            Filter::from_keys(&too_small, &repeated),
            Err(Error::Refused(Refusal::Full))
        ));
    }
}

#[test]
fn from_keys_keeps_keys_that_share_a_hash() {
    // For 17 to 32 bytes, XXH3 multiplies the second word by the first, XORed with a word of its
    // secret plus the seed. Make that factor zero, and the second word no longer affects the hash.
    let create_colliding_key =
        |second: u64| [0xbe4b_a423_396c_feb8 + 1, second, 0, 0].map(u64::to_le_bytes).concat();
    let colliding_keys =
        [create_colliding_key(1), create_colliding_key(2), create_colliding_key(1)];
    let hashes = colliding_keys
        .each_ref()
        .map(|key| XxHash3_64::oneshot_with_seed(1, key.key_bytes().as_ref()));
    assert_eq!(hashes[0], hashes[1]);

    let mut filter = Filter::from_keys(&create_options(0), &colliding_keys).unwrap();
    assert_eq!(filter.len(), 2);
    assert!(filter.remove(&colliding_keys[0]) && filter.contains(&colliding_keys[1]));
}

#[test]
fn equality_compares_key_counts() {
    let filter = create_filled_filter(&create_growing_options(100, 10_000), 3000);
    let mut other =
        Filter::with_options(&Options { semi_sorted: true, ..create_options(10_000) }).unwrap();
    (0..3000).rev().for_each(|key| other.add(key).unwrap());
    other.set_user_data(1);
    assert!(filter == other);

    other.add(1).unwrap();
    assert!(filter != other);
    other.remove(2);
    assert!(filter != other);
    assert!(other != filter);

    let mut same_layout = filter.clone();
    assert!(same_layout.remove(2) && same_layout.add(1).is_ok() && filter != same_layout);
    assert!(
        create_filled_filter(&create_options(100), 0)
            != create_filled_filter(&create_options(200), 0)
    );
}

#[test]
fn clearing_keeps_the_size_and_the_user_data() {
    let mut filter = create_filled_filter(&create_growing_options(100, 10_000), 3000);
    filter.set_user_data(9);
    let (before, shared) = (filter.stats(), filter.clone().into_sync().unwrap());
    filter.clear();
    shared.clear();
    assert_eq!(
        count_found(&filter, &collect_keys(0..3000)) + count_found(&shared, &collect_keys(0..3000)),
        0
    );
    for after in [filter.stats(), shared.stats()] {
        assert_eq!((after.len, after.slots, after.user_data), (0, before.slots, 9));
    }
}

#[test]
fn debug_output_omits_the_seed() {
    let options = Options { seed: 987_654_321.try_into().ok(), ..create_options(10) };
    let filter = Filter::with_options(&options).unwrap();
    let builder = cuckoo::Builder::new(&options).unwrap();
    let text = format!("{options:?} {:?} {filter:?} {builder:?}", filter.stats());
    assert!(text.contains("capacity: 10") && !text.contains("987654321"), "{text}");
}

/// A change to the insertion algorithm may change these checksums. A change of platform must not.
#[test]
fn serialized_bytes_are_platform_independent() {
    let compute_checksums = |keys_per_call| {
        [(12, false), (13, true), (21, false), (21, true)].map(|(bits, semi_sorted)| {
            let options = Options {
                fingerprint_bits: Some(bits),
                semi_sorted,
                ..create_growing_options(500, 20_000)
            };
            let mut filter = create_filled_filter(&options, 0);
            for (removed_keys, added_keys) in [(0..0, 0..20_000), (0..5000, 20_000..25_000)] {
                filter.remove_many(&collect_keys(removed_keys), None);
                for keys in collect_keys(added_keys).chunks(keys_per_call) {
                    filter.add_many(keys, None).unwrap();
                }
            }
            XxHash3_64::oneshot(&filter.to_bytes().unwrap()) as u32
        })
    };
    let expected = [
        [2634300008, 4032460771, 2087009602, 3273990394],
        [518215924, 3539390371, 2807168736, 2172433722],
    ];
    assert_eq!([1, usize::MAX].map(compute_checksums), expected);
}

#[test]
fn debug_output_has_no_seed() {
    let text = format!("{:?}", create_filled_filter(&create_growing_options(10, 20), 3));
    assert_eq!(text, "Filter { len: 3, capacity: 10, max_capacity: 20, .. }");
}

#[test]
fn a_panic_in_key_bytes_leaves_the_length_consistent() {
    struct PanickingKey(u64);
    impl Key for PanickingKey {
        fn key_bytes(&self) -> impl AsRef<[u8]> {
            assert_ne!(self.0, 500, "deliberate panic");
            self.0.to_le_bytes()
        }
    }
    macro_rules! check_batches {
        ($filter:expr) => {
            #[allow(unused_mut, reason = "only the unshared filter needs it")]
            let (mut filter, batch) = ($filter, (0..900).map(PanickingKey).collect::<Vec<_>>());
            assert!(catch_unwind(AssertUnwindSafe(|| filter.add_many(&batch, None))).is_err());
            assert!(
                filter.len() > 400
                    && filter.len() == count_found(&filter, &collect_keys(0..900)) as u64
            );
            assert!(catch_unwind(AssertUnwindSafe(|| filter.remove_many(&batch, None))).is_err());
            assert_eq!(filter.len(), count_found(&filter, &collect_keys(0..900)) as u64);
        };
    }
    let options = Options { fingerprint_bits: Some(30), ..create_options(1000) };
    check_batches!(create_filled_filter(&options, 0));
    check_batches!(create_filled_filter(&options, 0).into_sync().unwrap());
}

#[test]
fn keys_that_were_accepted_past_the_capacity_can_be_replayed_in_another_order() {
    let mut original = create_filled_filter(&create_options(20_000), 0);
    let accepted: Vec<u64> = (0..22_000).filter(|key| original.add(key).is_ok()).collect();
    let [mut added, mut replayed] =
        [(); 2].map(|()| create_filled_filter(&create_options(20_000), 0));
    assert!(!accepted.iter().rev().all(|key| added.add(key).is_ok()));
    accepted.iter().rev().for_each(|key| replayed.add_accepted(key).unwrap());
    assert!(replayed == original);
}

#[test]
fn packed_keys_report_their_length() {
    let keys = [&[0, 3, 8][..], &[3]]
        .map(|offsets| cuckoo::PackedKeys::from_offsets_u32(b"adagrace", offsets).unwrap());
    assert_eq!(keys.map(|keys| (keys.len(), keys.is_empty())), [(2, false), (0, true)]);
}
