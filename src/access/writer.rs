//! The guard through which entries are inserted and removed.

use super::page_trigger::PageTrigger;
use super::scan_cache::ScanCache;
use crate::memory::TableMemory;
use crate::overflow::{CounterShard, Counters, SharedCounters};
use crate::sync::SharedGuard;
use crate::table::TableMut;

/// Guard that permits inserts and removals. The table is not resized while the guard exists.
pub struct Writer<'a, M: TableMemory> {
    pub table: TableMut<'a, M>,
    pub used_slots: SlotCounter<'a>,
    pub counters: CounterAccess<'a>,
    pub scan_cache: &'a ScanCache,
    pub(super) page_trigger: &'a PageTrigger,
    /// The number of used slots at which the next new entry makes the table grow.
    pub growth_trigger: u64,
    pub sweep_tick: u64,
}

impl<M: TableMemory> Writer<'_, M> {
    /// Accounts for `count` slots that were emptied.
    #[inline(always)]
    pub fn record_removals(&mut self, count: u64) {
        *self.used_slots.as_accumulator() -= count.cast_signed();
        self.scan_cache.record_removals(count);
    }

    /// Requests some huge pages if `key_count` more keys make a new table dense. Returns whether it did.
    #[inline(always)]
    pub fn request_huge_pages(&self, key_count: usize) -> bool {
        let is_due = self.page_trigger.is_due(|| self.used_slots.get_count() + key_count as u64);
        if is_due {
            self.page_trigger.convert_next_pages(self.table.as_ref());
        }
        is_due
    }

    /// Whether an insert must take the slow path, to consider growth or to request huge pages.
    #[inline(always)]
    pub fn has_reached_any_trigger(&self) -> bool {
        self.has_reached(self.growth_trigger.min(self.page_trigger.get()))
    }

    pub fn has_reached_growth_trigger(&self) -> bool {
        self.has_reached(self.growth_trigger)
    }

    #[inline(always)]
    fn has_reached(&self, trigger: u64) -> bool {
        match &self.used_slots {
            SlotCounter::Owned(count) => **count >= trigger.cast_signed(),
            SlotCounter::Shared(guard) => trigger < i64::MAX as u64 && guard.has_reached(trigger),
        }
    }
}

/// The count of used slots, which the writer adjusts after each change to the table.
pub enum SlotCounter<'a> {
    Owned(&'a mut i64),
    Shared(SharedGuard<'a>),
}

impl SlotCounter<'_> {
    pub fn get_count(&self) -> u64 {
        match self {
            Self::Owned(count) => (**count).max(0).cast_unsigned(),
            Self::Shared(guard) => guard.get_used_slot_count(),
        }
    }

    /// Returns the value to adjust. Only its changes are meaningful, because a shared filter
    /// accumulates them separately for each writer.
    #[inline(always)]
    pub fn as_accumulator(&mut self) -> &mut i64 {
        match self {
            Self::Owned(count) => count,
            Self::Shared(guard) => &mut guard.used_slot_delta,
        }
    }
}

/// A filter's counters, which are allocated with the first one. An owned filter frees them with the
/// last one. A shared filter keeps them, because a reader may be using their locks.
pub enum CounterAccess<'a> {
    Owned(&'a mut Option<Box<Counters>>),
    Shared(Option<&'a SharedCounters>),
}

impl CounterAccess<'_> {
    /// If this is false, no counter can appear while the writer exists.
    #[inline(always)]
    pub fn is_allocated(&self) -> bool {
        matches!(self, Self::Owned(Some(_)) | Self::Shared(Some(_)))
    }

    /// Whether any counter exists.
    pub fn has_any(&self) -> bool {
        match self {
            Self::Owned(counters) => counters.is_some(),
            Self::Shared(counters) => counters.is_some_and(|counters| !counters.is_empty()),
        }
    }

    /// Runs `action` on the shard of `id`, if the counters are allocated. Meanwhile no other thread
    /// changes the counter of `id`, or removes a copy of that entry from the table.
    #[inline(always)]
    pub fn with_shard<R>(
        &mut self,
        id: u64,
        action: impl FnOnce(&mut CounterShard) -> R,
    ) -> Option<R> {
        match self {
            Self::Shared(counters) => Some(counters.as_ref()?.with_shard(id, action)),
            Self::Owned(slot) => {
                let counters = slot.as_mut()?;
                let shard = counters.get_shard_mut(id);
                let result = action(shard);
                if shard.get_counter_count() == 0 && counters.is_empty() {
                    **slot = None;
                }
                Some(result)
            }
        }
    }

    /// Starts to load the counter of `id`, unless that would need a lock.
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch(&self, id: u64) {
        if let Self::Owned(Some(counters)) = self {
            counters.get_shard(id).prefetch(id);
        }
    }
}
