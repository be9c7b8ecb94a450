//! Converting the library's errors to exceptions.

use std::path::Path;

use cuckoo::{Error, Refusal};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;
use pyo3::types::{PySlice, PyString};

import_exception!(cuckoo._errors, CorruptError);
import_exception!(cuckoo._errors, FullError);
import_exception!(cuckoo._errors, IncompatibleError);
import_exception!(cuckoo._errors, ReadOnlyError);
import_exception!(cuckoo._errors, TooManyCopiesError);
import_exception!(cuckoo._errors, UnsupportedVersionError);

/// The most characters of an argument that an error message quotes.
pub const MAX_QUOTED_CHARS: usize = 200;

/// If a smaller allocation fails, the allocation of an error message can fail too.
const MIN_REPORTED_ALLOCATION_BYTES: u64 = 1 << 20;

/// An error of one word for per-key code, in which moving a result with a `PyErr` takes longer than
/// a lookup.
pub enum Failure {
    Exception(Box<PyErr>),
    /// It becomes a `MemoryError` without an allocation.
    OutOfMemory,
}

impl From<PyErr> for Failure {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self::Exception(Box::new(error))
    }
}

impl From<Failure> for PyErr {
    #[cold]
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Exception(error) => *error,
            Failure::OutOfMemory => PyMemoryError::new_err(()),
        }
    }
}

#[cold]
#[inline(never)]
pub fn create_failure(error: impl Into<Error>) -> Failure {
    match error.into() {
        Error::OutOfMemory { bytes: ..MIN_REPORTED_ALLOCATION_BYTES, .. } => Failure::OutOfMemory,
        error => {
            let message = error.to_string();
            create_exception(error, message).into()
        }
    }
}

#[cold]
pub fn convert_error(error: impl Into<Error>) -> PyErr {
    create_failure(error).into()
}

/// Returns the start of `text` for an error message, whose size must not depend on the input.
#[cold]
pub fn abbreviate_text(text: &Bound<'_, PyString>) -> PyResult<String> {
    let prefix = text.get_item(PySlice::new(text.py(), 0, MAX_QUOTED_CHARS.cast_signed(), 1))?;
    Ok(prefix.cast::<PyString>()?.to_string_lossy().into_owned())
}

#[cold]
pub fn get_type_name(object: &Bound<'_, PyAny>) -> PyResult<String> {
    abbreviate_text(&object.get_type().fully_qualified_name()?)
}

#[cold]
pub fn create_read_only_error() -> Failure {
    ReadOnlyError::new_err(
        "the filter is mapped, so it is read-only: copy() returns a writable one",
    )
    .into()
}

/// Like [`convert_error`], for a call that reads or writes the file at `path`.
pub fn convert_file_error(py: Python<'_>, error: Error, path: &Path) -> PyErr {
    if matches!(error, Error::OutOfMemory { bytes: ..MIN_REPORTED_ALLOCATION_BYTES, .. }) {
        return convert_error(error);
    }
    let Error::Io(io_error) = &error else {
        let message = format!("{}: {error}", path.display());
        return create_exception(error, message);
    };
    let (path, message) = (path.as_os_str().to_owned(), io_error.to_string());
    // With an error code, the constructor selects a subclass such as FileNotFoundError.
    match io_error.raw_os_error() {
        Some(code) if cfg!(windows) => PyOSError::new_err((0, message, path, code)),
        Some(code) => match py.import("os").and_then(|os| os.call_method1("strerror", (code,))) {
            Ok(description) => PyOSError::new_err((code, description.unbind(), path)),
            Err(error) => error,
        },
        None => PyOSError::new_err(format!("{}: {message}", path.display())),
    }
}

fn create_exception(error: Error, message: String) -> PyErr {
    match error {
        Error::Refused(Refusal::TooManyCopies) => TooManyCopiesError::new_err(message),
        Error::Refused(_) => FullError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::Io(_) | Error::NotRegularFile | Error::DescriptorPath => PyOSError::new_err(message),
        Error::Corrupt(_) => CorruptError::new_err(message),
        Error::UnsupportedVersion(_) | Error::UnsupportedFlag(_) => {
            UnsupportedVersionError::new_err(message)
        }
        Error::Incompatible { .. }
        | Error::NotExpiring
        | Error::NotRemovable { .. }
        | Error::UnsafeRemoval
        | Error::UnsetClock { .. }
        | Error::SystemClock
        | Error::SourceTimeAhead { .. } => IncompatibleError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
