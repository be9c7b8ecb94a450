//! Creating, copying and freeing filters.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::batch_keys::{BatchKeys, ValidatedKeys};
use super::boundary::{catch_panic, catch_status};
use super::handle::{
    Handle, check_flags, create_handle, create_writable_handle, cuckoo_filter, destroy_handle,
    get_handle_mut, get_handle_or_set_error, with_filter, with_filter_mut,
};
use super::last_error::report_invalid_argument;
use super::pointers::read_struct;
use super::types::*;
use crate::{Clock, Filter, Options};

/// Creates a filter that accepts `capacity` distinct keys, and stores its handle in `*out`. The filter
/// answers "maybe" for at most the fraction `false_positive_rate` of absent keys. A rate of 0 selects
/// 0.001.
///
/// Returns the statuses of cuckoo_new_with_options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_new(
    capacity: u64,
    false_positive_rate: f64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    let struct_size = size_of::<cuckoo_options>();
    let options =
        cuckoo_options { struct_size, capacity, false_positive_rate, ..Default::default() };
    // SAFETY: the options are local, and `out` is the caller's.
    unsafe { cuckoo_new_with_options(&raw const options, out) }
}

/// Creates an empty filter as `options` describes, and stores its handle in `*out`.
///
/// Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT, CUCKOO_OUT_OF_MEMORY, or CUCKOO_IO_ERROR if the
/// system cannot supply a random seed or hash key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_new_with_options(
    options: *const cuckoo_options,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe {
        create_handle(out, || {
            let options = read_struct(options, "cuckoo_options")?;
            Handle::from_filter(Filter::with_options(&convert_options(&options)?)?, options.flags)
        })
    }
}

/// Creates a filter with one copy of each distinct key among the `n` elements of `keys`, so that
/// each can be removed safely, and stores its handle in `*out`. Keys are told apart by 128 bits of
/// hash. If `options` is NULL or its capacity is 0, the filter is sized for the distinct keys.
///
/// With a thread_count above 1 in `options`, the call can start threads, and joins them before it
/// returns. If the system refuses a thread, the others do its work.
///
/// Returns the statuses of cuckoo_new_with_options, or CUCKOO_FULL if the distinct keys exceed the
/// final capacity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_from_keys(
    options: *const cuckoo_options,
    keys: *const cuckoo_key,
    n: usize,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { create_from_keys(options, BatchKeys::from_structs(keys, n), out) }
}

/// This is cuckoo_from_keys for the keys that `batch` describes, with the same `options`, `out` and
/// statuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_from_batch(
    options: *const cuckoo_options,
    batch: *const cuckoo_batch,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { create_from_keys(options, BatchKeys::from_descriptor(batch), out) }
}

/// Creates a writable copy of `f` with the same settings, keys, user data, clock and time, and stores
/// its handle in `*out`. `flags` can have CUCKOO_THREAD_SAFE, which is not inherited,
/// CUCKOO_ALLOW_UNSAFE_REMOVAL, and either CUCKOO_MANUAL_CLOCK or CUCKOO_SYSTEM_CLOCK.
///
/// Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT, CUCKOO_OUT_OF_MEMORY, or CUCKOO_CORRUPT if `f` is
/// mapped or viewed and its bytes are damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_clone(
    f: *const cuckoo_filter,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe {
        create_writable_handle(flags, out, || {
            Ok(with_filter!(get_handle_or_set_error(f)?, |f| f.try_clone())?)
        })
    }
}

/// Creates an empty filter that can be merged with `f`, and stores its handle in `*out`. It has
/// the clock and the time of `f`. `flags` is as for cuckoo_clone.
///
/// Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT or CUCKOO_OUT_OF_MEMORY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_new_like(
    f: *const cuckoo_filter,
    flags: u64,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe {
        create_writable_handle(flags, out, || {
            Ok(with_filter!(get_handle_or_set_error(f)?, |f| f.new_like())?)
        })
    }
}

/// Removes every key from `f`. The table keeps its size, and the user data keeps its value. A
/// manual clock returns to its starting time, the key format is forgotten, and removal is safe again.
///
/// Returns CUCKOO_OK, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_clear(f: *mut cuckoo_filter) -> cuckoo_status {
    // SAFETY: the caller's handle.
    catch_status(|| unsafe { get_handle_mut(f) }.map(|f| with_filter_mut!(f, |f| f.clear())))
}

/// Releases `f`, which no thread may be using. If `f` is NULL, the call does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_free(f: *mut cuckoo_filter) {
    // SAFETY: the caller's handle.
    catch_panic((), || unsafe { destroy_handle(f) });
}

unsafe fn create_from_keys(
    options: *const cuckoo_options,
    keys: BatchKeys<'_>,
    out: *mut *mut cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe {
        create_handle(out, || {
            let raw_options = (!options.is_null()).then(|| read_struct(options, "cuckoo_options"));
            let raw_options = raw_options.transpose()?.unwrap_or_default();
            let (keys, options) = (keys.keys?, convert_options(&raw_options)?);
            let filter = match keys {
                ValidatedKeys::Structs(keys) => Filter::from_keys(&options, keys),
                ValidatedKeys::Integers(keys) => Filter::from_keys(&options, keys),
                ValidatedKeys::Packed(keys) => Filter::from_packed_keys(&options, &keys),
            };
            Handle::from_filter(filter?, raw_options.flags)
        })
    }
}

fn convert_options(options: &cuckoo_options) -> Result<Options, cuckoo_status> {
    fn filter_nonzero<T: Default + PartialEq>(value: T) -> Option<T> {
        (value != T::default()).then_some(value)
    }
    let open_flags = CUCKOO_THREAD_SAFE | CUCKOO_MANUAL_CLOCK | CUCKOO_ALLOW_UNSAFE_REMOVAL;
    check_flags(options.flags, CUCKOO_SEMI_SORTED | CUCKOO_KEYED_HASH | open_flags)?;
    let has_flag = |flag: u64| options.flags & flag != 0;
    if options.hash_key != [0; 16] && !has_flag(CUCKOO_KEYED_HASH) {
        return Err(report_invalid_argument("hash_key is set, but flags lacks CUCKOO_KEYED_HASH"));
    }
    Ok(Options {
        capacity: options.capacity,
        max_capacity: filter_nonzero(options.max_capacity),
        false_positive_rate: filter_nonzero(options.false_positive_rate),
        fingerprint_bits: filter_nonzero(options.fingerprint_bits),
        bucket_size: filter_nonzero(options.bucket_size),
        load_factor: filter_nonzero(options.load_factor),
        seed: options.seed.try_into().ok(),
        semi_sorted: has_flag(CUCKOO_SEMI_SORTED),
        ttl: filter_nonzero(options.ttl_ms).map(Duration::from_millis),
        clock: if has_flag(CUCKOO_MANUAL_CLOCK) { Clock::Manual } else { Clock::System },
        time_ms: options.time_ms,
        keyed_hash: has_flag(CUCKOO_KEYED_HASH),
        hash_key: filter_nonzero(options.hash_key),
        thread_count: NonZeroUsize::new(options.thread_count.try_into().unwrap_or(usize::MAX)),
        ..Options::default()
    })
}
