//! Allocations that raise `MemoryError`. When memory is exhausted, Rust's containers abort the
//! process, and most of PyO3's constructors panic.
#![allow(unsafe_code)]

use std::hint::black_box;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes};

use crate::errors::Failure;

/// Makes sure that `vector` has capacity for `additional` more items.
#[inline(always)]
pub fn reserve_items<T>(vector: &mut Vec<T>, additional: usize) -> Result<(), Failure> {
    vector.try_reserve(additional).map_err(|_| Failure::OutOfMemory)
}

#[inline(always)]
pub fn push_item<T>(vector: &mut Vec<T>, item: T) -> Result<(), Failure> {
    reserve_items(vector, 1)?;
    vector.push(item);
    Ok(())
}

#[inline(always)]
pub fn collect_items<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Failure> {
    let mut vector = Vec::new();
    reserve_items(&mut vector, items.len())?;
    vector.extend(items);
    Ok(vector)
}

/// Collects the values of `results`, which can be endless, up to the first error.
pub fn collect_values<T>(results: impl Iterator<Item = PyResult<T>>) -> PyResult<Vec<T>> {
    let mut vector = Vec::new();
    for result in results {
        push_item(&mut vector, result?)?;
    }
    Ok(vector)
}

/// Fails unless `byte_count` bytes can be allocated. It precedes a call to a dependency that has no
/// fallible form. The bytes are not reserved, so another thread can still allocate them first.
pub fn check_available_memory(byte_count: usize) -> Result<(), Failure> {
    let mut block = Vec::<u8>::new();
    reserve_items(&mut block, byte_count)?;
    // The optimizer would remove an unused allocation.
    black_box(block);
    Ok(())
}

pub fn create_bytes<'py>(py: Python<'py>, data: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, data.len(), |buffer| {
        buffer.copy_from_slice(data);
        Ok(())
    })
}

pub fn create_bytearray<'py>(py: Python<'py>, data: &[u8]) -> PyResult<Bound<'py, PyByteArray>> {
    PyByteArray::new_with(py, data.len(), |buffer| {
        buffer.copy_from_slice(data);
        Ok(())
    })
}

pub fn create_bool_list<'py>(py: Python<'py>, values: &[bool]) -> PyResult<Bound<'py, PyAny>> {
    create_list(py, values, |value| Ok(PyBool::new(py, value).to_owned().into_any()))
}

pub fn create_int_list<'py>(py: Python<'py>, values: &[u32]) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the thread is attached, and the result is a new reference, or null with an exception.
    create_list(py, values, |value| unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyLong_FromUnsignedLong(value.into()))
    })
}

#[inline(always)]
fn create_list<'py, T: Copy>(
    py: Python<'py>,
    values: &[T],
    convert_value: impl Fn(T) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the thread is attached, and the result is a new reference, or null with an exception.
    let list =
        unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyList_New(values.len().cast_signed())) }?;
    for (index, &value) in values.iter().enumerate() {
        let item = convert_value(value)?.into_ptr();
        // SAFETY: the item at `index` exists and is null, and the list takes the reference. A list
        // with null items may be dropped.
        unsafe { ffi::PyList_SET_ITEM(list.as_ptr(), index.cast_signed(), item) };
    }
    Ok(list)
}
