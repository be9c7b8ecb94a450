//! Calling the library on a handle, with or without the GIL.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use cuckoo::MergeMode;
use pyo3::prelude::*;

use crate::errors::{convert_error, create_read_only_error};
use crate::handle::{Access, Handle, SharedAccess};
use crate::memory::{collect_items, collect_values, push_item};

/// The number of calls in progress that block the writers of any filter. It only affects speed.
static BLOCKING_CALL_COUNT: AtomicUsize = AtomicUsize::new(0);

/// Evaluates an expression for whichever kind of filter an [`Access`] holds.
macro_rules! with_filter {
    ($access:expr, |$filter:ident| $body:expr) => {
        match $crate::handle::Access::from($access) {
            $crate::handle::Access::Unshared(filter) => {
                let $filter = &*filter;
                $body
            }
            $crate::handle::Access::Shared($filter) => $body,
            $crate::handle::Access::Mapped($filter) => $body,
        }
    };
}

/// Like [`with_filter`], for an expression that changes the filter. It gives a `Result`.
macro_rules! with_writable_filter {
    ($access:expr, |$filter:ident| $body:expr) => {
        match $crate::handle::Access::from($access) {
            $crate::handle::Access::Unshared($filter) => Ok($body),
            $crate::handle::Access::Shared($filter) => Ok($body),
            $crate::handle::Access::Mapped(_) => Err($crate::errors::create_read_only_error()),
        }
    };
}
pub(crate) use {with_filter, with_writable_filter};

impl Handle {
    /// Runs a short write. If that might wait for another call, it waits without the GIL.
    #[inline(always)]
    pub fn write<R: Send>(&self, py: Python<'_>, action: impl FnOnce(Access<'_>) -> R + Send) -> R {
        if BLOCKING_CALL_COUNT.load(Relaxed) == 0 {
            return self.access(py, action);
        }
        self.write_beside_blocking_call(py, action)
    }

    #[cold]
    fn write_beside_blocking_call<R: Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(Access<'_>) -> R + Send,
    ) -> R {
        let Some(guard) = self.keep_shared(py) else { return self.access(py, action) };
        let access = guard.get_access();
        py.detach(|| action(access.into()))
    }

    /// Runs a call that passes over the whole filter, without the GIL.
    pub fn scan<R: Send>(
        &self,
        py: Python<'_>,
        action: impl FnOnce(SharedAccess<'_>) -> R + Send,
    ) -> PyResult<R> {
        scan_filters(py, [self], |filters| action(filters[0]))
    }

    pub fn merge<'a>(
        &'a self,
        py: Python<'a>,
        sources: impl IntoIterator<Item = &'a Self>,
        is_union: bool,
    ) -> PyResult<()> {
        let mode = if is_union { MergeMode::Union } else { MergeMode::Sum };
        scan_filters(py, std::iter::once(self).chain(sources), |filters| {
            let SharedAccess::Writable(target) = filters[0] else {
                return Err(create_read_only_error().into());
            };
            let (mut writable, mut mapped) = (Vec::new(), Vec::new());
            for source in &filters[1..] {
                match *source {
                    SharedAccess::Writable(filter) => push_item(&mut writable, filter)?,
                    SharedAccess::Mapped(filter) => push_item(&mut mapped, filter)?,
                }
            }
            if writable.is_empty() {
                return target.merge_many(mapped, mode).map_err(convert_error);
            }
            // The library takes sources of one type, so the mapped ones of a mixture are copied.
            let copies = mapped.iter().map(|filter| filter.try_clone()?.into_sync());
            let copies = collect_values(copies.map(|copy| copy.map_err(convert_error)))?;
            target.merge_many(writable.into_iter().chain(&copies), mode).map_err(convert_error)
        })?
    }
}

/// Runs a call that blocks the writers of all of `handles`, without the GIL.
pub fn scan_filters<'a, R: Send>(
    py: Python<'a>,
    handles: impl IntoIterator<Item = &'a Handle>,
    action: impl FnOnce(&[SharedAccess<'_>]) -> R + Send,
) -> PyResult<R> {
    let guards = collect_values(handles.into_iter().map(|handle| handle.share(py)))?;
    let filters = collect_items(guards.iter().map(|guard| guard.get_access()))?;
    BLOCKING_CALL_COUNT.fetch_add(1, Relaxed);
    Ok(py.detach(|| {
        let result = action(&filters);
        BLOCKING_CALL_COUNT.fetch_sub(1, Relaxed);
        result
    }))
}
