//! The write path: inserting and removing entries, one at a time or in batches.
//!
//! This file alone chooses the [`Mode`]. Each mode has its own file, and `policy` handles the
//! entries for which a mode's fast path finds no slot.

mod options;
mod repeats;

mod policy;

mod plain;

mod counting;
mod expiring;

pub use counting::remove_copies;
pub use expiring::{sweep, validate_ttl};
pub use options::InsertOptions;
pub use repeats::increase_counter;

use self::options::BatchState;
use super::batch::{BatchOperation, Chunk, run_batch};
use super::context::FilterContext;
use crate::access::{ExclusiveAccess, WriteAccess};
use crate::error::{Error, InsertError};
use crate::key::{Entry, KeyBatch};
use crate::memory::BucketMemory;
use crate::table::DuplicateRule;
use crate::usage::KeyFormat;

/// How a filter stores the copies of an entry.
enum Mode {
    /// Each copy takes a slot.
    Plain,
    /// The first copy takes a slot, and an overflow counter holds the number of the others.
    Counting,
    /// An entry takes one slot, whose stamp holds the expiry of its last copy.
    Expiring,
}

#[inline(always)]
fn select_mode(context: &FilterContext, uses_counters: bool) -> Mode {
    if context.parameters.is_expiring() {
        std::hint::cold_path();
        Mode::Expiring
    } else if uses_counters {
        std::hint::cold_path();
        Mode::Counting
    } else {
        Mode::Plain
    }
}

/// A growing filter counts from the start. Its used slots then equal its distinct entries, so
/// repeats never make it grow, and it never has to scan for them.
#[inline(always)]
fn select_insert_mode(context: &FilterContext, access: &impl WriteAccess) -> Mode {
    match context.is_basic && !access.has_counters() {
        true => Mode::Plain,
        false => select_mode(context, true),
    }
}

/// Returns whether the entry was stored, rather than skipped.
#[inline(always)]
pub fn insert(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    entry: Entry,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    match select_insert_mode(context, access) {
        Mode::Plain => plain::insert(&context.parameters, access, entry, options),
        Mode::Counting => counting::insert(&context.parameters, access, entry, options),
        Mode::Expiring => expiring::insert(context, access, entry, options),
    }
}

/// Inserts a user's key, which has `format`, and records the add in the filter's marks.
#[inline(always)]
pub fn add<W: WriteAccess>(
    context: &FilterContext,
    access: &mut W,
    entry: Entry,
    format: KeyFormat,
    ttl_ms: Option<u64>,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    if must_exclude_removals::<W>(context, options) {
        std::hint::cold_path();
        return access
            .with_exclusive(|it| insert_and_mark(context, it, entry, format, ttl_ms, options));
    }
    insert_and_mark(context, access, entry, format, ttl_ms, options)
}

#[inline(always)]
fn insert_and_mark<W: WriteAccess>(
    context: &FilterContext,
    access: &mut W,
    entry: Entry,
    format: KeyFormat,
    ttl_ms: Option<u64>,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    context.marks.record_key_format(format);
    let is_stored = match ttl_ms {
        None => insert(context, access, entry, options),
        Some(ttl_ms) => expiring::insert_with_ttl(context, access, entry, ttl_ms, options),
    }?;
    // Another thread can have cleared the filter meanwhile.
    if W::Memory::IS_SHARED {
        context.marks.record_key_format(format);
    }
    if options.rule == DuplicateRule::Skip {
        context.marks.mark_removal_unsafe();
    }
    Ok(is_stored)
}

/// Whether an add sets the removal guard while a removal that has passed it can be in progress.
#[inline(always)]
fn must_exclude_removals<W: WriteAccess>(context: &FilterContext, options: InsertOptions) -> bool {
    W::Memory::IS_SHARED
        && options.rule == DuplicateRule::Skip
        && !context.marks.is_removal_unsafe()
}

/// Returns the number of stored keys, or the most severe error. A user's keys have a `format`, and
/// their adds are recorded in the filter's marks.
#[inline]
#[track_caller]
pub fn insert_batch(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    keys: &KeyBatch<'_>,
    format: Option<KeyFormat>,
    options: InsertOptions,
    results: Option<&mut [bool]>,
) -> Result<usize, InsertError> {
    let state = BatchState { options, stored_count: 0, most_severe_error: None };
    let mut operation = BatchInsert { context, access, format, state };
    operation.record_marks();
    run_batch(&mut operation, &context.entry_space, keys, results);
    operation.record_marks();
    operation.state.most_severe_error.map_or(Ok(operation.state.stored_count), Err)
}

struct BatchInsert<'a, W> {
    context: &'a FilterContext,
    access: &'a mut W,
    format: Option<KeyFormat>,
    state: BatchState,
}

impl<W: WriteAccess> BatchInsert<'_, W> {
    /// It is repeated around each chunk, because another thread can clear the filter.
    #[inline(always)]
    fn record_marks(&mut self) {
        let (Some(format), marks) = (self.format, &self.context.marks) else { return };
        marks.record_key_format(format);
        if must_exclude_removals::<W>(self.context, self.state.options) {
            self.access.with_exclusive(|_| marks.mark_removal_unsafe());
        } else if self.state.options.rule == DuplicateRule::Skip {
            marks.mark_removal_unsafe();
        }
    }
}

impl<W: WriteAccess> BatchOperation for BatchInsert<'_, W> {
    #[inline(never)]
    fn process_blocks(&mut self, chunk: &mut Chunk<'_>) -> usize {
        self.record_marks();
        let (context, access, state) = (self.context, &mut *self.access, &mut self.state);
        match select_insert_mode(context, access) {
            _ if state.has_stopped() => 0,
            Mode::Plain => plain::insert_chunk(&context.parameters, access, chunk, state),
            Mode::Counting => counting::insert_chunk(&context.parameters, access, chunk, state),
            Mode::Expiring => expiring::insert_chunk(context, access, chunk, state),
        }
    }

    #[inline(always)]
    fn process_key(&mut self, entry: Entry) -> bool {
        !self.state.has_stopped()
            && self.state.record(insert(self.context, self.access, entry, self.state.options))
    }
}

/// Removes one copy of `entry`, and returns whether there was one. It never allocates.
#[inline(always)]
pub fn remove(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    entry: Entry,
) -> Result<bool, Error> {
    // Only the lock guarantees that no counter and no guard appears before the slot is freed.
    let mut writer = access.lock_shared();
    context.require_removable()?;
    match select_mode(context, writer.counters.is_allocated()) {
        Mode::Plain => Ok(plain::remove(&mut writer, entry)),
        Mode::Counting => {
            drop(writer);
            counting::remove(context, access, entry)
        }
        Mode::Expiring => Ok(false),
    }
}

/// Returns the number of removed keys. It fails if another thread sets the removal guard meanwhile.
#[inline]
#[track_caller]
pub fn remove_batch(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    keys: &KeyBatch<'_>,
    results: Option<&mut [bool]>,
) -> Result<usize, Error> {
    let mut operation = BatchRemove { context, access, removed_count: 0, is_refused: false };
    run_batch(&mut operation, &context.entry_space, keys, results);
    (!operation.is_refused).then_some(operation.removed_count).ok_or(Error::UnsafeRemoval)
}

struct BatchRemove<'a, W> {
    context: &'a FilterContext,
    access: &'a mut W,
    removed_count: usize,
    is_refused: bool,
}

impl<W: WriteAccess> BatchOperation for BatchRemove<'_, W> {
    #[inline(never)]
    fn process_blocks(&mut self, Chunk { keys, results, .. }: &mut Chunk<'_>) -> usize {
        let mut writer = self.access.lock_shared();
        let mut keys = keys.slice(0, writer.table.geometry.get_batched_key_count(keys.len()));
        self.removed_count += match select_mode(self.context, writer.counters.is_allocated()) {
            _ if self.context.marks.forbids_removal() => return 0,
            Mode::Plain => plain::remove_chunk(&mut writer, &keys, results),
            Mode::Counting => counting::remove_chunk(&mut writer, &mut keys, results),
            Mode::Expiring => return 0,
        };
        keys.len()
    }

    #[inline(always)]
    fn process_key(&mut self, entry: Entry) -> bool {
        let result = remove(self.context, self.access, entry);
        self.is_refused |= result.is_err();
        let is_removed = result.unwrap_or(false);
        self.removed_count += usize::from(is_removed);
        is_removed
    }
}

/// Removes every entry, and resets the time and the marks.
pub fn clear(context: &FilterContext, access: &mut impl ExclusiveAccess) {
    access.clear();
    access.set_sweep_tick(0);
    context.clock.reset();
    context.marks.clear();
}
