//! Error types. None of them allocates, so each can be reported when memory is exhausted.

use std::{fmt, io};

/// The reason that a key was not added. The filter is unchanged.
///
/// The variants are in order of increasing severity, and a batch reports the most severe one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Refusal {
    /// The key's count would exceed 2^32 - 1.
    #[error("the count of a key would exceed 4294967295")]
    TooManyCopies,
    /// No slot can be freed for the key, and the filter may not grow.
    #[error("the filter is full: create it with a larger capacity or max_capacity")]
    Full,
    /// An allocation failed.
    #[error("out of memory while adding a key")]
    OutOfMemory,
}

/// A failure to create, merge, resize, store or open a filter.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The keys do not fit. It never holds [`Refusal::OutOfMemory`], which has its own variant here.
    #[error(transparent)]
    Refused(Refusal),
    /// No filter satisfies the options.
    #[error(transparent)]
    InvalidOption(#[from] InvalidOption),
    /// The keys of a batch do not lie within its buffer.
    #[error(transparent)]
    InvalidBatch(#[from] InvalidBatch),
    /// An allocation failed.
    #[error(fmt = format_out_of_memory)]
    OutOfMemory {
        /// The size of the allocation, or 0 if the error was converted from a [`Refusal`], which
        /// does not record it.
        bytes: u64,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The path of a save or a map names a device, a FIFO or a socket.
    #[error("not a regular file")]
    NotRegularFile,
    /// The path of a save names an open file descriptor, as `/dev/stdout` does.
    #[error(
        "the path names an open file descriptor, which a save cannot replace: \
         use cuckoo_write, or the stream method of your language"
    )]
    DescriptorPath,
    /// The input is not a complete, unaltered filter.
    #[error(transparent)]
    Corrupt(#[from] Corruption),
    /// The input has a format version that this release does not support.
    #[error("format version {0} is not supported: this release reads versions 1 to 3")]
    UnsupportedVersion(u32),
    /// The input needs a feature of a later release. The value is the bit index of its flag.
    #[error(
        "the filter needs a later release: this one does not support its required flag {flag:#x} (bit {0})",
        flag = 1u64 << (.0 % 64)
    )]
    UnsupportedFlag(u32),
    /// Two filters map keys to different entries, so they cannot be merged.
    #[error(fmt = format_incompatibility)]
    Incompatible {
        /// The first setting that differs.
        field: &'static str,
        /// Its value in the target filter. For the seed and the hash key it is 0, because errors
        /// are logged.
        target: u64,
        /// Its value in the source filter, or 0 for the seed and the hash key.
        other: u64,
    },
    /// The call needs a filter whose keys expire.
    #[error(
        "the filter's keys do not expire: this call needs a filter that was created with ttl_ms"
    )]
    NotExpiring,
    /// Keys cannot be removed from an expiring filter, because colliding keys share an entry.
    #[error("keys cannot be removed from a filter with ttl_ms {ttl_ms}: they can only expire")]
    NotRemovable {
        /// The filter's TTL.
        ttl_ms: u64,
    },
    /// Add-if-absent or a union has been used, so two keys can share one copy of an entry.
    #[error(
        "keys cannot be removed after add-if-absent or a union, because a removal could also \
         delete a different key: rebuild the filter from its keys, or allow unsafe removal"
    )]
    UnsafeRemoval,
    /// Keys were added before a manual clock was set, and the new time would expire all of them.
    #[error(
        "keys were added while the manual clock was unset, at time 0, so they would all expire \
         at time_ms {time_ms}: create the filter with a starting time_ms, or set its time before \
         the first add"
    )]
    UnsetClock {
        /// The new time in Unix milliseconds.
        time_ms: u64,
    },
    /// The time of a filter that uses the system clock cannot be set.
    #[error(
        "the filter uses the system clock: create or open it with the manual clock to set its time"
    )]
    SystemClock,
    /// In a merge of a manual clock into the system clock, one filter's time is in the future.
    #[error(
        "a merged filter's time_ms {source_time_ms} is more than one tick ({tick_ms} ms) ahead of \
         the system clock, which reads {system_time_ms}"
    )]
    SourceTimeAhead {
        /// That filter's time in Unix milliseconds.
        source_time_ms: u64,
        /// The system's time in Unix milliseconds.
        system_time_ms: u64,
        /// One fifteenth of the TTL.
        tick_ms: u64,
    },
    /// The serialized filter does not fit in the buffer.
    #[error("the buffer holds {len} bytes, but the filter needs {needed}")]
    BufferTooSmall {
        /// The size of the buffer.
        len: usize,
        /// The size of the serialized filter.
        needed: usize,
    },
}

fn format_out_of_memory(bytes: &u64, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    match bytes {
        0 => formatter.write_str("out of memory"),
        _ => write!(formatter, "out of memory: could not allocate {bytes} bytes"),
    }
}

fn format_incompatibility(
    field: &str,
    target: &u64,
    source: &u64,
    formatter: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(formatter, "the filters differ in {field}: ")?;
    match field {
        "seed" | "hash_key" => write!(formatter, "create both with the same {field}"),
        _ => write!(formatter, "{target} in the target, {source} in the source"),
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        InsertError { refusal, allocation_bytes: 0 }.into()
    }
}

/// A failed conversion between [`Filter`](crate::Filter) and [`SyncFilter`](crate::SyncFilter).
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct ConversionError<F> {
    /// The original filter, unchanged.
    pub filter: F,
    /// The cause.
    pub error: Error,
}

impl<F> From<ConversionError<F>> for Error {
    fn from(ConversionError { error, .. }: ConversionError<F>) -> Self {
        error
    }
}

/// An allocation of `bytes` bytes failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocationError {
    pub bytes: u64,
}

impl From<AllocationError> for Error {
    fn from(AllocationError { bytes }: AllocationError) -> Self {
        Self::OutOfMemory { bytes }
    }
}

/// The failure of an insert. Only the public methods that return a bare [`Refusal`] convert it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InsertError {
    pub refusal: Refusal,
    /// The size of the allocation that failed, or else 0.
    allocation_bytes: u64,
}

impl InsertError {
    pub const FULL: Self = Self { refusal: Refusal::Full, allocation_bytes: 0 };
    pub const TOO_MANY_COPIES: Self = Self { refusal: Refusal::TooManyCopies, allocation_bytes: 0 };
}

impl From<AllocationError> for InsertError {
    fn from(AllocationError { bytes }: AllocationError) -> Self {
        Self { refusal: Refusal::OutOfMemory, allocation_bytes: bytes }
    }
}

impl From<InsertError> for Refusal {
    #[inline]
    fn from(error: InsertError) -> Self {
        error.refusal
    }
}

impl From<InsertError> for Error {
    fn from(InsertError { refusal, allocation_bytes }: InsertError) -> Self {
        match refusal {
            Refusal::OutOfMemory => Self::OutOfMemory { bytes: allocation_bytes },
            Refusal::Full | Refusal::TooManyCopies => Self::Refused(refusal),
        }
    }
}

/// The invalid option, with its value.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum InvalidOption {
    #[error("capacity is 0, but must be at least 1 unless max_capacity is unlimited")]
    ZeroCapacity,
    #[error("max_capacity {max_capacity} is less than capacity {capacity}")]
    MaxCapacityTooSmall { capacity: u64, max_capacity: u64 },
    #[error("{name} {value} exceeds the limit of {limit} keys for this bucket size and load")]
    CapacityTooLarge { name: &'static str, value: u64, limit: u64 },
    #[error("false_positive_rate {0:?} is not between 0 and 1")]
    Rate(f64),
    #[error("false_positive_rate {rate:?} is too low: the lowest for this many keys is {best:e}")]
    RateOutOfReach { rate: f64, best: f64 },
    #[error("false_positive_rate {rate:?} and fingerprint_bits {bits} are both set: choose one")]
    RateAndWidth { rate: f64, bits: u32 },
    #[error("fingerprint_bits {bits} is not between 4 and {limit}")]
    FingerprintBits { bits: u32, limit: u32 },
    #[error("bucket_size {0} is not 2, 4 or 8")]
    BucketSize(u32),
    #[error("semi-sorted buckets need bucket_size 4, not {0}")]
    SemiSortedBucketSize(u32),
    #[error("load_factor {load:?} is not above 0 and at most {limit}")]
    LoadFactor { load: f64, limit: f64 },
    #[error("ttl is 0, but must be positive: leave it unset for keys that never expire")]
    ZeroTtl,
    #[error("time_ms {0} is set, but only a manual clock has a starting time")]
    TimeWithoutManualClock(u64),
    #[error("time_ms {0} exceeds 2^63 - 1")]
    TimeTooLate(u64),
    #[error("hash_key is all zeros: use 16 random bytes, or leave it unset")]
    ZeroHashKey,
    #[error("the key's ttl_ms {ttl_ms} is not between 1 and the filter's ttl_ms {limit}")]
    KeyTtl { ttl_ms: u64, limit: u64 },
    #[error(
        "fingerprint_bits {bits} is not between 4 and {limit}, the limit with ttl_ms {ttl_ms}, \
         whose expiry time takes 4 bits of each slot"
    )]
    ExpiringFingerprintBits { bits: u32, limit: u32, ttl_ms: u64, bucket_size: u32 },
    #[error(
        "false_positive_rate {rate:?} is too low with ttl_ms {ttl_ms}, whose expiry time takes \
         4 bits of each slot: the lowest for this many keys is {best:e}"
    )]
    ExpiringRateOutOfReach { rate: f64, best: f64, ttl_ms: u64, bucket_size: u32 },
}

/// The defect in the description of a [`PackedKeys`](crate::PackedKeys).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum InvalidBatch {
    #[error("key_width is 0, but must be at least 1")]
    ZeroWidth,
    #[error("key_count {key_count} times key_width {key_width} exceeds data_len {data_len}")]
    DataTooShort { key_count: usize, key_width: usize, data_len: usize },
    #[error("offsets[{index}] is {offset}, which is less than the previous offset {previous}")]
    DecreasingOffset { index: usize, offset: u64, previous: u64 },
    #[error("offsets[{index}] is {offset}, which exceeds data_len {data_len}")]
    OffsetOutOfBounds { index: usize, offset: u64, data_len: usize },
}

/// The defect of a serialized filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Corruption {
    #[error("not a cuckoo filter: the input is empty")]
    Empty,
    #[error("not a cuckoo filter: the input does not start with the magic bytes")]
    Foreign,
    #[error("the filter is truncated: the input ends before byte {needed}")]
    Truncated { needed: u64 },
    #[error("the file has trailing data after its filter, from byte {end}")]
    TrailingBytes { end: u64 },
    #[error("the header is damaged: its checksum does not match")]
    HeaderChecksum,
    #[error("the table is damaged: its checksum does not match")]
    TableChecksum,
    #[error("the counter section is damaged: its checksum does not match")]
    CounterChecksum,
    #[error("invalid counter section: {0}")]
    Counters(&'static str),
    #[error("invalid header: {0}")]
    Field(&'static str),
}
