//! Expiring mode, in which an entry takes one slot, and a stamp in that slot holds its expiry.
//!
//! An add stamps its entry and then takes the plain path. A stamp is valid only relative to the
//! sweep tick, so the add holds one lock from reading that tick until it has stored the entry.

use std::time::Duration;

use super::options::{BatchState, InsertOptions};
use super::plain;
use super::policy::try_insert;
use crate::access::{ExclusiveAccess, Metadata, WriteAccess};
use crate::error::{Error, InsertError, InvalidOption};
use crate::filter::batch::Chunk;
use crate::filter::context::FilterContext;
use crate::geometry::{FilterParameters, STAMP_COUNT, StampWindow, get_stamp};
use crate::key::Entry;
use crate::options::convert_to_milliseconds;
use crate::table::DuplicateRule;

/// Removes the entries that have expired at `time_ms`, which frees their stamps for reuse.
pub fn sweep(parameters: &FilterParameters, access: &mut impl ExclusiveAccess, time_ms: u64) {
    let Metadata { sweep_tick, used_slot_count, .. } = access.get_snapshot().metadata;
    let current_tick = parameters.get_tick(time_ms);
    if current_tick > sweep_tick {
        let window = StampWindow::new(sweep_tick, current_tick);
        match used_slot_count {
            0 => {}
            _ if window.expired_count == STAMP_COUNT => access.clear(),
            _ => {
                let mut writer = access.lock_shared();
                let removed_count = writer.table.remove_expired(window);
                writer.record_removals(removed_count);
            }
        }
        // Until now, a lookup still needs the old tick to recognize the expired entries.
        access.set_sweep_tick(current_tick);
    }
}

/// Returns false if the entry was skipped.
#[inline(always)]
pub fn insert(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    entry: Entry,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    ExpiringInsert { context, ttl_ms: context.parameters.ttl_ms, options }.insert(access, entry)
}

/// Returns `ttl` in milliseconds, if a key of this filter can have it.
pub fn validate_ttl(parameters: &FilterParameters, ttl: Duration) -> Result<u64, Error> {
    parameters.require_expiring()?;
    let (ttl_ms, limit) = (convert_to_milliseconds(ttl), parameters.ttl_ms);
    (1..=limit).contains(&ttl_ms).ok_or(InvalidOption::KeyTtl { ttl_ms, limit })?;
    Ok(ttl_ms)
}

/// Like [`insert`], with a TTL from [`validate_ttl`].
#[inline(always)]
pub fn insert_with_ttl(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    entry: Entry,
    ttl_ms: u64,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    ExpiringInsert { context, ttl_ms, options }.insert(access, entry)
}

/// Inserts a prefix of `chunk`, and returns its length.
pub fn insert_chunk(
    context: &FilterContext,
    access: &mut impl WriteAccess,
    chunk: &mut Chunk<'_>,
    state: &mut BatchState,
) -> usize {
    let parameters = &context.parameters;
    let insert = ExpiringInsert { context, ttl_ms: parameters.ttl_ms, options: state.options };
    let mut writer = access.lock_shared();
    if let Some((stamp, options)) = insert.prepare(context.clock.read_time_ms(), writer.sweep_tick)
    {
        chunk.keys.stamp = stamp;
        return plain::insert_blocks(parameters, &mut writer, chunk, options, state);
    }
    drop(writer);
    // The chunk follows its sweep at once, so that it makes progress even if that outlasts a tick.
    access.with_exclusive(|access| {
        let options;
        (chunk.keys.stamp, options) = insert.sweep_and_prepare(access);
        plain::insert_blocks(parameters, &mut access.lock_shared(), chunk, options, state)
    })
}

#[derive(Clone, Copy)]
struct ExpiringInsert<'a> {
    context: &'a FilterContext,
    ttl_ms: u64,
    /// Its rule is the caller's: to skip a present key, to extend its life, or to keep the stamps
    /// that transferred entries already have.
    options: InsertOptions,
}

impl ExpiringInsert<'_> {
    #[inline(always)]
    fn extends(self) -> bool {
        self.options.rule != DuplicateRule::Skip
    }

    /// Returns the stamp and the options for an add at `time_ms`, or `None` if a sweep must come first.
    #[inline(always)]
    fn prepare(self, time_ms: u64, sweep_tick: u64) -> Option<(u32, InsertOptions)> {
        if self.options.rule.has_stamps() {
            return Some((0, self.options));
        }
        let parameters = &self.context.parameters;
        let (tick_ms, time_ms) =
            (parameters.get_tick_ms(), parameters.clamp_time_ms(time_ms, sweep_tick));
        (time_ms - sweep_tick * tick_ms < tick_ms).then(|| {
            let rule = DuplicateRule::expiring(sweep_tick, self.extends());
            let stamp = get_stamp(time_ms.saturating_add(self.ttl_ms) / tick_ms);
            (stamp, InsertOptions { rule, ..self.options })
        })
    }

    fn sweep_and_prepare(self, access: &mut impl ExclusiveAccess) -> (u32, InsertOptions) {
        let time_ms = self.context.clock.read_time_ms();
        if !self.options.rule.has_stamps() {
            sweep(&self.context.parameters, access, time_ms);
        }
        self.prepare(time_ms, access.get_snapshot().metadata.sweep_tick)
            .expect("the table was just swept")
    }

    #[inline(never)]
    fn insert(self, access: &mut impl WriteAccess, entry: Entry) -> Result<bool, InsertError> {
        let FilterContext { parameters, clock, .. } = self.context;
        let add_stamp = |stamp| entry.with_stamp(stamp, parameters.fingerprint_bits);
        let mut writer = access.lock_shared();
        if let Some((stamp, options)) = self.prepare(clock.read_time_ms(), writer.sweep_tick) {
            if let Some(is_new) = try_insert(&mut writer, add_stamp(stamp), options.rule) {
                return Ok(is_new || self.extends());
            }
            if !writer.has_reached_any_trigger() && options.rejects_immediately(parameters, &writer)
            {
                return Err(InsertError::FULL);
            }
        }
        drop(writer);
        access.with_exclusive(|access| {
            let (stamp, options) = self.sweep_and_prepare(access);
            Ok(plain::insert(parameters, access, add_stamp(stamp), options)? || self.extends())
        })
    }
}
