//! Converts the caller's pointers to references. Each function trusts a non-NULL pointer to be
//! valid as the header requires, for as long as the result is used.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::path::Path;
use std::slice;

use bytemuck::{Pod, Zeroable};

use super::last_error::report_invalid_argument;
use super::types::{cuckoo_key, cuckoo_status};
use crate::key::{Key, SharedKeys};

/// A larger `struct_size` can only be a mistake, and is rejected before that much is accessed.
const MAX_STRUCT_BYTES: usize = 4096;

/// `(NULL, 0)` is the empty slice. NULL with a nonzero length, or an impossible length, gives `None`.
#[inline(always)]
unsafe fn try_slice_from_raw<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    if start.is_null() {
        std::hint::cold_path();
        return (len == 0).then_some(&[]);
    }
    // SAFETY: the caller has `len` items at `start`, and their size does not overflow.
    (len <= isize::MAX as usize / size_of::<T>())
        .then(|| unsafe { slice::from_raw_parts(start, len) })
}

/// An error names the pointer's parameter, `name`.
#[inline(always)]
pub unsafe fn slice_from_raw<'a, T>(
    start: *const T,
    len: usize,
    name: &str,
) -> Result<&'a [T], cuckoo_status> {
    // SAFETY: the caller has `len` items at `start`.
    unsafe { try_slice_from_raw(start, len) }
        .ok_or_else(|| report_invalid_slice(start.cast(), len, name))
}

#[cold]
#[inline(never)]
pub fn report_invalid_slice(start: *const c_void, len: usize, name: impl Display) -> cuckoo_status {
    match start.is_null() {
        true => report_invalid_argument(format_args!("{name} is NULL but its length is {len}")),
        false => report_invalid_argument(format_args!(
            "the length of {name} is {len}, which exceeds the address space"
        )),
    }
}

/// A key whose pointer was validated.
#[repr(transparent)]
pub struct ValidatedKey(cuckoo_key);

// SAFETY: it is a shared reference to bytes that nothing changes during the call.
unsafe impl Sync for ValidatedKey {}

impl Key for ValidatedKey {
    #[inline(always)]
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        // SAFETY: only `validate_keys` creates this type, from keys for which this gave `Some`.
        unsafe { try_slice_from_raw(self.0.data.cast::<u8>(), self.0.len).unwrap_unchecked() }
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn prefetch_address(&self) -> Option<*const u8> {
        Some(self.0.data.cast())
    }

    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn share_batch<'a>(keys: &'a &'a [Self]) -> Option<SharedKeys<'a>> {
        Some(keys)
    }
}

/// Validates all the keys in advance, so that an invalid one changes nothing.
pub unsafe fn validate_keys<'a>(
    start: *const cuckoo_key,
    len: usize,
) -> Result<&'a [ValidatedKey], cuckoo_status> {
    // SAFETY: `ValidatedKey` is a transparent wrapper, and the keys are validated before they escape.
    let keys = unsafe { slice_from_raw(start.cast::<ValidatedKey>(), len, "keys") }?;
    let is_invalid = |key: &ValidatedKey| {
        // SAFETY: each key points to its bytes.
        unsafe { try_slice_from_raw(key.0.data.cast::<u8>(), key.0.len) }.is_none()
    };
    match keys.iter().position(is_invalid) {
        None => Ok(keys),
        Some(index) => {
            let cuckoo_key { data, len } = keys[index].0;
            Err(report_invalid_slice(data, len, format_args!("keys[{index}].data")))
        }
    }
}

/// Sets `len` results to `value`, which also makes uninitialized ones valid. NULL gives `None`.
pub unsafe fn initialize_results<'a, T: Copy>(
    start: *mut T,
    len: usize,
    value: T,
) -> Option<&'a mut [T]> {
    // SAFETY: `start` is valid for writing `len` results, and nothing else accesses them meanwhile.
    (!start.is_null() && len <= isize::MAX as usize / size_of::<T>()).then(|| unsafe {
        slice::from_raw_parts_mut(start.cast(), len).fill(MaybeUninit::new(value));
        slice::from_raw_parts_mut(start, len)
    })
}

/// Does nothing if `out` is NULL.
pub unsafe fn write_out_parameter<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: `out` is valid for writing a `T`.
        unsafe { out.write(value) };
    }
}

pub unsafe fn path_from_raw<'a>(path: *const c_char) -> Result<&'a Path, cuckoo_status> {
    if path.is_null() {
        return Err(report_invalid_argument("path is NULL"));
    }
    // SAFETY: the caller's string is NUL-terminated.
    let path = unsafe { CStr::from_ptr(path) };
    crate::sys::c_runtime::convert_path(path)
        .ok_or_else(|| report_invalid_argument(format_args!("path {path:?} is not valid UTF-8")))
}

unsafe fn read_struct_size<T>(start: *const T, name: &str) -> Result<usize, cuckoo_status> {
    // SAFETY: every version of the struct starts with its size.
    match unsafe { start.cast::<usize>().as_ref() } {
        None => Err(report_invalid_argument(format_args!("{name} is NULL"))),
        Some(&size) if (size_of::<usize>()..=MAX_STRUCT_BYTES).contains(&size) => Ok(size),
        Some(size) => Err(report_invalid_argument(format_args!(
            "struct_size is {size}: set it to sizeof {name}"
        ))),
    }
}

/// Reads a struct of any version. Fields that the caller lacks read as zero, and fields that this
/// release lacks must be zero. Every bit pattern must be a valid `T`.
pub unsafe fn read_struct<T: Zeroable>(start: *const T, name: &str) -> Result<T, cuckoo_status> {
    // SAFETY: the struct has `struct_size` bytes.
    let bytes =
        unsafe { slice::from_raw_parts(start.cast::<u8>(), read_struct_size(start, name)?) };
    let (known, unknown) = bytes.split_at(bytes.len().min(size_of::<T>()));
    if unknown.iter().any(|&byte| byte != 0) {
        let size = bytes.len();
        return Err(report_invalid_argument(format_args!(
            "{name} with struct_size {size} sets fields that this release lacks"
        )));
    }
    let mut value = T::zeroed();
    // SAFETY: `known` is no longer than a `T`, whose fields are numbers and raw pointers.
    unsafe { (&raw mut value).cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len()) };
    Ok(value)
}

/// Fills a struct of any version, except for its size. Fields that this release lacks are zeroed.
pub unsafe fn write_struct<T: Pod>(
    start: *mut T,
    name: &str,
    value: &T,
) -> Result<(), cuckoo_status> {
    // SAFETY: the struct has `struct_size` bytes, and no write goes past them.
    unsafe {
        let size = read_struct_size(start, name)?;
        let bytes = start.cast::<u8>();
        bytes.write_bytes(0, size);
        bytes
            .copy_from_nonoverlapping(bytemuck::bytes_of(value).as_ptr(), size.min(size_of::<T>()));
        start.cast::<usize>().write(size);
    }
    Ok(())
}
