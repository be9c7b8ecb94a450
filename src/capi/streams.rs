//! The caller's callbacks and buffers as `Read` and `Write`.

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};

use super::boundary::set_in_library;
use crate::sys::c_runtime::{convert_from_errno, get_errno, set_errno};

pub struct Callback<F> {
    function: F,
    context: *mut c_void,
}

impl<F> Callback<F> {
    /// # Safety
    /// Calling `function` with `context` and a valid buffer must be safe.
    pub unsafe fn new(function: F, context: *mut c_void) -> Self {
        Self { function, context }
    }
}

impl Write for Callback<unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> c_int> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        // SAFETY: the caller of `new` guarantees that this call is safe.
        invoke_callback(data.len(), || unsafe {
            (self.function)(self.context, data.as_ptr().cast(), data.len())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Callback<unsafe extern "C" fn(*mut c_void, *mut c_void, usize) -> c_int> {
    fn read(&mut self, data: &mut [u8]) -> io::Result<usize> {
        // SAFETY: the caller of `new` guarantees that this call is safe.
        invoke_callback(data.len(), || unsafe {
            (self.function)(self.context, data.as_mut_ptr().cast(), data.len())
        })
    }
}

fn invoke_callback(len: usize, call: impl FnOnce() -> c_int) -> io::Result<usize> {
    let _scope = set_in_library(false);
    set_errno(0);
    if call() == 0 {
        return Ok(len);
    }
    // `EINTR` would be retried, though the callback may have transferred part of the bytes.
    Err(convert_from_errno(match get_errno() {
        0 | libc::EINTR => libc::EIO,
        code => code,
    }))
}

/// Memory that may be uninitialized, and therefore cannot be a byte slice.
pub struct Buffer {
    next: *mut u8,
    remaining_len: usize,
}

impl Buffer {
    /// # Safety
    /// Unless `start` is NULL, `len` bytes there must be writable while the result lives.
    pub unsafe fn new(start: *mut c_void, len: usize) -> Option<Self> {
        (!start.is_null() || len == 0).then_some(Self { next: start.cast(), remaining_len: len })
    }
}

impl Write for Buffer {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let len = data.len().min(self.remaining_len);
        // SAFETY: `len` bytes remain. They can overlap `data` only if a view is stored over itself.
        unsafe { self.next.copy_from(data.as_ptr(), len) };
        (self.next, self.remaining_len) = (self.next.wrapping_add(len), self.remaining_len - len);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
