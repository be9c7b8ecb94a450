//! Contents with a single owner, which need no locks.

use super::contents::{Contents, Metadata, Snapshot, SnapshotGuard};
use super::page_trigger::PageTrigger;
use super::scan_cache::ScanCache;
use super::traits::{ExclusiveAccess, ReadAccess, WriteAccess};
use super::writer::{CounterAccess, SlotCounter, Writer};
use crate::alloc::Relocator;
use crate::error::{AllocationError, InsertError};
use crate::geometry::{FilterParameters, TableSize};
use crate::key::Entry;
use crate::memory::{TableBuffer, TableBytes};
use crate::overflow::{CounterSummary, Counters};
use crate::sys;
use crate::table::{PreparedSplit, Table, TableRef};

/// The storage of a [`Filter`](crate::Filter) that is changed through `&mut`.
pub struct Owned {
    pub(super) table: Table,
    /// It is `None` unless a counter exists.
    pub(super) counters: Option<Box<Counters>>,
    /// It can become negative if a forged file understated it.
    used_slot_count: i64,
    user_data: u64,
    sweep_tick: u64,
    pub(super) scan_cache: ScanCache,
    pub(super) page_trigger: PageTrigger,
}

impl Owned {
    pub(crate) fn new(table: Table, counters: Option<Box<Counters>>, metadata: Metadata) -> Self {
        let counters = counters.filter(|counters| !counters.is_empty());
        let Metadata { used_slot_count, user_data, sweep_tick } = metadata;
        let used_slot_count = used_slot_count.cast_signed();
        Self {
            table,
            counters,
            used_slot_count,
            user_data,
            sweep_tick,
            scan_cache: ScanCache::default(),
            page_trigger: PageTrigger::new(None),
        }
    }

    /// Creates empty contents. The table gets huge pages only when it has as many
    /// entries as base pages, at which point most of it is resident anyway.
    pub(crate) fn create_sparse(
        parameters: &FilterParameters,
        size: TableSize,
    ) -> Result<Self, AllocationError> {
        let table = Table::from_segments(parameters, size, |it| {
            TableBuffer::allocate_sparse(it.segment_bytes)
        })?;
        let page_trigger = PageTrigger::new(sys::count_base_pages(table.memory.get_heap_bytes()));
        Ok(Self { page_trigger, ..Self::new(table, None, Metadata::default()) })
    }

    /// Copies `snapshot` into a table of the same size.
    pub(crate) fn copy_from(
        parameters: &FilterParameters,
        snapshot: &Snapshot<'_>,
    ) -> Result<Self, InsertError> {
        Self::copy_and_grow(parameters, snapshot, snapshot.table.get_size())
    }

    /// Copies `snapshot` into a table that has at least `min_size`.
    pub(crate) fn copy_and_grow(
        parameters: &FilterParameters,
        snapshot: &Snapshot<'_>,
        min_size: TableSize,
    ) -> Result<Self, InsertError> {
        let table = snapshot.table.copy(parameters, min_size)?;
        let counters = Counters::copy_from(snapshot.counters, parameters.get_entry_id_bits())?;
        Ok(Self::new(table, counters, snapshot.metadata))
    }

    pub(crate) fn into_contents(self) -> Contents {
        Contents { metadata: self.get_metadata(), table: self.table, counters: self.counters }
    }

    pub(crate) fn set_user_data(&mut self, value: u64) {
        self.user_data = value;
    }

    pub(crate) fn get_table_heap_bytes(&self) -> usize {
        self.table.memory.get_heap_bytes()
    }

    pub(crate) fn get_counter_heap_bytes(&self) -> usize {
        self.counters.as_deref().map_or(0, Counters::get_heap_bytes)
    }

    pub(crate) fn relocate(&mut self, relocator: &mut impl Relocator) {
        self.table.memory.relocate(relocator);
        self.counters = self.counters.take().map(|counters| relocator.relocate_box(counters));
        self.counters.iter_mut().for_each(|counters| counters.relocate(relocator));
    }
}

impl ReadAccess for Owned {
    type Memory = TableBytes;

    #[inline(always)]
    fn read_table<R>(&self, mut lookup: impl FnMut(TableRef<'_, TableBytes>) -> R) -> R {
        lookup(self.table.as_ref())
    }

    fn count_copies(&self, entry: Entry) -> u32 {
        let get_counter = |counters: &Counters| {
            let id = self.table.geometry.addressing.get_entry_id(entry);
            counters.get_shard(id).get_count(id)
        };
        self.table
            .as_ref()
            .count_copies(entry)
            .saturating_add(self.counters.as_deref().map_or(0, get_counter))
    }

    fn block_writers(&self) -> SnapshotGuard<'_> {
        SnapshotGuard::new(self.get_snapshot(), None)
    }

    #[inline]
    fn get_metadata(&self) -> Metadata {
        Metadata {
            used_slot_count: self.used_slot_count.max(0).cast_unsigned(),
            user_data: self.user_data,
            sweep_tick: self.sweep_tick,
        }
    }

    fn summarize_counters(&self) -> CounterSummary {
        self.get_snapshot().counters.summarize()
    }

    fn get_counted_copies(&self) -> u64 {
        self.counters.as_deref().map_or(0, Counters::get_copy_count)
    }

    #[inline]
    fn get_heap_bytes(&self) -> usize {
        self.get_table_heap_bytes() + self.get_counter_heap_bytes()
    }
}

impl WriteAccess for Owned {
    type Memory = TableBytes;
    type Exclusive = Self;

    #[inline(always)]
    fn has_counters(&self) -> bool {
        self.counters.is_some()
    }

    #[inline(always)]
    fn lock_shared(&mut self) -> Writer<'_, TableBytes> {
        Writer {
            growth_trigger: self.table.growth_trigger,
            table: self.table.as_mut(),
            used_slots: SlotCounter::Owned(&mut self.used_slot_count),
            counters: CounterAccess::Owned(&mut self.counters),
            scan_cache: &self.scan_cache,
            page_trigger: &self.page_trigger,
            sweep_tick: self.sweep_tick,
        }
    }

    fn with_exclusive<R>(&mut self, action: impl FnOnce(&mut Self) -> R) -> R {
        action(self)
    }
}

impl ExclusiveAccess for Owned {
    #[inline]
    fn get_snapshot(&self) -> Snapshot<'_> {
        Snapshot {
            table: self.table.as_ref(),
            counters: self.counters.as_deref().map(Counters::as_view).unwrap_or_default(),
            metadata: self.get_metadata(),
            stored_checksums: None,
        }
    }

    fn replace_contents(
        &mut self,
        _: &FilterParameters,
        contents: Contents,
    ) -> Result<(), AllocationError> {
        let Contents { table, counters, metadata } = contents;
        *self = Self::new(table, counters, Metadata { user_data: self.user_data, ..metadata });
        Ok(())
    }

    fn prepare_split(
        &mut self,
        parameters: &FilterParameters,
    ) -> Result<PreparedSplit, AllocationError> {
        self.table.prepare_split(parameters)
    }

    fn commit_split(&mut self, parameters: &FilterParameters, split: PreparedSplit) {
        self.table.commit_split(parameters, split);
    }

    fn replace_counters(&mut self, counters: Box<Counters>) -> Writer<'_, TableBytes> {
        self.counters = Some(counters).filter(|counters| !counters.is_empty());
        self.lock_shared()
    }

    fn set_sweep_tick(&mut self, tick: u64) {
        self.sweep_tick = tick;
    }

    fn clear(&mut self) {
        self.table.clear();
        (self.counters, self.used_slot_count, self.scan_cache) = Default::default();
    }
}
