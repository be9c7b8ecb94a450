//! Merging expiring filters. The result is always built aside, because a sweep cannot be undone.

use arrayvec::ArrayVec;

use super::shrink::shrink;
use crate::access::{Owned, Snapshot};
use crate::error::{Error, InsertError};
use crate::filter::clock::{HandleClock, check_first_time};
use crate::filter::context::FilterContext;
use crate::filter::write::{InsertOptions, insert_batch, sweep};
use crate::geometry::{FilterParameters, StampWindow};
use crate::key::{Entry, KeyBatch};
use crate::options::Clock;
use crate::sys;
use crate::table::{DuplicateRule, MAX_CHUNK_LEN, Selection};

/// Returns the latest time of all the filters.
///
/// For a manual target, a source with the system clock has the time of its last sweep. A file of past
/// events that was opened with the default clock therefore does not expire all the target's keys.
pub fn get_merge_time<'a>(
    parameters: &FilterParameters,
    (target, target_snapshot): (&'a HandleClock, Snapshot<'a>),
    sources: impl Iterator<Item = (&'a HandleClock, Snapshot<'a>)> + Clone,
) -> Result<u64, Error> {
    let filters = sources.clone().chain([(target, target_snapshot)]);
    let last_sweep_tick = filters.clone().fold(0, |tick, (_, it)| it.metadata.sweep_tick.max(tick));
    let times_ms = sources
        .map(|(clock, _)| clock)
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
    for (clock, snapshot) in filters {
        check_first_time(clock, latest_ms, || snapshot.metadata.used_slot_count > 0)?;
    }
    Ok(latest_ms)
}

/// Returns the entries of all the filters that are live at `time_ms`, each with its latest stamp.
pub fn build_merged(
    context: &FilterContext,
    target: &Snapshot<'_>,
    sources: &[Snapshot<'_>],
    time_ms: u64,
) -> Result<Owned, InsertError> {
    let parameters = &context.parameters;
    let target_size = target.table.get_size();
    let used_slot_count = sources
        .iter()
        .chain([target])
        .fold(0, |sum: u64, it| sum.saturating_add(it.metadata.used_slot_count));
    let mut merged =
        Owned::copy_and_grow(parameters, target, parameters.get_size_for(used_slot_count))?;
    sweep(parameters, &mut merged, time_ms);
    let tick = parameters.get_tick(time_ms);
    let options = InsertOptions { rule: DuplicateRule::expiring(tick, true), is_transfer: true };
    for source in sources {
        // A live entry expires within 16 ticks of `tick`, so its stamp keeps its meaning.
        for_each_live_chunk(parameters, source, tick, |entries| {
            insert_batch(context, &mut merged, &KeyBatch::from_entries(entries), options, None)
                .map(drop)
        })?;
    }
    shrink(context, &mut merged, target_size)?;
    Ok(merged)
}

/// Calls `visit` with chunks of the entries that are live in `tick`, until it fails.
pub fn for_each_live_chunk<E>(
    parameters: &FilterParameters,
    snapshot: &Snapshot<'_>,
    tick: u64,
    mut visit: impl FnMut(&[Entry]) -> Result<(), E>,
) -> Result<(), E> {
    let window = StampWindow::new(snapshot.metadata.sweep_tick, tick);
    snapshot.table.for_each_entry_chunk(Selection::All, |entries| {
        let is_live = |entry: &Entry| window.is_live(entry.get_stamp(parameters.fingerprint_bits));
        visit(&entries.iter().copied().filter(is_live).collect::<ArrayVec<_, MAX_CHUNK_LEN>>())
    })
}
