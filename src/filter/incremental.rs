//! A filter that spreads the work of each doubling over the adds that precede it.

use std::ops::Deref;
use std::time::Duration;

use super::api::define_single_adds;
use super::context::FilterContext;
use super::types::Filter;
use super::write::{self, InsertOptions, increase_counter, insert_or_grow, try_insert};
use crate::access::{DoublingAccess, ExclusiveAccess, ReadAccess, Snapshot};
use crate::alloc::{self, Relocator};
use crate::error::{Error, InsertError, Refusal};
use crate::key::{Entry, Key};
use crate::table::{Doubling, DuplicateRule};

/// A table with at most this many slots is scanned and doubled within a few milliseconds.
const MAX_SMALL_SLOT_COUNT: u64 = 1 << 18;

/// A [`Filter`] in which no single add pays for a whole doubling. That suits an event loop.
///
/// It differs from a plain filter only while its table has over 262,144 slots and can still grow:
///
/// - Shortly before the table doubles, but never within its capacity, the next table is allocated.
///   Each add then copies a few buckets into it. That progress affects neither results nor bytes.
/// - Every copy of a key but the first goes to an overflow counter at once, so that a doubling needs
///   no scan for repeats. So does a key that collides with another.
///
/// ```
/// use cuckoo::{Filter, IncrementalFilter, Options};
///
/// let options = Options { capacity: 1_000, max_capacity: Some(1 << 30), ..Options::default() };
/// let mut filter = IncrementalFilter::from(Filter::with_options(&options)?);
/// filter.add("ada")?;
/// assert!(filter.contains("ada"));
/// # Ok::<(), cuckoo::Error>(())
/// ```
pub struct IncrementalFilter {
    filter: Filter,
    doubling: Option<Box<Doubling>>,
}

/// The heap memory of an [`IncrementalFilter`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapUsage {
    /// The size of the table.
    pub table_bytes: u64,
    /// The size of the overflow counters.
    pub counter_bytes: u64,
    /// The size of the table that the next doubling will use, or 0 if it is not allocated.
    pub next_table_bytes: u64,
}

impl From<Filter> for IncrementalFilter {
    fn from(filter: Filter) -> Self {
        Self { filter, doubling: None }
    }
}

impl Deref for IncrementalFilter {
    type Target = Filter;

    #[inline(always)]
    fn deref(&self) -> &Filter {
        &self.filter
    }
}

impl IncrementalFilter {
    define_single_adds!(self: &mut Self);

    /// See [`Filter::try_remove`].
    pub fn try_remove(&mut self, key: impl Key) -> Result<bool, Error> {
        // The margin keeps alternating adds and removals from allocating the table repeatedly.
        if self.doubling.is_none() || self.count_remaining_slots() > 2 * self.count_doubling_steps()
        {
            return self.get_mut().try_remove(key);
        }
        self.filter.context.require_removable()?;
        let entry = self.filter.context.get_entry(key);
        let mut access = DoublingAccess::new(&mut self.filter.storage, &mut self.doubling);
        Ok(write::remove(&self.filter.context, &mut access, entry))
    }

    /// See [`Filter::sweep_expired`]. It frees the next table if it removes any key.
    pub fn sweep_expired(&mut self) -> Result<(), Error> {
        let used_slot_count = self.filter.storage.get_metadata().used_slot_count;
        self.filter.sweep_expired()?;
        if self.filter.storage.get_metadata().used_slot_count != used_slot_count {
            self.doubling = None;
        }
        Ok(())
    }

    /// Returns the filter for any other change. It frees the next table, which later adds rebuild.
    #[inline]
    pub fn get_mut(&mut self) -> &mut Filter {
        self.release_next_table();
        &mut self.filter
    }

    /// Frees the next table, if it is allocated. Later adds rebuild it in larger steps.
    #[inline]
    pub fn release_next_table(&mut self) {
        self.doubling = None;
    }

    /// Returns the sizes of the filter's allocations.
    #[inline]
    pub fn get_heap_usage(&self) -> HeapUsage {
        let table_bytes = self.filter.storage.read_table(|table| table.memory.len());
        HeapUsage {
            table_bytes: table_bytes as u64,
            counter_bytes: (self.filter.storage.get_heap_bytes() - table_bytes) as u64,
            next_table_bytes: self.doubling.as_deref().map_or(0, Doubling::get_table_bytes),
        }
    }

    /// Passes each allocation of the table and the counters to `relocator`, in a fixed order.
    pub fn relocate(&mut self, relocator: &mut impl Relocator) {
        self.filter.storage.relocate(relocator);
    }

    #[inline(always)]
    fn insert_key<K: Key>(&mut self, key: K, options: InsertOptions) -> Result<bool, InsertError> {
        if !self.is_large_and_growing() {
            return self.filter.insert_key(key, options);
        }
        if self.is_doubling_due() {
            return self.insert_with_doubling_step(&key, options);
        }
        let Filter { context, storage } = &mut self.filter;
        let add = || insert_without_scan(context, storage, context.get_entry(key), options);
        write::record_add(context, K::FORMAT, options, add)
    }

    /// It is generic, so that only programs that use this type compile the logging operations.
    #[cold]
    #[inline(never)]
    fn insert_with_doubling_step<K: Key>(
        &mut self,
        key: &K,
        options: InsertOptions,
    ) -> Result<bool, InsertError> {
        self.advance_doubling();
        let Filter { context, storage } = &mut self.filter;
        let mut access = DoublingAccess::new(storage, &mut self.doubling);
        let add = || insert_without_scan(context, &mut access, context.get_entry(key), options);
        write::record_add(context, K::FORMAT, options, add)
    }

    fn insert_key_with_ttl<K: Key>(
        &mut self,
        key: K,
        ttl: Duration,
        options: InsertOptions,
    ) -> Result<bool, Error> {
        if !(self.is_large_and_growing() && self.is_doubling_due()) {
            return self.filter.insert_key_with_ttl(key, ttl, options);
        }
        self.advance_doubling();
        let Filter { context, storage } = &mut self.filter;
        let mut access = DoublingAccess::new(storage, &mut self.doubling);
        let (entry, ttl_ms) =
            (context.get_entry(key), write::validate_ttl(&context.parameters, ttl)?);
        let add = || write::insert_with_ttl(context, &mut access, entry, ttl_ms, options);
        Ok(write::record_add(context, K::FORMAT, options, add)?)
    }

    /// Returns how many more slots can be used before an add considers doubling the table.
    #[inline(always)]
    fn count_remaining_slots(&self) -> u64 {
        let growth_trigger = self.filter.storage.read_table(|table| table.geometry.growth_trigger);
        growth_trigger.saturating_sub(self.filter.storage.get_metadata().used_slot_count)
    }

    #[inline(always)]
    fn count_doubling_steps(&self) -> u64 {
        self.filter.storage.read_table(|table| Doubling::count_steps(table.geometry)).into()
    }

    #[inline(always)]
    fn is_large_and_growing(&self) -> bool {
        let (fold, bucket_count) = self
            .filter
            .storage
            .read_table(|table| (table.geometry.get_fold(), table.geometry.bucket_count));
        fold > 0
            && u64::from(bucket_count) * u64::from(self.filter.context.parameters.bucket_size)
                > MAX_SMALL_SLOT_COUNT
    }

    /// A filter within its capacity never allocates a second table.
    #[inline(always)]
    fn is_doubling_due(&self) -> bool {
        let Filter { context: FilterContext { parameters, .. }, storage } = &self.filter;
        self.doubling.is_some()
            || self.count_remaining_slots() <= self.count_doubling_steps()
                && storage.get_metadata().used_slot_count > parameters.get_live_capacity()
    }

    /// Takes an equal share of the remaining steps. If the allocation fails, the add that needs the
    /// table repeats it and reports the error.
    fn advance_doubling(&mut self) {
        let remaining_add_count = self.count_remaining_slots() + 1;
        let Snapshot { table, .. } = self.filter.storage.get_snapshot();
        if self.doubling.is_none() {
            let doubling = Doubling::new(&self.filter.context.parameters, table.geometry);
            self.doubling = doubling.and_then(alloc::allocate_box).ok();
        }
        if let Some(doubling) = &mut self.doubling {
            let step_count = u64::from(doubling.count_remaining_steps());
            doubling.advance(table, step_count.div_ceil(remaining_add_count) as u32);
        }
    }
}

/// Gives a slot only to an absent entry. The used slots then count distinct keys, so reaching the
/// growth trigger is enough to double the table.
#[inline(always)]
fn insert_without_scan(
    context: &FilterContext,
    access: &mut impl ExclusiveAccess,
    entry: Entry,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    let parameters = &context.parameters;
    if parameters.is_expiring() {
        return write::insert(context, access, entry, options);
    }
    let result = try_insert(&mut access.lock_shared(), entry, DuplicateRule::Skip);
    let is_new = result.map_or_else(|| insert_or_grow(parameters, access, entry), Ok)?;
    if is_new || options.rule == DuplicateRule::Skip {
        return Ok(is_new);
    }
    increase_counter(parameters, access, entry, 1).map(|()| true)
}
