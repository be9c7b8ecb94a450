//! Returning one result per key, in the kind of container that held the keys.

use arrow_array::{BooleanArray, UInt32Array};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use super::reader::is_builtin_sequence;
use crate::callbacks::ImportedFunction;
use crate::capsule::{CapsulePair, export_array};
use crate::memory::{collect_items, create_bool_list, create_bytearray, create_int_list};

pub enum Results {
    Flags(Vec<bool>),
    Counts(Vec<u32>),
}

/// The results of a batch, from which `cuckoo._columns` creates another library's array.
#[pyclass(frozen, module = "cuckoo._native")]
pub struct ResultColumn(Results);

#[pymethods]
impl ResultColumn {
    /// The name of the NumPy type of the results.
    #[getter]
    fn get_dtype(&self) -> &'static str {
        match self.0 {
            Results::Flags(_) => "bool",
            Results::Counts(_) => "uint32",
        }
    }

    fn to_list<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.0 {
            Results::Flags(flags) => create_bool_list(py, flags),
            Results::Counts(counts) => create_int_list(py, counts),
        }
    }

    fn to_bytearray<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyByteArray>> {
        match &self.0 {
            Results::Flags(flags) => create_bytearray(py, bytemuck::cast_slice(flags)),
            Results::Counts(counts) => create_bytearray(py, bytemuck::cast_slice(counts)),
        }
    }

    /// The interface allows a producer to ignore `requested_schema`.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<CapsulePair<'py>> {
        drop(requested_schema);
        match &self.0 {
            Results::Flags(flags) => {
                let bitmap = collect_items(flags.chunks(8).map(pack_flags))?;
                export_array(py, &BooleanArray::new_from_packed(bitmap, 0, flags.len()))
            }
            Results::Counts(counts) => {
                export_array(py, &UInt32Array::from(collect_items(counts.iter().copied())?))
            }
        }
    }
}

/// Returns up to eight flags as the bits of a byte, with the first in the least significant bit.
fn pack_flags(flags: &[bool]) -> u8 {
    flags.iter().rfold(0, |bits, &flag| bits << 1 | u8::from(flag))
}

/// Converts the results for the batch `keys` to a list, or to an array of the library of `keys`.
pub fn convert_results<'py>(
    keys: &Bound<'py, PyAny>,
    results: Results,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, column) = (keys.py(), ResultColumn(results));
    if is_builtin_sequence(keys) {
        return column.to_list(py);
    }
    static WRAP_RESULTS: ImportedFunction =
        ImportedFunction::new("cuckoo._columns", "wrap_results");
    WRAP_RESULTS.call(py, (keys, column))
}
