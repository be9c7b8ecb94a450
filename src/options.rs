//! The settings of a new filter.

use std::time::Duration;

use crate::redaction::implement_redacted_debug;

/// The settings of a new filter. Set what you need, and leave the rest to `..Options::default()`.
///
/// ```
/// use cuckoo::{Filter, Options};
///
/// let filter = Filter::with_options(&Options {
///     capacity: 10_000,
///     max_capacity: Some(1_000_000),
///     semi_sorted: true,
///     ..Options::default()
/// })?;
/// assert_eq!(filter.stats().max_capacity, 1_000_000);
/// # Ok::<(), cuckoo::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// The number of distinct keys that the filter must accept without growing. It is at least 1,
    /// unless `max_capacity` is [`Options::UNLIMITED`].
    pub capacity: u64,
    /// The number of distinct keys up to which the filter grows. By default the filter never grows.
    pub max_capacity: Option<u64>,
    /// A bound on the fraction of absent keys that are answered with "maybe". It holds up to
    /// `max_capacity`. The default is 0.001.
    pub false_positive_rate: Option<f64>,
    /// The fingerprint width, instead of a rate: 4 to 32.
    ///
    /// Under 8 bits, or with 2 slots, the filter may be full before it reaches its capacity.
    pub fingerprint_bits: Option<u32>,
    /// The number of slots in a bucket: 2, 4 or 8. The default is 4.
    pub bucket_size: Option<u32>,
    /// The fraction of slots in use at capacity. With 2, 4 and 8 slots it is at most 0.87, 0.97 and
    /// 0.99. The default is 0.01 less, or lower still where that makes the filter smaller.
    pub load_factor: Option<f64>,
    /// The seed of the hash. Filters that will be merged need the same one. The default is random.
    pub seed: Option<std::num::NonZeroU64>,
    /// Whether to store one bit less per slot, at some cost in speed. It needs 4 slots per bucket.
    pub semi_sorted: bool,
    /// The time after which a key expires, rounded up to whole milliseconds. By default keys never
    /// expire. With a TTL, the capacities count the keys that are added per TTL, fingerprints have at
    /// most 28 bits, and keys cannot be removed.
    pub ttl: Option<Duration>,
    /// The source of time for a filter with a TTL.
    pub clock: Clock,
    /// The starting time of a [`Clock::Manual`], in Unix milliseconds. The default is 0.
    pub time_ms: u64,
    /// Whether to hash keys with SipHash-1-3 under a secret key, for keys that attackers choose.
    /// The seed is then unused.
    pub keyed_hash: bool,
    /// The key of that hash, which implies `keyed_hash`. Filters that will be merged need the same
    /// one. The default is random.
    pub hash_key: Option<[u8; 16]>,
    /// Whether to permit removals after add-if-absent or a union, although they can lose other keys.
    pub allow_unsafe_removal: bool,
    /// The most threads that a [`Builder`](crate::Builder) or
    /// [`Filter::from_keys`](crate::Filter::from_keys) uses, including the calling one. It does not
    /// change the result. The default is 1.
    pub thread_count: Option<std::num::NonZeroUsize>,
    /// Represents the fields of later releases, which `..Options::default()` will cover too.
    #[doc(hidden)]
    pub later_fields: LaterFields,
}

impl Options {
    /// As `max_capacity`, this value stands for as many keys as the hash allows at the rate.
    pub const UNLIMITED: u64 = u64::MAX;

    /// Returns the options of a filter that starts small, and grows to about 15 billion keys at a
    /// rate of 0.1%.
    pub fn unlimited() -> Self {
        Self { max_capacity: Some(Self::UNLIMITED), ..Self::default() }
    }
}

implement_redacted_debug!(
    Options { capacity, max_capacity, false_positive_rate, fingerprint_bits, bucket_size,
        load_factor, semi_sorted, ttl, clock, time_ms, keyed_hash, allow_unsafe_removal,
        thread_count }
    omitting { seed, hash_key, later_fields }
);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LaterFields;

/// The source of an expiring filter's time. It is saved with the filter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    /// The system's time. While the filter is open, steps of the wall clock do not affect it.
    #[default]
    System,
    /// Only [`Filter::set_time`](crate::Filter::set_time) and merges advance the time.
    Manual,
}

/// Rounds up, so that no key expires early.
pub fn convert_to_milliseconds(ttl: Duration) -> u64 {
    ttl.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}
