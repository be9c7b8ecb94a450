//! The maximum capacity of a growing filter whose command does not state one.
//!
//! It determines the virtual bucket count. The same command must therefore give the same value in
//! every release, or a new filter would not merge with a saved one.

use std::num::NonZeroU64;

use cuckoo::{Filter, Options, Stats};

use crate::settings::{DEFAULT_SIZE_LIMIT, MAX_FILTER_SIZE};
use crate::ticks::get_tick_ms;

/// A filter can grow to at least this many times its capacity, for each unit of `EXPANSION`.
const GROWTH_FACTOR: u64 = 32;
/// `GROWTH_FACTOR` times the capacity of the library's smallest growing table.
const SMALL_FILTER_MAX_CAPACITY: u64 = 16_384;
/// Slightly less than what the library's largest table holds for each slot of a bucket.
const MAX_KEYS_PER_SLOT: u64 = 3_600_000_000;

pub fn resolve_max_capacity(options: &Options, expansion: u32, grows_to_size_limit: bool) -> u64 {
    // A fixed seed saves a system call, and does not affect the size.
    let options = &Options { seed: Some(NonZeroU64::MIN), ..*options };
    let Options { capacity, bucket_size, .. } = *options;
    let largest_capacity = MAX_KEYS_PER_SLOT * bucket_size.map_or(0, u64::from);
    let growth_factor = GROWTH_FACTOR * u64::from(expansion);
    let guaranteed = capacity.saturating_mul(growth_factor).min(largest_capacity).max(capacity);
    let extended = if grows_to_size_limit {
        find_largest_capacity(options)
    } else {
        extend_small_filter(options, guaranteed)
    };
    extended.map_or(guaranteed, |extended| extended.max(guaranteed))
}

/// Returns the largest power-of-two multiple of the capacity that the size limit permits. A limit
/// below the default is ignored, so that the filter can continue to grow if that limit is raised.
fn find_largest_capacity(options: &Options) -> Option<u64> {
    let size_limit = MAX_FILTER_SIZE.get_value().max(DEFAULT_SIZE_LIMIT);
    let capacities: [u64; 35] =
        std::array::from_fn(|exponent| options.capacity.saturating_mul(1 << exponent));
    let permitted_count = capacities.partition_point(|&max_capacity| {
        // Saturation gives `Options::UNLIMITED`, which is not a multiple of the capacity.
        max_capacity != Options::UNLIMITED
            && Options { max_capacity: Some(max_capacity), ..*options }
                .estimate()
                .is_ok_and(|estimate| estimate.max_table_bytes <= size_limit)
    });
    capacities[..permitted_count].last().copied()
}

/// A very small filter starts above its capacity, so it can often grow further at no cost.
fn extend_small_filter(options: &Options, guaranteed: u64) -> Option<u64> {
    (guaranteed < SMALL_FILTER_MAX_CAPACITY
        && count_initial_words(options, SMALL_FILTER_MAX_CAPACITY)?
            <= count_initial_words(options, guaranteed)?)
    .then_some(SMALL_FILTER_MAX_CAPACITY)
}

/// Returns the size in 64-bit words of the initial table that release 1.1.0 gave a small filter.
/// The library's own estimate is unsuitable, because it changes with the growth policy.
fn count_initial_words(options: &Options, max_capacity: u64) -> Option<u64> {
    let Stats { slots, bucket_size, fingerprint_bits, .. } =
        Filter::with_options(&Options { capacity: max_capacity, ..*options }).ok()?.stats();
    let max_slot_bits: u32 = if bucket_size == 8 { 16 } else { 32 };
    let slot_bits = fingerprint_bits + if options.ttl.is_some() { 4 } else { 0 };
    let count_buckets = |fold: u32| (slots / u64::from(bucket_size)).div_ceil(1 << fold);
    let fold = (1..=max_slot_bits.checked_sub(slot_bits)?)
        .take_while(|&fold| count_buckets(fold) >= count_min_buckets(options))
        .count() as u32;
    let bucket_bits = bucket_size * (slot_bits + fold - u32::from(options.semi_sorted));
    Some((count_buckets(fold) * u64::from(bucket_bits)).div_ceil(64))
}

/// Returns the least number of buckets in that table, for a capacity under 512.
fn count_min_buckets(&Options { capacity, bucket_size, ttl, .. }: &Options) -> u64 {
    let keys_per_tick = ttl.map_or(0, |ttl| {
        (u128::from(capacity) * u128::from(get_tick_ms(ttl))).div_ceil(ttl.as_millis())
    });
    let n = capacity as f64 + keys_per_tick as f64;
    let bucket_count = match bucket_size {
        Some(2) => 2048.0,
        Some(4) => ((n / 0.979 + 1.3 * n.sqrt() + 12.0) / 4.0).max(128.0),
        _ => ((n / 0.997 + 0.6 * n.sqrt() + 14.0) / 8.0).max(32.0),
    };
    bucket_count.ceil() as u64
}
