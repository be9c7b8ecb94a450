//! The conventions of C programs for paths and error numbers. The C runtime's `errno` is unrelated
//! to the system's error codes.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::path::Path;

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};

/// No code of the system has this bit, so it marks a code that holds an `errno` value.
const APPLICATION_CODE_BIT: i32 = 1 << 29;

unsafe extern "C" {
    safe fn _errno() -> *mut c_int;
}

/// A path must be UTF-8.
pub fn convert_path(path: &CStr) -> Option<&Path> {
    path.to_str().ok().map(Path::new)
}

pub fn get_errno() -> c_int {
    // SAFETY: the pointer is to this thread's own variable.
    unsafe { *_errno() }
}

pub fn set_errno(code: c_int) {
    // SAFETY: the pointer is to this thread's own variable.
    unsafe { *_errno() = code };
}

pub fn convert_from_errno(code: c_int) -> io::Error {
    io::Error::from_raw_os_error(APPLICATION_CODE_BIT | code)
}

/// Returns the error number and the description of an error of the system. Unlike `io::Error`, the
/// description is formatted without an allocation.
pub fn describe_error(error: &io::Error) -> Option<(c_int, impl Display)> {
    let code = error.raw_os_error()?;
    let is_errno = code & APPLICATION_CODE_BIT != 0;
    let errno = match error.kind() {
        _ if is_errno => code & !APPLICATION_CODE_BIT,
        _ if matches!(code.cast_unsigned(), ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION) => {
            libc::EACCES
        }
        ErrorKind::NotFound => libc::ENOENT,
        ErrorKind::PermissionDenied => libc::EACCES,
        ErrorKind::AlreadyExists => libc::EEXIST,
        ErrorKind::IsADirectory => libc::EISDIR,
        ErrorKind::NotADirectory => libc::ENOTDIR,
        ErrorKind::InvalidFilename | ErrorKind::InvalidInput => libc::EINVAL,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => libc::ENOSPC,
        ErrorKind::ReadOnlyFilesystem => libc::EROFS,
        ErrorKind::FileTooLarge => libc::EFBIG,
        ErrorKind::OutOfMemory => libc::ENOMEM,
        _ => libc::EIO,
    };
    let description = fmt::from_fn(move |formatter| match is_errno {
        // SAFETY: the result is a NUL-terminated string in this thread's own buffer.
        true => formatter
            .write_str(unsafe { CStr::from_ptr(libc::strerror(errno)) }.to_str().unwrap_or("?")),
        false => errno::Errno(code).fmt(formatter),
    });
    Some((errno, description))
}
