//! Files and serialized bytes.

use std::path::{Path, PathBuf};

use cuckoo::{Clock, Error, Filter, FilterView, Verify};
use pyo3::exceptions::{PyOSError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffer::StridedBuffer;
use crate::callbacks::ImportedFunction;
use crate::calls::with_filter;
use crate::errors::{convert_error, convert_file_error, get_type_name};
use crate::gil::run_abandonable;
use crate::handle::Handle;
use crate::time::override_clock;

/// The limit of Windows, which is the highest of any platform.
const MAX_PATH_CHARS: usize = 32_767;

/// Converts a `str`, `bytes` or `os.PathLike`.
pub fn extract_path(path: &Bound<'_, PyAny>) -> PyResult<PathBuf> {
    static DECODE_PATH: ImportedFunction = ImportedFunction::new("os", "fsdecode");
    let path = DECODE_PATH.call(path.py(), (path,))?;
    // The path is copied several times, with allocations that cannot fail.
    match path.len()? {
        ..=MAX_PATH_CHARS => path.extract(),
        char_count => Err(PyOSError::new_err((
            path.py().import("errno")?.getattr("ENAMETOOLONG")?.unbind(),
            format!("path has {char_count} characters, but the limit is {MAX_PATH_CHARS}"),
        ))),
    }
}

pub fn save_file(py: Python<'_>, handle: &Handle, path: &Path) -> PyResult<()> {
    handle
        .scan(py, |access| with_filter!(access, |filter| filter.save(path)))?
        .map_err(|error| convert_file_error(py, error, path))
}

pub fn load_file(py: Python<'_>, path: &Path, clock: Option<Clock>) -> PyResult<Handle> {
    open_file(py, path, move |path| Handle::from_filter(override_clock(Filter::load(path)?, clock)))
}

#[allow(unsafe_code)]
pub fn map_file(
    py: Python<'_>,
    path: &Path,
    verify: Verify,
    clock: Option<Clock>,
) -> PyResult<Handle> {
    open_file(py, path, move |path| {
        // SAFETY: `Filter.map` documents that the file must be replaced and never written to, which
        // is also the condition for Python's own `mmap`.
        let filter = unsafe { FilterView::map(path, verify) }?;
        Ok(Handle::from_view(override_clock(filter, clock)))
    })
}

/// A file can be large or a pipe, so Ctrl-C must be able to end the wait.
fn open_file(
    py: Python<'_>,
    path: &Path,
    open: impl FnOnce(PathBuf) -> Result<Handle, Error> + Send + 'static,
) -> PyResult<Handle> {
    let owned_path = path.to_owned();
    run_abandonable(py, || open(owned_path))?.map_err(|error| convert_file_error(py, error, path))
}

/// Serializes directly into a `bytes` object, and starts again if another thread changes the size.
pub fn serialize<'py>(py: Python<'py>, handle: &Handle) -> PyResult<Bound<'py, PyBytes>> {
    loop {
        let mut is_exact = false;
        let size =
            handle.access(py, |access| with_filter!(access, |filter| filter.serialized_size()));
        let bytes = PyBytes::new_with(py, size, |buffer| {
            match handle
                .scan(py, |access| with_filter!(access, |filter| filter.serialize(buffer)))?
            {
                Ok(written_size) => is_exact = written_size == size,
                Err(Error::BufferTooSmall { .. }) => {}
                Err(error) => return Err(convert_error(error)),
            }
            Ok(())
        })?;
        if is_exact {
            return Ok(bytes);
        }
    }
}

pub fn deserialize(data: &Bound<'_, PyAny>, clock: Option<Clock>) -> PyResult<Handle> {
    let buffer = StridedBuffer::get_bytes(data);
    let Some(bytes) = buffer.as_ref().and_then(StridedBuffer::as_contiguous) else {
        let type_name = get_type_name(data)?;
        return Err(PyTypeError::new_err(format!(
            "data has type {type_name}, but must be a contiguous bytes-like object"
        )));
    };
    let deserialize = || Handle::from_filter(override_clock(Filter::from_bytes(bytes)?, clock));
    data.py().detach(deserialize).map_err(convert_error)
}
