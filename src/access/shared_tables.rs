//! The current table of a thread-safe filter, and its growth and replacement while readers use it.
//!
//! A reader can still be inside a table after it was replaced, so no table is freed before the
//! filter is. A retired table releases its pages, and is reused for the next table of its fold.
//! After a lookup, the reader validates that neither the table nor its split index has changed.

use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::alloc;
use crate::error::AllocationError;
use crate::geometry::{FilterParameters, TableSize};
use crate::memory::{
    BucketMemory, SeqlockMemory, SharedSegments, TableBuffer, TableBytes, TableMemory,
};
use crate::sync::{AtomicU64, fence, is_fault_injected};
use crate::table::{PreparedSplit, Table, TableGeometry, TableMut, TableRef};

/// The low byte of [`SharedTables::current`] indexes the tables, and the rest counts the changes.
const INDEX_MASK: u64 = 0xff;
/// Each fold has two tables, so that a table can be replaced with one of the same size. A table
/// splits into the one that is this far before it, which owns the segments of the new buckets.
const TABLES_PER_FOLD: usize = 2;

pub struct SharedTable {
    geometry: TableGeometry,
    memory: SeqlockMemory,
    sweep_tick: AtomicU64,
    /// Only writers read it.
    growth_trigger: std::sync::atomic::AtomicU64,
}

impl SharedTable {
    /// See [`SharedSegments::new`] for `source`.
    fn new(
        parameters: &FilterParameters,
        fold: u32,
        source: Option<&mut TableBytes>,
    ) -> Result<Box<Self>, AllocationError> {
        let (allocation, geometry) =
            (alloc::allocate_box(MaybeUninit::uninit())?, TableGeometry::new(parameters, fold));
        let (segments, table_bytes) =
            (geometry.segments, parameters.get_table_bytes(TableSize::unsplit(fold)));
        let memory = SeqlockMemory::new(table_bytes, || {
            SharedSegments::new(
                segments.get_directory_len(),
                segments.get_split_segments().start,
                source,
            )
        })?;
        let (sweep_tick, growth_trigger) = (AtomicU64::new(0), 0.into());
        Ok(Box::write(allocation, Self { geometry, memory, sweep_tick, growth_trigger }))
    }

    #[inline(always)]
    pub fn get_growth_trigger(&self) -> u64 {
        self.growth_trigger.load(Relaxed)
    }

    fn set_size(&self, parameters: &FilterParameters, size: TableSize) {
        self.memory.segments.set_split_index(size.split_index);
        self.growth_trigger.store(parameters.get_growth_trigger(size), Relaxed);
    }

    #[inline(always)]
    pub fn as_ref(&self) -> TableRef<'_, SeqlockMemory> {
        TableRef { geometry: &self.geometry, memory: &self.memory }
    }

    #[inline(always)]
    pub fn get_sweep_tick(&self) -> u64 {
        self.sweep_tick.load(Acquire)
    }

    /// The caller must hold the writer lock in exclusive mode.
    pub fn set_sweep_tick(&self, tick: u64) {
        self.sweep_tick.store(tick, Release);
    }

    /// Runs `lookup` until no sweep has ended meanwhile. A new stamp with the old sweep tick would
    /// appear to have expired.
    #[inline(always)]
    pub fn read_with_sweep_tick<R>(
        &self,
        mut lookup: impl FnMut(TableRef<'_, SeqlockMemory>, u64) -> R,
    ) -> R {
        loop {
            let sweep_tick = self.get_sweep_tick();
            let result = lookup(self.as_ref(), sweep_tick);
            fence(Acquire);
            if self.sweep_tick.load(Relaxed) == sweep_tick || is_fault_injected("sweep_validation")
            {
                return result;
            }
        }
    }
}

/// Every method that changes it through `&self` needs the writer lock in exclusive mode.
pub struct SharedTables {
    tables: Box<[OnceLock<Box<SharedTable>>]>,
    current: AtomicU64,
}

impl SharedTables {
    /// Moves the memory out of `table`, unless it fails.
    pub fn take_from(
        parameters: &FilterParameters,
        table: &mut Table,
    ) -> Result<Self, AllocationError> {
        let index = TABLES_PER_FOLD * table.geometry.get_fold() as usize;
        let len = TABLES_PER_FOLD * (parameters.max_fold as usize + 1);
        let tables = alloc::collect_boxed(len, std::iter::repeat_with(OnceLock::new))?;
        let tables = Self { tables, current: AtomicU64::new(index as u64) };
        tables.install(parameters, index, table)?;
        Ok(tables)
    }

    /// Returns the current table, and frees the retired ones.
    pub fn into_current(mut self) -> Table {
        let index = self.get_current_index();
        let mut take_table =
            |index: usize| *self.tables[index].take().expect("the table is in use");
        let SharedTable { geometry, memory, growth_trigger, .. } = take_table(index);
        let (memory, growth_trigger) = (memory.segments.into_bytes(), growth_trigger.into_inner());
        let mut table = Table { geometry, memory, growth_trigger };
        table.free_consumed_segments();
        let used_count = count_used_split_segments(table.as_ref());
        if used_count > 0 {
            let mut owner = take_table(index - TABLES_PER_FOLD).memory.segments.into_bytes();
            for (owner_index, index) in (0..used_count).zip(geometry.segments.get_split_segments())
            {
                table.memory.replace_segment(index, owner.take_segment(owner_index));
            }
        }
        table
    }

    #[inline(always)]
    fn get_table(&self, index: usize) -> &SharedTable {
        self.tables[index].get().expect("a table is created before it is used")
    }

    #[inline(always)]
    fn get_current_index(&self) -> usize {
        (self.current.load(Relaxed) & INDEX_MASK) as usize
    }

    /// The caller must hold the writer lock, so that the table stays current.
    #[inline(always)]
    pub fn get_current(&self) -> &SharedTable {
        self.get_table(self.get_current_index())
    }

    #[inline(always)]
    pub fn read<R>(&self, mut lookup: impl FnMut(&SharedTable) -> R) -> R {
        loop {
            let current = self.current.load(Acquire);
            let result = lookup(self.get_table((current & INDEX_MASK) as usize));
            fence(Acquire);
            if self.current.load(Relaxed) == current || is_fault_injected("table_validation") {
                return result;
            }
        }
    }

    fn create_table(
        &self,
        parameters: &FilterParameters,
        index: usize,
        source: Option<&mut TableBytes>,
    ) -> Result<&SharedTable, AllocationError> {
        if self.tables[index].get().is_none() {
            let table = SharedTable::new(parameters, (index / TABLES_PER_FOLD) as u32, source)?;
            self.tables[index].get_or_init(|| table);
        }
        Ok(self.get_table(index))
    }

    /// Moves the memory out of `source` into the table at `index`, unless it fails.
    fn install(
        &self,
        parameters: &FilterParameters,
        index: usize,
        source: &mut Table,
    ) -> Result<(), AllocationError> {
        let size = source.as_ref().get_size();
        if size.split_index > 0 {
            self.create_table(parameters, index - TABLES_PER_FOLD, None)?;
        }
        let table = self.create_table(parameters, index, Some(&mut source.memory))?;
        for extent in source.as_ref().iterate_extents() {
            let buffer = source.memory.take_segment(extent.segment_index);
            self.store_segment(
                index,
                extent.segment_index,
                Some(buffer).filter(|it| !it.is_empty()),
            );
        }
        table.set_size(parameters, size);
        Ok(())
    }

    /// Makes a segment available in the table at `index`, with the contents of `buffer` if there is one.
    #[allow(unsafe_code)]
    fn store_segment(&self, index: usize, segment_index: usize, buffer: Option<TableBuffer>) {
        let table = self.get_table(index);
        let owner_index =
            segment_index.checked_sub(table.geometry.segments.get_split_segments().start);
        let owner = owner_index.map_or(table, |_| self.get_table(index - TABLES_PER_FOLD));
        // SAFETY: the exclusive lock excludes other writers, and `self` keeps both tables.
        unsafe {
            if let Some(buffer) = buffer {
                owner.memory.segments.store_segment(owner_index.unwrap_or(segment_index), buffer);
            }
            if let Some(owner_index) = owner_index {
                table.memory.segments.link_segment(
                    segment_index,
                    &owner.memory.segments,
                    owner_index,
                );
            }
        }
    }

    /// Makes the table at `index` current, and makes the lookups in progress start again.
    fn publish(&self, index: usize) {
        self.current.store((self.current.load(Relaxed) | INDEX_MASK) + 1 + index as u64, Release);
    }

    /// `before_publishing` runs when nothing can fail any more, and before any reader can see the
    /// new table.
    pub fn replace(
        &self,
        parameters: &FilterParameters,
        mut table: Table,
        sweep_tick: u64,
        before_publishing: impl FnOnce(),
    ) -> Result<(), AllocationError> {
        let (old_table, old_index) = (self.get_current(), self.get_current_index());
        let index = TABLES_PER_FOLD * table.geometry.get_fold() as usize
            + (old_index + 1) % TABLES_PER_FOLD;
        self.install(parameters, index, &mut table)?;
        self.get_table(index).set_sweep_tick(sweep_tick);
        before_publishing();
        self.publish(index);
        for extent in old_table.as_ref().iterate_extents() {
            old_table.memory.segments.release_segment(extent.segment_index);
        }
        Ok(())
    }

    pub fn prepare_split(
        &self,
        parameters: &FilterParameters,
    ) -> Result<PreparedSplit, AllocationError> {
        let owner =
            self.create_table(parameters, self.get_current_index() - TABLES_PER_FOLD, None)?;
        let table = self.get_current().as_ref();
        let first_index = table.geometry.segments.get_split_segments().start;
        PreparedSplit::new(table, |index| owner.memory.segments.has_segment(index - first_index))
    }

    pub fn commit_split(&self, parameters: &FilterParameters, split: PreparedSplit) {
        let (table, index) = (self.get_current(), self.get_current_index());
        let (segments, size) = (&table.geometry.segments, table.as_ref().get_size());
        let next_size = parameters.get_next_size(size);
        self.store_segment(
            index,
            segments.get_destination(size.split_index).segment_index,
            split.segment,
        );
        TableMut::<SeqlockMemory> { geometry: &table.geometry, memory: &table.memory }
            .write_split_buckets(next_size);

        let (next_index, consumed_count) = match next_size.split_index {
            0 => (index - TABLES_PER_FOLD, segments.get_split_segments().start),
            split_index => (index, segments.get_consumed_segments(split_index).end),
        };
        let next_table = self.get_table(next_index);
        next_table.set_sweep_tick(table.get_sweep_tick());
        next_table.set_size(parameters, next_size);
        self.publish(next_index);
        for index in segments.get_consumed_segments(size.split_index).end..consumed_count {
            table.memory.segments.release_segment(index);
        }
        next_table.as_ref().collapse_latest_page();
    }

    pub fn clear(&self) {
        let table = self.get_current().as_ref();
        table
            .iterate_extents()
            .for_each(|it| table.memory.segments.clear_segment(it.segment_index));
    }

    pub fn get_heap_bytes(&self) -> usize {
        let current_index = (self.current.load(Acquire) & INDEX_MASK) as usize;
        let current = self.get_table(current_index).as_ref();
        let consumed_segments =
            current.geometry.segments.get_consumed_segments(current.memory.get_split_index());
        let table_bytes = self.tables.iter().enumerate().filter_map(|(index, table)| {
            let used_segments = match current_index.wrapping_sub(index) {
                0 => consumed_segments.end..usize::MAX,
                TABLES_PER_FOLD => 0..count_used_split_segments(current),
                _ => 0..0,
            };
            Some(size_of::<SharedTable>() + table.get()?.memory.get_heap_bytes(used_segments))
        });
        size_of_val(&*self.tables) + table_bytes.sum::<usize>()
    }
}

fn count_used_split_segments<M: TableMemory>(table: TableRef<'_, M>) -> usize {
    let indices = table.geometry.segments.get_split_segments();
    table.iterate_extents().take_while(|it| indices.contains(&it.segment_index)).count()
}
