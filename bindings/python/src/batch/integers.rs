//! Arrays of integers that support the buffer protocol, as NumPy's do.

use std::ops::Range;

use pyo3::buffer::ElementType;
use pyo3::prelude::*;

use super::column::{Column, Visitor, visit_integers};
use crate::buffer::StridedBuffer;
use crate::errors::Failure;
use crate::memory::collect_items;

pub struct IntegerArray {
    buffer: StridedBuffer,
    is_signed: bool,
    is_byte_swapped: bool,
}

impl IntegerArray {
    /// Returns `None` unless `object` is a one-dimensional array of integers.
    pub fn get(object: &Bound<'_, PyAny>) -> Option<Self> {
        let buffer = StridedBuffer::get(object)?;
        // The format of a ctypes union is `B`, whatever its size.
        let is_signed = match ElementType::from_format(buffer.get_format()) {
            ElementType::SignedInteger { bytes } if bytes == buffer.get_item_size() => true,
            ElementType::UnsignedInteger { bytes } if bytes == buffer.get_item_size() => false,
            _ => return None,
        };
        let is_byte_swapped = match buffer.get_format().to_bytes() {
            // Its items are bytes objects, not integers.
            [.., b'c'] => return None,
            [b'<', ..] => cfg!(target_endian = "big"),
            [b'>' | b'!', ..] => cfg!(target_endian = "little"),
            _ => false,
        };
        Some(Self { buffer, is_signed, is_byte_swapped })
    }

    /// Returns the keys without a copy if they are aligned native 64-bit integers.
    fn as_native_slice(&self) -> Option<&[u64]> {
        let is_native = self.buffer.get_item_size() == 8 && !self.is_byte_swapped;
        bytemuck::try_cast_slice(self.buffer.as_contiguous().filter(|_| is_native)?).ok()
    }

    fn widen_keys(&self, range: Range<usize>) -> Result<Vec<u64>, Failure> {
        // A negative value keeps its sign, so that `visit_integers` finds it.
        macro_rules! widen {
            ($type:ty) => {{
                let values = self.buffer.read_items(range).map(<$type>::from_ne_bytes);
                match self.is_byte_swapped {
                    true => collect_items(values.map(|value| value.swap_bytes() as u64)),
                    false => collect_items(values.map(|value| value as u64)),
                }
            }};
        }
        match (self.buffer.get_item_size(), self.is_signed) {
            (1, false) => widen!(u8),
            (1, true) => widen!(i8),
            (2, false) => widen!(u16),
            (2, true) => widen!(i16),
            (4, false) => widen!(u32),
            (4, true) => widen!(i32),
            _ => widen!(i64),
        }
    }
}

impl Column for IntegerArray {
    fn len(&self) -> usize {
        self.buffer.len()
    }

    fn visit_chunk(
        &self,
        range: Range<usize>,
        batch_index: usize,
        visit: Visitor<'_>,
    ) -> PyResult<()> {
        match self.as_native_slice() {
            Some(keys) => visit_integers(&keys[range], self.is_signed, batch_index, visit),
            None => visit_integers(&self.widen_keys(range)?, self.is_signed, batch_index, visit),
        }
    }
}
