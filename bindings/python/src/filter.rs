//! The class `cuckoo.Filter`. The doc comments are its docstrings.

use std::num::NonZeroUsize;

use cuckoo::{Options, Verify};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple, PyType};

use crate::batch::convert_results;
use crate::callbacks::{get_iterator, get_next_item};
use crate::calls::{scan_filters, with_filter, with_writable_filter};
use crate::errors::{Failure, convert_error, create_failure};
use crate::handle::{Access, Handle};
use crate::key::{KeyName, with_key, with_typed_key};
use crate::memory::collect_values;
use crate::options::{create_options, extract_argument, extract_option};
use crate::time::{extract_time_ms, extract_ttl, override_clock, parse_clock};
use crate::{operations, stats, storage};

type Object<'py> = Bound<'py, PyAny>;

/// Evaluates a short expression that reads the filter.
macro_rules! read {
    ($self:ident, $py:expr, |$filter:ident| $body:expr) => {
        $self.0.access($py, |access| with_filter!(access, |$filter| $body))
    };
}

/// Evaluates an expression that changes the filter, through the method `$call` of its handle.
macro_rules! change {
    ($self:ident.$call:ident, $py:expr, |$filter:ident| $body:expr) => {
        $self.0.$call($py, |access| {
            with_writable_filter!(access, |$filter| $body)?.map_err(create_failure)
        })
    };
}

/// Like `change!` for an add. An integer is passed as one, so that the filter records its format.
macro_rules! add_key {
    ($self:ident, $py:expr, $key:expr, $method:ident($($ttl:expr)?)) => {
        match $key.as_integer() {
            Some(integer) => change!($self.write, $py, |filter| filter.$method(integer $(, $ttl)?)),
            None => change!($self.write, $py, |filter| filter.$method($key.bytes $(, $ttl)?)),
        }
    };
}

/// A compact summary of a set of keys, for which `key in filter` is never falsely False.
///
/// It is falsely True for at most the fraction `false_positive_rate` (by default 0.001) of other
/// keys. Without a `capacity`, it starts small and grows as needed. With one, it accepts that many
/// distinct keys, in less memory. `cuckoo.Options` describes `options`.
/// A key is a str, a bytes-like object, or an int in 0 to 2**64 - 1.
#[pyclass(frozen, weakref, module = "cuckoo")]
pub struct Filter(Handle);

#[pymethods]
impl Filter {
    #[new]
    #[pyo3(signature = (capacity = None, false_positive_rate = None, **options))]
    fn new(
        capacity: Option<&Object<'_>>,
        false_positive_rate: Option<f64>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let capacity = extract_option("capacity", capacity)?;
        let mut options = create_options(capacity.unwrap_or(0), false_positive_rate, options)?;
        if capacity.is_none() {
            let max_capacity = *options.max_capacity.get_or_insert(Options::UNLIMITED);
            options.capacity = u64::from(max_capacity != Options::UNLIMITED);
        }
        Self::from_result(cuckoo::Filter::with_options(&options))
    }

    /// Return a filter with one copy of each distinct key of the batch `keys`.
    ///
    /// By default it is sized for those keys. The build may use `thread_count` threads.
    #[staticmethod]
    #[pyo3(signature = (keys, capacity = None, false_positive_rate = None, *, thread_count = None, **options))]
    fn from_keys(
        keys: &Object<'_>,
        capacity: Option<&Object<'_>>,
        false_positive_rate: Option<f64>,
        thread_count: Option<&Object<'_>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let capacity = extract_option("capacity", capacity)?.unwrap_or(0);
        let options = Options {
            thread_count: extract_option::<NonZeroUsize>("thread_count", thread_count)?,
            ..create_options(capacity, false_positive_rate, options)?
        };
        operations::build_filter(&options, keys).map(Self)
    }

    /// Return an empty filter with the settings and the seed of this one, so that they can merge.
    ///
    /// It has the same clock and time.
    fn new_like(&self, py: Python<'_>) -> PyResult<Self> {
        Self::from_result(read!(self, py, |filter| filter.new_like()))
    }

    fn __contains__(&self, py: Python<'_>, key: &Object<'_>) -> Result<bool, Failure> {
        with_key(key, KeyName(None), |key| Ok(read!(self, py, |filter| filter.contains(key))))
    }

    /// Return the number of copies of `key`. It can be too high, but is never too low.
    #[pyo3(signature = (key, /))]
    fn count(&self, py: Python<'_>, key: &Object<'_>) -> Result<u32, Failure> {
        with_key(key, KeyName(None), |key| Ok(read!(self, py, |filter| filter.count(key))))
    }

    /// Store one copy of `key`, or raise FullError and change nothing.
    ///
    /// In an expiring filter, the key stays for `ttl`, which defaults to the filter's own.
    #[pyo3(signature = (key, /, *, ttl = None))]
    fn add(
        &self,
        py: Python<'_>,
        key: &Object<'_>,
        ttl: Option<&Object<'_>>,
    ) -> Result<(), Failure> {
        let ttl = ttl.map(extract_ttl).transpose()?;
        with_typed_key(key, KeyName(None), |key| match ttl {
            None => add_key!(self, py, key, add()),
            Some(ttl) => add_key!(self, py, key, add_with_ttl(ttl)),
        })
    }

    /// Store `key` unless it appears to be present, and return whether it was stored.
    ///
    /// A skipped key may be a false positive, so remove raises IncompatibleError afterwards.
    #[pyo3(signature = (key, /, *, ttl = None))]
    fn add_if_absent(
        &self,
        py: Python<'_>,
        key: &Object<'_>,
        ttl: Option<&Object<'_>>,
    ) -> Result<bool, Failure> {
        let ttl = ttl.map(extract_ttl).transpose()?;
        with_typed_key(key, KeyName(None), |key| match ttl {
            None => add_key!(self, py, key, add_if_absent()),
            Some(ttl) => add_key!(self, py, key, add_if_absent_with_ttl(ttl)),
        })
    }

    /// Delete one copy of `key`, and return whether there was one.
    ///
    /// Remove only keys that you added, once for each add. Otherwise another key can be lost.
    /// After add_if_absent or a union, this raises IncompatibleError unless allow_unsafe_removal is set.
    #[pyo3(signature = (key, /))]
    fn remove(&self, py: Python<'_>, key: &Object<'_>) -> Result<bool, Failure> {
        with_key(key, KeyName(None), |key| change!(self.write, py, |filter| filter.try_remove(key)))
    }

    /// Return a mask of the keys that may be present.
    fn contains_many<'py>(&self, keys: &Object<'py>) -> PyResult<Object<'py>> {
        convert_results(keys, operations::look_up_keys(&self.0, keys)?)
    }

    /// Return the number of copies of each key.
    fn count_many<'py>(&self, keys: &Object<'py>) -> PyResult<Object<'py>> {
        convert_results(keys, operations::count_keys(&self.0, keys)?)
    }

    /// Add each key. If any is rejected, the others are still added and FullError is raised.
    fn add_many(&self, keys: &Object<'_>) -> PyResult<()> {
        operations::add_keys(&self.0, keys, false).map(drop)
    }

    /// Apply add_if_absent to each key, and return a mask of those that were stored.
    fn add_many_if_absent<'py>(&self, keys: &Object<'py>) -> PyResult<Object<'py>> {
        convert_results(keys, operations::add_keys(&self.0, keys, true)?)
    }

    /// Apply remove to each key, and return a mask of those that had a copy.
    fn remove_many<'py>(&self, keys: &Object<'py>) -> PyResult<Object<'py>> {
        convert_results(keys, operations::remove_keys(&self.0, keys)?)
    }

    /// Add every copy of every key of `source`, or raise and change nothing.
    ///
    /// Both filters need the same settings, and seed or hash_key. With `union`, each key gets the larger of its
    /// counts instead of their sum, and remove raises IncompatibleError afterwards.
    #[pyo3(signature = (source, /, *, union = false))]
    fn merge(&self, py: Python<'_>, source: &Self, union: bool) -> PyResult<()> {
        self.0.merge(py, [&source.0], union)
    }

    /// Like merge, for an iterable of filters, in one pass.
    #[pyo3(signature = (sources, /, *, union = false))]
    fn merge_many(&self, sources: &Object<'_>, union: bool) -> PyResult<()> {
        let iterator = get_iterator(sources)?;
        let filters = std::iter::from_fn(|| get_next_item(&iterator));
        let filters = filters.map(|source| Ok(source?.cast_into::<Self>()?));
        let filters = collect_values(filters)?;
        self.0.merge(sources.py(), filters.iter().map(|filter| &filter.get().0), union)
    }

    /// Remove every key. The table keeps its size.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        Ok(self.0.scan(py, |access| with_writable_filter!(access, |filter| filter.clear()))??)
    }

    /// Release the memory that growth allocated for keys that are gone.
    fn shrink_to_fit(&self, py: Python<'_>) -> PyResult<()> {
        Ok(change!(self.scan, py, |filter| filter.shrink_to_fit())??)
    }

    /// Free the slots of expired keys now, so that a later add does not have to.
    fn sweep_expired(&self, py: Python<'_>) -> PyResult<()> {
        Ok(change!(self.scan, py, |filter| filter.sweep_expired())??)
    }

    /// Advance a manual clock to a datetime or a Unix time in seconds. It never moves back.
    #[pyo3(signature = (time, /))]
    fn set_time(&self, py: Python<'_>, time: &Object<'_>) -> PyResult<()> {
        let time_ms = extract_time_ms(time)?;
        read!(self, py, |filter| filter.set_time(time_ms)).map_err(convert_error)
    }

    /// Return the settings and the current state.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        stats::convert_stats(py, &self.get_stats(py), self.is_read_only(py))
    }

    /// An int in 0 to 2**64 - 1 that is saved with the filter, such as a log position.
    #[getter]
    fn get_user_data(&self, py: Python<'_>) -> u64 {
        self.get_stats(py).user_data
    }

    #[setter]
    fn set_user_data(&self, value: &Object<'_>) -> Result<(), Failure> {
        let user_data = extract_argument("user_data", value)?;
        self.0.write(value.py(), |access| {
            with_writable_filter!(access, |filter| filter.set_user_data(user_data))
        })
    }

    /// Whether keys can be removed after add_if_absent or a union, although that can lose other keys.
    #[getter]
    fn get_allow_unsafe_removal(&self, py: Python<'_>) -> bool {
        self.get_stats(py).allow_unsafe_removal
    }

    #[setter]
    fn set_allow_unsafe_removal(&self, py: Python<'_>, is_allowed: bool) -> Result<(), Failure> {
        self.0.access(py, |access| {
            with_writable_filter!(access, |filter| filter.set_allow_unsafe_removal(is_allowed))
        })
    }

    /// Replace the file at `path`, atomically and durably.
    fn save(&self, path: &Object<'_>) -> PyResult<()> {
        storage::save_file(path.py(), &self.0, &storage::extract_path(path)?)
    }

    /// Return a writable filter with the contents of the file at `path`.
    ///
    /// `clock` overrides the saved clock, as it does in map, from_bytes and copy.
    #[staticmethod]
    #[pyo3(signature = (path, *, clock = None))]
    fn load(path: &Object<'_>, clock: Option<&str>) -> PyResult<Self> {
        storage::load_file(path.py(), &storage::extract_path(path)?, parse_clock(clock)?).map(Self)
    }

    /// Return a read-only filter that shares its memory with all processes that map the file.
    ///
    /// While it exists, the file may be replaced, as by save, but never written to or truncated.
    /// Without `verify`, only the header is checked, so that no other page is read.
    #[staticmethod]
    #[pyo3(signature = (path, *, verify = true, clock = None))]
    fn map(path: &Object<'_>, verify: bool, clock: Option<&str>) -> PyResult<Self> {
        let verify = if verify { Verify::All } else { Verify::HeaderOnly };
        storage::map_file(path.py(), &storage::extract_path(path)?, verify, parse_clock(clock)?)
            .map(Self)
    }

    /// Return the bytes that save would write.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        storage::serialize(py, &self.0)
    }

    /// Return a writable copy of the filter at the start of the bytes-like object `data`.
    #[staticmethod]
    #[pyo3(signature = (data, clock = None))]
    fn from_bytes(data: &Object<'_>, clock: Option<&str>) -> PyResult<Self> {
        storage::deserialize(data, parse_clock(clock)?).map(Self)
    }

    /// Return a writable copy, even of a mapped filter.
    #[pyo3(signature = (*, clock = None))]
    fn copy(&self, py: Python<'_>, clock: Option<&str>) -> PyResult<Self> {
        let clock = parse_clock(clock)?;
        let copy = self.0.scan(py, |access| with_filter!(access, |filter| filter.try_clone()))?;
        Self::from_result(copy.map(|copy| override_clock(copy, clock)))
    }

    fn __copy__(&self, py: Python<'_>) -> PyResult<Self> {
        self.copy(py, None)
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, py: Python<'_>, _memo: &Object<'_>) -> PyResult<Self> {
        self.copy(py, None)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let from_bytes = PyType::new::<Self>(py).getattr("from_bytes")?;
        (from_bytes, (self.to_bytes(py)?,)).into_pyobject(py)
    }

    fn __len__(&self, py: Python<'_>) -> usize {
        read!(self, py, |filter| filter.len()).try_into().unwrap_or(usize::MAX)
    }

    fn __eq__(&self, py: Python<'_>, other: &Self) -> PyResult<bool> {
        scan_filters(py, [&self.0, &other.0], |filters| {
            with_filter!(filters[0], |a| with_filter!(filters[1], |b| a == b))
        })
    }

    fn __sizeof__(&self, py: Python<'_>) -> u64 {
        self.get_stats(py).memory_bytes
    }

    /// Omits the seed, which should not appear in logs.
    fn __repr__(&self, py: Python<'_>) -> String {
        let cuckoo::Stats { len, capacity, max_capacity, .. } = self.get_stats(py);
        format!("<cuckoo.Filter len={len} capacity={capacity} max_capacity={max_capacity}>")
    }
}

impl Filter {
    fn from_result(filter: Result<cuckoo::Filter, cuckoo::Error>) -> PyResult<Self> {
        filter.and_then(Handle::from_filter).map(Self).map_err(convert_error)
    }

    fn get_stats(&self, py: Python<'_>) -> cuckoo::Stats {
        read!(self, py, |filter| filter.stats())
    }

    fn is_read_only(&self, py: Python<'_>) -> bool {
        self.0.access(py, |access| matches!(access, Access::Mapped(_)))
    }
}
