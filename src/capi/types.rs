//! The types and constants of the C API.

use std::ffi::{c_int, c_void};

/// This creation flag stores one bit less per slot, at some cost in speed. It needs bucket_size 4.
pub const CUCKOO_SEMI_SORTED: u64 = 1;
/// This flag for creating, cloning or loading permits any call except cuckoo_free from any thread
/// at any time. It is not saved. A mapped or viewed filter is always safe to share.
pub const CUCKOO_THREAD_SAFE: u64 = 2;
/// This flag for mapping or viewing verifies only the header, and reads no page of the table.
/// Lookups in a damaged table then give wrong answers, but do not crash.
pub const CUCKOO_SKIP_VERIFY: u64 = 4;
/// This flag appears only in cuckoo_stats. It means that the filter is mapped or viewed.
pub const CUCKOO_IS_READ_ONLY: u64 = 8;
/// With this flag for creating, cloning or opening an expiring filter, only cuckoo_set_time and
/// merges advance its time. A new filter starts at the time_ms of its options, and an opened one at
/// its saved time. It is saved and inherited, and has no effect on a filter without ttl_ms.
pub const CUCKOO_MANUAL_CLOCK: u64 = 16;
/// This flag for cuckoo_merge_many keeps each key's largest count instead of the sum. Two colliding
/// keys from different filters are then stored once, so the filter refuses removals afterwards: see
/// "Removing safely" above.
pub const CUCKOO_MERGE_UNION: u64 = 32;

/// This flag for cuckoo_add_batch skips keys that appear to be present, as cuckoo_add_if_absent does.
pub const CUCKOO_IF_ABSENT: u64 = 64;
/// This creation flag hashes keys with SipHash-1-3 under the secret hash_key of the options, for keys
/// that attackers choose. The seed is then unused. It is saved, and so is the key.
pub const CUCKOO_KEYED_HASH: u64 = 128;
/// This flag for creating, cloning or opening permits removals after an add-if-absent or a union,
/// although they can lose other keys. It is saved and inherited.
pub const CUCKOO_ALLOW_UNSAFE_REMOVAL: u64 = 256;
/// This flag appears only in cuckoo_stats. It means that an add-if-absent or a union has been used on
/// the filter, or on one that was merged into it, since it was last cleared.
pub const CUCKOO_IS_REMOVAL_UNSAFE: u64 = 512;
/// This flag for cloning or opening selects the system clock instead of a saved manual clock.
pub const CUCKOO_SYSTEM_CLOCK: u64 = 2048;

/// As the max_capacity of cuckoo_options, this value stands for as many keys as the hash allows at the
/// rate, which is about 15 billion by default. The capacity may then be 0.
pub const CUCKOO_UNLIMITED: u64 = u64::MAX;

/// In this key format, no key has been added, or the filter was saved in format version 1 or 2.
pub const CUCKOO_KEY_FORMAT_UNKNOWN: u64 = 0;
/// In this key format, keys are strings or other bytes.
pub const CUCKOO_KEY_FORMAT_BYTES: u64 = 1;
/// In this key format, keys are integers. The _u64 functions record it, and so does a batch with a
/// key_width of 8.
pub const CUCKOO_KEY_FORMAT_INTEGER: u64 = 2;
/// In this key format, keys are bytes that were decoded from hexadecimal text.
pub const CUCKOO_KEY_FORMAT_HEX: u64 = 3;
/// In this key format, keys consist of several parts.
pub const CUCKOO_KEY_FORMAT_COMPOSITE: u64 = 4;

/// In this layout of a cuckoo_batch, data is an array of key_count cuckoo_key structs.
pub const CUCKOO_LAYOUT_KEYS: usize = 0;
/// In this layout, data holds key_count keys of key_width bytes each. A key of width 8 is the same as
/// a uint64_t key with those little-endian bytes.
pub const CUCKOO_LAYOUT_FIXED_WIDTH: usize = 1;
/// In this layout, key i is the bytes of data from offsets[i] up to offsets[i + 1], as in an Arrow
/// string column. The offsets are uint32_t.
pub const CUCKOO_LAYOUT_OFFSETS_32: usize = 2;
/// This layout is CUCKOO_LAYOUT_OFFSETS_32 with uint64_t offsets.
pub const CUCKOO_LAYOUT_OFFSETS_64: usize = 3;

/// The outcome of a call. Later releases may add values.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum cuckoo_status {
    /// The call succeeded.
    CUCKOO_OK = 0,
    /// The key to remove is not in the filter.
    CUCKOO_NOT_FOUND = 1,
    /// cuckoo_add_if_absent skipped a key that appears to be present.
    CUCKOO_ALREADY_PRESENT = 2,
    /// No slot can be freed for the key, and the filter may not grow.
    CUCKOO_FULL = 3,
    /// The key's count would exceed UINT32_MAX.
    CUCKOO_TOO_MANY_COPIES = 4,
    /// A pointer, option or flag is invalid.
    CUCKOO_INVALID_ARGUMENT = 5,
    /// An allocation failed.
    CUCKOO_OUT_OF_MEMORY = 6,
    /// Reading or writing failed, and errno holds the cause.
    CUCKOO_IO_ERROR = 7,
    /// The input is not a complete, unaltered filter.
    CUCKOO_CORRUPT = 8,
    /// The input has a format version or a required flag that this release does not support.
    CUCKOO_UNSUPPORTED_VERSION = 9,
    /// Two filters cannot be merged, or the call does not apply to the filter's TTL or clock, or a
    /// removal would be unsafe.
    CUCKOO_INCOMPATIBLE = 10,
    /// The filter is mapped or viewed. cuckoo_clone makes a writable copy.
    CUCKOO_READ_ONLY = 11,
    /// The filter does not fit the buffer.
    CUCKOO_BUFFER_TOO_SMALL = 12,
    /// A bug in this library was caught.
    CUCKOO_INTERNAL_ERROR = 13,
}

/// One key of a batch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct cuckoo_key {
    /// The bytes of the key. This may be NULL only if len is 0.
    pub data: *const c_void,
    /// The number of bytes at data.
    pub len: usize,
}

/// The keys of a batch, in any of the CUCKOO_LAYOUT layouts. A layout ignores the fields that it
/// does not name, except for data_len.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct cuckoo_batch {
    /// Set it to sizeof(cuckoo_batch).
    pub struct_size: usize,
    /// One of the CUCKOO_LAYOUT constants.
    pub layout: usize,
    /// The number of keys.
    pub key_count: usize,
    /// The keys. This may be NULL only if data_len is 0.
    pub data: *const c_void,
    /// The number of bytes at data. Every key, or every cuckoo_key struct, must lie within them.
    pub data_len: usize,
    /// An aligned array of key_count + 1 offsets that never decrease. The first need not be 0. This
    /// may be NULL if key_count is 0.
    pub offsets: *const c_void,
    /// The number of bytes in each key, which is at least 1.
    pub key_width: usize,
}

/// The settings of a new filter. Zero selects the default, except for capacity.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct cuckoo_options {
    /// Set it to sizeof(cuckoo_options).
    pub struct_size: usize,
    /// The number of distinct keys that the filter must accept without growing. It is at least 1,
    /// unless max_capacity is CUCKOO_UNLIMITED.
    pub capacity: u64,
    /// The number of distinct keys up to which the filter grows, or CUCKOO_UNLIMITED. By default the
    /// filter never grows.
    pub max_capacity: u64,
    /// A bound on the fraction of absent keys that get "maybe", which holds up to max_capacity.
    /// The default is 0.001.
    pub false_positive_rate: f64,
    /// The fraction of slots in use at capacity: at most 0.87, 0.97 and 0.99 with 2, 4 and 8 slots.
    /// The default is 0.01 less, or lower still where that makes the filter smaller.
    pub load_factor: f64,
    /// The seed of the hash. Filters that will be merged need the same one. The default is random,
    /// but this hash is not cryptographic: see CUCKOO_KEYED_HASH.
    pub seed: u64,
    /// The fingerprint width, instead of a rate: 4 to 32. Under 8 bits, or with 2 slots,
    /// the filter may be full before it reaches its capacity.
    pub fingerprint_bits: u32,
    /// The number of slots in a bucket: 2, 4 or 8. The default is 4.
    pub bucket_size: u32,
    /// Any combination of CUCKOO_SEMI_SORTED, CUCKOO_THREAD_SAFE, CUCKOO_MANUAL_CLOCK,
    /// CUCKOO_KEYED_HASH and CUCKOO_ALLOW_UNSAFE_REMOVAL.
    pub flags: u64,
    /// The number of milliseconds after which a key expires: see "Expiry" above. By default keys
    /// never expire.
    pub ttl_ms: u64,
    /// The most threads that cuckoo_from_keys and cuckoo_from_batch use, including the calling one.
    /// It does not change the result, and other functions ignore it. The default is 1.
    pub thread_count: u64,
    /// The starting time of CUCKOO_MANUAL_CLOCK, in Unix milliseconds.
    pub time_ms: u64,
    /// The key of CUCKOO_KEYED_HASH. Filters that will be merged need the same one. The default is
    /// random.
    pub hash_key: [u8; 16],
}

/// A filter's settings and current state.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub struct cuckoo_stats {
    /// Set it to sizeof(cuckoo_stats) before the call.
    pub struct_size: usize,
    /// The total number of copies of all keys, which can exceed the capacity.
    pub len: u64,
    /// The requested capacity.
    pub capacity: u64,
    /// The requested maximum capacity, the number that CUCKOO_UNLIMITED stands for, or else the capacity.
    pub max_capacity: u64,
    /// The number of slots in the table at its current size.
    pub slots: u64,
    /// All the memory that the handle holds. That includes a mapped file, but no viewed buffer.
    pub memory_bytes: u64,
    /// The seed of the hash, or 0 with CUCKOO_KEYED_HASH.
    pub seed: u64,
    /// This is used_slots / slots.
    pub current_load_factor: f64,
    /// The expected fraction of absent keys that get "maybe".
    pub current_false_positive_rate: f64,
    /// The width of a fingerprint.
    pub fingerprint_bits: u32,
    /// The number of slots in a bucket.
    pub bucket_size: u32,
    /// Any combination of CUCKOO_SEMI_SORTED, CUCKOO_THREAD_SAFE, CUCKOO_IS_READ_ONLY,
    /// CUCKOO_MANUAL_CLOCK, CUCKOO_KEYED_HASH, CUCKOO_ALLOW_UNSAFE_REMOVAL and CUCKOO_IS_REMOVAL_UNSAFE.
    pub flags: u64,
    /// The value from cuckoo_set_user_data.
    pub user_data: u64,
    /// The number of occupied slots. It is less than len if copies are in overflow counters.
    pub used_slots: u64,
    /// The number of milliseconds after which a key expires, or 0 if keys never expire.
    pub ttl_ms: u64,
    /// The current time of an expiring filter in Unix milliseconds, or else 0.
    pub time_ms: u64,
    /// The value of current_false_positive_rate at max_capacity.
    pub max_false_positive_rate: f64,
    /// The CUCKOO_KEY_FORMAT constant that the first add or cuckoo_set_key_format recorded.
    pub key_format: u64,
}

/// A write callback writes exactly the `len` bytes at `data`, and returns 0. Any other result fails
/// the call with CUCKOO_IO_ERROR. errno is then what the callback set, or EIO instead of 0 or EINTR.
/// `context` is the caller's own pointer. The callback must not throw or call longjmp.
pub type cuckoo_write_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, data: *const c_void, len: usize) -> c_int>;

/// A read callback reads exactly `len` bytes into `data`, and returns 0. `context` and failures are
/// as for cuckoo_write_fn.
pub type cuckoo_read_fn =
    Option<unsafe extern "C" fn(context: *mut c_void, data: *mut c_void, len: usize) -> c_int>;
