//! Calls on a whole filter.

use std::ptr;

use super::boundary::{catch_panic, catch_status};
use super::handle::{
    Handle, check_flags, cuckoo_filter, get_handle, get_handle_mut, get_handle_or_set_error,
    with_filter, with_filter_mut,
};
use super::last_error::report_invalid_argument;
use super::pointers::{slice_from_raw, write_struct};
use super::types::*;
use crate::filter::{MergeMode, MergeSource};
use crate::options::convert_to_milliseconds;
use crate::{Clock, Error, KeyFormat, alloc};

/// Returns the total number of copies of all keys in `f`, or 0 if `f` is NULL. It includes
/// expired keys until they are swept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_len(f: *const cuckoo_filter) -> u64 {
    // SAFETY: the caller's handle.
    catch_panic(0, || unsafe { get_handle(f) }.map_or(0, |f| with_filter!(f, |f| f.len())))
}

/// Fills `*out` with the settings and the state of `f`. Set `out->struct_size` before the call.
///
/// Returns CUCKOO_OK or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_get_stats(
    f: *const cuckoo_filter,
    out: *mut cuckoo_stats,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    catch_status(|| unsafe {
        write_struct(out, "cuckoo_stats", &collect_stats(get_handle_or_set_error(f)?))
    })
}

/// Returns whether `a` and `b` could be merged and hold the same number of copies of each key, in
/// whatever order those were added. Encoding, current size and user data are ignored. Expiring
/// filters must hold the same live keys with the same expiry, each at its own time. The result is
/// false if either is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_equals(a: *const cuckoo_filter, b: *const cuckoo_filter) -> bool {
    // SAFETY: the caller's handles.
    let both = unsafe { get_handle(a).zip(get_handle(b)) };
    catch_panic(false, || {
        both.is_some_and(|(a, b)| with_filter!(a, |a| with_filter!(b, |b| a == b)))
    })
}

/// Adds every copy of every key in `from` to `into`, or none of them. `into` grows if that is
/// necessary and allowed. Both filters need the same seed or hash key, final capacity, rate or
/// width, load factor, bucket size and ttl_ms. A small source is merged in place, in time proportional
/// to its size. Otherwise, and always with ttl_ms, the result is built in a second table, which then
/// replaces the first. With ttl_ms, each key keeps its later expiry, and `into` advances to the later
/// time. If both have system clocks that disagree, each key keeps its remaining lifetime instead. If
/// only `into` has the system clock, neither filter may be over one tick ahead of it.
///
/// Returns CUCKOO_OK, CUCKOO_INCOMPATIBLE, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES,
/// CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY, CUCKOO_INVALID_ARGUMENT, or CUCKOO_CORRUPT if `from` is
/// mapped or viewed and its bytes are damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_merge(
    into: *mut cuckoo_filter,
    from: *const cuckoo_filter,
) -> cuckoo_status {
    // SAFETY: the caller's handles, and a pointer to a local.
    unsafe { cuckoo_merge_many(into, &raw const from, 1, 0) }
}

/// Merges the `source_count` filters in `sources` into `into` in one pass, or changes nothing. Each
/// must be compatible with `into`, as for cuckoo_merge. A filter may appear more than once, and may
/// be `into` itself. `flags` is 0 to add the counts of each key, or CUCKOO_MERGE_UNION.
///
/// Returns the statuses of cuckoo_merge.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_merge_many(
    into: *mut cuckoo_filter,
    sources: *const *const cuckoo_filter,
    source_count: usize,
    flags: u64,
) -> cuckoo_status {
    // SAFETY: the caller's pointers. The target is never also borrowed as a source.
    catch_status(|| unsafe {
        let target = get_handle_mut(into)?;
        check_flags(flags, CUCKOO_MERGE_UNION)?;
        let pointers = slice_from_raw(sources, source_count, "sources")?;
        if let Some(index) = pointers.iter().position(|pointer| pointer.is_null()) {
            return Err(report_invalid_argument(format_args!(
                "the source filter at index {index} is NULL"
            )));
        }
        let sources = pointers.iter().map(|&pointer| {
            let handle = get_handle(if ptr::eq(pointer, into) { ptr::null() } else { pointer })?;
            Some(with_filter!(handle, |f| f as &dyn MergeSource))
        });
        let sources = alloc::collect_boxed(source_count, sources).map_err(Error::from)?;
        let mode = if flags == CUCKOO_MERGE_UNION { MergeMode::Union } else { MergeMode::Sum };
        Ok(with_filter_mut!(target, |f| f.merge_sources(&sources, mode))?)
    })
}

/// Releases memory that the growth of `f` allocated, down to its initial size at most, and
/// compacts its overflow counters.
///
/// Returns CUCKOO_OK, CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_shrink_to_fit(f: *mut cuckoo_filter) -> cuckoo_status {
    // SAFETY: the caller's handle.
    catch_status(|| unsafe { Ok(with_filter_mut!(get_handle_mut(f)?, |f| f.shrink_to_fit())?) })
}

/// Sets the user data of `f` to `value`, which is saved with the filter. Keep your log position
/// there, so that a replay after a crash removes no key twice.
///
/// Returns CUCKOO_OK, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_set_user_data(f: *mut cuckoo_filter, value: u64) -> cuckoo_status {
    // SAFETY: the caller's handle.
    catch_status(|| unsafe {
        get_handle_mut(f).map(|f| with_filter_mut!(f, |f| f.set_user_data(value)))
    })
}

/// Records in `f` that its keys have `key_format`, which is a CUCKOO_KEY_FORMAT constant, instead of
/// the format that the first add implies. No lookup depends on it: it tells other programs, such as
/// the cuckoo command, how to convert their keys to bytes.
///
/// Returns CUCKOO_OK, CUCKOO_READ_ONLY or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_set_key_format(
    f: *mut cuckoo_filter,
    key_format: u64,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's handle.
        let f = unsafe { get_handle_mut(f) }?;
        let format = KeyFormat::from_code(key_format).ok_or_else(|| {
            report_invalid_argument(format_args!("key_format {key_format} is unknown"))
        })?;
        with_filter_mut!(f, |f| f.set_key_format(format, None));
        Ok(())
    })
}

pub(super) fn collect_stats(handle: &Handle) -> cuckoo_stats {
    let (stats, filter_bytes) = with_filter!(handle, |f| (f.stats(), size_of_val(f)));
    let kind = match handle {
        Handle::Owned(_) => 0,
        Handle::Shared(_) => CUCKOO_THREAD_SAFE,
        Handle::Stored(_) => CUCKOO_IS_READ_ONLY,
    };
    let flags = [
        (CUCKOO_SEMI_SORTED, stats.semi_sorted),
        (CUCKOO_MANUAL_CLOCK, stats.clock == Clock::Manual),
        (CUCKOO_KEYED_HASH, stats.keyed_hash),
        (CUCKOO_ALLOW_UNSAFE_REMOVAL, stats.allow_unsafe_removal),
        (CUCKOO_IS_REMOVAL_UNSAFE, stats.is_removal_unsafe),
    ];
    cuckoo_stats {
        struct_size: size_of::<cuckoo_stats>(),
        len: stats.len,
        capacity: stats.capacity,
        max_capacity: stats.max_capacity,
        slots: stats.slots,
        memory_bytes: stats.memory_bytes + (size_of_val(handle) - filter_bytes) as u64,
        seed: stats.seed,
        current_load_factor: stats.current_load_factor,
        current_false_positive_rate: stats.current_false_positive_rate,
        fingerprint_bits: stats.fingerprint_bits,
        bucket_size: stats.bucket_size,
        flags: flags
            .into_iter()
            .fold(kind, |flags, (flag, is_set)| if is_set { flags | flag } else { flags }),
        user_data: stats.user_data,
        used_slots: stats.used_slots,
        ttl_ms: stats.ttl.map_or(0, convert_to_milliseconds),
        time_ms: stats.time_ms,
        max_false_positive_rate: stats.max_false_positive_rate,
        key_format: stats.key_format as u64,
    }
}
