//! A filter's contents, and a consistent, read-only view of them.

use crate::key::Entry;
use crate::memory::TableBytes;
use crate::overflow::{CounterView, Counters};
use crate::sync::ExclusiveGuard;
use crate::table::{Table, TableRef};

/// Contents that no storage holds.
pub struct Contents {
    pub table: Table,
    pub counters: Option<Box<Counters>>,
    pub metadata: Metadata,
}

/// The values that change with a filter and are stored beside its table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Metadata {
    pub used_slot_count: u64,
    pub user_data: u64,
    /// The tick to which the stamps of an expiring table are relative, or else 0.
    pub sweep_tick: u64,
}

#[derive(Clone, Copy)]
pub struct Checksums {
    pub table: u64,
    /// It is 0 if there are no counters.
    pub counters: u64,
}

#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub table: TableRef<'a, TableBytes>,
    pub counters: CounterView<'a>,
    pub metadata: Metadata,
    /// The checksums that were stored with a mapped or viewed filter, whose bytes can be damaged.
    pub stored_checksums: Option<Checksums>,
}

impl Snapshot<'_> {
    /// Returns the number of copies of `entry` in the table and in its counter.
    pub fn count_copies(&self, entry: Entry) -> u32 {
        let id = self.table.geometry.addressing.get_entry_id(entry);
        self.table.count_copies(entry).saturating_add(self.counters.get_count(id))
    }

    /// Returns the total number of copies of all entries.
    pub fn get_len(&self) -> u64 {
        self.metadata.used_slot_count.saturating_add(self.counters.summarize().copy_count)
    }
}

/// Keeps a snapshot valid by blocking the filter's writers, if it can have any.
pub struct SnapshotGuard<'a> {
    snapshot: Snapshot<'a>,
    _guard: Option<ExclusiveGuard<'a>>,
}

impl<'a> SnapshotGuard<'a> {
    pub(super) fn new(snapshot: Snapshot<'a>, guard: Option<ExclusiveGuard<'a>>) -> Self {
        Self { snapshot, _guard: guard }
    }

    pub fn get_snapshot(&self) -> Snapshot<'_> {
        self.snapshot
    }
}
