//! Calls on one key.

use std::ffi::c_void;

use super::boundary::{catch_panic, into_status};
use super::handle::{
    Handle, cuckoo_filter, get_handle, get_handle_mut, get_handle_or_set_error, with_filter,
    with_filter_mut,
};
use super::pointers::slice_from_raw;
use super::types::cuckoo_status::{self, *};
use crate::Key;
use crate::filter::InsertOptions;

/// Stores one copy of the `len` bytes at `key` in `f`, or restarts the key's TTL if `f` has a
/// ttl_ms. After a failure no copy was stored, and every earlier key is still found.
///
/// Returns CUCKOO_OK, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES, CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY
/// or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add(
    f: *mut cuckoo_filter,
    key: *const c_void,
    len: usize,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { add::<false>(f, validate_key(key, len)) }
}

/// Stores the `len` bytes at `key` in `f`, unless the key appears to be present. If several threads
/// add the same key, exactly one gets CUCKOO_OK. Afterwards `f` refuses removals:
/// see "Removing safely" above.
///
/// Returns CUCKOO_OK, CUCKOO_ALREADY_PRESENT, CUCKOO_FULL, CUCKOO_OUT_OF_MEMORY, CUCKOO_READ_ONLY
/// or CUCKOO_INVALID_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_if_absent(
    f: *mut cuckoo_filter,
    key: *const c_void,
    len: usize,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { add::<true>(f, validate_key(key, len)) }
}

/// Returns false if the key of `len` bytes at `key` is definitely absent from `f`, and true if it
/// may be present or an argument is invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_contains(
    f: *const cuckoo_filter,
    key: *const c_void,
    len: usize,
) -> bool {
    // SAFETY: the caller's pointers.
    unsafe { contains(f, validate_key(key, len)) }
}

/// Returns the number of copies in `f` of the key of `len` bytes at `key`. The result can be too
/// high, but is never too low. It is UINT32_MAX if an argument is invalid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_count(
    f: *const cuckoo_filter,
    key: *const c_void,
    len: usize,
) -> u32 {
    catch_panic(u32::MAX, || {
        // SAFETY: the caller's pointers.
        match unsafe { (get_handle_or_set_error(f), validate_key(key, len)) } {
            (Ok(f), Ok(key)) => with_filter!(f, |f| f.count(key)),
            _ => u32::MAX,
        }
    })
}

/// Deletes from `f` one copy of the key of `len` bytes at `key`. Remove only keys that you added:
/// see "Removing safely" above.
///
/// Returns CUCKOO_OK, CUCKOO_NOT_FOUND, CUCKOO_READ_ONLY, CUCKOO_INVALID_ARGUMENT, or
/// CUCKOO_INCOMPATIBLE if `f` has a ttl_ms or the removal would be unsafe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_remove(
    f: *mut cuckoo_filter,
    key: *const c_void,
    len: usize,
) -> cuckoo_status {
    // SAFETY: the caller's pointers.
    unsafe { remove(f, validate_key(key, len)) }
}

/// Calls cuckoo_add on `f` with the eight little-endian bytes of `key`, and returns its status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_u64(f: *mut cuckoo_filter, key: u64) -> cuckoo_status {
    // SAFETY: the caller's handle.
    unsafe { add::<false>(f, Ok(key)) }
}

/// Calls cuckoo_add_if_absent on `f` with the eight little-endian bytes of `key`, and returns its status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_if_absent_u64(
    f: *mut cuckoo_filter,
    key: u64,
) -> cuckoo_status {
    // SAFETY: the caller's handle.
    unsafe { add::<true>(f, Ok(key)) }
}

/// Calls cuckoo_contains on `f` with the eight little-endian bytes of `key`, and returns its result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_contains_u64(f: *const cuckoo_filter, key: u64) -> bool {
    // SAFETY: the caller's handle.
    unsafe { contains(f, Ok(key)) }
}

/// Calls cuckoo_remove on `f` with the eight little-endian bytes of `key`, and returns its status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_remove_u64(f: *mut cuckoo_filter, key: u64) -> cuckoo_status {
    // SAFETY: the caller's handle.
    unsafe { remove(f, Ok(key)) }
}

#[inline(always)]
pub(super) unsafe fn validate_key<'a>(
    key: *const c_void,
    len: usize,
) -> Result<&'a [u8], cuckoo_status> {
    // SAFETY: the caller's pointer.
    unsafe { slice_from_raw(key.cast(), len, "key") }
}

/// Inlines `$call` for an unshared filter, and calls it out of line for any other handle. The most
/// common case then saves no registers for the others.
macro_rules! inline_if_unshared {
    ($f:ident, $key:ident, $call:expr) => {
        match get_handle($f) {
            Some(Handle::Owned(_)) => $call,
            _ => call_out_of_line($f, $key, |$f, $key| $call),
        }
    };
}

#[inline(never)]
fn call_out_of_line<F, K, T>(f: F, key: K, call: impl FnOnce(F, K) -> T) -> T {
    call(f, key)
}

#[inline(always)]
unsafe fn add<const IF_ABSENT: bool>(
    f: *mut cuckoo_filter,
    key: Result<impl Key, cuckoo_status>,
) -> cuckoo_status {
    // SAFETY: the caller's handle.
    into_status(catch_panic(Err(CUCKOO_INTERNAL_ERROR), move || unsafe {
        let key = key?;
        inline_if_unshared!(f, key, {
            let options = if IF_ABSENT { InsertOptions::IF_ABSENT } else { InsertOptions::ALWAYS };
            with_filter_mut!(get_handle_mut(f)?, |f| f.insert_key(key, options))?
                .ok_or(CUCKOO_ALREADY_PRESENT)
        })
    }))
}

#[inline(always)]
unsafe fn contains(f: *const cuckoo_filter, key: Result<impl Key, cuckoo_status>) -> bool {
    // SAFETY: the caller's handle.
    catch_panic(true, move || unsafe {
        let Ok(key) = key else { return true };
        inline_if_unshared!(f, key, {
            get_handle_or_set_error(f).ok().is_none_or(|f| with_filter!(f, |f| f.contains(key)))
        })
    })
}

#[inline(always)]
unsafe fn remove(f: *mut cuckoo_filter, key: Result<impl Key, cuckoo_status>) -> cuckoo_status {
    // SAFETY: the caller's handle.
    into_status(catch_panic(Err(CUCKOO_INTERNAL_ERROR), move || unsafe {
        let key = key?;
        inline_if_unshared!(f, key, {
            with_filter_mut!(get_handle_mut(f)?, |f| f.try_remove(key))?.ok_or(CUCKOO_NOT_FOUND)
        })
    }))
}
