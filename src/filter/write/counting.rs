//! Counting mode, in which only an absent entry takes a slot, and further copies go to its counter.
//! A removal takes a copy from the counter first.

use arrayvec::ArrayVec;

use super::options::{BatchState, InsertOptions};
use super::plain;
use super::repeats::{increase_counter, try_increase_counter, try_increase_counter_by_id};
use crate::access::{ExclusiveAccess, WriteAccess, Writer};
use crate::error::{Error, InsertError};
use crate::filter::batch::Chunk;
use crate::filter::context::FilterContext;
use crate::geometry::FilterParameters;
use crate::key::{Entry, KeyBatch};
use crate::memory::TableMemory;
use crate::table::{BatchInsertOptions, DuplicateRule, EntryChunk, MAX_CHUNK_LEN};

/// How many keys ahead a batch prefetches counters.
const PREFETCH_DISTANCE: usize = 8;

/// Returns whether the entry was stored.
#[inline(never)]
pub fn insert(
    parameters: &FilterParameters,
    access: &mut impl WriteAccess,
    entry: Entry,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    let if_absent = InsertOptions { rule: DuplicateRule::Skip, ..options };
    // It repeats only if another thread removes the entry between the two steps.
    while !plain::insert(parameters, access, entry, if_absent)? {
        if options.rule == DuplicateRule::Skip {
            return Ok(false);
        }
        let is_counted = try_increase_counter(&mut access.lock_shared(), entry, 1)?;
        if is_counted || count_exclusively(parameters, access, entry)? {
            break;
        }
    }
    Ok(true)
}

/// Counts a copy of `entry` even if that needs the first counter. Returns false if it is absent.
#[cold]
fn count_exclusively(
    parameters: &FilterParameters,
    access: &mut impl WriteAccess,
    entry: Entry,
) -> Result<bool, InsertError> {
    access.with_exclusive(|access| match access.get_snapshot().table.contains(entry) {
        true => increase_counter(parameters, access, entry, 1).map(|()| true),
        false => Ok(false),
    })
}

/// Inserts the absent entries of a prefix of `chunk`, and then counts the others. Returns the
/// length of that prefix.
#[inline(never)]
pub fn insert_chunk(
    parameters: &FilterParameters,
    access: &mut impl WriteAccess,
    chunk: &mut Chunk<'_>,
    state: &mut BatchState,
) -> usize {
    if state.options.rule == DuplicateRule::Skip {
        return plain::insert_chunk(parameters, access, chunk, state);
    }
    let (Chunk { keys, results, deferred }, mut writer) = (chunk, access.lock_shared());
    writer.request_huge_pages(keys.len());
    let keys = keys.slice(0, plain::count_batched_keys(&writer, keys));
    if keys.len() == 0 {
        return 0;
    }
    let (mut entry_chunk, mut is_new) = (EntryChunk::new(), [false; MAX_CHUNK_LEN]);
    let entries = &*entry_chunk.fill(writer.table.geometry, &keys);
    let options = BatchInsertOptions {
        rule: DuplicateRule::Skip,
        stops_at_failure: true,
        max_reordered_count: state.options.count_guaranteed_slots(parameters, &writer),
    };
    let (batch, used_slots) = (KeyBatch::from_entries(entries), writer.used_slots.as_accumulator());
    let len = writer
        .table
        .insert_batch(&batch, options, &mut is_new, deferred, used_slots)
        .processed_count;
    // A deferred entry has no slot yet, so it must not get a counter.
    deferred.iter().for_each(|&index| is_new[index as usize] = true);

    let failed_indices = count_repeats(&mut writer, entries, &is_new[..len]);
    drop(writer);

    state.stored_count += len - failed_indices.len() - deferred.len();
    results.iter_mut().take(len).for_each(|result| *result = true);
    for index in failed_indices.into_iter().map(usize::from) {
        let is_stored = !state.has_stopped()
            && state.record(insert(parameters, access, entries[index], state.options));
        results.get_mut(index).into_iter().for_each(|result| *result = is_stored);
    }
    len
}

/// Counts the entries that are not new. Returns the indices of those that need the slow path.
#[inline(never)]
fn count_repeats<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    entries: &[Entry],
    is_new: &[bool],
) -> ArrayVec<u16, MAX_CHUNK_LEN> {
    let (mut indices, mut repeat_count) = ([0u16; MAX_CHUNK_LEN], 0);
    for (index, &is_new) in is_new.iter().enumerate() {
        indices[repeat_count] = index as u16;
        repeat_count += usize::from(!is_new);
    }
    let (indices, addressing) = (&indices[..repeat_count], writer.table.geometry.addressing);
    let ids: ArrayVec<u64, MAX_CHUNK_LEN> =
        indices.iter().map(|&index| addressing.get_entry_id(entries[usize::from(index)])).collect();
    let mut failed_indices = ArrayVec::new();
    for (position, (&index, &id)) in indices.iter().zip(&ids).enumerate() {
        if let Some(&later_id) = ids.get(position + PREFETCH_DISTANCE) {
            writer.counters.prefetch(later_id);
        }
        if try_increase_counter_by_id(writer, entries[usize::from(index)], id, 1) != Ok(true) {
            failed_indices.push(index);
        }
    }
    failed_indices
}

#[inline(never)]
pub fn remove(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    entry: Entry,
) -> Result<bool, Error> {
    let mut writer = access.lock_shared();
    context.require_removable()?;
    Ok(remove_copies(&mut writer, entry, 1) == 1)
}

/// Removes at most `copy_count` copies of `entry`, and returns how many that was.
#[inline(always)]
pub fn remove_copies<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    entry: Entry,
    copy_count: u32,
) -> u32 {
    let (id, table) = (writer.table.geometry.addressing.get_entry_id(entry), &mut writer.table);
    let mut remove_from_table =
        |count: u32| (0..count).take_while(|_| table.remove(entry)).count() as u32;
    // The shard stays locked, so that no thread increments the counter of a vanishing entry.
    let counts = writer.counters.with_shard(id, |shard| {
        let from_counter = shard.decrease(id, copy_count);
        (from_counter, remove_from_table(copy_count - from_counter))
    });
    let (from_counter, from_table) = counts.unwrap_or_else(|| (0, remove_from_table(copy_count)));
    writer.record_removals(from_table.into());
    from_counter + from_table
}

/// Shortens `keys` to one chunk, decrements their counters, and then removes the other entries from
/// the table. Returns the number of removed keys.
#[inline(never)]
pub fn remove_chunk<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    keys: &mut KeyBatch<'_>,
    results: &mut [bool],
) -> usize {
    *keys = keys.slice(0, MAX_CHUNK_LEN);
    let mut chunk = EntryChunk::new();
    let (entries, addressing) =
        (chunk.fill(writer.table.geometry, keys), writer.table.geometry.addressing);
    let ids: ArrayVec<u64, MAX_CHUNK_LEN> =
        entries.iter().map(|&entry| addressing.get_entry_id(entry)).collect();
    let (mut table_indices, mut table_len) = ([0u16; MAX_CHUNK_LEN], 0);
    for (index, &id) in ids.iter().enumerate() {
        if let Some(&later_id) = ids.get(index + PREFETCH_DISTANCE) {
            writer.counters.prefetch(later_id);
        }
        let is_counted = writer.counters.with_shard(
            id,
            #[inline(always)]
            |shard| shard.decrease(id, 1),
        ) == Some(1);
        (entries[table_len], table_indices[table_len]) = (entries[index], index as u16);
        table_len += usize::from(!is_counted);
    }

    let (batch, mut table_results) =
        (KeyBatch::from_entries(&entries[..table_len]), [false; MAX_CHUNK_LEN]);
    if M::IS_SHARED {
        // Each removal needs its shard's lock. The lookups before them overlap the cache misses.
        writer.table.as_ref().contains_batch(&batch, None, &mut table_results);
        for (&entry, result) in entries[..table_len].iter().zip(&mut table_results) {
            *result = remove_copies(writer, entry, 1) == 1;
        }
    } else {
        plain::remove_chunk(writer, &batch, &mut table_results);
    }

    results.iter_mut().take(keys.len()).for_each(|result| *result = true);
    let mut removed_count = keys.len();
    for (&index, _) in
        table_indices[..table_len].iter().zip(table_results).filter(|(_, is_removed)| !is_removed)
    {
        results.get_mut(usize::from(index)).into_iter().for_each(|result| *result = false);
        removed_count -= 1;
    }
    removed_count
}
