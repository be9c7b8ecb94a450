//! Comparing filters.

use std::cmp::Ordering;

use super::expiring::for_each_live_chunk;
use super::sources::MergeSource;
use crate::access::{Snapshot, Storage};
use crate::filter::clock::HandleClock;
use crate::filter::types::Filter;
use crate::geometry::{FilterParameters, StampWindow};
use crate::key::Entry;
use crate::sys;
use crate::table::Selection;

/// Two filters are equal if they could be merged and hold the same number of copies of each entry,
/// in whatever order those were added. Encoding, current size and user data are ignored. Expiring
/// filters are equal if they hold the same live keys with the same expiry, each at its own time.
impl<S: Storage, T: Storage> PartialEq<Filter<T>> for Filter<S> {
    fn eq(&self, other: &Filter<T>) -> bool {
        if self.context.parameters.check_compatible(&other.context.parameters).is_err() {
            return false;
        }
        let (first, second) = match self.get_lock_rank().cmp(&other.get_lock_rank()) {
            Ordering::Equal => return true,
            Ordering::Less => (self.storage.block_writers(), other.storage.block_writers()),
            Ordering::Greater => {
                let other_guard = other.storage.block_writers();
                (self.storage.block_writers(), other_guard)
            }
        };
        let (a, b) = (first.get_snapshot(), second.get_snapshot());
        if !self.context.parameters.is_expiring() {
            return has_equal_contents(a, b);
        }
        // The two readings of the system clock must fall in the same tick.
        let now_ms = sys::read_monotonic_time_ms();
        let get_tick =
            |clock: &HandleClock| self.context.parameters.get_tick(clock.observe(now_ms));
        let is_copy = a.metadata.sweep_tick == b.metadata.sweep_tick && has_identical_table(a, b);
        let (a, b) = ((a, get_tick(&self.context.clock)), (b, get_tick(&other.context.clock)));
        is_copy && a.1 == b.1
            || is_live_subset(&self.context.parameters, a, b)
                && is_live_subset(&self.context.parameters, b, a)
    }
}

impl<S: Storage> Eq for Filter<S> {}

fn has_identical_table(a: Snapshot<'_>, b: Snapshot<'_>) -> bool {
    a.table.geometry.layout.bucket_bits == b.table.geometry.layout.bucket_bits
        && a.table.get_size() == b.table.get_size()
        && a.table.iterate_bytes().eq(b.table.iterate_bytes())
}

fn has_equal_contents(a: Snapshot<'_>, b: Snapshot<'_>) -> bool {
    let compare_counts = |entries: &[Entry]| {
        entries.iter().all(|&entry| a.count_copies(entry) == b.count_copies(entry)).ok_or(())
    };
    let has_counters = !a.counters.is_empty() || !b.counters.is_empty();
    a.get_len() == b.get_len()
        && (!has_counters && has_identical_table(a, b)
            || a.table.for_each_entry_chunk(Selection::All, compare_counts).is_ok())
}

/// Whether each live entry of `subset` is live in `superset`, with the same expiry. Each snapshot
/// comes with its current tick.
fn is_live_subset(
    parameters: &FilterParameters,
    (subset, tick): (Snapshot<'_>, u64),
    (superset, superset_tick): (Snapshot<'_>, u64),
) -> bool {
    let window = StampWindow::new(superset.metadata.sweep_tick, superset_tick);
    let is_in_superset = |&entry: &Entry| {
        let stamp = entry.get_stamp(parameters.fingerprint_bits);
        let [expected, actual] =
            [subset, superset].map(|it| parameters.get_deadline_ms(it.metadata.sweep_tick, stamp));
        superset.table.find_stamp(entry) == Some(stamp)
            && window.is_live(stamp)
            && actual == expected
    };
    for_each_live_chunk(parameters, &subset, tick, |entries| {
        entries.iter().all(is_in_superset).ok_or(())
    })
    .is_ok()
}
