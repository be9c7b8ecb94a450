//! The batch driver, which splits every batch into chunks, blocks and single keys.

use crate::arch::KEYS_PER_BLOCK;
use crate::key::{Entry, EntrySpace, KeyBatch};
use crate::table::{DeferredKeys, MIN_BATCH_SIZE};

/// A batch takes and releases its locks once per chunk, so that it delays no other thread for long.
const KEYS_PER_LOCK: usize = 4096;

/// Consecutive keys of a batch.
pub struct Chunk<'a> {
    pub keys: KeyBatch<'a>,
    /// It is empty, or starts at the first key.
    pub results: &'a mut [bool],
    pub deferred: DeferredKeys,
}

pub trait BatchOperation {
    /// Processes a prefix of `chunk` in blocks, and returns its length. It can overwrite the results
    /// after the prefix, and leave some keys of the prefix deferred.
    fn process_blocks(&mut self, chunk: &mut Chunk<'_>) -> usize;

    /// Processes a key that [`Self::process_blocks`] left, and returns its result.
    fn process_key(&mut self, entry: Entry) -> bool;
}

/// Applies `operation` to each key.
///
/// # Panics
/// If `results` and `keys` differ in length.
#[inline(always)]
#[track_caller]
pub fn run_batch(
    operation: &mut impl BatchOperation,
    entry_space: &EntrySpace,
    keys: &KeyBatch<'_>,
    results: Option<&mut [bool]>,
) {
    if let Some(results) = &results {
        assert_eq!(keys.len(), results.len(), "a batch needs one result for each key");
    }
    let (results, mut index) = (results.unwrap_or_default(), 0);
    while index < keys.len() {
        let chunk = keys.slice(index, KEYS_PER_LOCK);
        let chunk_end = index + chunk.len();
        if is_worth_batching(chunk.len()) {
            index += process_chunk(
                operation,
                entry_space,
                &chunk,
                results.get_mut(index..).unwrap_or_default(),
            );
        }
        // Either a short tail is left, or the next key may need the slow path.
        let scalar_end = if chunk_end - index < KEYS_PER_BLOCK { chunk_end } else { index + 1 };
        for index in index..scalar_end {
            process_key_at(operation, entry_space, keys, index, results);
        }
        index = scalar_end;
    }
}

/// Processes a prefix of `keys`, including the keys that its blocks defer, and returns its length.
#[inline(never)]
fn process_chunk(
    operation: &mut impl BatchOperation,
    entry_space: &EntrySpace,
    keys: &KeyBatch<'_>,
    results: &mut [bool],
) -> usize {
    let mut chunk = Chunk { keys: *keys, results, deferred: DeferredKeys::new() };
    let len = operation.process_blocks(&mut chunk);
    for &index in &chunk.deferred {
        process_key_at(operation, entry_space, keys, index as usize, chunk.results);
    }
    len
}

#[inline(always)]
fn process_key_at(
    operation: &mut impl BatchOperation,
    entry_space: &EntrySpace,
    keys: &KeyBatch<'_>,
    index: usize,
    results: &mut [bool],
) {
    let result = operation.process_key(keys.get_entry(entry_space, index));
    if let Some(output) = results.get_mut(index) {
        *output = result;
    }
}

#[inline(always)]
#[cfg_attr(false, mutants::skip)] // Changes only speed.
fn is_worth_batching(key_count: usize) -> bool {
    key_count >= MIN_BATCH_SIZE
}
