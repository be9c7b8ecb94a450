//! Moving copies of repeated keys between the table and the overflow counters.
//!
//! The table keeps at least one copy of every entry that has a counter, so lookups never read the
//! counters. With threads, that invariant holds because an increment and a removal both hold the
//! lock of the entry's counter shard while they read or change the table.

use crate::access::{ExclusiveAccess, Metadata, Snapshot, Writer};
use crate::error::InsertError;
use crate::geometry::{FilterParameters, Sample};
use crate::key::{Entry, KeyBatch};
use crate::memory::TableMemory;
use crate::overflow::Counters;
use crate::table::{MAX_CHUNK_LEN, Selection};

/// Adds `copy_count` to the counter of an entry that was just seen in the table. Returns false if
/// the counters are not allocated, or if another thread has removed the entry since.
#[inline(always)]
pub fn try_increase_counter<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    entry: Entry,
    copy_count: u32,
) -> Result<bool, InsertError> {
    let id = writer.table.geometry.addressing.get_entry_id(entry);
    try_increase_counter_by_id(writer, entry, id, copy_count)
}

#[inline(always)]
pub fn try_increase_counter_by_id<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    entry: Entry,
    id: u64,
    copy_count: u32,
) -> Result<bool, InsertError> {
    let table = writer.table.as_ref();
    let result = writer.counters.with_shard(
        id,
        #[inline(always)]
        |shard| {
            if M::IS_SHARED && !table.contains(entry) {
                return Ok(false);
            }
            shard.increase(id, copy_count, || table.count_copies(entry)).map(|()| true)
        },
    );
    result.unwrap_or(Ok(false))
}

/// Adds `copy_count` to the counter of an entry in the table, and starts counting mode if necessary.
pub fn increase_counter(
    parameters: &FilterParameters,
    access: &mut impl ExclusiveAccess,
    entry: Entry,
    copy_count: u32,
) -> Result<(), InsertError> {
    if try_increase_counter(&mut access.lock_shared(), entry, copy_count)? {
        return Ok(());
    }
    let snapshot = access.get_snapshot();
    let (mut counters, id) = (
        Counters::new(parameters.get_entry_id_bits())?,
        snapshot.table.geometry.addressing.get_entry_id(entry),
    );
    counters.get_shard_mut(id).increase(id, copy_count, || snapshot.table.count_copies(entry))?;
    access.reserve_counters()?;
    access.replace_counters(counters);
    Ok(())
}

/// Counts the surplus copies in the buckets that represent the table.
pub fn sample_table(parameters: &FilterParameters, access: &mut impl ExclusiveAccess) -> Sample {
    let Snapshot { table, metadata: Metadata { used_slot_count, .. }, .. } = access.get_snapshot();
    let total_bucket_count = table.get_bucket_count();
    let bucket_count = parameters.get_sampled_bucket_count(total_bucket_count);
    let cached_count = access.lock_shared().scan_cache.get_surplus_count(used_slot_count);
    let surplus_count =
        cached_count.unwrap_or_else(|| access.get_snapshot().table.count_surplus(0..bucket_count));
    access.lock_shared().scan_cache.set_surplus_count(used_slot_count, surplus_count);
    let entry_count =
        u128::from(used_slot_count) * u128::from(bucket_count) / u128::from(total_bucket_count);
    Sample { entry_count: entry_count as u64, surplus_count }
}

/// A prepared move of every surplus copy from the table to the counters. Dropping it changes nothing.
pub struct Consolidation {
    counters: Box<Counters>,
}

impl Consolidation {
    /// Makes every allocation that [`Self::commit`] needs.
    pub fn prepare(
        parameters: &FilterParameters,
        access: &mut impl ExclusiveAccess,
    ) -> Result<Self, InsertError> {
        let (snapshot, id_bits) = (access.get_snapshot(), parameters.get_entry_id_bits());
        let mut counters = Counters::copy_from(snapshot.counters, id_bits)?
            .map_or_else(|| Counters::new(id_bits), Ok)?;
        snapshot.table.for_each_entry_chunk(Selection::Surplus, |entries| {
            let addressing = &snapshot.table.geometry.addressing;
            entries
                .iter()
                .try_for_each(|&entry| counters.increase(addressing.get_entry_id(entry), 1))
        })?;
        access.reserve_counters()?;
        Ok(Self { counters })
    }

    /// Since [`Self::prepare`], the table may have gained only entries that it did not hold.
    pub fn commit(self, access: &mut impl ExclusiveAccess) {
        // The counters grow first, so that a concurrent count is never too low.
        let mut writer = access.replace_counters(self.counters);
        writer.scan_cache.clear();
        let (mut buckets, mut buffer) =
            (0..writer.table.as_ref().get_bucket_count(), [Entry::default(); MAX_CHUNK_LEN]);
        while !buckets.is_empty() {
            let surplus = writer.table.as_ref().collect_entries(
                Selection::Surplus,
                &mut buckets,
                &mut buffer,
            );
            writer.table.remove_batch(
                &KeyBatch::from_entries(surplus),
                &mut [],
                writer.used_slots.as_accumulator(),
            );
        }
    }
}
