//! The library's filter behind a Python object.
//!
//! While any call on a writable filter runs without the GIL, it is the library's thread-safe
//! filter. At other times the GIL already serializes its calls, so it is the faster unshared one.
//! Converting between the two copies no keys, and a failed conversion leaves the filter as it was.
//! Without a GIL, it is always thread-safe.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cuckoo::{ConversionError, Error, Filter, FilterView, SyncFilter};
use pyo3::prelude::*;

use crate::errors::convert_error;

const HAS_GIL: bool = cfg!(not(Py_GIL_DISABLED));

enum Storage {
    Unshared(Filter),
    Shared(SyncFilter),
    Mapped(FilterView<'static>),
    /// It occurs only within a conversion.
    Converting,
}

pub struct Handle {
    storage: UnsafeCell<Storage>,
    /// The number of [`SharingGuard`]s. Without a GIL it is one more, so that it is never 0.
    sharing_count: AtomicUsize,
}

// SAFETY: while `sharing_count` is not 0, `storage` is only borrowed immutably, and its contents are
// `Sync`. At 0, it is only borrowed by a thread that holds the GIL throughout the borrow.
unsafe impl Sync for Handle {}

pub enum Access<'a> {
    Unshared(&'a mut Filter),
    Shared(&'a SyncFilter),
    Mapped(&'a FilterView<'static>),
}

/// A filter that can be used without the GIL.
#[derive(Clone, Copy)]
pub enum SharedAccess<'a> {
    Writable(&'a SyncFilter),
    Mapped(&'a FilterView<'static>),
}

impl Handle {
    pub fn from_filter(filter: Filter) -> Result<Self, Error> {
        Ok(Self::new(match HAS_GIL {
            true => Storage::Unshared(filter),
            false => Storage::Shared(filter.into_sync()?),
        }))
    }

    pub fn from_view(view: FilterView<'static>) -> Self {
        Self::new(Storage::Mapped(view))
    }

    fn new(storage: Storage) -> Self {
        Self { storage: storage.into(), sharing_count: usize::from(!HAS_GIL).into() }
    }

    /// Runs `action` with the GIL. It must not call Python, so `Send` keeps Python objects out of it.
    #[inline(always)]
    pub fn access<R>(&self, _py: Python<'_>, action: impl FnOnce(Access<'_>) -> R + Send) -> R {
        // SAFETY: a mutable borrow exists only while its thread holds the GIL and calls no Python,
        // and never without a GIL. So there is none now.
        action(match unsafe { &*self.storage.get() } {
            Storage::Unshared(_) => {
                // SAFETY: no guard exists for an unshared filter, and this thread holds the GIL.
                let Storage::Unshared(filter) = (unsafe { &mut *self.storage.get() }) else {
                    unreachable!()
                };
                Access::Unshared(filter)
            }
            storage => storage.get_shared_access().into(),
        })
    }

    /// Makes the filter thread-safe for as long as the result exists.
    pub fn share<'a>(&'a self, py: Python<'a>) -> PyResult<SharingGuard<'a>> {
        if self.sharing_count.load(Relaxed) == 0 {
            // SAFETY: no guard exists, and this thread holds the GIL.
            unsafe { &mut *self.storage.get() }.convert_to_shared().map_err(convert_error)?;
        }
        Ok(self.create_guard(py))
    }

    /// Like [`Self::share`], but returns `None` unless the filter is writable and already thread-safe.
    pub fn keep_shared<'a>(&'a self, py: Python<'a>) -> Option<SharingGuard<'a>> {
        self.access(py, |access| matches!(access, Access::Shared(_))).then(|| self.create_guard(py))
    }

    /// The filter must not be unshared.
    fn create_guard<'a>(&'a self, py: Python<'a>) -> SharingGuard<'a> {
        self.sharing_count.fetch_add(1, Relaxed);
        SharingGuard { handle: self, _py: py }
    }
}

impl Storage {
    #[inline(always)]
    fn get_shared_access(&self) -> SharedAccess<'_> {
        match self {
            Self::Shared(filter) => SharedAccess::Writable(filter),
            Self::Mapped(filter) => SharedAccess::Mapped(filter),
            Self::Unshared(_) | Self::Converting => unreachable!("the filter is not shared"),
        }
    }

    fn convert_to_shared(&mut self) -> Result<(), Error> {
        let result;
        (*self, result) = match std::mem::replace(self, Self::Converting) {
            Self::Unshared(filter) => match filter.try_into_sync() {
                Ok(filter) => (Self::Shared(filter), Ok(())),
                Err(ConversionError { filter, error }) => (Self::Unshared(filter), Err(error)),
            },
            storage => (storage, Ok(())),
        };
        result
    }

    /// If memory is exhausted, the filter stays thread-safe, which only affects its speed.
    fn convert_to_unshared(&mut self) {
        *self = match std::mem::replace(self, Self::Converting) {
            Self::Shared(filter) => filter
                .try_into_unshared()
                .map_or_else(|failure| Self::Shared(failure.filter), Self::Unshared),
            storage => storage,
        };
    }
}

/// Keeps a filter thread-safe. The token makes sure that it is dropped with the GIL.
pub struct SharingGuard<'a> {
    handle: &'a Handle,
    _py: Python<'a>,
}

impl SharingGuard<'_> {
    pub fn get_access(&self) -> SharedAccess<'_> {
        // SAFETY: the storage is not borrowed mutably while a guard exists.
        unsafe { &*self.handle.storage.get() }.get_shared_access()
    }
}

impl Drop for SharingGuard<'_> {
    fn drop(&mut self) {
        if self.handle.sharing_count.fetch_sub(1, Relaxed) == 1 {
            // SAFETY: no other guard exists, and this thread holds the GIL.
            unsafe { &mut *self.handle.storage.get() }.convert_to_unshared();
        }
    }
}

impl<'a> From<SharedAccess<'a>> for Access<'a> {
    #[inline(always)]
    fn from(access: SharedAccess<'a>) -> Self {
        match access {
            SharedAccess::Writable(filter) => Self::Shared(filter),
            SharedAccess::Mapped(filter) => Self::Mapped(filter),
        }
    }
}
