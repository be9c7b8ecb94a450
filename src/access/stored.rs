//! Contents that are read in place from a serialized filter.

use std::ops::Deref;

use super::contents::{Checksums, Metadata, Snapshot, SnapshotGuard};
use super::traits::ReadAccess;
use crate::error::AllocationError;
use crate::geometry::{FilterParameters, TableSize};
use crate::key::Entry;
use crate::memory::TableBytes;
use crate::overflow::{CounterSummary, CounterView, RecordFormat, Records};
use crate::sys::MappedFile;
use crate::table::{TableGeometry, TableRef};

/// The storage of a [`FilterView`](crate::FilterView).
pub struct Stored<'a> {
    geometry: TableGeometry,
    /// Its segments point into `body`.
    memory: TableBytes,
    /// The table, followed by the counter section.
    body: StoredBytes<'a>,
    table_bytes: usize,
    description: StoredDescription,
}

/// What the header says about the body of a serialized filter.
pub struct StoredDescription {
    pub size: TableSize,
    pub counter_summary: CounterSummary,
    pub counter_format: RecordFormat,
    pub metadata: Metadata,
    pub checksums: Checksums,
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

impl<'a> Stored<'a> {
    #[allow(unsafe_code)]
    pub(crate) fn new(
        parameters: &FilterParameters,
        description: StoredDescription,
        body: StoredBytes<'a>,
    ) -> Result<Self, AllocationError> {
        let (size, mut offset) = (description.size, 0);
        let (geometry, table_bytes) =
            (TableGeometry::new(parameters, size.fold), parameters.get_table_bytes(size));
        // A segment can extend beyond its extent, over bytes that no lookup reads from it. Those
        // before the first unsplit bucket exist, because the split buckets take more space.
        let segments = geometry.segments.iterate_extents(size.split_index).map(|extent| {
            let start = offset - extent.range.start;
            offset = start + extent.range.end;
            let end = table_bytes.min(start + extent.segment_bytes);
            (extent.segment_index, &body[start as usize..end as usize])
        });
        // SAFETY: the bytes are outside `body` itself and live as long as it does. The result holds
        // it, and lends `memory` only by shared reference.
        let memory =
            unsafe { TableBytes::borrow(geometry.segments.get_directory_len(), segments) }?;
        memory.store_split_index(size.split_index);
        Ok(Self { geometry, memory, body, table_bytes: table_bytes as usize, description })
    }

    #[inline(always)]
    fn get_table(&self) -> TableRef<'_, TableBytes> {
        TableRef { geometry: &self.geometry, memory: &self.memory }
    }

    fn get_snapshot(&self) -> Snapshot<'_> {
        let (bytes, len) = (
            &self.body[self.table_bytes..],
            self.description.counter_summary.counter_count as usize,
        );
        let records = Records { bytes, len, format: self.description.counter_format };
        Snapshot {
            table: self.get_table(),
            counters: CounterView::Serialized(records, self.description.counter_summary),
            metadata: self.description.metadata,
            stored_checksums: Some(self.description.checksums),
        }
    }
}

impl ReadAccess for Stored<'_> {
    type Memory = TableBytes;

    #[inline(always)]
    fn read_table<R>(&self, mut lookup: impl FnMut(TableRef<'_, TableBytes>) -> R) -> R {
        lookup(self.get_table())
    }

    fn count_copies(&self, entry: Entry) -> u32 {
        self.get_snapshot().count_copies(entry)
    }

    fn block_writers(&self) -> SnapshotGuard<'_> {
        SnapshotGuard::new(self.get_snapshot(), None)
    }

    fn get_metadata(&self) -> Metadata {
        self.description.metadata
    }

    fn summarize_counters(&self) -> CounterSummary {
        self.description.counter_summary
    }

    fn get_counted_copies(&self) -> u64 {
        self.description.counter_summary.copy_count
    }

    fn get_heap_bytes(&self) -> usize {
        self.memory.get_heap_bytes()
            + match &self.body {
                StoredBytes::Borrowed(_) => 0,
                StoredBytes::Mapped(map) => map.len(),
            }
    }
}
