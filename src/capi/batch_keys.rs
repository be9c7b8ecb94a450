//! Validating the keys of a batch in any layout.

use super::last_error::report_invalid_argument;
use super::pointers::{ValidatedKey, read_struct, slice_from_raw, validate_keys};
use super::types::*;
use crate::key::{HashFunction, KeyBatch, Keys, PackedKeys};
use crate::usage::KeyFormat;

pub enum ValidatedKeys<'a> {
    Structs(&'a [ValidatedKey]),
    Integers(&'a [u64]),
    Packed(PackedKeys<'a>),
}

impl Keys for ValidatedKeys<'_> {
    #[inline(always)]
    fn as_batch<'a>(&'a self, function: &'a HashFunction) -> KeyBatch<'a> {
        match self {
            Self::Structs(keys) => keys.as_batch(function),
            Self::Integers(keys) => keys.as_batch(function),
            Self::Packed(keys) => keys.as_batch(function),
        }
    }

    #[inline(always)]
    fn get_format(&self) -> KeyFormat {
        match self {
            Self::Structs(keys) => keys.get_format(),
            Self::Integers(keys) => keys.get_format(),
            Self::Packed(keys) => keys.get_format(),
        }
    }
}

/// The keys of one call. Their number can be known even if they are invalid, so that the call can
/// still set its results.
/// Pass it by reference: a copy just after its construction costs more than a lookup.
pub struct BatchKeys<'a> {
    pub key_count: usize,
    pub keys: Result<ValidatedKeys<'a>, cuckoo_status>,
}

impl BatchKeys<'_> {
    #[inline(always)]
    pub unsafe fn from_structs(keys: *const cuckoo_key, key_count: usize) -> Self {
        // SAFETY: the caller's pointer.
        let keys = unsafe { validate_keys(keys, key_count) };
        Self { key_count, keys: keys.map(ValidatedKeys::Structs) }
    }

    #[inline(always)]
    pub unsafe fn from_integers(keys: *const u64, key_count: usize) -> Self {
        // SAFETY: the caller's pointer.
        let keys = unsafe { slice_from_raw(keys, key_count, "keys") };
        Self { key_count, keys: keys.map(ValidatedKeys::Integers) }
    }

    pub unsafe fn from_descriptor(batch: *const cuckoo_batch) -> Self {
        // SAFETY: the caller's pointer, and the pointers in its struct.
        unsafe {
            match read_struct(batch, "cuckoo_batch") {
                Ok(batch) => Self { key_count: batch.key_count, keys: validate_descriptor(&batch) },
                Err(status) => Self { key_count: 0, keys: Err(status) },
            }
        }
    }
}

unsafe fn validate_descriptor<'a>(
    batch: &cuckoo_batch,
) -> Result<ValidatedKeys<'a>, cuckoo_status> {
    let cuckoo_batch { layout, key_count, data, data_len, key_width, .. } = *batch;
    // SAFETY: the caller's pointers. Each array is checked against its length before it is read.
    unsafe {
        let bytes = slice_from_raw(data.cast::<u8>(), data_len, "data")?;
        Ok(ValidatedKeys::Packed(match layout {
            CUCKOO_LAYOUT_KEYS if key_count > data_len / size_of::<cuckoo_key>() => {
                return Err(report_invalid_argument(format_args!(
                    "key_count {key_count} times sizeof(cuckoo_key) exceeds data_len {data_len}"
                )));
            }
            CUCKOO_LAYOUT_KEYS => {
                return validate_keys(check_alignment(data.cast(), "data")?, key_count)
                    .map(ValidatedKeys::Structs);
            }
            CUCKOO_LAYOUT_FIXED_WIDTH => PackedKeys::from_fixed_width(bytes, key_width, key_count)?,
            CUCKOO_LAYOUT_OFFSETS_32 => PackedKeys::from_offsets_u32(bytes, get_offsets(batch)?)?,
            CUCKOO_LAYOUT_OFFSETS_64 => PackedKeys::from_offsets_u64(bytes, get_offsets(batch)?)?,
            _ => return Err(report_invalid_argument(format_args!("layout {layout} is unknown"))),
        }))
    }
}

unsafe fn get_offsets<'a, T>(batch: &cuckoo_batch) -> Result<&'a [T], cuckoo_status> {
    let len = if batch.key_count == 0 { 0 } else { batch.key_count.saturating_add(1) };
    // SAFETY: the caller has `key_count + 1` offsets.
    unsafe { slice_from_raw(check_alignment(batch.offsets.cast(), "offsets")?, len, "offsets") }
}

/// A `void *` has no alignment of its own, so a correct C program can pass a misaligned array.
fn check_alignment<T>(pointer: *const T, name: &str) -> Result<*const T, cuckoo_status> {
    match pointer.is_aligned() {
        true => Ok(pointer),
        false => Err(report_invalid_argument(format_args!(
            "{name} is not aligned to {} bytes",
            align_of::<T>()
        ))),
    }
}
