//! Contents that threads share.

use std::sync::atomic::Ordering::{Acquire, Release};

use super::contents::{Contents, Metadata, Snapshot, SnapshotGuard};
use super::owned::Owned;
use super::page_trigger::PageTrigger;
use super::scan_cache::ScanCache;
use super::shared_tables::{SharedTable, SharedTables};
use super::traits::{ExclusiveAccess, ReadAccess, WriteAccess};
use super::writer::{CounterAccess, SlotCounter, Writer};
use crate::error::{AllocationError, Error};
use crate::geometry::FilterParameters;
use crate::key::Entry;
use crate::memory::SeqlockMemory;
use crate::overflow::{CounterSummary, Counters, SharedCounters};
use crate::sync::{AtomicU64, ExclusiveGuard, OnceLock, SharedGuard, WriterLock};
use crate::table::{PreparedSplit, TableMut, TableRef};

const TABLE_BYTES_PER_LOCK_SHARD: u64 = 4096;
const MAX_LOCK_SHARD_COUNT: u64 = 16;

/// The storage of a [`SyncFilter`](crate::SyncFilter).
pub struct Shared {
    tables: SharedTables,
    writer_lock: WriterLock,
    user_data: AtomicU64,
    /// They are allocated only under the exclusive lock, so all writers agree on whether they exist.
    counters: OnceLock<Box<SharedCounters>>,
    entry_id_bits: u32,
    scan_cache: ScanCache,
    page_trigger: PageTrigger,
}

impl Shared {
    /// Moves the contents out of `owned`, which must then be dropped. A failure changes nothing.
    pub(crate) fn take_from(
        parameters: &FilterParameters,
        owned: &mut Owned,
    ) -> Result<Self, Error> {
        let Metadata { used_slot_count, user_data, sweep_tick } = owned.get_metadata();
        let shard_count = (parameters.get_table_bytes(parameters.get_final_size())
            / TABLE_BYTES_PER_LOCK_SHARD)
            .clamp(1, MAX_LOCK_SHARD_COUNT);
        let writer_lock = WriterLock::new(shard_count as usize, used_slot_count)?;
        let (counters, entry_id_bits) = (OnceLock::new(), parameters.get_entry_id_bits());
        if owned.counters.is_some() {
            let allocated = SharedCounters::new(entry_id_bits)?;
            counters.get_or_init(|| allocated);
        }
        let shared = Self {
            tables: SharedTables::take_from(parameters, &mut owned.table)?,
            writer_lock,
            user_data: AtomicU64::new(user_data),
            counters,
            entry_id_bits,
            scan_cache: std::mem::take(&mut owned.scan_cache),
            page_trigger: std::mem::replace(&mut owned.page_trigger, PageTrigger::new(None)),
        };
        shared.tables.get_current().set_sweep_tick(sweep_tick);
        shared.get_counters().inspect(|counters| counters.replace(owned.counters.take()));
        Ok(shared)
    }

    /// Moves the counters out, for [`Self::into_owned`]. A failure changes nothing.
    pub(crate) fn take_counters(&mut self) -> Result<Option<Box<Counters>>, AllocationError> {
        self.get_counters().map(SharedCounters::take).transpose()
    }

    pub(crate) fn into_owned(self, counters: Option<Box<Counters>>) -> Owned {
        let metadata = self.get_metadata();
        let mut owned = Owned::new(self.tables.into_current(), counters, metadata);
        (owned.scan_cache, owned.page_trigger) = (self.scan_cache, self.page_trigger);
        owned
    }

    #[inline(always)]
    fn get_counters(&self) -> Option<&SharedCounters> {
        self.counters.get().map(Box::as_ref)
    }

    fn allocate_counters(&self) -> Result<&SharedCounters, AllocationError> {
        if let Some(counters) = self.get_counters() {
            return Ok(counters);
        }
        let counters = SharedCounters::new(self.entry_id_bits)?;
        Ok(self.counters.get_or_init(|| counters))
    }

    pub(crate) fn set_user_data(&self, value: u64) {
        let _guard = self.writer_lock.lock_shared();
        self.user_data.store(value, Release);
    }

    #[inline(always)]
    fn create_writer<'a>(&'a self, guard: SharedGuard<'a>) -> Writer<'a, SeqlockMemory> {
        let table = self.tables.get_current();
        let TableRef { geometry, memory } = table.as_ref();
        Writer {
            table: TableMut { geometry, memory },
            used_slots: SlotCounter::Shared(guard),
            counters: CounterAccess::Shared(self.get_counters()),
            scan_cache: &self.scan_cache,
            page_trigger: &self.page_trigger,
            growth_trigger: table.get_growth_trigger(),
            sweep_tick: if geometry.has_stamps { table.get_sweep_tick() } else { 0 },
        }
    }

    /// # Safety
    /// No thread may change the filter while the result is in use.
    #[allow(unsafe_code)]
    unsafe fn create_snapshot(&self) -> Snapshot<'_> {
        let TableRef { geometry, memory } = self.tables.get_current().as_ref();
        // SAFETY: the caller excludes writers.
        let table = TableRef { geometry, memory: unsafe { memory.segments.as_bytes() } };
        // SAFETY: the caller excludes writers.
        let counters =
            self.get_counters().map(|counters| unsafe { counters.as_view() }).unwrap_or_default();
        Snapshot { table, counters, metadata: self.get_metadata(), stored_checksums: None }
    }
}

impl ReadAccess for Shared {
    type Memory = SeqlockMemory;

    #[inline(always)]
    fn read_table<R>(&self, mut lookup: impl FnMut(TableRef<'_, SeqlockMemory>) -> R) -> R {
        self.tables.read(
            #[inline(always)]
            |table| lookup(table.as_ref()),
        )
    }

    #[inline(always)]
    fn read_expiring_table<R>(
        &self,
        mut lookup: impl FnMut(TableRef<'_, SeqlockMemory>, u64) -> R,
    ) -> R {
        self.tables.read(|table| table.read_with_sweep_tick(&mut lookup))
    }

    fn count_copies(&self, entry: Entry) -> u32 {
        let count_in_table = || self.read_table(|table| table.count_copies(entry));
        // A copy enters its counter before it leaves the table, so the table must be read first.
        let table_count = count_in_table();
        let Some(counters) = self.get_counters() else { return table_count };
        let id = self.read_table(|table| table.geometry.addressing.get_entry_id(entry));
        counters.read_shard(id, |shard| count_in_table().saturating_add(shard.get_count(id)))
    }

    #[allow(unsafe_code)]
    fn block_writers(&self) -> SnapshotGuard<'_> {
        let guard = self.writer_lock.lock_exclusive();
        // SAFETY: the result owns `guard`, and lends the snapshot only for its own lifetime.
        SnapshotGuard::new(unsafe { self.create_snapshot() }, Some(guard))
    }

    fn lock_saves(&self) -> impl Sized {
        self.writer_lock.lock_saves()
    }

    fn get_metadata(&self) -> Metadata {
        Metadata {
            used_slot_count: self.writer_lock.get_used_slot_count(),
            user_data: self.user_data.load(Acquire),
            sweep_tick: self.tables.read(SharedTable::get_sweep_tick),
        }
    }

    fn summarize_counters(&self) -> CounterSummary {
        self.get_counters().map(SharedCounters::summarize).unwrap_or_default()
    }

    fn get_counted_copies(&self) -> u64 {
        self.get_counters().map_or(0, SharedCounters::get_copy_count)
    }

    fn get_heap_bytes(&self) -> usize {
        self.get_counters().map_or(0, SharedCounters::get_heap_bytes)
            + self.tables.get_heap_bytes()
            + self.writer_lock.get_heap_bytes()
    }
}

impl<'a> WriteAccess for &'a Shared {
    type Memory = SeqlockMemory;
    type Exclusive = ExclusiveWriter<'a>;

    #[inline(always)]
    fn has_counters(&self) -> bool {
        self.get_counters().is_some_and(|counters| !counters.is_empty())
    }

    #[inline(always)]
    fn lock_shared(&mut self) -> Writer<'_, SeqlockMemory> {
        self.create_writer(self.writer_lock.lock_shared())
    }

    fn with_exclusive<R>(&mut self, action: impl FnOnce(&mut ExclusiveWriter<'a>) -> R) -> R {
        action(&mut ExclusiveWriter { shared: self, guard: self.writer_lock.lock_exclusive() })
    }
}

/// The only writer of a shared filter.
pub struct ExclusiveWriter<'a> {
    shared: &'a Shared,
    guard: ExclusiveGuard<'a>,
}

impl WriteAccess for ExclusiveWriter<'_> {
    type Memory = SeqlockMemory;
    type Exclusive = Self;

    fn has_counters(&self) -> bool {
        self.shared.has_counters()
    }

    fn lock_shared(&mut self) -> Writer<'_, SeqlockMemory> {
        self.shared.create_writer(self.guard.block_fork())
    }

    fn with_exclusive<R>(&mut self, action: impl FnOnce(&mut Self) -> R) -> R {
        action(self)
    }
}

impl ExclusiveAccess for ExclusiveWriter<'_> {
    #[allow(unsafe_code)]
    fn get_snapshot(&self) -> Snapshot<'_> {
        // SAFETY: the guard excludes other writers. This one writes only through `&mut self`,
        // which it cannot have while the result borrows it.
        unsafe { self.shared.create_snapshot() }
    }

    fn replace_contents(
        &mut self,
        parameters: &FilterParameters,
        contents: Contents,
    ) -> Result<(), AllocationError> {
        let mut guard = self.guard.block_fork();
        let Metadata { used_slot_count, sweep_tick, .. } = contents.metadata;
        let counters =
            contents.counters.is_some().then(|| self.shared.allocate_counters()).transpose()?;
        // The new table can have fewer copies of an entry, so its counters must come first.
        self.shared.tables.replace(parameters, contents.table, sweep_tick, || {
            _ = counters.map(|it| it.replace(contents.counters))
        })?;
        self.shared.scan_cache.clear();
        guard.set_used_slot_count(used_slot_count);
        Ok(())
    }

    fn prepare_split(
        &mut self,
        parameters: &FilterParameters,
    ) -> Result<PreparedSplit, AllocationError> {
        let _guard = self.guard.block_fork();
        self.shared.tables.prepare_split(parameters)
    }

    fn commit_split(&mut self, parameters: &FilterParameters, split: PreparedSplit) {
        let _guard = self.guard.block_fork();
        self.shared.tables.commit_split(parameters, split);
    }

    fn replace_counters(&mut self, counters: Box<Counters>) -> Writer<'_, SeqlockMemory> {
        let guard = self.guard.block_fork();
        self.shared.get_counters().expect("the counters are reserved").replace(Some(counters));
        self.shared.create_writer(guard)
    }

    fn reserve_counters(&mut self) -> Result<(), AllocationError> {
        let _guard = self.guard.block_fork();
        self.shared.allocate_counters().map(drop)
    }

    fn set_sweep_tick(&mut self, tick: u64) {
        self.shared.tables.get_current().set_sweep_tick(tick);
    }

    fn clear(&mut self) {
        let mut guard = self.guard.block_fork();
        self.shared.tables.clear();
        self.shared.get_counters().inspect(|counters| counters.replace(None));
        self.shared.scan_cache.clear();
        guard.set_used_slot_count(0);
    }
}
