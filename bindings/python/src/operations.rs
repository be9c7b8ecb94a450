//! Applying one operation to each key of a batch.

use cuckoo::{Builder, Filter, KeyFormat, Options, Storage};
use pyo3::prelude::*;

use crate::batch::{Batch, Chunk, Results, Validation, convert_results};
use crate::calls::{with_filter, with_writable_filter};
use crate::errors::convert_error;
use crate::gil::run_abandonable;
use crate::handle::{Access, Handle};
use crate::memory::reserve_items;

/// A build of fewer keys ends within a few milliseconds.
const MIN_ABANDONABLE_KEY_COUNT: usize = 1 << 18;

/// Calls whichever of two methods takes the keys of `$chunk`.
macro_rules! call_with_chunk {
    ($receiver:ident.($many:ident | $packed:ident)($chunk:expr $(, $results:expr)?)) => {
        match $chunk {
            Chunk::Integers(keys) => $receiver.$many(keys $(, $results)?),
            Chunk::Slices(keys) => $receiver.$many(keys $(, $results)?),
            Chunk::Packed(keys, _) => $receiver.$packed(&keys $(, $results)?),
        }
    };
}

/// Calls `operation` with each chunk of `keys` and its part of the returned results.
fn collect_results<T: Clone + Default + Send>(
    handle: &Handle,
    keys: &Bound<'_, PyAny>,
    validation: Validation,
    mut operation: impl FnMut(Access<'_>, Chunk<'_>, &mut [T]) -> PyResult<()> + Send,
) -> PyResult<Vec<T>> {
    let (py, mut results) = (keys.py(), Vec::new());
    let mut process = |access: Access<'_>, chunk: Chunk<'_>| {
        let start = results.len();
        reserve_items(&mut results, chunk.len())?;
        results.resize(start + chunk.len(), T::default());
        operation(access, chunk, &mut results[start..])
    };
    match Batch::new(keys)? {
        Batch::Attached(batch) => batch.process(py, validation, &mut |chunk| match validation {
            Validation::Eager => handle.write(py, |access| process(access, chunk)),
            Validation::Lazy => handle.access(py, |access| process(access, chunk)),
        })?,
        Batch::Detached(columns) => {
            let guard = handle.share(py)?;
            let access = guard.get_access();
            columns.process_detached(py, validation, |chunk| process(access.into(), chunk))?;
        }
    }
    Ok(results)
}

pub fn look_up_keys(handle: &Handle, keys: &Bound<'_, PyAny>) -> PyResult<Results> {
    let found = collect_results(handle, keys, Validation::Lazy, |access, chunk, found| {
        with_filter!(
            access,
            |it| call_with_chunk!(it.(contains_many | contains_packed)(chunk, found))
        );
        Ok(())
    });
    found.map(Results::Flags)
}

pub fn count_keys(handle: &Handle, keys: &Bound<'_, PyAny>) -> PyResult<Results> {
    let counts = collect_results(handle, keys, Validation::Lazy, |access, chunk, counts| {
        with_filter!(access, |it| call_with_chunk!(it.(count_many | count_packed)(chunk, counts)));
        Ok(())
    });
    counts.map(Results::Counts)
}

pub fn remove_keys(handle: &Handle, keys: &Bound<'_, PyAny>) -> PyResult<Results> {
    let removed = collect_results(handle, keys, Validation::Eager, |access, chunk, removed| {
        let result = with_writable_filter!(access, |it| {
            call_with_chunk!(it.(try_remove_many | remove_packed)(chunk, Some(removed)))
        })?;
        result.map(drop).map_err(convert_error)
    });
    removed.map(Results::Flags)
}

/// The library would record packed keys as integers if and only if they have a fixed width of 8.
fn record_first_format(filter: &Filter<impl Storage>, chunk: &Chunk<'_>) {
    if let Some(format) = chunk.get_format()
        && filter.is_empty()
        && filter.stats().key_format == KeyFormat::Unknown
    {
        filter.set_key_format(format, None);
    }
}

/// Tries every key. After a rejection, the exception's `added` has the result for each key.
pub fn add_keys(handle: &Handle, keys: &Bound<'_, PyAny>, if_absent: bool) -> PyResult<Results> {
    let mut most_severe = None;
    let added = collect_results(handle, keys, Validation::Eager, |access, chunk, added| {
        let added = Some(added);
        let refusal = with_writable_filter!(access, |it| {
            record_first_format(it, &chunk);
            if if_absent {
                call_with_chunk!(it.(add_many_if_absent | add_packed_if_absent)(chunk, added)).err()
            } else {
                call_with_chunk!(it.(add_many | add_packed)(chunk, added)).err()
            }
        })?;
        most_severe = most_severe.max(refusal);
        Ok(())
    });
    let added = Results::Flags(added?);
    let Some(error) = most_severe.map(convert_error) else { return Ok(added) };
    error.value(keys.py()).setattr("added", convert_results(keys, added)?)?;
    Err(error)
}

pub fn build_filter(options: &Options, keys: &Bound<'_, PyAny>) -> PyResult<Handle> {
    let py = keys.py();
    let (mut builder, mut key_count) = (Builder::new(options).map_err(convert_error)?, 0);
    let mut first_format = None;
    let mut add_chunk = |chunk: Chunk<'_>| {
        first_format = first_format.or(chunk.get_format());
        key_count += chunk.len();
        call_with_chunk!(builder.(add_many | add_packed)(chunk)).map_err(convert_error)
    };
    match Batch::new(keys)? {
        Batch::Attached(batch) => batch.process(py, Validation::Lazy, &mut add_chunk)?,
        Batch::Detached(columns) => columns.process_detached(py, Validation::Lazy, add_chunk)?,
    }
    let build = move || {
        let filter = builder.build()?;
        if let Some(format) = first_format {
            filter.set_key_format(format, None);
        }
        Handle::from_filter(filter)
    };
    let handle = match key_count {
        ..MIN_ABANDONABLE_KEY_COUNT => py.detach(build),
        _ => run_abandonable(py, build)?,
    };
    handle.map_err(convert_error)
}
