//! The form in which all batches reach the library.

use std::ops::Range;

use cuckoo::{KeyFormat, PackedKeys};
use pyo3::prelude::*;

use crate::errors::convert_error;
use crate::key::KeyName;

/// The most keys that are converted at once. Their scratch buffers fit in the L2 cache.
pub const MAX_CHUNK_LEN: usize = 8192;

/// Consecutive keys of a batch.
pub enum Chunk<'a> {
    Integers(&'a [u64]),
    /// The keys, and the format of the first one, which their layout does not determine.
    Packed(PackedKeys<'a>, KeyFormat),
    Slices(&'a [&'a [u8]]),
}

impl<'a> Chunk<'a> {
    pub fn from_packed(keys: Result<PackedKeys<'a>, cuckoo::Error>) -> PyResult<Self> {
        Ok(Self::Packed(keys.map_err(convert_error)?, KeyFormat::Bytes))
    }

    /// Returns the format of the first key, if there is one.
    pub fn get_format(&self) -> Option<KeyFormat> {
        (self.len() > 0).then_some(match self {
            Self::Integers(_) => KeyFormat::Integer,
            Self::Packed(_, format) => *format,
            Self::Slices(_) => KeyFormat::Bytes,
        })
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Integers(keys) => keys.len(),
            Self::Packed(keys, _) => keys.len(),
            Self::Slices(keys) => keys.len(),
        }
    }
}

pub type Visitor<'a> = &'a mut dyn FnMut(Chunk<'_>) -> PyResult<()>;

/// Keys that can be read without the GIL.
pub trait Column: Sync {
    fn len(&self) -> usize;

    /// Validates the keys in `range`, and passes them to `visit` as one chunk. In the whole batch,
    /// the first of them has the index `batch_index`.
    fn visit_chunk(
        &self,
        range: Range<usize>,
        batch_index: usize,
        visit: Visitor<'_>,
    ) -> PyResult<()>;
}

/// Passes integer keys to `visit`, unless they are signed and one is negative.
pub fn visit_integers(
    keys: &[u64],
    is_signed: bool,
    batch_index: usize,
    visit: Visitor<'_>,
) -> PyResult<()> {
    let is_negative = |key: &u64| key.cast_signed() < 0;
    // Unlike a search, the fold is vectorized.
    if is_signed
        && is_negative(&keys.iter().fold(0, |bits, key| bits | key))
        && let Some(index) = keys.iter().position(is_negative)
    {
        return Err(
            KeyName(Some(batch_index + index)).create_range_error(keys[index].cast_signed())
        );
    }
    visit(Chunk::Integers(keys))
}
