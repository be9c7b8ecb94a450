//! The extended ACLs of macOS.
//!
//! `fcopyfile` is not used, because it replaces the inherited entries of the old file with those of
//! the new one, which can grant more rights.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::NonNull;

use rustix::io::Errno;

use crate::alloc;
use crate::error::Error;

const ACL_TYPE_EXTENDED: c_uint = 0x100;

// These are from <sys/acl.h>, which the `libc` crate does not cover.
unsafe extern "C" {
    fn acl_init(entry_count: c_int) -> *mut c_void;
    fn acl_free(acl: *mut c_void) -> c_int;
    fn acl_get_link_np(path: *const c_char, acl_type: c_uint) -> *mut c_void;
    fn acl_get_fd_np(descriptor: c_int, acl_type: c_uint) -> *mut c_void;
    fn acl_set_fd_np(descriptor: c_int, acl: *mut c_void, acl_type: c_uint) -> c_int;
    fn acl_size(acl: *mut c_void) -> isize;
    fn acl_copy_ext(buffer: *mut c_void, acl: *mut c_void, size: isize) -> isize;
}

/// An owned `acl_t`.
pub struct Acl(NonNull<c_void>);

impl Acl {
    /// Takes ownership of `pointer`, or returns `errno` if it is null.
    ///
    /// # Safety
    /// `pointer` must be null or a new `acl_t`.
    unsafe fn from_raw(pointer: *mut c_void) -> io::Result<Self> {
        NonNull::new(pointer).map(Self).ok_or_else(io::Error::last_os_error)
    }

    /// Returns the external representation, which consists of 32-bit words.
    fn serialize(&self) -> Result<Box<[u32]>, Error> {
        // SAFETY: the ACL is valid.
        let size = unsafe { acl_size(self.0.as_ptr()) };
        let word_count = usize::try_from(size).map_err(|_| io::Error::last_os_error())?.div_ceil(4);
        let mut words = alloc::collect_boxed(word_count, std::iter::repeat(0u32))?;
        // SAFETY: the ACL is valid, and `words` is aligned and has at least `size` bytes.
        match unsafe { acl_copy_ext(words.as_mut_ptr().cast(), self.0.as_ptr(), size) } {
            ..0 => Err(io::Error::last_os_error().into()),
            _ => Ok(words),
        }
    }
}

impl Drop for Acl {
    fn drop(&mut self) {
        // SAFETY: this value is the only owner of the ACL.
        unsafe { acl_free(self.0.as_ptr()) };
    }
}

/// Returns the ACL of the file at `path`, if it has one.
pub fn read_acl(path: &CStr) -> Result<Option<Acl>, Error> {
    // SAFETY: `path` ends in a NUL, and the function returns null or a new ACL.
    let acl = unsafe { Acl::from_raw(acl_get_link_np(path.as_ptr(), ACL_TYPE_EXTENDED)) };
    Ok(allow_missing_acl(acl)?)
}

/// Sets the ACL of `file`, or removes all its entries if `acl` is `None`.
pub fn write_acl(file: &File, acl: Option<&Acl>) -> Result<(), Error> {
    // SAFETY: the descriptor is open, and the function returns null or a new ACL.
    let current = unsafe { Acl::from_raw(acl_get_fd_np(file.as_raw_fd(), ACL_TYPE_EXTENDED)) };
    let current = allow_missing_acl(current)?;
    // A file server can forbid setting an ACL, even the one that the file has inherited.
    let serialize = |acl: Option<&Acl>| acl.map(Acl::serialize).transpose();
    if serialize(current.as_ref())? == serialize(acl)? {
        return Ok(());
    }
    let acl = match acl {
        Some(acl) => acl,
        // SAFETY: the function returns null or a new ACL.
        None => &unsafe { Acl::from_raw(acl_init(0)) }?,
    };
    // SAFETY: the descriptor is open, and the ACL is valid.
    match unsafe { acl_set_fd_np(file.as_raw_fd(), acl.0.as_ptr(), ACL_TYPE_EXTENDED) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error().into()),
    }
}

/// The error is `ENOENT` if the file has no ACL, and `ENOTSUP` if its file system has none.
fn allow_missing_acl(result: io::Result<Acl>) -> io::Result<Option<Acl>> {
    match result.as_ref().err().and_then(Errno::from_io_error) {
        Some(Errno::NOENT | Errno::NOTSUP) => Ok(None),
        _ => result.map(Some),
    }
}
