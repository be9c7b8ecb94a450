//! Calls on many keys.

use super::batch_keys::{BatchKeys, ValidatedKeys};
use super::boundary::catch_status;
use super::handle::{
    Handle, check_flags, cuckoo_filter, get_handle_mut, get_handle_or_set_error, with_filter,
    with_filter_mut,
};
use super::pointers::{initialize_results, report_invalid_slice};
use super::types::cuckoo_status::{self, *};
use super::types::{CUCKOO_IF_ABSENT, cuckoo_batch, cuckoo_key};
use crate::filter::InsertOptions;

/// Applies cuckoo_add to `f` for each of the `n` elements of `keys`, faster than a loop. It tries
/// every key. Unless `added` is NULL, it sets `added[i]` to whether key i was stored.
///
/// Returns CUCKOO_OK if every key was stored, or else the first of these that occurred for any key:
/// CUCKOO_OUT_OF_MEMORY, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES. CUCKOO_READ_ONLY and
/// CUCKOO_INVALID_ARGUMENT mean that no key was stored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_many(
    f: *mut cuckoo_filter,
    keys: *const cuckoo_key,
    n: usize,
    added: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { add_keys(f, &BatchKeys::from_structs(keys, n), added, InsertOptions::ALWAYS) }
}

/// Applies cuckoo_add_if_absent to `f` for each of the `n` elements of `keys`, in order. Unless
/// `added` is NULL, it sets `added[i]` to whether key i was stored.
///
/// Returns the statuses of cuckoo_add_many. A skipped key is not a failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_many_if_absent(
    f: *mut cuckoo_filter,
    keys: *const cuckoo_key,
    n: usize,
    added: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { add_keys(f, &BatchKeys::from_structs(keys, n), added, InsertOptions::IF_ABSENT) }
}

/// Sets `found[i]` to the result of cuckoo_contains on `f` for each of the `n` elements of `keys`,
/// faster than a loop.
///
/// Returns CUCKOO_OK, or CUCKOO_INVALID_ARGUMENT with every element of `found` set to true.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_contains_many(
    f: *const cuckoo_filter,
    keys: *const cuckoo_key,
    n: usize,
    found: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { look_up_keys(f, &BatchKeys::from_structs(keys, n), found) }
}

/// Applies cuckoo_remove to `f` for each of the `n` elements of `keys`, faster than a loop. It
/// tries every key. Unless `removed` is NULL, it sets `removed[i]` to whether key i was present.
///
/// Returns CUCKOO_OK if every key was present, or else CUCKOO_NOT_FOUND. CUCKOO_READ_ONLY,
/// CUCKOO_INVALID_ARGUMENT and CUCKOO_INCOMPATIBLE (see cuckoo_remove) mean that no key was removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_remove_many(
    f: *mut cuckoo_filter,
    keys: *const cuckoo_key,
    n: usize,
    removed: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { remove_keys(f, &BatchKeys::from_structs(keys, n), removed) }
}

/// This is cuckoo_add_many for the `n` integers in `keys`, with the same `added` and statuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_many_u64(
    f: *mut cuckoo_filter,
    keys: *const u64,
    n: usize,
    added: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { add_keys(f, &BatchKeys::from_integers(keys, n), added, InsertOptions::ALWAYS) }
}

/// This is cuckoo_contains_many for the `n` integers in `keys`, with the same `found` and statuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_contains_many_u64(
    f: *const cuckoo_filter,
    keys: *const u64,
    n: usize,
    found: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { look_up_keys(f, &BatchKeys::from_integers(keys, n), found) }
}

/// This is cuckoo_remove_many for the `n` integers in `keys`, with the same `removed` and statuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_remove_many_u64(
    f: *mut cuckoo_filter,
    keys: *const u64,
    n: usize,
    removed: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { remove_keys(f, &BatchKeys::from_integers(keys, n), removed) }
}

/// This is cuckoo_add_many for the keys that `batch` describes, with the same `added` and statuses.
/// `flags` is 0, or CUCKOO_IF_ABSENT for the behavior of cuckoo_add_many_if_absent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_batch(
    f: *mut cuckoo_filter,
    batch: *const cuckoo_batch,
    flags: u64,
    added: *mut bool,
) -> cuckoo_status {
    let options =
        if flags == CUCKOO_IF_ABSENT { InsertOptions::IF_ABSENT } else { InsertOptions::ALWAYS };
    // SAFETY: the caller's pointers.
    unsafe {
        let BatchKeys { key_count, keys } = BatchKeys::from_descriptor(batch);
        add_keys(
            f,
            &BatchKeys { key_count, keys: check_flags(flags, CUCKOO_IF_ABSENT).and(keys) },
            added,
            options,
        )
    }
}

/// This is cuckoo_contains_many for the keys that `batch` describes, with the same `found` and
/// statuses. If `batch` is NULL or has an invalid struct_size, `found` is not written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_contains_batch(
    f: *const cuckoo_filter,
    batch: *const cuckoo_batch,
    found: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { look_up_keys(f, &BatchKeys::from_descriptor(batch), found) }
}

/// Sets `counts[i]` to the result of cuckoo_count on `f` for each key that `batch` describes.
///
/// Returns CUCKOO_OK, or CUCKOO_INVALID_ARGUMENT with every element of `counts` set to UINT32_MAX. If
/// `batch` is NULL or has an invalid struct_size, `counts` is not written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_count_batch(
    f: *const cuckoo_filter,
    batch: *const cuckoo_batch,
    counts: *mut u32,
) -> cuckoo_status {
    let count = |f: &Handle, keys: &ValidatedKeys<'_>, counts: &mut _| {
        with_filter!(f, |f| f.count_keys(keys, counts))
    };
    // SAFETY: the caller's pointers.
    unsafe {
        query_keys(f, &BatchKeys::from_descriptor(batch), (counts, "counts"), u32::MAX, count)
    }
}

/// This is cuckoo_remove_many for the keys that `batch` describes, with the same `removed` and statuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_remove_batch(
    f: *mut cuckoo_filter,
    batch: *const cuckoo_batch,
    removed: *mut bool,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { remove_keys(f, &BatchKeys::from_descriptor(batch), removed) }
}

unsafe fn add_keys(
    f: *mut cuckoo_filter,
    &BatchKeys { key_count, ref keys }: &BatchKeys<'_>,
    added: *mut bool,
    options: InsertOptions,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's pointers.
        let (added, f, keys) = unsafe {
            (
                initialize_results(added, key_count, false),
                get_handle_mut(f)?,
                keys.as_ref().map_err(|&status| status)?,
            )
        };
        with_filter_mut!(f, |f| f.insert_keys(keys, options, added))?;
        Ok(())
    })
}

unsafe fn remove_keys(
    f: *mut cuckoo_filter,
    &BatchKeys { key_count, ref keys }: &BatchKeys<'_>,
    removed: *mut bool,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's pointers.
        let (removed, f, keys) = unsafe {
            (
                initialize_results(removed, key_count, false),
                get_handle_mut(f)?,
                keys.as_ref().map_err(|&status| status)?,
            )
        };
        (with_filter_mut!(f, |f| f.remove_keys(keys, removed))? == key_count)
            .ok_or(CUCKOO_NOT_FOUND)
    })
}

unsafe fn look_up_keys(
    f: *const cuckoo_filter,
    keys: &BatchKeys<'_>,
    found: *mut bool,
) -> cuckoo_status {
    let look_up = |f: &Handle, keys: &ValidatedKeys<'_>, found: &mut _| {
        with_filter!(f, |f| f.look_up_keys(keys, found))
    };
    // SAFETY: the caller's pointers.
    unsafe { query_keys(f, keys, (found, "found"), true, look_up) }
}

/// Runs `query`, and sets every result to `fallback` if the call fails. An error names `results` by
/// its parameter.
#[inline(always)]
unsafe fn query_keys<T: Copy>(
    f: *const cuckoo_filter,
    &BatchKeys { key_count, ref keys }: &BatchKeys<'_>,
    (results, name): (*mut T, &str),
    fallback: T,
    query: impl FnOnce(&Handle, &ValidatedKeys<'_>, &mut [T]),
) -> cuckoo_status {
    let status = catch_status(|| {
        // SAFETY: the caller's pointers.
        let (slice, f, keys) = unsafe {
            (
                initialize_results(results, key_count, fallback),
                get_handle_or_set_error(f)?,
                keys.as_ref().map_err(|&status| status)?,
            )
        };
        let slice = slice.or((key_count == 0).then_some(&mut []));
        query(f, keys, slice.ok_or_else(|| report_invalid_slice(results.cast(), key_count, name))?);
        Ok(())
    });
    if status == CUCKOO_INTERNAL_ERROR {
        // SAFETY: the caller's pointer.
        unsafe { initialize_results(results, key_count, fallback) };
    }
    status
}
