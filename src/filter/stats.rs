//! A filter's length, settings and statistics.

use std::fmt;
use std::time::Duration;

use super::types::Filter;
use crate::access::Storage;
use crate::error::Error;
use crate::geometry::TableSize;
use crate::options::Clock;
use crate::redaction::implement_redacted_debug;
use crate::usage::{KeyFormat, Normalization};

/// A filter's settings and current state.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The total number of copies of all keys, which can exceed the capacity.
    pub len: u64,
    /// The requested capacity.
    pub capacity: u64,
    /// The requested maximum capacity, the number that "unlimited" stands for, or else the capacity.
    pub max_capacity: u64,
    /// The number of slots in the table at its current size.
    pub slots: u64,
    /// All the memory that the filter holds. That includes a mapped file, but no borrowed buffer.
    pub memory_bytes: u64,
    /// The seed of the hash function.
    pub seed: u64,
    /// `used_slots / slots`.
    pub current_load_factor: f64,
    /// The expected fraction of absent keys that are answered with "maybe".
    pub current_false_positive_rate: f64,
    /// That fraction when the filter holds `max_capacity` distinct keys.
    pub max_false_positive_rate: f64,
    /// The width of a fingerprint.
    pub fingerprint_bits: u32,
    /// The number of slots in a bucket.
    pub bucket_size: u32,
    /// Whether buckets are semi-sorted.
    pub semi_sorted: bool,
    /// The caller's own value, which is saved with the filter.
    pub user_data: u64,
    /// The number of occupied slots. It is less than `len` if copies are in overflow counters.
    pub used_slots: u64,
    /// The time after which a key expires, if it does.
    pub ttl: Option<Duration>,
    /// The current time of an expiring filter in Unix milliseconds, or else 0.
    pub time_ms: u64,
    /// The source of that time.
    pub clock: Clock,
    /// Whether keys are hashed with SipHash-1-3 under a secret key. The seed is then 0.
    pub keyed_hash: bool,
    /// Whether add-if-absent or a union has been used, after which a removal can lose other keys.
    pub is_removal_unsafe: bool,
    /// Whether keys can be removed even so.
    pub allow_unsafe_removal: bool,
    /// The format of the first key, or the one from [`Filter::set_key_format`].
    pub key_format: KeyFormat,
    /// The normalization from [`Filter::set_key_format`].
    pub normalization: Option<Normalization>,
}

implement_redacted_debug!(
    Stats { len, capacity, max_capacity, slots, memory_bytes, current_load_factor,
        current_false_positive_rate, max_false_positive_rate, fingerprint_bits, bucket_size,
        semi_sorted, user_data, used_slots, ttl, time_ms, clock, keyed_hash, is_removal_unsafe,
        allow_unsafe_removal, key_format, normalization }
    omitting { seed }
);

impl<S: Storage> Filter<S> {
    /// Returns the total number of copies of all keys. That includes expired keys until a sweep.
    pub fn len(&self) -> u64 {
        self.storage
            .get_metadata()
            .used_slot_count
            .saturating_add(self.storage.get_counted_copies())
    }

    /// Returns whether no key is stored.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the time after which a key expires, if it does.
    #[inline]
    pub fn get_ttl(&self) -> Option<Duration> {
        self.context
            .parameters
            .is_expiring()
            .then(|| Duration::from_millis(self.context.parameters.ttl_ms))
    }

    /// Returns the settings and the current state.
    pub fn stats(&self) -> Stats {
        let (parameters, metadata) = (&self.context.parameters, self.storage.get_metadata());
        let (slots, used_slots) =
            (parameters.get_slot_count(self.get_size()), metadata.used_slot_count);
        let usage = self.context.get_usage();
        Stats {
            len: used_slots.saturating_add(self.storage.get_counted_copies()),
            used_slots,
            capacity: parameters.capacity,
            max_capacity: parameters.max_capacity,
            slots,
            memory_bytes: (size_of::<Self>() + self.storage.get_heap_bytes()) as u64,
            seed: parameters.hash_function.get_seed(),
            current_load_factor: used_slots as f64 / slots as f64,
            current_false_positive_rate: parameters.get_false_positive_rate(used_slots),
            max_false_positive_rate: parameters.get_max_false_positive_rate(),
            fingerprint_bits: parameters.fingerprint_bits,
            bucket_size: parameters.bucket_size,
            semi_sorted: parameters.semi_sorted,
            user_data: metadata.user_data,
            ttl: self.get_ttl(),
            time_ms: self.context.read_time_ms(),
            clock: self.context.clock.source,
            keyed_hash: parameters.hash_function.get_key().is_some(),
            is_removal_unsafe: usage.is_removal_unsafe,
            allow_unsafe_removal: usage.allows_unsafe_removal,
            key_format: usage.key_format.unwrap_or_default(),
            normalization: usage.normalization,
        }
    }

    /// Fails with [`Error::Incompatible`] unless the settings of `source` permit a merge.
    pub fn check_mergeable(&self, source: &Filter<impl Storage>) -> Result<(), Error> {
        self.context.parameters.check_compatible(&source.context.parameters)
    }

    pub(crate) fn get_size(&self) -> TableSize {
        self.storage.read_table(|table| table.get_size())
    }
}

impl<S: Storage> fmt::Debug for Filter<S> {
    /// Omits the seed, which should not appear in logs.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Filter")
            .field("len", &self.len())
            .field("capacity", &self.context.parameters.capacity)
            .field("max_capacity", &self.context.parameters.max_capacity)
            .finish_non_exhaustive()
    }
}
