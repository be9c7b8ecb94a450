//! The handle behind `cuckoo_filter *`.

use std::ptr;

use super::boundary::{catch_status, install_panic_hook};
use super::last_error::{report_invalid_argument, set_last_error};
use super::types::cuckoo_status::{self, CUCKOO_READ_ONLY};
use super::types::{CUCKOO_MANUAL_CLOCK, CUCKOO_THREAD_SAFE};
use crate::{Clock, Error, Filter, FilterView, SyncFilter, alloc};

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

impl Handle {
    pub fn from_filter(filter: Filter, flags: u64) -> Result<Self, cuckoo_status> {
        let filter = filter.with_clock(convert_clock_flag(flags));
        Ok(match flags & CUCKOO_THREAD_SAFE {
            0 => Self::Owned(filter),
            _ => Self::Shared(filter.into_sync()?),
        })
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

/// Like [`create_handle`], for a call whose flags are `CUCKOO_THREAD_SAFE` and `CUCKOO_MANUAL_CLOCK`.
pub unsafe fn create_writable_handle(
    flags: u64,
    out: *mut *mut cuckoo_filter,
    create: impl FnOnce() -> Result<Filter, cuckoo_status>,
) -> cuckoo_status {
    let create = || {
        check_flags(flags, CUCKOO_THREAD_SAFE | CUCKOO_MANUAL_CLOCK)?;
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
    match flags & !allowed_flags {
        0 => Ok(()),
        invalid => Err(report_invalid_argument(format_args!(
            "flags {invalid} ({invalid:#x}) are unknown, or not valid for this call"
        ))),
    }
}

pub fn convert_clock_flag(flags: u64) -> Clock {
    if flags & CUCKOO_MANUAL_CLOCK == 0 { Clock::System } else { Clock::Manual }
}
