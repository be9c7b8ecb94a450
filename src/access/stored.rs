//! Contents that are read in place from a serialized filter.

use std::ops::Deref;

use super::contents::{Checksums, Metadata, Snapshot, SnapshotGuard};
use super::traits::ReadAccess;
use crate::key::Entry;
use crate::overflow::{CounterSummary, CounterView, RecordFormat, Records};
use crate::sys::MappedFile;
use crate::table::{TableGeometry, TableRef};

/// The storage of a [`FilterView`](crate::FilterView).
pub struct Stored<'a> {
    pub(crate) geometry: TableGeometry,
    /// The table, followed by the counter section.
    pub(crate) body: StoredBytes<'a>,
    pub(crate) table_bytes: usize,
    pub(crate) counter_summary: CounterSummary,
    pub(crate) counter_format: RecordFormat,
    pub(crate) metadata: Metadata,
    pub(crate) checksums: Checksums,
}

pub enum StoredBytes<'a> {
    Borrowed(&'a [u8]),
    Mapped(MappedFile),
}

impl Deref for StoredBytes<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl Stored<'_> {
    #[inline(always)]
    fn get_table(&self) -> TableRef<'_, [u8]> {
        TableRef { geometry: &self.geometry, memory: &self.body[..self.table_bytes] }
    }

    fn get_snapshot(&self) -> Snapshot<'_> {
        let (bytes, len) =
            (&self.body[self.table_bytes..], self.counter_summary.counter_count as usize);
        let records = Records { bytes, len, format: self.counter_format };
        Snapshot {
            table: self.get_table(),
            counters: CounterView::Serialized(records, self.counter_summary),
            metadata: self.metadata,
            stored_checksums: Some(self.checksums),
        }
    }
}

impl ReadAccess for Stored<'_> {
    type Memory = [u8];

    #[inline(always)]
    fn read_table<R>(&self, mut lookup: impl FnMut(TableRef<'_, [u8]>) -> R) -> R {
        lookup(self.get_table())
    }

    fn count_copies(&self, entry: Entry) -> u32 {
        self.get_snapshot().count_copies(entry)
    }

    fn block_writers(&self) -> SnapshotGuard<'_> {
        SnapshotGuard::new(self.get_snapshot(), None)
    }

    fn get_metadata(&self) -> Metadata {
        self.metadata
    }

    fn summarize_counters(&self) -> CounterSummary {
        self.counter_summary
    }

    fn get_counted_copies(&self) -> u64 {
        self.counter_summary.copy_count
    }

    fn get_heap_bytes(&self) -> usize {
        match &self.body {
            StoredBytes::Borrowed(_) => 0,
            StoredBytes::Mapped(map) => map.len(),
        }
    }
}
