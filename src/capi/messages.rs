//! Messages and the version.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use super::last_error::get_last_error;
use super::types::cuckoo_status;

/// Indexed by status.
const MESSAGES: [&CStr; cuckoo_status::CUCKOO_INTERNAL_ERROR as usize + 1] = [
    c"ok",
    c"the key is not in the filter",
    c"the key appears to be in the filter already",
    c"the filter is full",
    c"the count of the key would exceed 4294967295",
    c"invalid argument",
    c"out of memory",
    c"input or output failed",
    c"the stored filter is corrupt",
    c"the stored filter has an unsupported format version",
    c"the filter is incompatible with the call or with another filter",
    c"the filter is read-only",
    c"the buffer is too small",
    c"internal error in the cuckoo library",
];

/// Returns a static description of `status`, which may have any value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuckoo_status_message(
    status: MaybeUninit<cuckoo_status>,
) -> *const c_char {
    // SAFETY: C passed some 32-bit integer, though perhaps not one that the enum has.
    let value = unsafe { status.as_ptr().cast::<u32>().read() };
    MESSAGES.get(value as usize).unwrap_or(&c"unknown status").as_ptr()
}

/// Returns the cause of this thread's last failed call, including the value or path at fault.
/// CUCKOO_NOT_FOUND and CUCKOO_ALREADY_PRESENT are results, not failures, and do not change it.
/// The string is never NULL, and stays unchanged until this thread's next failed call.
#[unsafe(no_mangle)]
pub extern "C" fn cuckoo_last_error() -> *const c_char {
    get_last_error()
}

/// Returns the version of the library in use, in the form "major.minor.patch".
#[unsafe(no_mangle)]
pub extern "C" fn cuckoo_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
