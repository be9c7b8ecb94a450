//! Creating and copying filters.

use super::types::{Filter, SyncFilter};
use crate::access::{Owned, Shared, Storage};
use crate::error::{ConversionError, Error};
use crate::format;
use crate::geometry::FilterParameters;
use crate::options::Options;
use crate::usage::Usage;

impl Filter {
    /// Creates a filter that needs no size. It starts small, and grows to about 15 billion keys at a
    /// false-positive rate of at most 0.1%. A filter that is sized in advance takes less memory.
    pub fn unlimited() -> Result<Self, Error> {
        Self::with_options(&Options::unlimited())
    }

    /// Creates a filter that accepts `capacity` distinct keys, and answers "maybe" for at most the
    /// fraction `false_positive_rate` of absent keys.
    pub fn new(capacity: u64, false_positive_rate: f64) -> Result<Self, Error> {
        let false_positive_rate = Some(false_positive_rate);
        Self::with_options(&Options { capacity, false_positive_rate, ..Options::default() })
    }

    /// Creates an empty filter.
    pub fn with_options(options: &Options) -> Result<Self, Error> {
        let parameters = FilterParameters::from_options(options)?;
        let storage = Owned::create_sparse(&parameters, parameters.get_initial_size())?;
        Ok(Self::from_storage(parameters, &Usage::from_options(options), storage))
    }

    /// Like [`Self::try_into_sync`], but a failure drops the filter.
    pub fn into_sync(self) -> Result<SyncFilter, Error> {
        Ok(self.try_into_sync()?)
    }

    /// Converts this filter into one that threads can share, without copying its table. If memory
    /// is exhausted, the error holds the unchanged filter.
    #[allow(clippy::result_large_err, reason = "boxing the filter would need an allocation")]
    pub fn try_into_sync(mut self) -> Result<SyncFilter, ConversionError<Self>> {
        match Shared::take_from(&self.context.parameters, &mut self.storage) {
            Ok(storage) => Ok(self.map_storage(|_| storage)),
            Err(error) => Err(ConversionError { filter: self, error }),
        }
    }
}

impl SyncFilter {
    /// Like [`Self::try_into_unshared`], but a failure drops the filter.
    pub fn into_unshared(self) -> Result<Filter, Error> {
        Ok(self.try_into_unshared()?)
    }

    /// Reverses [`Filter::try_into_sync`], without copying the table. An unshared filter is faster.
    /// If memory is exhausted, the error holds the unchanged filter.
    #[allow(clippy::result_large_err, reason = "boxing the filter would need an allocation")]
    pub fn try_into_unshared(mut self) -> Result<Filter, ConversionError<Self>> {
        match self.storage.take_counters() {
            Ok(counters) => Ok(self.map_storage(|storage| storage.into_owned(counters))),
            Err(error) => Err(ConversionError { filter: self, error: error.into() }),
        }
    }
}

impl<S: Storage> Filter<S> {
    /// Returns a writable copy with the same settings, keys, user data and clock.
    ///
    /// Copying a [`FilterView`](crate::FilterView) whose bytes are damaged gives [`Error::Corrupt`].
    pub fn try_clone(&self) -> Result<Filter, Error> {
        let guard = self.storage.block_writers();
        let snapshot = guard.get_snapshot();
        let copy = Owned::copy_from(&self.context.parameters, &snapshot);
        // This follows the copy, because another process can overwrite a mapped file at any time.
        format::verify_snapshot(&self.context.parameters, &snapshot)?;
        Ok(Filter { context: self.context.derive(&self.context.read_usage()), storage: copy? })
    }

    /// Returns an empty filter, at its initial size, that can be merged with this one. It has the
    /// same clock and time.
    pub fn new_like(&self) -> Result<Filter, Error> {
        let context = self.context.derive(&self.context.read_usage().without_keys());
        let storage =
            Owned::create_sparse(&context.parameters, context.parameters.get_initial_size())?;
        Ok(Filter { context, storage })
    }
}

impl Clone for Filter {
    /// # Panics
    /// If memory is exhausted. [`Filter::try_clone`] returns an error instead.
    fn clone(&self) -> Self {
        self.try_clone().expect("failed to allocate a copy of the filter")
    }
}
