//! Keys that are aimed at a few buckets of a growing filter whose seed is known.

use cuckoo::{Filter, Options, Refusal};

use crate::collisions::generate_hostile_keys;
use crate::{assert_contains_all, collect_keys, create_filled_filter, create_growing_options};

fn create_unlimited_filter(key_count: u64) -> Filter {
    create_filled_filter(&create_growing_options(0, Options::UNLIMITED), key_count)
}

#[test]
fn hostile_keys_cannot_inflate_a_small_table() {
    let mut filter = create_unlimited_filter(100);
    let accepted: Vec<_> =
        generate_hostile_keys(40).into_iter().filter(|key| filter.add(key).is_ok()).collect();
    assert!(
        accepted.len() <= 16 && filter.stats().memory_bytes < 2_200_000,
        "{:?}",
        filter.stats()
    );
    assert_contains_all(&filter, &[accepted, collect_keys(0..100)].concat());
}

#[test]
fn rejected_keys_change_neither_the_contents_nor_the_size() {
    let (mut filter, hostile_keys) = (create_unlimited_filter(400_000), generate_hostile_keys(100));
    assert_eq!(filter.add_many(&hostile_keys[..50], None), Err(Refusal::Full));
    // The second pass is at the load at which an accepted add splits buckets.
    for is_at_trigger in [false, true] {
        let (slot_count, mut keys) = (filter.stats().slots, 400_000..);
        while is_at_trigger && filter.stats().current_load_factor < 0.86 {
            filter.add(keys.next().unwrap()).unwrap();
        }
        let (original_bytes, shared) =
            (filter.to_bytes().unwrap(), filter.clone().into_sync().unwrap());
        let memory_bytes = filter.stats().memory_bytes;
        for key in &hostile_keys[50..] {
            assert_eq!([filter.add(key), shared.add(key)], [Err(Refusal::Full); 2]);
        }
        assert!(
            filter.to_bytes().unwrap() == original_bytes
                && shared.to_bytes().unwrap() == original_bytes
        );
        assert_eq!((filter.stats().slots, filter.stats().memory_bytes), (slot_count, memory_bytes));
    }
    let slot_count = filter.stats().slots;
    filter.add("ordinary").unwrap();
    assert!(filter.stats().slots > slot_count);
}

#[test]
fn a_keyed_filter_accepts_the_same_keys() {
    let options = Options { hash_key: Some([7; 16]), ..Options::unlimited() };
    let mut filter = Filter::with_options(&options).unwrap();
    filter.add_many(&generate_hostile_keys(1000), None).unwrap();
    assert!(filter.stats().memory_bytes < 20_000);
}
