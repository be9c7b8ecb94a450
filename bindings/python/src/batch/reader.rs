//! Passing the keys of any iterable to the library, one chunk at a time.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::arrow::ArrowColumn;
use super::column::{Chunk, Column, MAX_CHUNK_LEN, Visitor};
use super::fixed_width::FixedWidthArray;
use super::integers::IntegerArray;
use super::objects::{CopiedKeys, ObjectReader};
use crate::callbacks::ImportedFunction;
use crate::capsule::visit_exported_arrays;
use crate::gil::{Yielder, run_steps_detached};
use crate::memory::push_item;

/// A shorter batch takes less time than handing the GIL to another thread and back.
const MIN_DETACHED_KEY_COUNT: usize = 4096;

/// When an invalid key is detected.
#[derive(Clone, Copy, PartialEq)]
pub enum Validation {
    /// Before any chunk is processed, for an operation that changes a filter.
    Eager,
    /// Before its own chunk is processed, which needs no memory for the other chunks.
    Lazy,
}

pub enum Batch<'py> {
    /// Keys that must be read with the GIL, which other threads get between chunks.
    Attached(AttachedBatch<'py>),
    Detached(Columns),
}

pub enum AttachedBatch<'py> {
    Objects(ObjectReader<'py>),
    Short(Columns),
}

pub struct Columns(Vec<Box<dyn Column>>);

impl<'py> Batch<'py> {
    pub fn new(keys: &Bound<'py, PyAny>) -> PyResult<Self> {
        let read_objects =
            |keys| Ok(Self::Attached(AttachedBatch::Objects(ObjectReader::new(keys)?)));
        if is_builtin_sequence(keys) {
            return read_objects(keys);
        }
        static UNWRAP_COLUMN: ImportedFunction =
            ImportedFunction::new("cuckoo._columns", "unwrap_column");
        let keys = UNWRAP_COLUMN.call(keys.py(), (keys,))?;
        let (mut columns, mut key_count) = (Vec::<Box<dyn Column>>::new(), 0);
        if let Some(array) = IntegerArray::get(&keys) {
            key_count = array.len();
            columns.push(Box::new(array));
        } else if let Some(array) = FixedWidthArray::get(&keys) {
            key_count = array.len();
            columns.push(Box::new(array));
        } else {
            let is_arrow = visit_exported_arrays(&keys, |array| {
                let column = ArrowColumn::new(array, key_count)?;
                key_count += column.len();
                Ok(push_item(&mut columns, Box::new(column))?)
            })?;
            if !is_arrow {
                return read_objects(&keys);
            }
        }
        Ok(match key_count {
            ..MIN_DETACHED_KEY_COUNT => Self::Attached(AttachedBatch::Short(Columns(columns))),
            _ => Self::Detached(Columns(columns)),
        })
    }
}

impl AttachedBatch<'_> {
    /// Calls `process` with each chunk, in order.
    pub fn process(
        self,
        py: Python<'_>,
        validation: Validation,
        process: Visitor<'_>,
    ) -> PyResult<()> {
        let mut reader = match self {
            Self::Objects(reader) => reader,
            Self::Short(columns) => {
                if validation == Validation::Eager {
                    columns.get_steps().try_for_each(|step| step.run(&mut |_| Ok(())))?;
                }
                return columns.get_steps().try_for_each(|step| step.run(process));
            }
        };
        let mut yielder = Yielder::default();
        let mut pending_chunks = Vec::new();
        let mut process_copied = |keys: &CopiedKeys| process(keys.as_chunk()?);
        loop {
            let (chunk, is_last) = reader.read_chunk()?;
            if is_last {
                for pending_chunk in pending_chunks {
                    process_copied(&pending_chunk)?;
                    yielder.yield_if_due(py)?;
                }
                return process_copied(&chunk);
            }
            match validation {
                Validation::Eager => push_item(&mut pending_chunks, chunk)?,
                Validation::Lazy => process_copied(&chunk)?,
            }
            yielder.yield_if_due(py)?;
        }
    }
}

/// One chunk of a column, whose first key has the index `batch_index` in the whole batch.
struct Step<'a> {
    column: &'a dyn Column,
    range: Range<usize>,
    batch_index: usize,
}

impl Step<'_> {
    fn run(self, visit: Visitor<'_>) -> PyResult<()> {
        self.column.visit_chunk(self.range, self.batch_index, visit)
    }
}

impl Columns {
    /// Calls `process` with each chunk, in order and without the GIL.
    pub fn process_detached(
        &self,
        py: Python<'_>,
        validation: Validation,
        mut process: impl FnMut(Chunk<'_>) -> PyResult<()> + Send,
    ) -> PyResult<()> {
        if validation == Validation::Eager {
            run_steps_detached(py, self.get_steps(), |step| step.run(&mut |_| Ok(())))?;
        }
        run_steps_detached(py, self.get_steps(), |step| step.run(&mut process))
    }

    fn get_steps(&self) -> impl Iterator<Item = Step<'_>> + Send {
        let ranges = self.0.iter().flat_map(|column| {
            let starts = (0..column.len()).step_by(MAX_CHUNK_LEN);
            starts.map(move |start| (&**column, start..column.len().min(start + MAX_CHUNK_LEN)))
        });
        ranges.scan(0, |next_index, (column, range)| {
            let batch_index = std::mem::replace(next_index, *next_index + range.len());
            Some(Step { column, range, batch_index })
        })
    }
}

pub fn is_builtin_sequence(keys: &Bound<'_, PyAny>) -> bool {
    keys.is_exact_instance_of::<PyList>() || keys.is_exact_instance_of::<PyTuple>()
}
