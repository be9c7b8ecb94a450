//! Opening a buffer or a file without copying it.

use std::path::Path;

use super::read::read_header;
use crate::access::{ReadAccess, Stored, StoredBytes, StoredDescription};
use crate::error::Error;
use crate::filter::{Filter, FilterView};
use crate::format::{self, Header};
use crate::sys;

/// How much of a serialized filter to verify when it is opened without a copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verify {
    /// The header, the table and the counters.
    #[default]
    All,
    /// Only the header, so that no page of the table is read. Lookups in a damaged table then give
    /// wrong answers, but do not crash.
    HeaderOnly,
}

impl<'a> FilterView<'a> {
    /// Opens the filter at the start of `buffer`, which may have any alignment.
    pub fn view(buffer: &'a [u8], verify: Verify) -> Result<Self, Error> {
        let (header, body) = Header::split_buffer(buffer)?;
        Self::from_header(&header, StoredBytes::Borrowed(body), verify)
    }

    fn from_header(header: &Header, body: StoredBytes<'a>, verify: Verify) -> Result<Self, Error> {
        let description = StoredDescription {
            size: header.table_size,
            counter_summary: header.counter_summary,
            counter_format: header.get_counter_section().format,
            metadata: header.metadata,
            checksums: header.checksums,
        };
        let storage = Stored::new(&header.parameters, description, body)?;
        if verify == Verify::All {
            format::verify_snapshot(&header.parameters, &storage.block_writers().get_snapshot())?;
        }
        Ok(Filter::from_storage(header.parameters, &header.usage, storage))
    }
}

impl FilterView<'static> {
    /// Opens a regular file through a memory map, which all processes that map the file share.
    ///
    /// # Safety
    /// Nothing may write to the file or truncate it while the filter exists. Replacing it, as
    /// [`Filter::save`] does, and deleting it are safe.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>, verify: Verify) -> Result<Self, Error> {
        let (mut file, file_size) = sys::open_regular_file(path.as_ref())?;
        let header = read_header(&mut file)?;
        header.check_file_size(file_size)?;
        // SAFETY: the caller guarantees that the file does not change.
        let body =
            unsafe { sys::map_file(&file, header.size as u64, file_size - header.size as u64) }?;
        Self::from_header(&header, StoredBytes::Mapped(body), verify)
    }
}
