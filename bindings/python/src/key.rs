//! Converting one Python object to the bytes of a key.

use std::fmt;

use cuckoo::KeyFormat;
use pyo3::exceptions::{PyTypeError, PyUnicodeEncodeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyInt, PyMemoryView, PyString};

use crate::callbacks::ImportedFunction;
use crate::errors::{Failure, get_type_name};
use crate::memory::create_bytes;

/// How an error message refers to a key: as a single key, or by its index in a batch.
#[derive(Clone, Copy)]
pub struct KeyName(pub Option<usize>);

impl fmt::Display for KeyName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(index) => write!(formatter, "the key at index {index}"),
            None => formatter.write_str("the key"),
        }
    }
}

impl KeyName {
    #[cold]
    pub fn create_range_error(self, value: impl fmt::Display) -> PyErr {
        PyValueError::new_err(format!("{self} is {value}, which is not in 0 to 2**64 - 1"))
    }

    #[cold]
    pub fn create_null_error(self) -> PyErr {
        PyValueError::new_err(format!("{self} is null: drop or fill the nulls first"))
    }
}

#[derive(Clone, Copy)]
pub struct TypedKey<'a> {
    pub bytes: &'a [u8],
    pub format: KeyFormat,
}

impl TypedKey<'_> {
    #[inline(always)]
    pub fn as_integer(self) -> Option<u64> {
        let bytes = self.bytes.as_array().filter(|_| self.format == KeyFormat::Integer)?;
        Some(u64::from_le_bytes(*bytes))
    }
}

/// Calls `use_key` with the bytes of the key `object`.
#[inline(always)]
pub fn with_key<R>(
    object: &Bound<'_, PyAny>,
    name: KeyName,
    use_key: impl FnOnce(&[u8]) -> Result<R, Failure>,
) -> Result<R, Failure> {
    with_typed_key(object, name, |key| use_key(key.bytes))
}

/// Like [`with_key`], for a call that needs the format of the key.
#[inline(always)]
pub fn with_typed_key<R>(
    object: &Bound<'_, PyAny>,
    name: KeyName,
    use_key: impl FnOnce(TypedKey<'_>) -> Result<R, Failure>,
) -> Result<R, Failure> {
    let (integer, converted);
    // Only the slow path reports errors.
    let (bytes, format) = if let Ok(text) = object.cast_exact::<PyString>()
        && let Ok(text) = text.to_str()
    {
        (text.as_bytes(), KeyFormat::Bytes)
    } else if object.is_exact_instance_of::<PyInt>()
        && let Ok(value) = object.extract::<u64>()
    {
        integer = value.to_le_bytes();
        (&integer[..], KeyFormat::Integer)
    } else if let Ok(bytes) = object.cast_exact::<PyBytes>() {
        (bytes.as_bytes(), KeyFormat::Bytes)
    } else {
        converted = convert_uncommon_key(object, name)?;
        (converted.0.as_bytes(), converted.1)
    };
    use_key(TypedKey { bytes, format })
}

fn get_utf8<'a>(text: &'a Bound<'_, PyString>, name: KeyName) -> PyResult<&'a [u8]> {
    text.to_str().map(str::as_bytes).or_else(|error| {
        if error.is_instance_of::<PyUnicodeEncodeError>(text.py()) {
            error.add_note(text.py(), format!("{name} is not valid Unicode: pass it as bytes"))?;
        }
        Err(error)
    })
}

fn extract_integer(integer: &Bound<'_, PyAny>, name: KeyName) -> PyResult<[u8; 8]> {
    integer.extract().map(u64::to_le_bytes).map_err(|_| match integer.extract::<i128>() {
        Ok(value) => name.create_range_error(value),
        Err(_) => name.create_range_error("an integer of 128 bits or more"),
    })
}

/// Converts subclasses, buffers of bytes, and integers such as NumPy's scalars, or explains why
/// `object` is not a key.
#[cold]
#[inline(never)]
fn convert_uncommon_key<'py>(
    object: &Bound<'py, PyAny>,
    name: KeyName,
) -> PyResult<(Bound<'py, PyBytes>, KeyFormat)> {
    let py = object.py();
    if let Ok(text) = object.cast::<PyString>() {
        return Ok((create_bytes(py, get_utf8(text, name)?)?, KeyFormat::Bytes));
    }
    if let Some(bytes) = copy_byte_buffer(object)? {
        return Ok((bytes, KeyFormat::Bytes));
    }
    if !object.is_instance_of::<PyBool>() {
        static GET_INDEX: ImportedFunction = ImportedFunction::new("operator", "index");
        match GET_INDEX.call(py, (object,)) {
            Ok(integer) => {
                return Ok((
                    create_bytes(py, &extract_integer(&integer, name)?)?,
                    KeyFormat::Integer,
                ));
            }
            Err(error) if !error.is_instance_of::<PyTypeError>(py) => return Err(error),
            Err(_) => {}
        }
    }
    let type_name = get_type_name(object)?;
    Err(PyTypeError::new_err(format!(
        "{name} has type {type_name}, but must be a str, a bytes-like object or an int"
    )))
}

/// Returns the contents of a one-dimensional buffer of bytes, or of NumPy's raw scalar `void`. Other
/// buffers are not keys, because a float or an array of integers would be accepted by mistake.
fn copy_byte_buffer<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyBytes>>> {
    let py = object.py();
    if let Ok(bytes) = object.cast::<PyBytes>() {
        return Ok(Some(bytes.clone()));
    }
    let Ok(view) = PyMemoryView::from(object) else { return Ok(None) };
    // The view of a NumPy datetime64 has one dimension of bytes, but the scalar itself has none.
    let dimension_count = match object.getattr_opt(intern!(py, "ndim"))? {
        Some(dimension_count) => dimension_count,
        None => view.getattr(intern!(py, "ndim"))?,
    };
    let item_type = view.getattr(intern!(py, "format"))?.extract::<&str>()?.chars().last();
    match (dimension_count.extract()?, item_type) {
        (1, Some('B' | 'b' | 'c')) | (0usize, Some('x')) => {
            Ok(Some(view.call_method0(intern!(py, "tobytes"))?.cast_into()?))
        }
        _ => Ok(None),
    }
}
