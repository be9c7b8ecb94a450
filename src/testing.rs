//! Helpers for the unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::geometry::FilterParameters;
use crate::key::HashFunction;

pub const HASH_FUNCTION: HashFunction = HashFunction::Xxh3 { seed: 1 };

/// A fingerprint width, a bucket size, and whether buckets are semi-sorted.
pub type Encoding = (u32, u32, bool);

pub fn create_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Yields every encoding whose fingerprint alone fills the slot.
pub fn list_encodings() -> impl Iterator<Item = Encoding> {
    [(2, false), (4, false), (8, false), (4, true)].into_iter().flat_map(
        |(bucket_size, semi_sorted)| (4..=32).map(move |bits| (bits, bucket_size, semi_sorted)),
    )
}

/// Returns parameters with exactly these dimensions, which can be smaller than any options give.
pub fn create_parameters(
    encoding: Encoding,
    virtual_bucket_count: u32,
    max_fold: u32,
) -> FilterParameters {
    let (fingerprint_bits, bucket_size, semi_sorted) = encoding;
    FilterParameters {
        capacity: 1,
        max_capacity: u64::from(virtual_bucket_count) * u64::from(bucket_size),
        load_factor: 0.85,
        hash_function: HASH_FUNCTION,
        ttl_ms: 0,
        virtual_bucket_count,
        fingerprint_bits,
        bucket_size,
        max_fold,
        min_fold: 0,
        semi_sorted,
    }
}
