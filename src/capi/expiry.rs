//! Calls that only an expiring filter accepts.

use std::ffi::c_void;
use std::time::Duration;

use super::boundary::catch_status;
use super::handle::{
    cuckoo_filter, get_handle_mut, get_handle_or_set_error, with_filter, with_filter_mut,
};
use super::keys::validate_key;
use super::types::cuckoo_status::{self, CUCKOO_ALREADY_PRESENT};
use crate::Key;
use crate::filter::InsertOptions;

/// Like cuckoo_add, but the key of `len` bytes at `key` expires after `ttl_ms`, which is from 1 to
/// the ttl_ms of `f`. It never makes a present key expire sooner.
///
/// Returns the statuses of cuckoo_add, or CUCKOO_INCOMPATIBLE if `f` has no ttl_ms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_with_ttl(
    f: *mut cuckoo_filter,
    key: *const c_void,
    len: usize,
    ttl_ms: u64,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's pointers.
        let (key, f) = unsafe { (validate_key(key, len)?, get_handle_mut(f)?) };
        Ok(with_filter_mut!(f, |f| f.add_with_ttl(key, Duration::from_millis(ttl_ms)))?)
    })
}

/// Like cuckoo_add_if_absent, but a stored key of `len` bytes at `key` expires after `ttl_ms`, which
/// is from 1 to the ttl_ms of `f`.
///
/// Returns the statuses of cuckoo_add_if_absent, or CUCKOO_INCOMPATIBLE if `f` has no ttl_ms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_if_absent_with_ttl(
    f: *mut cuckoo_filter,
    key: *const c_void,
    len: usize,
    ttl_ms: u64,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's pointers.
        let (key, f) = unsafe { (validate_key(key, len)?, get_handle_mut(f)?) };
        with_filter_mut!(f, |f| f.add_if_absent_with_ttl(key, Duration::from_millis(ttl_ms)))?
            .ok_or(CUCKOO_ALREADY_PRESENT)
    })
}

/// Calls cuckoo_add_with_ttl on `f` with the eight little-endian bytes of `key` and with
/// `ttl_ms`, and returns its status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_with_ttl_u64(
    f: *mut cuckoo_filter,
    key: u64,
    ttl_ms: u64,
) -> cuckoo_status {
    // SAFETY: the caller's handle.
    unsafe { add_with_ttl(f, Ok(key), ttl_ms, InsertOptions::ALWAYS) }
}

/// Calls cuckoo_add_if_absent_with_ttl on `f` with the eight little-endian bytes of `key` and with
/// `ttl_ms`, and returns its status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_add_if_absent_with_ttl_u64(
    f: *mut cuckoo_filter,
    key: u64,
    ttl_ms: u64,
) -> cuckoo_status {
    // SAFETY: the caller's handle.
    unsafe { add_with_ttl(f, Ok(key), ttl_ms, InsertOptions::IF_ABSENT) }
}

/// Advances the time of `f` to `unix_ms`. An earlier time than the current one has no effect. It also
/// works on a mapped or viewed filter.
///
/// Returns CUCKOO_OK, CUCKOO_INVALID_ARGUMENT, or CUCKOO_INCOMPATIBLE unless `f` has both a ttl_ms
/// and CUCKOO_MANUAL_CLOCK. It also returns CUCKOO_INCOMPATIBLE, and changes nothing, if keys were
/// added at time 0 and `unix_ms` is over ten years later, because they would all expire.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_set_time(f: *mut cuckoo_filter, unix_ms: u64) -> cuckoo_status {
    // SAFETY: the caller's handle.
    catch_status(|| unsafe {
        Ok(with_filter!(get_handle_or_set_error(f)?, |f| f.set_time(unix_ms))?)
    })
}

/// Frees the slots of the expired keys in `f` now, so that a later add does not have to. Lookups
/// never depend on it.
///
/// Returns CUCKOO_OK, CUCKOO_READ_ONLY, CUCKOO_INVALID_ARGUMENT, or CUCKOO_INCOMPATIBLE if `f` has
/// no ttl_ms.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_sweep_expired(f: *mut cuckoo_filter) -> cuckoo_status {
    // SAFETY: the caller's handle.
    catch_status(|| unsafe { Ok(with_filter_mut!(get_handle_mut(f)?, |f| f.sweep_expired())?) })
}

unsafe fn add_with_ttl(
    f: *mut cuckoo_filter,
    key: Result<impl Key, cuckoo_status>,
    ttl_ms: u64,
    options: InsertOptions,
) -> cuckoo_status {
    catch_status(|| {
        // SAFETY: the caller's handle.
        let (key, f, ttl) = (key?, unsafe { get_handle_mut(f) }?, Duration::from_millis(ttl_ms));
        with_filter_mut!(f, |f| f.insert_key_with_ttl(key, ttl, options))?
            .ok_or(CUCKOO_ALREADY_PRESENT)
    })
}
