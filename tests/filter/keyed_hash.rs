//! The keyed hash. The exact models also run it together with every other feature.

use cuckoo::{Builder, Error, Filter, Options};

use crate::reader::Reader;
use crate::{
    assert_contains_all, collect_keys, create_filled_filter, create_options,
    measure_false_positive_rate,
};

const HASH_KEY: [u8; 16] = [0xab; 16];

fn create_keyed_options(capacity: u64) -> Options {
    Options { hash_key: Some(HASH_KEY), ..create_options(capacity) }
}

#[test]
fn keys_of_every_length_are_hashed_with_siphash_1_3() {
    let keys: Vec<Vec<u8>> =
        (0..300).map(|len| (0..len).map(|byte| byte as u8).collect()).collect();
    let hash_key = Some(std::array::from_fn(|index| index as u8));
    let options = Options { hash_key, fingerprint_bits: Some(32), ..create_options(300) };
    let [mut looped, mut batched] = [(); 2].map(|()| Filter::with_options(&options).unwrap());
    keys.iter().for_each(|key| looped.add(key).unwrap());
    batched.add_many(&keys, None).unwrap();
    for filter in [looped, batched, Filter::from_keys(&options, &keys).unwrap()] {
        let bytes = filter.to_bytes().unwrap();
        let reader = Reader::new(&bytes);
        assert!(keys.iter().all(|key| reader.count(key) == 1));
    }
}

#[test]
fn a_parallel_build_of_integers_meets_its_rate() {
    let keys = collect_keys(0..300_000);
    let options = Options { thread_count: 2.try_into().ok(), ..create_keyed_options(0) };
    let filter = Filter::from_keys(&options, &keys).unwrap();
    assert_contains_all(&filter, &keys);
    assert!(filter.stats().keyed_hash && measure_false_positive_rate(&filter) <= 0.001);
}

#[test]
fn keys_that_collide_under_a_known_seed_are_told_apart() {
    // See `from_keys_keeps_keys_that_share_a_hash`.
    let [first, second] =
        [1, 2].map(|word| [0xbe4b_a423_396c_feb8 + 1, word, 0, 0].map(u64::to_le_bytes).concat());
    for (options, expected) in [(create_options(100), true), (create_keyed_options(100), false)] {
        assert_eq!(Filter::from_keys(&options, &[&first]).unwrap().contains(&second), expected);
    }
}

#[test]
fn the_default_key_is_random_and_is_inherited() {
    let options = Options { keyed_hash: true, ..create_options(100) };
    let [mut first, second] = [(); 2].map(|()| create_filled_filter(&options, 10));
    assert!(matches!(first.merge(&second), Err(Error::Incompatible { field: "hash_key", .. })));
    let loaded = Filter::from_bytes(&first.to_bytes().unwrap()).unwrap();
    let built = Builder::new_like(&first).unwrap().build().unwrap();
    first
        .merge(&loaded)
        .and(first.merge(&loaded.new_like().unwrap()))
        .and(first.merge(&built))
        .unwrap();
    assert_eq!((first.count(0), first.stats().seed), (2, 0));
}

#[test]
fn only_the_hash_key_decides_whether_keyed_filters_merge() {
    let mut filter = create_filled_filter(&create_keyed_options(100), 1);
    let other_seed = Options { seed: 2.try_into().ok(), ..create_keyed_options(100) };
    filter.merge(&create_filled_filter(&other_seed, 1)).unwrap();
    let error = filter.merge(&create_filled_filter(&create_options(100), 1)).unwrap_err();
    assert!(error.to_string().contains("keyed_hash: 1 in the target, 0 in the source"), "{error}");
}

#[test]
fn no_message_contains_the_key() {
    let options = create_keyed_options(10);
    let (mut filter, builder) =
        (create_filled_filter(&options, 1), Builder::new(&options).unwrap());
    let other = create_filled_filter(&Options { hash_key: Some([0xcd; 16]), ..options }, 1);
    let error = filter.merge(&other).unwrap_err();
    let text = format!("{options:?} {:?} {filter:?} {builder:?} {error} {error:?}", filter.stats());
    let word = u64::from_le_bytes([0xab; 8]).to_string();
    assert!(["171, 171", "abab", &word].iter().all(|secret| !text.contains(secret)), "{text}");
}

#[test]
fn a_key_of_zeros_is_rejected() {
    let error = Filter::with_options(&Options { hash_key: Some([0; 16]), ..create_options(10) });
    assert!(error.unwrap_err().to_string().starts_with("hash_key is all zeros"));
}
