//! POSIX threads.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{io, ptr};

/// A thread that is joined when this is dropped.
pub struct NativeThread(libc::pthread_t);

impl NativeThread {
    /// # Safety
    /// The result must be dropped before the borrow of `work` ends.
    pub unsafe fn try_spawn<F: Fn() + Sync>(work: &F) -> Option<Self> {
        extern "C" fn run<F: Fn()>(work: *mut c_void) -> *mut c_void {
            // SAFETY: the argument is an `F`, which is `Sync` and is borrowed until the join.
            (unsafe { &*work.cast::<F>() })();
            ptr::null_mut()
        }
        let (mut thread, argument) = (MaybeUninit::uninit(), ptr::from_ref(work).cast_mut().cast());
        // SAFETY: null selects the default attributes, and a successful call initializes `thread`.
        unsafe {
            (libc::pthread_create(thread.as_mut_ptr(), ptr::null(), run::<F>, argument) == 0)
                .then(|| Self(thread.assume_init()))
        }
    }
}

impl Drop for NativeThread {
    fn drop(&mut self) {
        // SAFETY: the thread is joinable, and nothing else joins it.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

/// Makes `fork` call `prepare` first, and then `parent` or `child` in the respective process.
/// glibc removes the handlers when their library is unloaded.
pub fn register_fork_handlers(
    prepare: extern "C" fn(),
    parent: extern "C" fn(),
    child: extern "C" fn(),
) -> io::Result<()> {
    // SAFETY: the handlers are safe functions without arguments.
    match unsafe { libc::pthread_atfork(Some(prepare), Some(parent), Some(child)) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}
