//! Serializing one chunk at a time, for protocols that cannot keep a stream open.

use crate::access::Storage;
use crate::error::Error;
use crate::filter::Filter;
use crate::format::{CounterSection, HEADER_SIZE, Header};

impl<S: Storage> Filter<S> {
    /// Copies the serialized filter from `offset` into `buffer`, and returns the number of bytes
    /// copied. That is less than the size of `buffer` only at the end.
    ///
    /// A chunk that includes part of the header costs a pass over the filter, for its checksums.
    /// Chunks from before and after a change to the filter do not load together, and neither do
    /// those of a damaged [`FilterView`](crate::FilterView). The header holds the latest time that an
    /// expiring filter has observed, so copy it in one chunk if other calls can advance that time.
    pub fn serialize_at(&self, offset: usize, buffer: &mut [u8]) -> usize {
        let guard = self.storage.block_writers();
        let snapshot = guard.get_snapshot();
        let mut copied_len = 0;
        if (0..HEADER_SIZE).contains(&offset) {
            let header = Header::from_snapshot(
                &self.context.parameters,
                &snapshot,
                self.context.get_usage(),
            )
            .encode();
            copied_len = copy_prefix(&header[offset..], buffer);
        }
        let mut section_offset = offset.saturating_sub(HEADER_SIZE);
        for bytes in snapshot.table.iterate_bytes() {
            copied_len += copy_prefix(
                bytes.get(section_offset..).unwrap_or_default(),
                &mut buffer[copied_len..],
            );
            section_offset = section_offset.saturating_sub(bytes.len());
        }

        let section = CounterSection::new(&self.context.parameters, snapshot.counters.summarize());
        let _ = section.encode(snapshot.counters, section_offset, |chunk| {
            copied_len += copy_prefix(chunk, &mut buffer[copied_len..]);
            (copied_len < buffer.len()).ok_or(())
        });
        copied_len
    }
}

impl Filter {
    /// Returns the size of the serialized filter that begins with `start`, which must hold at
    /// least its first 128 bytes. The header is validated as far as `start` holds it, and nothing
    /// is allocated.
    pub fn serialized_size_of(start: &[u8]) -> Result<u64, Error> {
        Header::decode_total_bytes(start)
    }
}

fn copy_prefix(source: &[u8], destination: &mut [u8]) -> usize {
    let len = source.len().min(destination.len());
    destination[..len].copy_from_slice(&source[..len]);
    len
}
