//! The three levels of access to a filter's contents.

use super::contents::{Contents, Metadata, Snapshot, SnapshotGuard};
use super::writer::Writer;
use crate::error::AllocationError;
use crate::geometry::FilterParameters;
use crate::key::Entry;
use crate::memory::TableMemory;
use crate::overflow::{CounterSummary, Counters};
use crate::table::{PreparedSplit, TableRef};

/// Where a [`Filter`](crate::Filter) keeps its table: [`Owned`](crate::Owned),
/// [`Shared`](crate::Shared) or [`Stored`](crate::Stored).
#[allow(private_bounds, reason = "the trait is sealed")]
pub trait Storage: ReadAccess {}

impl<S: ReadAccess> Storage for S {}

pub(crate) trait ReadAccess {
    type Memory: TableMemory;

    /// Runs `lookup` without a lock, and runs it again if the table was replaced meanwhile.
    fn read_table<R>(&self, lookup: impl FnMut(TableRef<'_, Self::Memory>) -> R) -> R;

    /// Like [`Self::read_table`], and also passes the sweep tick that is valid for what `lookup` reads.
    #[inline(always)]
    fn read_expiring_table<R>(
        &self,
        mut lookup: impl FnMut(TableRef<'_, Self::Memory>, u64) -> R,
    ) -> R {
        self.read_table(|table| lookup(table, self.get_metadata().sweep_tick))
    }

    /// Returns the number of copies of `entry` in the table and in its counter.
    fn count_copies(&self, entry: Entry) -> u32;

    fn block_writers(&self) -> SnapshotGuard<'_>;

    /// Blocks other saves until the result is dropped, if the contents can change between them.
    fn lock_saves(&self) -> impl Sized {}

    /// The result is exact unless a write is in progress.
    fn get_metadata(&self) -> Metadata;

    /// Returns the sum of the counters. The result is exact unless a write is in progress.
    fn get_counted_copies(&self) -> u64;

    /// The result is exact unless a write is in progress. It does not wait for other snapshots.
    fn summarize_counters(&self) -> CounterSummary;

    /// Returns the size of the memory that the value owns or maps.
    fn get_heap_bytes(&self) -> usize;
}

/// Permits inserts and removals, possibly concurrently with other threads.
pub(crate) trait WriteAccess {
    type Memory: TableMemory;
    type Exclusive: ExclusiveAccess;

    /// Whether any counter exists. Another thread can change that at any time.
    fn has_counters(&self) -> bool;

    fn lock_shared(&mut self) -> Writer<'_, Self::Memory>;

    /// Runs `action` while no other thread writes.
    fn with_exclusive<R>(&mut self, action: impl FnOnce(&mut Self::Exclusive) -> R) -> R;
}

/// Permits changes to the whole filter. Only lookups run concurrently.
pub(crate) trait ExclusiveAccess: WriteAccess {
    fn get_snapshot(&self) -> Snapshot<'_>;

    /// Takes all but the user data of `contents`, in which no counter may be lower than it is
    /// now. A failure changes nothing.
    fn replace_contents(
        &mut self,
        parameters: &FilterParameters,
        contents: Contents,
    ) -> Result<(), AllocationError>;

    /// Makes the allocations for one step of growth. The table must not have its final size.
    fn prepare_split(
        &mut self,
        parameters: &FilterParameters,
    ) -> Result<PreparedSplit, AllocationError>;

    /// Takes that step. Since it was prepared, only the table's entries may have changed.
    fn commit_split(&mut self, parameters: &FilterParameters, split: PreparedSplit);

    /// Takes `counters`, in which none may be lower than it is now. Unless a counter exists, it must
    /// follow [`Self::reserve_counters`]. No `fork` separates it from the changes that the caller
    /// makes through the result.
    fn replace_counters(&mut self, counters: Box<Counters>) -> Writer<'_, Self::Memory>;

    /// Makes the allocation that [`Self::replace_counters`] needs.
    fn reserve_counters(&mut self) -> Result<(), AllocationError> {
        Ok(())
    }

    /// Every stamp in the table must stand for the same tick before and after this call.
    fn set_sweep_tick(&mut self, tick: u64);

    /// Removes every entry.
    fn clear(&mut self);
}
