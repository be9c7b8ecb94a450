//! The conventions of C programs for paths and error numbers.

use std::ffi::{CStr, OsStr, c_int};
use std::fmt::Display;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use errno::Errno;

/// Any bytes are a path.
pub fn convert_path(path: &CStr) -> Option<&Path> {
    Some(Path::new(OsStr::from_bytes(path.to_bytes())))
}

pub fn get_errno() -> c_int {
    errno::errno().0
}

pub fn set_errno(code: c_int) {
    errno::set_errno(Errno(code));
}

pub fn convert_from_errno(code: c_int) -> io::Error {
    io::Error::from_raw_os_error(code)
}

/// Returns the error number and the description of an error of the system. Unlike `io::Error`, the
/// description is formatted without an allocation.
pub fn describe_error(error: &io::Error) -> Option<(c_int, impl Display)> {
    error.raw_os_error().map(|code| (code, Errno(code)))
}
