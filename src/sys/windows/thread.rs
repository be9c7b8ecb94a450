//! Windows threads.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{CloseHandle, HANDLE};
use windows_sys::Win32::System::Threading::{CreateThread, INFINITE, WaitForSingleObject};

/// A thread that is joined when this is dropped.
pub struct NativeThread(HANDLE);

impl NativeThread {
    /// # Safety
    /// The result must be dropped before the borrow of `work` ends.
    pub unsafe fn try_spawn<F: Fn() + Sync>(work: &F) -> Option<Self> {
        extern "system" fn run<F: Fn()>(work: *mut c_void) -> u32 {
            // SAFETY: the argument is an `F`, which is `Sync` and is borrowed until the join.
            (unsafe { &*work.cast::<F>() })();
            0
        }
        let argument = ptr::from_ref(work).cast();
        // SAFETY: null and zero select the defaults.
        let handle =
            unsafe { CreateThread(ptr::null(), 0, Some(run::<F>), argument, 0, ptr::null_mut()) };
        (!handle.is_null()).then(|| Self(handle))
    }
}

impl Drop for NativeThread {
    fn drop(&mut self) {
        // SAFETY: this value owns the handle.
        unsafe {
            WaitForSingleObject(self.0, INFINITE);
            CloseHandle(self.0);
        }
    }
}

/// Windows has no `fork`, so the handlers never have to run.
pub fn register_fork_handlers(
    _prepare: extern "C" fn(),
    _parent: extern "C" fn(),
    _child: extern "C" fn(),
) -> io::Result<()> {
    Ok(())
}
