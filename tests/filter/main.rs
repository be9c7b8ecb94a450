//! Tests of the public Rust API. `CUCKOO_LONG=1` runs the soak tests at full length.

mod any_filter;
mod basics;
mod builder;
mod clock;
mod collisions;
mod combined;
mod deferral;
mod expiry;
mod expiry_model;
mod forged;
mod golden;
mod growth;
mod guarantees;
mod hostile_keys;
mod key_format;
mod keyed_hash;
mod merge;
mod model;
mod reader;
mod relocation;
mod removal_guard;
mod repeats;
mod siphash;
mod sizing;
mod storage;
mod threads;
mod workloads;

use cuckoo::{Filter, Options, Storage};

const HEADER_SIZE: usize = 256;

/// Returns options with a fixed seed.
fn create_options(capacity: u64) -> Options {
    Options { capacity, seed: 1.try_into().ok(), ..Options::default() }
}

fn create_growing_options(capacity: u64, max_capacity: u64) -> Options {
    Options { max_capacity: Some(max_capacity), ..create_options(capacity) }
}

fn collect_keys(range: std::ops::Range<u64>) -> Vec<u64> {
    range.collect()
}

/// Returns a filter with the keys `0..len`.
fn create_filled_filter(options: &Options, len: u64) -> Filter {
    create_filter_with(options, &collect_keys(0..len))
}

fn create_filter_with(options: &Options, keys: &[u64]) -> Filter {
    let mut filter = Filter::with_options(options).unwrap();
    filter.add_many(keys, None).unwrap();
    filter
}

fn count_found(filter: &Filter<impl Storage>, keys: &[u64]) -> usize {
    let mut found = vec![false; keys.len()];
    filter.contains_many(keys, &mut found);
    found.into_iter().filter(|&found| found).count()
}

#[track_caller]
fn assert_contains_all(filter: &Filter<impl Storage>, keys: &[u64]) {
    assert_eq!(count_found(filter, keys), keys.len());
}

/// Returns the fraction of two million absent keys that are reported as present.
fn measure_false_positive_rate(filter: &Filter) -> f64 {
    count_found(filter, &collect_keys(1 << 40..(1 << 40) + 2_000_000)) as f64 / 2e6
}

fn create_proptest_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
