//! The keyword arguments that create a filter.

use cuckoo::{Clock, Options};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyFloat};

use crate::buffer::StridedBuffer;
use crate::errors::{MAX_QUOTED_CHARS, abbreviate_text, get_type_name};
use crate::time::{extract_time_ms, extract_ttl, parse_clock};

/// In `keywords`, a value of `None` selects the default.
pub fn create_options(
    capacity: u64,
    false_positive_rate: Option<f64>,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<Options> {
    let mut options = Options { capacity, false_positive_rate, ..Options::default() };
    let (mut clock, mut time_ms) = (None, None);
    for (name, value) in keywords.into_iter().flatten() {
        let (name, value) = (name.extract()?, Some(&value).filter(|value| !value.is_none()));
        match name {
            "max_capacity" => options.max_capacity = value.map(extract_max_capacity).transpose()?,
            "fingerprint_bits" => options.fingerprint_bits = extract_option(name, value)?,
            "bucket_size" => options.bucket_size = extract_option(name, value)?,
            "load_factor" => options.load_factor = extract_option(name, value)?,
            "semi_sorted" => options.semi_sorted = extract_option(name, value)? == Some(true),
            "seed" => options.seed = extract_option(name, value)?,
            "ttl" => options.ttl = value.map(extract_ttl).transpose()?,
            "clock" => clock = parse_clock(extract_option::<PyBackedStr>(name, value)?.as_deref())?,
            "time" => time_ms = value.map(extract_time_ms).transpose()?,
            "keyed_hash" => options.keyed_hash = extract_option(name, value)? == Some(true),
            "hash_key" => options.hash_key = value.map(extract_hash_key).transpose()?,
            "allow_unsafe_removal" => {
                options.allow_unsafe_removal = extract_option(name, value)? == Some(true);
            }
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "unexpected keyword argument '{name:.MAX_QUOTED_CHARS$}'"
                )));
            }
        }
    }
    // A starting time implies the manual clock.
    let clock = clock.or(time_ms.map(|_| Clock::Manual)).unwrap_or_default();
    Ok(Options { clock, time_ms: time_ms.unwrap_or(0), ..options })
}

/// Converts an integer, or `math.inf` for no limit.
fn extract_max_capacity(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    match value.cast::<PyFloat>() {
        Ok(number) if number.value() == f64::INFINITY => Ok(Options::UNLIMITED),
        _ => extract_argument("max_capacity", value),
    }
}

/// No error quotes `value`, which is secret.
fn extract_hash_key(value: &Bound<'_, PyAny>) -> PyResult<[u8; 16]> {
    let buffer = StridedBuffer::get_bytes(value);
    let Some(bytes) = buffer.as_ref().and_then(StridedBuffer::as_contiguous) else {
        let type_name = get_type_name(value)?;
        return Err(PyTypeError::new_err(format!(
            "hash_key has type {type_name}, but must be a contiguous bytes-like object"
        )));
    };
    bytes.try_into().map_err(|_| {
        PyValueError::new_err(format!("hash_key has {} bytes, but must have 16", bytes.len()))
    })
}

/// Converts the argument `name`, and names it in the error.
pub fn extract_argument<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    value.extract::<T>().map_err(Into::into).or_else(|error: PyErr| {
        let (py, value) = (value.py(), abbreviate_text(&value.repr()?)?);
        let message =
            format!("invalid {name} {value}: {}", abbreviate_text(&error.value(py).str()?)?);
        Err(match error.is_instance_of::<PyTypeError>(py) {
            true => PyTypeError::new_err(message),
            false => PyValueError::new_err(message),
        })
    })
}

pub fn extract_option<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: Option<&Bound<'py, PyAny>>,
) -> PyResult<Option<T>> {
    value.map(|value| extract_argument(name, value)).transpose()
}
