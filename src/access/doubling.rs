//! Write access to owned contents whose doubled table is being built in steps.

use super::contents::{Contents, Snapshot};
use super::owned::Owned;
use super::traits::{ExclusiveAccess, WriteAccess};
use super::writer::Writer;
use crate::error::AllocationError;
use crate::key::Entry;
use crate::memory::{LoggedBytes, LoggedBytesMut, WriteLog};
use crate::overflow::Counters;
use crate::table::{Doubling, DuplicateRule, InsertOutcome, TableMut};

/// Repeats its writes in the doubled table when it is dropped. If they are too many, it frees that
/// table instead.
pub struct DoublingAccess<'a> {
    contents: &'a mut Owned,
    doubling: &'a mut Option<Box<Doubling>>,
    log: WriteLog,
}

impl<'a> DoublingAccess<'a> {
    #[inline]
    pub fn new(contents: &'a mut Owned, doubling: &'a mut Option<Box<Doubling>>) -> Self {
        Self { contents, doubling, log: Some(Default::default()) }
    }

    fn apply_log(&mut self) {
        match (&mut self.log, &mut *self.doubling) {
            (Some(indices), Some(doubling)) => {
                doubling.update_buckets(self.contents.table.as_ref(), indices);
                indices.clear();
            }
            _ => *self.doubling = None,
        }
    }
}

impl Drop for DoublingAccess<'_> {
    fn drop(&mut self) {
        self.apply_log();
    }
}

impl WriteAccess for DoublingAccess<'_> {
    type Memory = LoggedBytes;
    type Exclusive = Self;

    fn has_counters(&self) -> bool {
        self.contents.has_counters()
    }

    #[inline(always)]
    fn lock_shared(&mut self) -> Writer<'_, LoggedBytes> {
        let Writer { table, used_slots, counters, scan_cache, page_trigger, sweep_tick } =
            self.contents.lock_shared();
        let memory = LoggedBytesMut { bytes: table.memory, log: &mut self.log };
        let table = TableMut { geometry: table.geometry, memory };
        Writer { table, used_slots, counters, scan_cache, page_trigger, sweep_tick }
    }

    fn with_exclusive<R>(&mut self, action: impl FnOnce(&mut Self) -> R) -> R {
        action(self)
    }
}

impl ExclusiveAccess for DoublingAccess<'_> {
    fn get_snapshot(&self) -> Snapshot<'_> {
        self.contents.get_snapshot()
    }

    fn replace_contents(&mut self, contents: Contents) -> Result<(), AllocationError> {
        *self.doubling = None;
        self.contents.replace_contents(contents)
    }

    fn try_finish_doubling(&mut self, entry: Entry, rule: DuplicateRule) -> bool {
        self.apply_log();
        let Some(doubling) = self.doubling.take() else { return false };
        let mut table = doubling.finish(self.contents.table.as_ref());
        let is_inserted = table.as_mut().insert(entry, rule) == InsertOutcome::Inserted;
        if is_inserted {
            self.contents.replace_table(table);
            *self.contents.lock_shared().used_slots.as_accumulator() += 1;
        }
        is_inserted
    }

    fn replace_counters(&mut self, counters: Box<Counters>) -> Writer<'_, LoggedBytes> {
        self.contents.replace_counters(counters);
        self.lock_shared()
    }

    fn set_sweep_tick(&mut self, tick: u64) {
        self.contents.set_sweep_tick(tick);
    }

    fn clear(&mut self) {
        *self.doubling = None;
        self.contents.clear();
    }
}
