//! The builder. Streams of more than `SEGMENT_LEN` keys take its partitioned path.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::Duration;

use cuckoo::{Builder, Clock, Error, Filter, Key, Options, PackedKeys, Refusal};
use proptest::prelude::*;

use crate::{
    assert_contains_all, collect_keys, count_found, create_filled_filter, create_growing_options,
    create_options, create_proptest_config,
};

const SEGMENT_LEN: u64 = 1 << 18;

/// Returns `len` draws from `key_count` keys.
fn generate_stream(len: u64, key_count: u64) -> Vec<u64> {
    (0..len).map(|index| (index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20) % key_count).collect()
}

fn with_threads(options: &Options, thread_count: usize) -> Options {
    Options { thread_count: NonZeroUsize::new(thread_count), ..*options }
}

/// Adds `stream` in calls of `call_len` keys, through each of the three methods in turn.
fn build_in_calls(options: &Options, stream: &[u64], call_len: usize) -> Filter {
    let mut builder = Builder::new(options).unwrap();
    for (index, keys) in stream.chunks(call_len).enumerate() {
        match index % 3 {
            0 => keys.iter().try_for_each(|key| builder.add(key)),
            1 => builder.add_many(keys),
            _ => {
                let data: Vec<u8> = keys.iter().flat_map(|key| key.to_le_bytes()).collect();
                builder.add_packed(&PackedKeys::from_fixed_width(&data, 8, keys.len()).unwrap())
            }
        }
        .unwrap();
    }
    builder.build().unwrap()
}

fn generate_options() -> impl Strategy<Value = Options> {
    let encodings = prop_oneof![
        (12..=28u32, Just(2), Just(false)),
        (8..=28u32, Just(4), any::<bool>()),
        (8..=28u32, Just(8), Just(false)),
    ];
    (encodings, any::<bool>(), prop::bool::weighted(0.2), 1..1000u64).prop_map(
        |((bits, bucket_size, semi_sorted), grows, expires, seed)| Options {
            max_capacity: grows.then_some(5_000_000),
            fingerprint_bits: Some(bits),
            bucket_size: Some(bucket_size),
            semi_sorted,
            ttl: expires.then_some(Duration::from_secs(15)),
            clock: Clock::Manual,
            seed: seed.try_into().ok(),
            hash_key: seed.is_multiple_of(5).then_some([7; 16]),
            ..Options::default()
        },
    )
}

proptest! {
    #![proptest_config(create_proptest_config(48))]
    #[test]
    fn a_build_equals_adding_each_distinct_key(
        options in generate_options(),
        len in prop_oneof![1..3000u64, SEGMENT_LEN..SEGMENT_LEN + 50_000],
        key_count in prop_oneof![1..2000u64, 1..1_000_000u64],
        call_len in 1..100_000usize,
        thread_count in 1..4usize,
    ) {
        let stream = generate_stream(len, key_count);
        let distinct_keys = Vec::from_iter(BTreeSet::from_iter(stream.iter().copied()));
        let capacity = distinct_keys.len() as u64;
        let mut model = Filter::with_options(&Options { capacity, ..options }).unwrap();
        model.add_many(&distinct_keys, None).unwrap();

        let filter = build_in_calls(&with_threads(&options, thread_count), &stream, call_len);
        prop_assert!(filter == model);
        prop_assert_eq!((filter.len(), filter.stats().capacity), (model.len(), capacity));
        assert_contains_all(&Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap(), &distinct_keys);
    }
}

#[test]
fn the_bytes_depend_neither_on_threads_nor_on_calls() {
    // The last two streams are compacted while adding, into the buffer alone and into a segment.
    for (len, key_count) in [
        (SEGMENT_LEN, u64::MAX),
        (SEGMENT_LEN + 1, u64::MAX),
        (3 * SEGMENT_LEN, u64::MAX),
        (5 * SEGMENT_LEN, 1000),
        (9 * SEGMENT_LEN + 7, SEGMENT_LEN + 9000),
    ] {
        let stream = generate_stream(len, key_count);
        let filter = Filter::from_keys(&create_options(0), &stream).unwrap();
        assert_contains_all(&filter, &stream);
        let mut distinct_keys = stream.clone();
        distinct_keys.sort_unstable();
        distinct_keys.dedup();
        assert_eq!(filter.len(), distinct_keys.len() as u64);

        let expected = filter.to_bytes().unwrap();
        for other in [
            Filter::from_keys(&with_threads(&create_options(0), 2), &stream).unwrap(),
            Filter::from_keys(&with_threads(&create_options(0), usize::MAX), &stream).unwrap(),
            build_in_calls(&create_options(0), &stream, 1001),
            build_in_calls(&with_threads(&create_options(0), 3), &stream, 800_000),
        ] {
            assert!(other.to_bytes().unwrap() == expected, "len {len}, key_count {key_count}");
        }
    }
}

#[test]
fn every_key_type_gives_the_same_bytes() {
    struct LocalKey(std::rc::Rc<str>);
    impl Key for LocalKey {
        fn key_bytes(&self) -> impl AsRef<[u8]> {
            &*self.0
        }
    }
    fn build(keys: &[impl Key]) -> Vec<u8> {
        Filter::from_keys(&with_threads(&create_options(0), 2), keys).unwrap().to_bytes().unwrap()
    }
    let strings: Vec<_> = (0..2 * SEGMENT_LEN).map(|index| index.to_string()).collect();
    let references: Vec<_> = strings.iter().map(String::as_str).collect();
    let local_keys: Vec<_> = references.iter().map(|&key| LocalKey(key.into())).collect();
    let expected = build(&strings);
    assert!(build(&references) == expected && build(&local_keys) == expected);
}

#[test]
fn colliding_keys_each_get_a_slot_and_no_counter() {
    let keys = collect_keys(0..300_000);
    let options = Options { fingerprint_bits: Some(8), ..create_options(0) };
    let mut filter = Filter::from_keys(&options, &keys).unwrap();
    assert_eq!(filter.stats().used_slots, 300_000);
    assert_eq!(filter.remove_many(&keys, None), keys.len());
    assert_eq!(count_found(&filter, &keys), 0);
}

#[test]
fn the_maximum_load_is_reached_and_one_more_key_is_rejected() {
    for (bucket_size, load_factor) in [(2, 0.87), (4, 0.97), (8, 0.99)] {
        let (bucket_size, load_factor) = (Some(bucket_size), Some(load_factor));
        let options = Options { bucket_size, load_factor, ..create_options(300_000) };
        let keys = collect_keys(0..300_001);
        assert_contains_all(&Filter::from_keys(&options, &keys[1..]).unwrap(), &keys[1..]);
        assert!(matches!(Filter::from_keys(&options, &keys), Err(Error::Refused(Refusal::Full))));
    }
}

#[test]
fn a_filter_built_like_another_merges_with_it() {
    let target =
        create_filled_filter(&create_growing_options(100, 400_000), 1000).into_sync().unwrap();
    let mut builder = Builder::new_like(&target).unwrap().with_thread_count(2);
    builder.add_many(&collect_keys(1000..300_000)).unwrap();
    target.merge(&builder.build().unwrap()).unwrap();
    assert_eq!(target.len(), 300_000);
    assert_contains_all(&target, &collect_keys(0..300_000));
}

#[test]
fn a_filter_built_like_another_has_its_clock() {
    let ttl = Some(Duration::from_secs(15));
    let original =
        Filter::with_options(&Options { ttl, clock: Clock::Manual, ..create_options(10) });
    let mut builder = Builder::new_like(&original.unwrap()).unwrap();
    builder.add("key").unwrap();
    let filter = builder.build().unwrap();
    assert!(filter.contains("key"));
    filter.set_time(16_000).unwrap();
    assert!(!filter.contains("key"));
}

#[test]
fn invalid_options_fail_before_any_key() {
    for options in [
        Options { bucket_size: Some(3), ..create_options(0) },
        create_growing_options(0, 0),
        create_growing_options(9, 8),
    ] {
        assert!(matches!(Builder::new(&options), Err(Error::InvalidOption(_))));
    }
}
