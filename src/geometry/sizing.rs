//! From options to the dimensions of a table.
//!
//! Equal options must give equal dimensions on every platform, or their filters would not merge.
//! This module therefore uses only float operations that IEEE 754 rounds exactly: no `powi` or `ln`.

use super::parameters::{FilterParameters, compute_false_positive_rate, get_fingerprint_count};
use super::ticks::{MAX_TIME_MS, get_live_key_count, get_stamp_bits};
use crate::error::{Error, InvalidOption};
use crate::key::HashFunction;
use crate::options::{Clock, Options, convert_to_milliseconds};

pub const MIN_FINGERPRINT_BITS: u32 = 4;
/// Narrower fingerprints give too few alternate buckets to reach the default load factors.
const MIN_DERIVED_BITS: u32 = 8;
const MAX_BUCKET_COUNT: u64 = u32::MAX as u64 - 1;
const DEFAULT_FALSE_POSITIVE_RATE: f64 = 0.001;
/// The allowed probability that a pair of buckets gets more keys than it holds. The bucket count
/// must meet it, and the fingerprint width may then double it.
const MAX_OVERFLOW_PROBABILITY: f64 = 5e-8;

/// The constants that depend on the bucket size. Loads and slack are fitted by simulation.
pub struct BucketClass {
    default_load: f64,
    max_load: f64,
    pub max_slot_bits: u32,
    /// `n` keys need `n / limit_load + slack_per_root * sqrt(n) + slack` slots.
    limit_load: f64,
    slack_per_root: f64,
    slack: f64,
    /// In a smaller folded table, too many keys would have both candidates in one bucket.
    min_folded_bucket_count: u64,
}

impl BucketClass {
    pub fn new(bucket_size: u32) -> Result<Self, InvalidOption> {
        let (default_load, max_load, max_slot_bits, fit, min_folded_bucket_count) =
            match bucket_size {
                2 => (0.86, 0.87, 32, [0.894, 3.2, 16.0], 2048),
                4 => (0.96, 0.97, 32, [0.979, 1.3, 12.0], 128),
                8 => (0.98, 0.99, 16, [0.997, 0.6, 14.0], 32),
                _ => return Err(InvalidOption::BucketSize(bucket_size)),
            };
        let [limit_load, slack_per_root, slack] = fit;
        Ok(Self {
            default_load,
            max_load,
            max_slot_bits,
            limit_load,
            slack_per_root,
            slack,
            min_folded_bucket_count,
        })
    }
}

impl FilterParameters {
    pub fn from_options(options: &Options) -> Result<Self, Error> {
        let bucket_size = options.bucket_size.unwrap_or(4);
        let class = BucketClass::new(bucket_size)?;
        let ttl_ms = options.ttl.map_or(0, convert_to_milliseconds);
        let max_tag_bits = class.max_slot_bits - get_stamp_bits(ttl_ms);
        validate_options(options, bucket_size, &class, ttl_ms)?;
        let load_factor = options.load_factor.unwrap_or(class.default_load);
        let sizer = Sizer { class, bucket_size, load_factor, ttl_ms };

        let max_capacity = options.max_capacity.unwrap_or(options.capacity);
        let initial_bucket_count = sizer.compute_bucket_count("capacity", options.capacity, 1)?;
        let bucket_count = sizer.compute_bucket_count("max_capacity", max_capacity, 2)?;
        let (fingerprint_bits, bucket_count) = match options.fingerprint_bits {
            Some(bits) => (bits, bucket_count),
            None => {
                let rate = options.false_positive_rate.unwrap_or(DEFAULT_FALSE_POSITIVE_RATE);
                let key_count = get_live_key_count(max_capacity, ttl_ms);
                let bits = sizer.compute_fingerprint_bits(key_count, bucket_count, rate)?;
                let may_reduce_width = options.load_factor.is_none();
                sizer
                    .try_narrower_fingerprint(key_count, bucket_count, bits, rate)
                    .filter(|_| may_reduce_width)
                    .unwrap_or((bits, bucket_count))
            }
        };

        let min_bucket_count = initial_bucket_count.max(sizer.class.min_folded_bucket_count);
        let max_fold = (1..=max_tag_bits - fingerprint_bits)
            .take_while(|&fold| bucket_count.div_ceil(1 << fold) >= min_bucket_count)
            .count() as u32;
        Ok(Self {
            capacity: options.capacity,
            max_capacity,
            load_factor,
            hash_function: HashFunction::from_options(options)?,
            ttl_ms,
            virtual_bucket_count: bucket_count as u32,
            fingerprint_bits,
            bucket_size,
            max_fold,
            semi_sorted: options.semi_sorted,
        })
    }
}

fn validate_options(
    options: &Options,
    bucket_size: u32,
    class: &BucketClass,
    ttl_ms: u64,
) -> Result<(), InvalidOption> {
    let (capacity, limit) = (options.capacity, class.max_slot_bits - get_stamp_bits(ttl_ms));
    Err(match *options {
        Options { capacity: 0, .. } => InvalidOption::ZeroCapacity,
        Options { max_capacity: Some(max_capacity), .. } if max_capacity < capacity => {
            InvalidOption::MaxCapacityTooSmall { capacity, max_capacity }
        }
        Options { ttl: Some(_), .. } if ttl_ms == 0 => InvalidOption::ZeroTtl,
        Options { ttl: Some(_), clock: Clock::System, time_ms: time_ms @ 1.., .. } => {
            InvalidOption::TimeWithoutManualClock(time_ms)
        }
        Options { time_ms, .. } if time_ms > MAX_TIME_MS => InvalidOption::TimeTooLate(time_ms),
        Options { hash_key: Some(key), .. } if key == [0; 16] => InvalidOption::ZeroHashKey,
        Options { semi_sorted: true, .. } if bucket_size != 4 => {
            InvalidOption::SemiSortedBucketSize(bucket_size)
        }
        Options { false_positive_rate: Some(rate), fingerprint_bits: Some(bits), .. } => {
            InvalidOption::RateAndWidth { rate, bits }
        }
        Options { false_positive_rate: Some(rate), .. } if !(rate > 0.0 && rate < 1.0) => {
            InvalidOption::Rate(rate)
        }
        Options { fingerprint_bits: Some(bits), .. }
            if !(MIN_FINGERPRINT_BITS..=limit).contains(&bits) =>
        {
            match ttl_ms {
                0 => InvalidOption::FingerprintBits { bits, limit },
                _ => InvalidOption::ExpiringFingerprintBits { bits, limit, ttl_ms, bucket_size },
            }
        }
        Options { load_factor: Some(load), .. } if !(load > 0.0 && load <= class.max_load) => {
            InvalidOption::LoadFactor { load, limit: class.max_load }
        }
        _ => return Ok(()),
    })
}

struct Sizer {
    class: BucketClass,
    bucket_size: u32,
    load_factor: f64,
    ttl_ms: u64,
}

impl Sizer {
    /// Returns a multiple of `step`. An error names the option `option_name`.
    fn compute_bucket_count(
        &self,
        option_name: &'static str,
        capacity: u64,
        step: u64,
    ) -> Result<u64, InvalidOption> {
        let key_count = get_live_key_count(capacity, self.ttl_ms);
        let (n, class, bucket_size) = (key_count as f64, &self.class, f64::from(self.bucket_size));
        let with_slack = n / class.limit_load + class.slack_per_root * n.sqrt() + class.slack;
        let mut bucket_count = round_up((n / self.load_factor).max(with_slack) / bucket_size, step);
        if bucket_count > MAX_BUCKET_COUNT {
            let max_key_count = MAX_BUCKET_COUNT as f64 * bucket_size * self.load_factor;
            let limit = (max_key_count * (capacity as f64 / n)) as u64;
            return Err(InvalidOption::CapacityTooLarge {
                name: option_name,
                value: capacity,
                limit,
            });
        }
        // Only small tables enter this loop.
        while !self.meets_overflow_bound(key_count, bucket_count, 32, MAX_OVERFLOW_PROBABILITY) {
            bucket_count += step;
        }
        Ok(bucket_count)
    }

    fn compute_fingerprint_bits(
        &self,
        key_count: u64,
        bucket_count: u64,
        target_rate: f64,
    ) -> Result<u32, InvalidOption> {
        let Self { ttl_ms, bucket_size, .. } = *self;
        let max_bits = self.class.max_slot_bits - get_stamp_bits(ttl_ms);
        let best = compute_false_positive_rate(key_count, bucket_count, max_bits);
        (MIN_DERIVED_BITS..=max_bits)
            .find(|&bits| self.meets_error_bounds(key_count, bucket_count, bits, target_rate))
            .ok_or(match ttl_ms {
                0 => InvalidOption::RateOutOfReach { rate: target_rate, best },
                _ => InvalidOption::ExpiringRateOutOfReach {
                    rate: target_rate,
                    best,
                    ttl_ms,
                    bucket_size,
                },
            })
    }

    /// Returns one bit less and a slightly larger bucket count, if that needs less memory.
    fn try_narrower_fingerprint(
        &self,
        key_count: u64,
        bucket_count: u64,
        bits: u32,
        target_rate: f64,
    ) -> Option<(u32, u64)> {
        let reduced_bits = bits - 1;
        let rate = compute_false_positive_rate(key_count, bucket_count, reduced_bits);
        // Aim 3% under the target rate, so that a measurement does not exceed it by chance.
        let increased_bucket_count = round_up(bucket_count as f64 * rate / (target_rate * 0.97), 2);
        let is_better = reduced_bits >= MIN_DERIVED_BITS
            && (bucket_count..=MAX_BUCKET_COUNT).contains(&increased_bucket_count)
            && increased_bucket_count * u64::from(reduced_bits) < bucket_count * u64::from(bits)
            && self.meets_error_bounds(
                key_count,
                increased_bucket_count,
                reduced_bits,
                target_rate,
            );
        is_better.then_some((reduced_bits, increased_bucket_count))
    }

    fn meets_error_bounds(
        &self,
        key_count: u64,
        bucket_count: u64,
        bits: u32,
        target_rate: f64,
    ) -> bool {
        compute_false_positive_rate(key_count, bucket_count, bits) <= target_rate
            && self.meets_overflow_bound(
                key_count,
                bucket_count,
                bits,
                2.0 * MAX_OVERFLOW_PROBABILITY,
            )
    }

    /// Whether the probability that more keys share both their buckets than the two can hold is at
    /// most `max_probability`.
    ///
    /// Each of the `h` odd offsets joins `h` pairs of buckets. An offset that `m` fingerprints map
    /// to gives each of its pairs `m * share` keys, and `m` is Poisson-distributed. The probability
    /// is therefore at most `h^2 * E[m^k] * share^k / k!`, where `k` keys are one too many.
    fn meets_overflow_bound(
        &self,
        key_count: u64,
        bucket_count: u64,
        bits: u32,
        max_probability: f64,
    ) -> bool {
        let (offset_count, fingerprint_count) =
            (bucket_count as f64 / 2.0, get_fingerprint_count(bits));
        let mean = fingerprint_count / offset_count;
        let share = key_count as f64 / (fingerprint_count * offset_count);
        // The terms of the Touchard polynomial, whose sum is the k-th moment.
        let mut terms = [0.0; 18];
        terms[0] = offset_count * offset_count;
        for k in 1..=2 * self.bucket_size as usize + 1 {
            for j in (1..=k).rev() {
                terms[j] = (terms[j] * j as f64 + terms[j - 1] * mean) * share / k as f64;
            }
            terms[0] = 0.0;
        }
        terms.iter().sum::<f64>() <= max_probability
    }
}

fn round_up(bucket_count: f64, step: u64) -> u64 {
    ((bucket_count / step as f64).ceil() * step as f64) as u64
}
