//! Writing a filter to a stream or a buffer.

use std::io::Write;

use super::CHUNK_SIZE;
use crate::access::{Snapshot, Storage};
use crate::alloc;
use crate::error::Error;
use crate::filter::Filter;
use crate::format::{self, CounterSection, HEADER_SIZE, Header};

/// For a [`FilterView`](crate::FilterView) whose bytes are damaged, the methods here that return a
/// `Result` fail with [`Error::Corrupt`].
impl<S: Storage> Filter<S> {
    /// Returns the size of the serialized filter in bytes.
    pub fn serialized_size(&self) -> usize {
        let section =
            CounterSection::new(&self.context.parameters, self.storage.summarize_counters());
        HEADER_SIZE
            + (self.context.parameters.get_table_bytes(self.get_size()) + section.get_bytes())
                as usize
    }

    /// Writes a consistent snapshot of the filter. It does not flush `writer`.
    ///
    /// Other threads' writes to a [`SyncFilter`](crate::SyncFilter) wait meanwhile, so `writer`
    /// itself must not change, serialize, clone, merge or compare that filter.
    pub fn write_to(&self, writer: impl Write) -> Result<(), Error> {
        self.write_snapshot(self.storage.block_writers().get_snapshot(), writer)
    }

    /// Serializes the filter at the start of `buffer`, and returns its size.
    pub fn serialize(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.write_with_limit(buffer.len(), buffer)
    }

    /// Like [`Self::serialize`], for a buffer of `len` bytes that is written through `writer`.
    pub(crate) fn write_with_limit(&self, len: usize, writer: impl Write) -> Result<usize, Error> {
        let guard = self.storage.block_writers();
        let needed = self.serialized_size();
        if len < needed {
            return Err(Error::BufferTooSmall { len, needed });
        }
        self.write_snapshot(guard.get_snapshot(), writer)?;
        Ok(needed)
    }

    /// Returns the serialized filter in a new vector.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let guard = self.storage.block_writers();
        let mut bytes = alloc::allocate_vec(self.serialized_size())?;
        self.write_snapshot(guard.get_snapshot(), &mut bytes)?;
        Ok(bytes)
    }

    fn write_snapshot(&self, snapshot: Snapshot<'_>, mut writer: impl Write) -> Result<(), Error> {
        let parameters = &self.context.parameters;
        format::verify_snapshot(parameters, &snapshot)?;
        let header = Header::from_snapshot(parameters, &snapshot, self.context.read_usage());
        writer.write_all(&header.encode())?;
        snapshot
            .table
            .iterate_bytes()
            .flat_map(|bytes| bytes.chunks(CHUNK_SIZE))
            .try_for_each(|chunk| writer.write_all(chunk))?;
        header
            .get_counter_section()
            .encode(snapshot.counters, 0, |chunk| writer.write_all(chunk))?;
        // Another process can have overwritten a mapped file during the write.
        Ok(format::verify_snapshot(parameters, &snapshot)?)
    }
}
