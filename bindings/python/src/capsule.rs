//! The Arrow PyCapsule interface.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::io::{self, ErrorKind};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type, to_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{ArrowError, DataType};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

use crate::callbacks::call_function;
use crate::errors::Failure;
use crate::memory::check_available_memory;

/// An upper bound of the small allocations that exporting and importing one chunk makes.
const CHUNK_OVERHEAD_BYTES: usize = 64 << 10;
/// The same for each of its buffers.
const BUFFER_OVERHEAD_BYTES: usize = 256;

pub type CapsulePair<'py> = (Bound<'py, PyCapsule>, Bound<'py, PyCapsule>);

/// A non-empty array whose buffers have not been read.
pub struct ExportedArray<'a> {
    array: FFI_ArrowArray,
    /// It describes `array`.
    schema: &'a FFI_ArrowSchema,
}

impl ExportedArray<'_> {
    pub fn get_schema(&self) -> &FFI_ArrowSchema {
        self.schema
    }

    /// Takes ownership of the buffers. The type must have no children other than a dictionary.
    pub fn import(self) -> PyResult<ArrayRef> {
        let data_type = DataType::try_from(self.schema).map_err(convert_arrow_error)?;
        check_available_memory(estimate_import_bytes(&self.array, &data_type))?;
        // SAFETY: the producer exported the array with this type.
        let data = unsafe { from_ffi_and_data_type(self.array, data_type) };
        data.map(make_array).map_err(convert_arrow_error)
    }
}

/// Returns an upper bound of what an import allocates. It copies a buffer that is misaligned.
fn estimate_import_bytes(array: &FFI_ArrowArray, data_type: &DataType) -> usize {
    let item_size = match data_type {
        DataType::Dictionary(index_type, _) => index_type.primitive_width(),
        DataType::Utf8 | DataType::Binary => Some(4),
        DataType::LargeUtf8 | DataType::LargeBinary => Some(8),
        DataType::Utf8View | DataType::BinaryView => Some(16),
        _ => data_type.primitive_width(),
    };
    let copied_bytes = item_size
        .filter(|&size| array.num_buffers() > 1 && !array.buffer(1).addr().is_multiple_of(size))
        .map_or(0, |size| size * (array.offset() + array.len()));
    let dictionary_bytes = match (array.dictionary(), data_type) {
        (Some(values), DataType::Dictionary(_, value_type)) => {
            estimate_import_bytes(values, value_type)
        }
        _ => 0,
    };
    CHUNK_OVERHEAD_BYTES
        + array.num_buffers() * BUFFER_OVERHEAD_BYTES
        + copied_bytes
        + dictionary_bytes
}

/// Passes each non-empty chunk of an Arrow column to `visit`, and returns whether `object` exports
/// such a column.
pub fn visit_exported_arrays(
    object: &Bound<'_, PyAny>,
    mut visit: impl FnMut(ExportedArray<'_>) -> PyResult<()>,
) -> PyResult<bool> {
    let py = object.py();
    let mut visit = |array: FFI_ArrowArray, schema: &FFI_ArrowSchema| match array.is_empty() {
        true => Ok(()),
        false => visit(ExportedArray { array, schema }),
    };
    if let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_array__"))? {
        let (schema, array): CapsulePair<'_> =
            call_function(&export, &PyTuple::empty(py))?.extract()?;
        let schema_pointer = schema.pointer_checked(Some(c"arrow_schema"))?;
        let array_pointer = array.pointer_checked(Some(c"arrow_array"))?;
        // SAFETY: capsules with these names hold these structs of the C data interface. The array
        // is moved out of its capsule, and the schema's capsule outlives the reference.
        let (array, schema) = unsafe {
            (
                FFI_ArrowArray::from_raw(array_pointer.cast().as_ptr()),
                schema_pointer.cast().as_ref(),
            )
        };
        visit(array, schema)?;
    } else if let Some(export) = object.getattr_opt(intern!(py, "__arrow_c_stream__"))? {
        let capsule = call_function(&export, &PyTuple::empty(py))?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule with this name holds a stream, which this call moves out of it.
        visit_stream(unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) }, visit)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// `ArrayStreamReader` is not used, because it discards the extension type of a dictionary's values,
/// and imports each chunk before its size can be checked.
fn visit_stream(
    mut stream: FFI_ArrowArrayStream,
    mut visit: impl FnMut(FFI_ArrowArray, &FFI_ArrowSchema) -> PyResult<()>,
) -> PyResult<()> {
    let (Some(_), Some(get_schema), Some(get_next)) =
        (stream.release(), stream.get_schema(), stream.get_next())
    else {
        return Err(create_read_error("its stream is already released"));
    };
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the stream is not released, and `schema` is empty.
    let code = unsafe { get_schema(&raw mut stream, &raw mut schema) };
    check_stream_status(&mut stream, code)?;
    loop {
        let mut array = FFI_ArrowArray::empty();
        // SAFETY: the stream is not released and has not failed, and `array` is empty.
        let code = unsafe { get_next(&raw mut stream, &raw mut array) };
        check_stream_status(&mut stream, code)?;
        if array.is_released() {
            return Ok(());
        }
        visit(array, &schema)?;
    }
}

/// `code` is the result of the last call on `stream`, which is 0 or a value of `errno`.
fn check_stream_status(stream: &mut FFI_ArrowArrayStream, code: c_int) -> PyResult<()> {
    if code == 0 {
        return Ok(());
    }
    if cfg!(unix) && io::Error::from_raw_os_error(code).kind() == ErrorKind::OutOfMemory {
        return Err(Failure::OutOfMemory.into());
    }
    // SAFETY: the last call failed, so the result is null or a C string that is valid until the
    // next call.
    let message = stream.get_last_error().and_then(|get_last_error| unsafe {
        get_last_error(stream).as_ref().map(|start| CStr::from_ptr(start))
    });
    let message = message.unwrap_or(c"no message").to_string_lossy();
    Err(create_read_error(format_args!("its stream failed with code {code}: {message:.1000}")))
}

/// Returns the result of `__arrow_c_array__` for `array`.
pub fn export_array<'py>(py: Python<'py>, array: &dyn Array) -> PyResult<CapsulePair<'py>> {
    let (array, schema) = to_ffi(&array.to_data()).map_err(convert_arrow_error)?;
    Ok((
        PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
        PyCapsule::new_with_value(py, array, c"arrow_array")?,
    ))
}

pub fn convert_arrow_error(error: ArrowError) -> PyErr {
    create_read_error(error)
}

fn create_read_error(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("the Arrow column cannot be read: {cause}"))
}
