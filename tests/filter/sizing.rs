//! Table sizes, false positive rates and option validation.

use std::time::Duration;

use cuckoo::{Error, Filter, InvalidOption, Options};

use crate::reader::Reader;
use crate::{
    assert_contains_all, collect_keys, create_filled_filter, create_growing_options,
    create_options, measure_false_positive_rate,
};

fn with_rate(rate: f64, options: Options) -> Options {
    Options { false_positive_rate: Some(rate), ..options }
}

#[test]
fn a_hundred_thousand_keys_use_few_bits_and_meet_their_rate() {
    let limits =
        [(0.01, false, 10.5), (0.001, false, 13.6), (0.01, true, 9.45), (0.001, true, 12.55)];
    for (rate, semi_sorted, max_bits) in limits {
        let filter = create_filled_filter(
            &with_rate(rate, Options { semi_sorted, ..create_options(100_000) }),
            100_000,
        );
        let (stats, measured) = (filter.stats(), measure_false_positive_rate(&filter));
        let bits = stats.memory_bytes as f64 * 8.0 / 1e5;
        println!(
            "rate {rate}, semi-sorted {semi_sorted}: {bits:.3} bits per key, measured {measured}"
        );
        assert!((max_bits - 0.1..=max_bits).contains(&bits) && measured <= rate);
        assert!((measured / stats.current_false_positive_rate - 1.0).abs() < 0.07);
        assert!((stats.current_load_factor - 0.96).abs() < 0.0001);
    }
}

#[test]
fn each_tighter_bound_on_the_key_count_saves_memory() {
    let growing = [Options::UNLIMITED, 1_000_000_000, 10_000_000]
        .map(|max_capacity| create_growing_options(1, max_capacity));
    let bits_per_key = growing.into_iter().chain([create_options(1_000_000)]).map(|options| {
        let bits = create_filled_filter(&options, 1_000_000).stats().memory_bytes as f64 * 8e-6;
        println!("max_capacity {:?}: {bits:.1} bits per key", options.max_capacity);
        (bits * 10.0).round() / 10.0
    });
    assert_eq!(Vec::from_iter(bits_per_key), [31.2, 26.5, 19.2, 13.5]);
}

#[test]
fn the_rate_holds_for_every_bucket_size() {
    for (size, rate) in
        [2, 4, 8].into_iter().flat_map(|size| [(size, 0.5), (size, 0.014), (size, 0.0035)])
    {
        let filter = create_filled_filter(
            &with_rate(rate, Options { bucket_size: Some(size), ..create_options(50_000) }),
            50_000,
        );
        assert!(measure_false_positive_rate(&filter) <= rate, "{size} slots at {rate}");
    }
}

/// Equal options must merge across releases, so these results never change.
#[test]
fn dimensions_are_fixed_with_the_format() {
    let mut table = String::new();
    for size in [2, 4, 8] {
        for max_capacity in [1u64, 10, 100, 1000, 30_000, 1_000_000, 100_000_000, 7_000_000_000] {
            let rates = [0.3, 0.01, 0.0009, 0.0003].map(|rate| (Some(rate), None));
            for (rate, load_factor) in
                rates.into_iter().chain([(Some(0.0009), Some(0.85)), (None, None)])
            {
                let mut options =
                    create_growing_options(max_capacity.div_ceil(1 << 16), max_capacity);
                (options.bucket_size, options.false_positive_rate) = (Some(size), rate);
                options.load_factor = load_factor;
                if size == 8 && max_capacity > 1_000_000 {
                    continue;
                }
                let bytes = Filter::with_options(&options).unwrap().to_bytes().unwrap();
                let header = Reader::new(&bytes);
                let [buckets, bits] =
                    [(12, 4), (17, 1)].map(|(offset, len)| header.read_field(offset, len));
                table +=
                    &format!("{size} {max_capacity} {rate:?} {load_factor:?}: {buckets} {bits}\n");
            }
        }
    }
    // The last column is the initial fold of release 1.1.0, on which no merge depends.
    let expected = include_str!("../golden/dimensions.txt")
        .lines()
        .map(|line| line.rsplit_once(' ').unwrap().0);
    assert_eq!(Vec::from_iter(table.lines()), Vec::from_iter(expected));
}

#[test]
fn a_narrower_fingerprint_is_chosen_only_if_it_saves_memory() {
    let dimensions = [0.001785, 0.001786].map(|rate| {
        let stats = create_filled_filter(&with_rate(rate, create_options(46_080)), 0).stats();
        (stats.fingerprint_bits, stats.slots)
    });
    assert_eq!(dimensions, [(13, 48_000), (12, 51_968)]);
}

#[test]
fn rates_down_to_the_stated_limit_work_and_a_lower_one_names_the_lowest() {
    for (ttl, hash_bits) in [(None, 62), (Some(Duration::from_hours(1)), 58)] {
        for max_capacity in [2, 1000, 1_000_000, 1_000_000_000, 5_000_000_000] {
            for (capacity, bucket_size) in [(1, 2), (1, 4), (max_capacity, 4), (max_capacity, 8)] {
                let options = Options {
                    ttl,
                    bucket_size: Some(bucket_size),
                    ..create_growing_options(capacity, max_capacity)
                };
                let error = with_rate(1e-30, options).estimate().unwrap_err();
                let Error::InvalidOption(
                    InvalidOption::RateOutOfReach { best, .. }
                    | InvalidOption::ExpiringRateOutOfReach { best, .. },
                ) = error
                else {
                    panic!("{error}")
                };
                let printed_rate = error.to_string().rsplit(' ').next().unwrap().parse().unwrap();
                let limit = max_capacity as f64 / 2f64.powi(hash_bits);
                for rate in [printed_rate, limit, limit * 1.5, limit * 100.0] {
                    let estimate = with_rate(rate, options).estimate().unwrap();
                    assert!(estimate.max_false_positive_rate <= rate, "{rate}: {options:?}");
                }
                assert!(with_rate(best * 0.99, options).estimate().is_err());
            }
        }
    }
}

#[test]
fn a_million_keys_at_a_rate_of_one_in_a_trillion_take_45_bits_each() {
    let filter = create_filled_filter(&with_rate(1e-12, create_options(1_000_000)), 1_000_000);
    assert_contains_all(&filter, &collect_keys(0..1_000_000));
    let stats = filter.stats();
    assert!(
        stats.current_false_positive_rate <= 1e-12 && measure_false_positive_rate(&filter) == 0.0
    );
    assert_eq!((stats.memory_bytes as f64 * 8.0 / 1e6).round(), 45.0);
}

#[test]
fn the_stated_limit_is_accepted() {
    assert!(Filter::with_options(&create_growing_options(1, 16_492_674_408)).is_ok());
}

#[test]
fn invalid_options_are_named_with_their_value() {
    let base = create_options(100);
    let with_bits =
        |bits, size| Options { fingerprint_bits: Some(bits), bucket_size: Some(size), ..base };
    let cases = [
        (create_options(0), "capacity is 0"),
        (
            create_options(u64::MAX),
            "capacity 18446744073709551615 exceeds the limit of 16492674408 keys",
        ),
        (create_growing_options(1, 16_492_674_409), "max_capacity 16492674409 exceeds the limit"),
        (create_growing_options(100, 99), "max_capacity 99 is less than capacity 100"),
        (with_rate(-0.1, base), "false_positive_rate -0.1 is not"),
        (with_rate(0.0, base), "false_positive_rate 0.0 is not"),
        (with_rate(1.0, base), "false_positive_rate 1.0 is not"),
        (with_rate(f64::NAN, base), "false_positive_rate NaN is not"),
        (with_rate(1e-18, base), "false_positive_rate 1e-18 is too low"),
        (with_rate(0.1, with_bits(8, 4)), "0.1 and fingerprint_bits 8 are both set"),
        (with_bits(3, 4), "fingerprint_bits 3 is not between 4 and 32"),
        (with_bits(33, 2), "fingerprint_bits 33 is not between 4 and 32"),
        (with_bits(33, 8), "fingerprint_bits 33 is not between 4 and 32"),
        (with_bits(8, 3), "bucket_size 3 is not"),
        (Options { semi_sorted: true, ..with_bits(8, 8) }, "need bucket_size 4, not 8"),
        (
            Options { load_factor: Some(0.971), ..base },
            "load_factor 0.971 is not above 0 and at most 0.97",
        ),
        (Options { load_factor: Some(0.0), ..base }, "load_factor 0.0 is not"),
        (Options { load_factor: Some(f64::NAN), ..base }, "load_factor NaN is not"),
        (Options { load_factor: Some(1e-300), ..base }, "capacity 100 exceeds the limit"),
    ];
    for (options, expected) in cases {
        let message = Filter::with_options(&options).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_default_seed_is_random() {
    let draw_seed = || Filter::new(10, 0.01).unwrap().stats().seed;
    assert_ne!(draw_seed(), draw_seed());
}
