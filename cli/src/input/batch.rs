//! The records of one chunk, and their keys.

use std::ops::Range;

use super::chunks::Chunk;

pub struct Batch<'a> {
    pub chunk: Chunk<'a>,
    /// The header row of a table, or else nothing.
    pub header: &'a [u8],
    /// The position of each line or row in the chunk, with its terminator.
    pub records: &'a [Range<usize>],
    /// The key of each record.
    pub keys: &'a [&'a [u8]],
    /// The rows of a table whose key field is empty, each with the index of the next record.
    pub keyless_rows: &'a [(usize, Range<usize>)],
}

impl Batch<'_> {
    /// Returns an error about the line of the key at `index`.
    pub fn create_error(&self, index: usize, cause: impl std::fmt::Display) -> anyhow::Error {
        self.chunk.create_error(self.records[index].start, cause)
    }
}
