//! Read access to objects that support the buffer protocol.
#![allow(unsafe_code)]

use pyo3::buffer::PyUntypedBuffer;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

/// A one-dimensional buffer, whose items may have any stride.
pub struct StridedBuffer {
    buffer: PyUntypedBuffer,
}

impl StridedBuffer {
    /// Returns `None` unless `object` exports a one-dimensional buffer without suboffsets.
    pub fn get(object: &Bound<'_, PyAny>) -> Option<Self> {
        // PyO3 requires strides, which ctypes omits and a memoryview computes.
        let buffer = PyUntypedBuffer::get(object)
            .or_else(|_| PyUntypedBuffer::get(PyMemoryView::from(object)?.as_any()))
            .ok()?;
        (buffer.dimensions() == 1 && buffer.suboffsets().is_none()).then_some(Self { buffer })
    }

    /// Returns the bytes of a C-contiguous buffer, whatever its shape and item type.
    pub fn get_bytes(object: &Bound<'_, PyAny>) -> Option<Self> {
        let view = PyMemoryView::from(object).ok()?;
        Self::get(&view.call_method1(intern!(object.py(), "cast"), ("B",)).ok()?)
    }

    /// Returns the item type in the syntax of Python's `struct` module.
    pub fn get_format(&self) -> &std::ffi::CStr {
        self.buffer.format()
    }

    pub fn get_item_size(&self) -> usize {
        self.buffer.item_size()
    }

    pub fn len(&self) -> usize {
        self.buffer.shape()[0]
    }

    /// Returns the bytes of all items, unless they have gaps or descending addresses.
    pub fn as_contiguous(&self) -> Option<&[u8]> {
        if self.len() == 0 {
            return Some(&[]);
        }
        // SAFETY: a C-contiguous buffer has `len_bytes` bytes at `buf_ptr`, and the exporter keeps
        // them allocated until the buffer is released. As with any extension that reads a buffer,
        // the program must not write to it meanwhile.
        self.buffer.is_c_contiguous().then(|| unsafe {
            std::slice::from_raw_parts(self.buffer.buf_ptr().cast(), self.buffer.len_bytes())
        })
    }

    /// Yields the bytes of the items in `range`.
    ///
    /// # Panics
    /// If `N` is not the item size, or `range` is out of bounds.
    pub fn read_items<const N: usize>(
        &self,
        range: std::ops::Range<usize>,
    ) -> impl ExactSizeIterator<Item = [u8; N]> {
        assert!(N == self.get_item_size() && range.end <= self.len());
        let (start, stride) = (self.buffer.buf_ptr().cast::<[u8; N]>(), self.buffer.strides()[0]);
        // SAFETY: by the buffer protocol, item `index` has `N` bytes at this offset. A byte array
        // needs no alignment.
        range.map(move |index| unsafe { start.byte_offset(index as isize * stride).read() })
    }
}
