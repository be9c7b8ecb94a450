//! The handle behind `cuckoo_filter *`.

use std::ptr;

use super::boundary::{catch_status, install_panic_hook};
use super::last_error::{report_invalid_argument, set_last_error};
use super::types::cuckoo_status::{self, CUCKOO_READ_ONLY};
use super::types::{
    CUCKOO_ALLOW_UNSAFE_REMOVAL, CUCKOO_MANUAL_CLOCK, CUCKOO_SYSTEM_CLOCK, CUCKOO_THREAD_SAFE,
};
use crate::{Clock, Error, Filter, FilterView, Storage, SyncFilter, alloc};

/// An opaque filter handle. Release it with cuckoo_free.
pub struct cuckoo_filter(Handle);

#[repr(u8)]
pub enum Handle {
    Owned(Filter),
    Shared(SyncFilter),
    Stored(FilterView<'static>),
}

pub enum HandleMut<'a> {
    Owned(&'a mut Filter),
    Shared(&'a SyncFilter),
}

/// Evaluates an expression for whichever kind of filter a [`Handle`] holds.
macro_rules! with_filter {
    ($handle:expr, |$filter:ident| $body:expr) => {
        match $handle {
            $crate::capi::handle::Handle::Owned($filter) => $body,
            $crate::capi::handle::Handle::Shared($filter) => $body,
            $crate::capi::handle::Handle::Stored($filter) => $body,
        }
    };
}

/// Evaluates an expression for whichever kind of filter a [`HandleMut`] holds.
macro_rules! with_filter_mut {
    ($handle:expr, |$filter:ident| $body:expr) => {
        match $handle {
            $crate::capi::handle::HandleMut::Owned($filter) => $body,
            $crate::capi::handle::HandleMut::Shared($filter) => $body,
        }
    };
}
pub(super) use {with_filter, with_filter_mut};

/// The flags of every call that clones or opens a filter.
pub(super) const OPEN_FLAGS: u64 =
    CUCKOO_THREAD_SAFE | CUCKOO_MANUAL_CLOCK | CUCKOO_SYSTEM_CLOCK | CUCKOO_ALLOW_UNSAFE_REMOVAL;

impl Handle {
    pub fn from_filter(filter: Filter, flags: u64) -> Result<Self, cuckoo_status> {
        let filter = apply_flags(filter, flags);
        Ok(match flags & CUCKOO_THREAD_SAFE {
            0 => Self::Owned(filter),
            _ => Self::Shared(filter.into_sync()?),
        })
    }
}

/// Overrides the saved or inherited settings that `flags` names.
pub fn apply_flags<S: Storage>(filter: Filter<S>, flags: u64) -> Filter<S> {
    if flags & CUCKOO_ALLOW_UNSAFE_REMOVAL != 0 {
        filter.set_allow_unsafe_removal(true);
    }
    match flags & (CUCKOO_MANUAL_CLOCK | CUCKOO_SYSTEM_CLOCK) {
        CUCKOO_MANUAL_CLOCK => filter.with_clock(Clock::Manual),
        CUCKOO_SYSTEM_CLOCK => filter.with_clock(Clock::System),
        _ => filter,
    }
}

#[inline(always)]
pub unsafe fn get_handle<'a>(pointer: *const cuckoo_filter) -> Option<&'a Handle> {
    // SAFETY: the handle is live, and no thread changes it unless it is thread-safe.
    unsafe { pointer.as_ref() }.map(|filter| &filter.0)
}

#[inline(always)]
pub unsafe fn get_handle_or_set_error<'a>(
    pointer: *const cuckoo_filter,
) -> Result<&'a Handle, cuckoo_status> {
    // SAFETY: the same as for `get_handle`.
    unsafe { get_handle(pointer) }.ok_or_else(|| report_invalid_argument("the filter is NULL"))
}

#[inline(always)]
pub unsafe fn get_handle_mut<'a>(
    pointer: *mut cuckoo_filter,
) -> Result<HandleMut<'a>, cuckoo_status> {
    // SAFETY: the same as for `get_handle`. Other threads may be using a shared filter, so it gets
    // no `&mut`.
    match unsafe { get_handle_or_set_error(pointer) }? {
        Handle::Shared(filter) => return Ok(HandleMut::Shared(filter)),
        Handle::Stored(_) => {
            return Err(set_last_error(
                CUCKOO_READ_ONLY,
                "the filter is read-only: clone it to change it",
            ));
        }
        Handle::Owned(_) => {}
    }
    // SAFETY: a caller that changes an unshared filter has exclusive access to it.
    let Handle::Owned(filter) = (unsafe { &mut (*pointer).0 }) else { unreachable!() };
    Ok(HandleMut::Owned(filter))
}

/// Sets `*out` to a new handle, or to NULL on failure.
pub unsafe fn create_handle(
    out: *mut *mut cuckoo_filter,
    create: impl FnOnce() -> Result<Handle, cuckoo_status>,
) -> cuckoo_status {
    if out.is_null() {
        return report_invalid_argument("out is NULL");
    }
    let mut handle = ptr::null_mut();
    let status = catch_status(|| {
        install_panic_hook();
        handle = Box::into_raw(alloc::allocate_box(cuckoo_filter(create()?)).map_err(Error::from)?);
        Ok(())
    });
    // SAFETY: `out` is valid for writing a pointer.
    unsafe { out.write(handle) };
    status
}

/// Like [`create_handle`], for a call whose flags are [`OPEN_FLAGS`].
pub unsafe fn create_writable_handle(
    flags: u64,
    out: *mut *mut cuckoo_filter,
    create: impl FnOnce() -> Result<Filter, cuckoo_status>,
) -> cuckoo_status {
    let create = || {
        check_flags(flags, OPEN_FLAGS)?;
        Handle::from_filter(create()?, flags)
    };
    // SAFETY: the same as for `create_handle`.
    unsafe { create_handle(out, create) }
}

pub unsafe fn destroy_handle(pointer: *mut cuckoo_filter) {
    if !pointer.is_null() {
        // SAFETY: `create_handle` made this pointer from a box, and the caller no longer uses it.
        drop(unsafe { Box::from_raw(pointer) });
    }
}

pub fn check_flags(flags: u64, allowed_flags: u64) -> Result<(), cuckoo_status> {
    const CLOCK_FLAGS: u64 = CUCKOO_MANUAL_CLOCK | CUCKOO_SYSTEM_CLOCK;
    match flags & !allowed_flags {
        0 if flags & CLOCK_FLAGS == CLOCK_FLAGS => Err(report_invalid_argument(
            "CUCKOO_MANUAL_CLOCK and CUCKOO_SYSTEM_CLOCK are both set: choose one",
        )),
        0 => Ok(()),
        invalid => Err(report_invalid_argument(format_args!(
            "flags {invalid} ({invalid:#x}) are unknown, or not valid for this call"
        ))),
    }
}
