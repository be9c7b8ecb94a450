//! The filter type and its aliases.

use super::context::FilterContext;
use crate::access::{Owned, Shared, Stored};
use crate::geometry::FilterParameters;
use crate::usage::Usage;

/// A cuckoo filter: a compact summary of a set of keys, which answers "definitely not" or "maybe".
///
/// Every add stores a copy of its key, and every remove deletes one. A key is found for as long as
/// a copy of it remains, provided that callers **remove only keys that they added**. The capacity
/// counts distinct keys, however often each one is added.
///
/// A filter with an [`Options::ttl`](crate::Options::ttl) instead stores each key once, until it expires.
///
/// A plain `Filter` is changed through `&mut`. [`SyncFilter`] and [`FilterView`] are the same type
/// with other storage, and share its lookups.
///
/// ```
/// let mut filter = cuckoo::Filter::new(1_000, 0.001)?;
/// filter.add("ada")?;
/// assert!(filter.contains("ada"));
/// assert!(filter.remove("ada"));
/// assert!(!filter.contains("ada"));
/// # Ok::<(), cuckoo::Error>(())
/// ```
pub struct Filter<S = Owned> {
    pub(crate) context: FilterContext,
    pub(crate) storage: S,
}

impl<S> Filter<S> {
    pub(crate) fn from_storage(parameters: FilterParameters, usage: &Usage, storage: S) -> Self {
        Self { context: FilterContext::new(parameters, usage), storage }
    }

    pub(super) fn map_storage<T>(self, convert: impl FnOnce(S) -> T) -> Filter<T> {
        Filter { context: self.context, storage: convert(self.storage) }
    }
}

/// A filter that any number of threads can read and change concurrently. Lookups take no lock.
///
/// Create one with [`Filter::into_sync`].
///
/// ```
/// let filter = cuckoo::Filter::new(1_000, 0.001)?.into_sync()?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| filter.add("ada"));
///     scope.spawn(|| filter.add("grace"));
/// });
/// assert_eq!(filter.len(), 2);
/// # Ok::<(), cuckoo::Error>(())
/// ```
pub type SyncFilter = Filter<Shared>;

/// A read-only filter that answers from serialized bytes, without copying them.
pub type FilterView<'a> = Filter<Stored<'a>>;

/// The same type as [`Filter`], which grows without long pauses.
pub type IncrementalFilter = Filter;
