//! Mapping files.

use std::fs::File;
use std::io;

pub use memmap2::Mmap as MappedFile;
use memmap2::MmapOptions;

use crate::error::Error;

/// Maps `len` bytes of `file` from `offset`, read-only.
///
/// # Safety
/// Nothing may write to the file or truncate it while the map exists.
#[allow(unsafe_code)]
pub unsafe fn map_file(file: &File, offset: u64, len: u64) -> Result<MappedFile, Error> {
    let out_of_memory = Error::OutOfMemory { bytes: len };
    let Ok(len) = usize::try_from(len) else { return Err(out_of_memory) };
    // SAFETY: the caller guarantees that the file does not change.
    unsafe { MmapOptions::new().offset(offset).len(len).map(file) }.map_err(|error| {
        if error.kind() == io::ErrorKind::OutOfMemory { out_of_memory } else { error.into() }
    })
}
