//! The current table of a thread-safe filter, and its replacement while readers use it.
//!
//! A reader can still be inside a table after it was replaced, so no table is freed before the
//! filter is. A retired table releases its pages, and is reused for the next table of its size.
//! After a lookup, the reader validates that its table is still the current one.

use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::alloc;
use crate::error::AllocationError;
use crate::memory::SeqlockMemory;
use crate::sync::{AtomicU64, fence, is_fault_injected};
use crate::table::{Table, TableGeometry, TableRef};

/// The low byte of [`SharedTables::current`] indexes the tables, and the rest counts replacements.
const INDEX_MASK: u64 = 0xff;

pub struct SharedTable {
    geometry: TableGeometry,
    memory: SeqlockMemory,
    sweep_tick: AtomicU64,
}

impl SharedTable {
    /// Moves the memory out of `table`, unless it fails.
    fn take_from(table: &mut Table) -> Result<Box<Self>, AllocationError> {
        let allocation = alloc::allocate_box(MaybeUninit::uninit())?;
        let memory = SeqlockMemory::take_from(&mut table.bytes)?;
        let sweep_tick = AtomicU64::new(0);
        Ok(Box::write(allocation, Self { geometry: table.geometry, memory, sweep_tick }))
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

pub struct SharedTables {
    /// Two for each fold, so that a table can be replaced with one of the same size.
    tables: Box<[OnceLock<Box<SharedTable>>]>,
    current: AtomicU64,
}

impl SharedTables {
    /// Moves the memory out of `table`, unless it fails.
    pub fn take_from(table: &mut Table, max_fold: u32) -> Result<Self, AllocationError> {
        let (index, len) = (2 * table.geometry.get_fold() as usize, 2 * (max_fold as usize + 1));
        let mut tables = alloc::collect_boxed(len, std::iter::repeat_with(OnceLock::new))?;
        tables[index] = SharedTable::take_from(table)?.into();
        Ok(Self { tables, current: AtomicU64::new(index as u64) })
    }

    /// Returns the current table, and frees the retired ones.
    pub fn into_current(mut self) -> Table {
        let table = self.tables[(self.current.load(Relaxed) & INDEX_MASK) as usize].take();
        let SharedTable { geometry, memory, .. } =
            *table.expect("the current table is initialized");
        Table { geometry, bytes: memory.into_buffer() }
    }

    #[inline(always)]
    fn get_table(&self, current: u64) -> &SharedTable {
        let table = self.tables[(current & INDEX_MASK) as usize].get();
        table.expect("a table is initialized before it becomes current")
    }

    /// The caller must hold the writer lock, so that the table stays current.
    #[inline(always)]
    pub fn get_current(&self) -> &SharedTable {
        self.get_table(self.current.load(Relaxed))
    }

    #[inline(always)]
    pub fn read<R>(&self, mut lookup: impl FnMut(&SharedTable) -> R) -> R {
        loop {
            let current = self.current.load(Acquire);
            let result = lookup(self.get_table(current));
            fence(Acquire);
            if self.current.load(Relaxed) == current || is_fault_injected("table_validation") {
                return result;
            }
        }
    }

    /// The caller must hold the writer lock in exclusive mode. `before_publishing` runs when
    /// nothing can fail any more, and before any reader can see the new table.
    pub fn replace(
        &self,
        mut table: Table,
        sweep_tick: u64,
        before_publishing: impl FnOnce(),
    ) -> Result<(), AllocationError> {
        let current = self.current.load(Relaxed);
        let mut index = 2 * u64::from(table.geometry.get_fold());
        index += u64::from(index == current & INDEX_MASK);
        let slot = &self.tables[index as usize];
        if let Some(retired) = slot.get() {
            // A late reader that sees one of these words must also see that its table was replaced.
            fence(Release);
            retired.memory.overwrite(table.bytes);
        } else {
            let table = SharedTable::take_from(&mut table)?;
            slot.get_or_init(|| table);
        }
        self.get_table(index).set_sweep_tick(sweep_tick);
        before_publishing();
        self.current.store((current | INDEX_MASK) + 1 + index, Release);
        self.get_table(current).memory.release_pages();
        Ok(())
    }

    pub fn get_heap_bytes(&self) -> usize {
        let current_index = (self.current.load(Relaxed) & INDEX_MASK) as usize;
        let table_bytes = self.tables.iter().enumerate().filter_map(|(index, table)| {
            Some(
                size_of::<SharedTable>()
                    + table.get()?.memory.get_heap_bytes(index != current_index),
            )
        });
        size_of_val(&*self.tables) + table_bytes.sum::<usize>()
    }
}
