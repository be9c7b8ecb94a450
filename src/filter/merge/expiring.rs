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
use crate::table::{DuplicateRule, MAX_CHUNK_LEN, Selection};
use crate::{alloc, sys};

/// The times at which the filters of a merge are read.
pub struct MergeTimes {
    /// The time of the result: the latest among the filters whose deadlines are absolute.
    pub time_ms: u64,
    /// For each source, its own time if its keys keep their remaining lifetimes instead. That is so if
    /// it and the target have system clocks that differ by more than a tick.
    own_times_ms: Box<[Option<u64>]>,
}

impl MergeTimes {
    /// For a manual target, a source with the system clock has the time of its last sweep. A file of
    /// past events that was opened with the default clock therefore does not expire the target's keys.
    pub fn read<'a>(
        parameters: &FilterParameters,
        (target, target_snapshot): (&'a HandleClock, &'a Snapshot<'a>),
        sources: impl ExactSizeIterator<Item = (&'a HandleClock, &'a Snapshot<'a>)> + Clone,
    ) -> Result<Self, Error> {
        let (now_ms, tick_ms) = (sys::read_monotonic_time_ms(), parameters.get_tick_ms());
        let target_time_ms = target.observe(now_ms);
        let (mut earliest_ms, mut latest_ms) = (target_time_ms, target_time_ms);
        let mut has_manual_source = false;
        let own_times_ms = sources.clone().map(|(clock, snapshot)| {
            let is_read = clock.source == Clock::Manual || target.source == Clock::System;
            let time_ms = if is_read { clock.observe(now_ms) } else { 0 };
            let time_ms = parameters.clamp_time_ms(time_ms, snapshot.metadata.sweep_tick);
            if clock.source == Clock::Manual {
                (has_manual_source, earliest_ms) = (true, earliest_ms.min(time_ms));
            } else if is_read && time_ms.abs_diff(target_time_ms) > tick_ms {
                return Some(time_ms);
            }
            latest_ms = latest_ms.max(time_ms);
            None
        });
        let own_times_ms = alloc::collect_boxed(sources.len(), own_times_ms)?;
        let time_ms = parameters.clamp_time_ms(latest_ms, target_snapshot.metadata.sweep_tick);
        if target.source == Clock::System && has_manual_source {
            // A clock that is ahead would expire the live keys of every filter whose clock is right.
            let wall_time_ms = now_ms.saturating_add_signed(sys::read_wall_offset_ms());
            let system_time_ms = wall_time_ms.min(target_time_ms);
            (time_ms.saturating_sub(earliest_ms.max(system_time_ms)) <= tick_ms).ok_or(
                Error::SourceTimeAhead { source_time_ms: time_ms, system_time_ms, tick_ms },
            )?;
        }
        for (clock, snapshot) in sources.chain([(target, target_snapshot)]) {
            check_first_time(clock, time_ms, || snapshot.metadata.used_slot_count > 0)?;
        }
        Ok(Self { time_ms, own_times_ms })
    }
}

/// Returns the live entries of all the filters, each with its latest stamp.
pub fn build_merged(
    context: &FilterContext,
    target: &Snapshot<'_>,
    sources: &[Snapshot<'_>],
    &MergeTimes { time_ms, ref own_times_ms }: &MergeTimes,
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
    let rule = DuplicateRule::expiring(parameters.get_tick(time_ms), true);
    let (options, bits) = (InsertOptions { rule, is_transfer: true }, parameters.fingerprint_bits);
    for (source, own_time_ms) in sources.iter().zip(own_times_ms) {
        let stamps = own_time_ms.map(|it| parameters.convert_stamps(it, time_ms));
        let tick = parameters.get_tick(own_time_ms.unwrap_or(time_ms));
        // Without `stamps`, a live entry expires within 16 ticks of `tick`, so its stamp stays valid.
        for_each_live_chunk(parameters, source, tick, |entries| {
            if let Some(stamps) = &stamps {
                for entry in &mut *entries {
                    let stamp = stamps[entry.get_stamp(bits) as usize];
                    *entry = entry.without_stamp(bits).with_stamp(stamp, bits);
                }
            }
            insert_batch(
                context,
                &mut merged,
                &KeyBatch::from_entries(entries),
                None,
                options,
                None,
            )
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
    mut visit: impl FnMut(&mut [Entry]) -> Result<(), E>,
) -> Result<(), E> {
    let window = StampWindow::new(snapshot.metadata.sweep_tick, tick);
    snapshot.table.for_each_entry_chunk(Selection::All, |entries| {
        let is_live = |entry: &Entry| window.is_live(entry.get_stamp(parameters.fingerprint_bits));
        visit(&mut entries.iter().copied().filter(is_live).collect::<ArrayVec<_, MAX_CHUNK_LEN>>())
    })
}
