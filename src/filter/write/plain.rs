//! Plain mode, in which each copy of an entry takes a slot. The other modes build on it.

use super::options::{BatchState, InsertOptions};
use super::policy::{insert_slow_path, try_insert};
use crate::access::{WriteAccess, Writer};
use crate::error::InsertError;
use crate::filter::batch::Chunk;
use crate::geometry::FilterParameters;
use crate::key::{Entry, KeyBatch};
use crate::memory::TableMemory;
use crate::table::BatchInsertOptions;

/// Returns whether the entry was stored.
#[inline(always)]
pub fn insert(
    parameters: &FilterParameters,
    access: &mut impl WriteAccess,
    entry: Entry,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    let result = try_insert(&mut access.lock_shared(), entry, options.rule);
    result.map_or_else(|| insert_slow_path(parameters, access, entry, options), Ok)
}

/// Inserts a prefix of `chunk`, and returns its length.
pub fn insert_chunk(
    parameters: &FilterParameters,
    access: &mut impl WriteAccess,
    chunk: &mut Chunk<'_>,
    state: &mut BatchState,
) -> usize {
    insert_blocks(parameters, &mut access.lock_shared(), chunk, state.options, state)
}

/// Inserts a prefix of `chunk` that does not pass the growth trigger, and returns its length.
#[inline(always)]
pub fn insert_blocks<M: TableMemory>(
    parameters: &FilterParameters,
    writer: &mut Writer<'_, M>,
    Chunk { keys, results, deferred }: &mut Chunk<'_>,
    options: InsertOptions,
    state: &mut BatchState,
) -> usize {
    writer.request_huge_pages(keys.len());
    let keys = keys.slice(0, count_batched_keys(writer, keys));
    if keys.len() == 0 {
        return 0;
    }
    let options = BatchInsertOptions {
        rule: options.rule,
        stops_at_failure: !options.rejects_immediately(parameters, writer),
        max_reordered_count: options.count_guaranteed_slots(parameters, writer),
    };
    let used_slots = writer.used_slots.as_accumulator();
    let result = writer.table.insert_batch(&keys, options, results, deferred, used_slots);
    state.stored_count += result.stored_count;
    if result.has_rejections {
        state.record(Err(InsertError::FULL));
    }
    result.processed_count
}

/// Returns how many of `keys` can be inserted in blocks without passing the growth trigger.
pub fn count_batched_keys<M: TableMemory>(writer: &Writer<'_, M>, keys: &KeyBatch<'_>) -> usize {
    let geometry = writer.table.geometry;
    let remaining_capacity = writer.growth_trigger.saturating_sub(writer.used_slots.get_count());
    geometry.get_batched_key_count(remaining_capacity.min(keys.len() as u64) as usize)
}

#[inline(always)]
pub fn remove<M: TableMemory>(writer: &mut Writer<'_, M>, entry: Entry) -> bool {
    let is_removed = writer.table.remove(entry);
    if is_removed {
        writer.record_removals(1);
    }
    is_removed
}

/// Returns the number of removed keys.
pub fn remove_chunk<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    keys: &KeyBatch<'_>,
    results: &mut [bool],
) -> usize {
    // In advance, in case hashing a key panics. Too many only cost another scan.
    writer.scan_cache.record_removals(keys.len() as u64);
    let accumulator = writer.used_slots.as_accumulator();
    let initial_value = *accumulator;
    writer.table.remove_batch(keys, results, accumulator);
    (initial_value - *accumulator) as usize
}
