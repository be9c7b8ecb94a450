//! Merging expiring filters. The result is always built aside, because a sweep cannot be undone.

use super::clock::HandleClock;
use super::expiry::{for_each_live_chunk, sweep};
use super::insert::insert_batch;
use super::insert_policy::InsertMode;
use super::shrink::shrink;
use crate::access::{Owned, Snapshot};
use crate::error::{Error, InsertError};
use crate::geometry::FilterParameters;
use crate::key::KeyBatch;
use crate::options::Clock;
use crate::sys;
use crate::table::DuplicateRule;

/// Returns the latest time of all the filters.
///
/// For a manual target, a source with the system clock has the time of its last sweep. A file of past
/// events that was opened with the default clock therefore does not expire all the target's keys.
pub fn get_merge_time<'a>(
    parameters: &FilterParameters,
    target: &HandleClock,
    sources: impl Iterator<Item = &'a HandleClock>,
    last_sweep_tick: u64,
) -> Result<u64, Error> {
    let times_ms = sources
        .filter(|clock| clock.source == Clock::Manual || target.source == Clock::System)
        .map(HandleClock::get_observed_time_ms);
    let target_time_ms = target.read_time_ms();
    let (earliest_ms, latest_ms) = times_ms
        .fold((target_time_ms, target_time_ms), |(min, max), it| (min.min(it), max.max(it)));
    let latest_ms = parameters.clamp_time_ms(latest_ms, last_sweep_tick);
    if target.source == Clock::System {
        // A clock that is ahead would expire the live keys of every filter whose clock is right.
        let (system_time_ms, tick_ms) = (sys::read_time_ms(), parameters.get_tick_ms());
        (latest_ms.saturating_sub(earliest_ms.max(system_time_ms)) <= tick_ms)
            .ok_or(Error::SourceTimeAhead { source_time_ms: latest_ms, system_time_ms, tick_ms })?;
    }
    Ok(latest_ms)
}

/// Returns the entries of all the filters that are live at `time_ms`, each with its latest stamp.
pub fn build_merged(
    parameters: &FilterParameters,
    target: &Snapshot<'_>,
    sources: &[Snapshot<'_>],
    time_ms: u64,
) -> Result<Owned, InsertError> {
    let target_fold = target.table.geometry.get_fold();
    let used_slot_count = sources
        .iter()
        .chain([target])
        .fold(0, |sum: u64, it| sum.saturating_add(it.metadata.used_slot_count));
    let mut merged = Owned::copy_from(
        parameters,
        target,
        parameters.get_fold_for(used_slot_count).min(target_fold),
    )?;
    sweep(parameters, &mut merged, time_ms);
    let tick = parameters.get_tick(time_ms);
    let mode = InsertMode { rule: DuplicateRule::expiring(tick, true), is_transfer: true };
    for source in sources {
        // A live entry expires within 16 ticks of `tick`, so its stamp keeps its meaning.
        for_each_live_chunk(parameters, source, tick, |entries| {
            insert_batch(parameters, &mut merged, &KeyBatch::from_entries(entries), mode, None)
                .map(drop)
        })?;
    }
    shrink(parameters, &mut merged, target_fold)?;
    Ok(merged)
}
