//! Keys that are copied out of Python objects.

use cuckoo::{KeyFormat, PackedKeys};
use pyo3::prelude::*;
use pyo3::types::iter::BoundListIterator;
use pyo3::types::{PyIterator, PyList};

use super::column::{Chunk, MAX_CHUNK_LEN};
use crate::callbacks::{get_iterator, get_next_item};
use crate::errors::{Failure, convert_error};
use crate::key::{KeyName, TypedKey, with_typed_key};
use crate::memory::{push_item, reserve_items};

/// A chunk ends early at this size, so that long keys do not delay other threads or Ctrl-C.
const MAX_CHUNK_BYTES: usize = 1 << 20;
const TYPICAL_KEY_BYTES: usize = 16;

pub struct CopiedKeys {
    data: Vec<u8>,
    offsets: Vec<u64>,
    first_format: Option<KeyFormat>,
}

impl CopiedKeys {
    fn allocate(key_count: usize) -> PyResult<Self> {
        let mut keys = Self { data: Vec::new(), offsets: Vec::new(), first_format: None };
        reserve_items(&mut keys.data, key_count * TYPICAL_KEY_BYTES)?;
        reserve_items(&mut keys.offsets, key_count + 1)?;
        keys.offsets.push(0);
        Ok(keys)
    }

    #[inline(always)]
    fn push(&mut self, key: TypedKey<'_>) -> Result<(), Failure> {
        self.first_format.get_or_insert(key.format);
        reserve_items(&mut self.data, key.bytes.len())?;
        self.data.extend_from_slice(key.bytes);
        push_item(&mut self.offsets, self.data.len() as u64)
    }

    pub fn as_chunk(&self) -> PyResult<Chunk<'_>> {
        let keys =
            PackedKeys::from_offsets_u64(&self.data, &self.offsets).map_err(convert_error)?;
        Ok(Chunk::Packed(keys, self.first_format.unwrap_or_default()))
    }
}

/// Reads the keys of an iterable, one chunk at a time.
pub struct ObjectReader<'py> {
    source: Source<'py>,
    next_index: usize,
}

enum Source<'py> {
    List(BoundListIterator<'py>),
    Other(Bound<'py, PyIterator>),
}

impl<'py> ObjectReader<'py> {
    pub fn new(iterable: &Bound<'py, PyAny>) -> PyResult<Self> {
        let source = match iterable.cast_exact::<PyList>() {
            Ok(list) => Source::List(list.iter()),
            Err(_) => Source::Other(get_iterator(iterable)?),
        };
        Ok(Self { source, next_index: 0 })
    }

    /// Returns the next chunk, and whether the iterable has ended.
    pub fn read_chunk(&mut self) -> PyResult<(CopiedKeys, bool)> {
        match &mut self.source {
            Source::List(objects) => copy_keys(objects.map(Ok), &mut self.next_index),
            Source::Other(iterator) => {
                copy_keys(std::iter::from_fn(|| get_next_item(iterator)), &mut self.next_index)
            }
        }
    }
}

fn copy_keys<'py>(
    mut objects: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    next_index: &mut usize,
) -> PyResult<(CopiedKeys, bool)> {
    let mut keys = CopiedKeys::allocate(objects.size_hint().0.min(MAX_CHUNK_LEN))?;
    for index in *next_index..*next_index + MAX_CHUNK_LEN {
        let Some(object) = objects.next() else { return Ok((keys, true)) };
        with_typed_key(&object?, KeyName(Some(index)), |key| keys.push(key))?;
        if keys.data.len() >= MAX_CHUNK_BYTES {
            break;
        }
    }
    *next_index += keys.offsets.len() - 1;
    Ok((keys, false))
}
