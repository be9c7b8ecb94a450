//! From options to the dimensions of a table.
//!
//! Equal options must give equal dimensions on every platform, or their filters would not merge.
//! This module therefore uses only float operations that IEEE 754 rounds exactly: no `powi` or `ln`.

use super::parameters::{
    FilterParameters, TableSize, compute_false_positive_rate, get_fingerprint_count,
};
use super::ticks::{MAX_TIME_MS, get_live_key_count, get_stamp_bits};
use crate::error::{Error, InvalidOption};
use crate::key::HashFunction;
use crate::options::{Clock, Options, convert_to_milliseconds};

pub const MIN_FINGERPRINT_BITS: u32 = 4;
/// This limit includes the stamp.
pub const MAX_FINGERPRINT_BITS: u32 = 32;
/// Narrower fingerprints give too few alternate buckets to reach the default load factors.
pub(super) const MIN_DERIVED_BITS: u32 = 8;
const MAX_BUCKET_COUNT: u64 = u32::MAX as u64 - 1;
/// A derived size aims under the target rate, so that a measurement does not exceed it by chance.
const RATE_MARGIN: f64 = 0.97;
const DEFAULT_FALSE_POSITIVE_RATE: f64 = 0.001;
/// The allowed probability that a pair of buckets gets more keys than it holds. The bucket count
/// must meet it, and the fingerprint width may then double it.
const MAX_OVERFLOW_PROBABILITY: f64 = 5e-8;

/// The constants that depend on the bucket size. Loads and slack are fitted by simulation.
pub struct BucketClass {
    default_load: f64,
    max_load: f64,
    /// A partly split table fails at a lower load than others, because its unsplit buckets attract
    /// twice as many keys.
    pub(super) growth_load: f64,
    /// `n` keys need `n / limit_load + slack_per_root * sqrt(n) + slack` slots.
    limit_load: f64,
    slack_per_root: f64,
    slack: f64,
    /// In a smaller folded table, too many keys would have both candidates in one bucket.
    min_folded_bucket_count: u64,
}

impl BucketClass {
    pub fn new(bucket_size: u32) -> Result<Self, InvalidOption> {
        let (default_load, max_load, growth_load, fit, min_folded_bucket_count) = match bucket_size
        {
            2 => (0.86, 0.87, 0.75, [0.894, 3.2, 16.0], 2048),
            4 => (0.96, 0.97, 0.86, [0.979, 1.3, 12.0], 128),
            8 => (0.98, 0.99, 0.92, [0.997, 0.6, 14.0], 32),
            _ => return Err(InvalidOption::BucketSize(bucket_size)),
        };
        let [limit_load, slack_per_root, slack] = fit;
        Ok(Self {
            default_load,
            max_load,
            growth_load,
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
        let is_unlimited = options.max_capacity == Some(Options::UNLIMITED);
        let capacity = options.capacity.max(is_unlimited.into());
        validate_options(&Options { capacity, ..*options }, bucket_size, &class, ttl_ms)?;
        let load_factor = options.load_factor.unwrap_or(class.default_load);
        let rate = options.false_positive_rate.unwrap_or(DEFAULT_FALSE_POSITIVE_RATE);
        let sizer = Sizer { class, bucket_size, load_factor, ttl_ms, rate };

        sizer.compute_bucket_count("capacity", capacity, 1)?;
        let Dimensions { max_capacity, fingerprint_bits, virtual_bucket_count, min_fold } =
            match is_unlimited {
                true => sizer.size_unlimited(capacity, options.fingerprint_bits)?,
                false => sizer.size_limited(options.max_capacity.unwrap_or(capacity), options)?,
            };
        let is_large_enough = |&fold: &u32| {
            virtual_bucket_count.div_ceil(1 << fold) >= sizer.class.min_folded_bucket_count
        };
        let mut parameters = Self {
            capacity,
            max_capacity,
            load_factor,
            hash_function: HashFunction::from_options(options)?,
            ttl_ms,
            virtual_bucket_count: virtual_bucket_count as u32,
            fingerprint_bits,
            bucket_size,
            max_fold: (min_fold..u32::BITS).take_while(is_large_enough).last().unwrap_or(min_fold),
            min_fold,
            semi_sorted: options.semi_sorted,
        };
        let initial_size = if max_capacity > capacity {
            parameters.get_initial_size()
        } else {
            TableSize::unsplit(min_fold)
        };
        parameters.max_fold = initial_size.fold;
        Ok(parameters)
    }
}

fn validate_options(
    options: &Options,
    bucket_size: u32,
    class: &BucketClass,
    ttl_ms: u64,
) -> Result<(), InvalidOption> {
    let (capacity, limit) = (options.capacity, MAX_FINGERPRINT_BITS - get_stamp_bits(ttl_ms));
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
    /// The target rate, unless the fingerprint width is given.
    rate: f64,
}

struct Dimensions {
    max_capacity: u64,
    fingerprint_bits: u32,
    virtual_bucket_count: u64,
    min_fold: u32,
}

impl Sizer {
    fn get_max_fingerprint_bits(&self) -> u32 {
        MAX_FINGERPRINT_BITS - get_stamp_bits(self.ttl_ms)
    }

    fn size_limited(
        &self,
        max_capacity: u64,
        options: &Options,
    ) -> Result<Dimensions, InvalidOption> {
        let key_count = get_live_key_count(max_capacity, self.ttl_ms);
        let bucket_count = self.compute_bucket_count("max_capacity", max_capacity, 2)?;
        let derived_bits = (MIN_DERIVED_BITS..=self.get_max_fingerprint_bits())
            .find(|&bits| self.meets_error_bounds(key_count, bucket_count, bits));
        let (fingerprint_bits, virtual_bucket_count) =
            match (options.fingerprint_bits, derived_bits) {
                (Some(bits), _) => (bits, bucket_count),
                (None, Some(bits)) => self
                    .try_narrower_fingerprint(key_count, bucket_count, bits)
                    .filter(|_| options.load_factor.is_none())
                    .unwrap_or((bits, bucket_count)),
                (None, None) => return self.size_with_permanent_folds(max_capacity, bucket_count),
            };
        Ok(Dimensions { max_capacity, fingerprint_bits, virtual_bucket_count, min_fold: 0 })
    }

    /// Reaches a rate below that of the widest fingerprint. There are more virtual buckets than the
    /// table ever has, and the tags keep the additional index bits.
    fn size_with_permanent_folds(
        &self,
        max_capacity: u64,
        bucket_count: u64,
    ) -> Result<Dimensions, InvalidOption> {
        let (key_count, bits) =
            (get_live_key_count(max_capacity, self.ttl_ms), self.get_max_fingerprint_bits());
        let get_rate = |bucket_count| compute_false_positive_rate(key_count, bucket_count, bits);
        // Below this limit, the table could need twice the buckets that its keys do.
        let limit = max_capacity as f64 / (1u64 << (bits + 30)) as f64;
        let best = limit.max(get_rate(MAX_BUCKET_COUNT)).min(get_rate(bucket_count));
        (self.rate >= best).ok_or(self.create_rate_error(best))?;

        let bucket_count = self.get_folded_bucket_count(bucket_count);
        let meets_rate = |bucket_count: u64| get_rate(bucket_count) <= self.rate;
        let mut min_fold = 0;
        while !meets_rate(bucket_count << min_fold)
            && bucket_count << (min_fold + 1) <= MAX_BUCKET_COUNT
        {
            min_fold += 1;
        }
        let mut virtual_bucket_count = bucket_count << min_fold;
        while !meets_rate(virtual_bucket_count) && virtual_bucket_count < MAX_BUCKET_COUNT {
            let increased = virtual_bucket_count + virtual_bucket_count.div_ceil(128);
            virtual_bucket_count = increased.next_multiple_of(2).min(MAX_BUCKET_COUNT);
        }
        Ok(Dimensions { max_capacity, fingerprint_bits: bits, virtual_bucket_count, min_fold })
    }

    /// Uses every virtual bucket, and takes as many keys as they hold at the rate.
    fn size_unlimited(
        &self,
        capacity: u64,
        bits: Option<u32>,
    ) -> Result<Dimensions, InvalidOption> {
        let max_key_count =
            (MAX_BUCKET_COUNT - 2) as f64 * f64::from(self.bucket_size) * self.load_factor;
        let get_rate_per_key = |bits| compute_false_positive_rate(1, MAX_BUCKET_COUNT, bits);
        let count_keys = |bits| max_key_count.min(self.rate * RATE_MARGIN / get_rate_per_key(bits));
        // One bit more for every key would cost more than the last few keys of such a table are worth.
        let is_enough = |&bits: &u32| {
            count_keys(bits) >= max_key_count * 0.875
                && self.meets_error_bounds(count_keys(bits) as u64, MAX_BUCKET_COUNT, bits)
        };
        let max_bits = self.get_max_fingerprint_bits();
        let (fingerprint_bits, key_count) =
            bits.map(|bits| (bits, max_key_count)).unwrap_or_else(|| {
                let bits = (MIN_DERIVED_BITS..max_bits).find(is_enough).unwrap_or(max_bits);
                (bits, count_keys(bits))
            });
        let live_keys_per_key =
            get_live_key_count(1 << 40, self.ttl_ms) as f64 / (1u64 << 40) as f64;
        let max_capacity = (key_count / live_keys_per_key) as u64;
        if max_capacity < capacity {
            return self
                .size_limited(capacity, &Options { fingerprint_bits: bits, ..Options::default() });
        }
        let bucket_count = self.compute_bucket_count("max_capacity", max_capacity, 2)?;
        let min_fold = (MAX_BUCKET_COUNT / self.get_folded_bucket_count(bucket_count)).ilog2();
        Ok(Dimensions {
            max_capacity,
            fingerprint_bits,
            virtual_bucket_count: MAX_BUCKET_COUNT,
            min_fold,
        })
    }

    /// In a folded table, both candidates of a key can be in one bucket, so it needs a few more.
    fn get_folded_bucket_count(&self, bucket_count: u64) -> u64 {
        (bucket_count.max(self.class.min_folded_bucket_count) + 4).min(MAX_BUCKET_COUNT)
    }

    fn create_rate_error(&self, best: f64) -> InvalidOption {
        let Self { rate, ttl_ms, bucket_size, .. } = *self;
        match ttl_ms {
            0 => InvalidOption::RateOutOfReach { rate, best },
            _ => InvalidOption::ExpiringRateOutOfReach { rate, best, ttl_ms, bucket_size },
        }
    }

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

    /// Returns one bit less and a slightly larger bucket count, if that needs less memory.
    fn try_narrower_fingerprint(
        &self,
        key_count: u64,
        bucket_count: u64,
        bits: u32,
    ) -> Option<(u32, u64)> {
        let reduced_bits = bits - 1;
        let rate = compute_false_positive_rate(key_count, bucket_count, reduced_bits);
        let increased_bucket_count =
            round_up(bucket_count as f64 * rate / (self.rate * RATE_MARGIN), 2);
        let is_better = reduced_bits >= MIN_DERIVED_BITS
            && (bucket_count..=MAX_BUCKET_COUNT).contains(&increased_bucket_count)
            && increased_bucket_count * u64::from(reduced_bits) < bucket_count * u64::from(bits)
            && self.meets_error_bounds(key_count, increased_bucket_count, reduced_bits);
        is_better.then_some((reduced_bits, increased_bucket_count))
    }

    fn meets_error_bounds(&self, key_count: u64, bucket_count: u64, bits: u32) -> bool {
        compute_false_positive_rate(key_count, bucket_count, bits) <= self.rate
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
