//! The keys of the lines that `uniq` has selected, but that are not known to be delivered.
//!
//! Without a TTL they enter the filter at once, and any that remain pending are removed before the
//! save. A filter with a TTL cannot remove a key, so there they are added on delivery.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::time::Duration;

use cuckoo::{Error, Filter, Refusal};
use foldhash::HashSet;
use foldhash::quality::RandomState;

use super::selection::{Rejection, add_new_keys};
use crate::input::{Batch, KeyBuffer};
use crate::output::RecordBuffer;

/// A key that was pending for less than its TTL divided by this gets the full TTL, which permits a
/// batch add. The excess is small beside the filter's own tick, which is 1/15 of the TTL.
const TTL_TOLERANCE_DIVISOR: u32 = 1000;

#[derive(Default)]
pub struct PendingKeys {
    batches: VecDeque<PendingBatch>,
    /// With a TTL, the 64-bit hash of each key in `batches` that is not committed.
    hashes: HashSet<u64>,
    hasher: RandomState,
}

struct PendingBatch {
    keys: KeyBuffer,
    /// For each key, the offset in the output after its line, or `u64::MAX` if that is not printed.
    line_ends: Vec<u64>,
    committed_count: usize,
    /// The TTL of the keys starts at this time of the filter.
    selection_time_ms: u64,
}

impl PendingBatch {
    /// Returns the uncommitted keys before index `end`.
    fn collect_keys(&self, end: usize) -> Vec<&[u8]> {
        self.keys.iterate_keys().take(end).skip(self.committed_count).collect()
    }

    fn get_remaining_ttl(&self, ttl: Duration, time_ms: u64) -> Duration {
        ttl.saturating_sub(Duration::from_millis(time_ms.saturating_sub(self.selection_time_ms)))
    }
}

impl PendingKeys {
    /// Fills `records` with the new lines of `batch`, which start at `output_offset` in the output.
    pub fn select_new_lines(
        &mut self,
        filter: &mut Filter,
        batch: &Batch<'_>,
        records: &mut RecordBuffer,
        output_offset: u64,
    ) -> Result<Option<Rejection>, Error> {
        let mut is_new = Vec::new();
        let rejection = match filter.get_ttl() {
            None => add_new_keys(filter, batch, &mut is_new),
            Some(_) => self.reserve_new_keys(filter, batch, &mut is_new)?,
        };
        records.fill(batch, &is_new[..rejection.map_or(is_new.len(), |(index, _)| index)], true);

        let mut keys = KeyBuffer::with_capacity(is_new.len(), records.bytes.len());
        batch.keys.iter().zip(is_new).filter(|it| it.1).for_each(|(key, _)| keys.push(key));
        let mut line_ends: Vec<_> =
            records.record_ends.iter().map(|&end| output_offset + end as u64).collect();
        line_ends.resize(keys.get_key_count(), u64::MAX);
        if !line_ends.is_empty() {
            let selection_time_ms = filter.stats().time_ms;
            let batch = PendingBatch { keys, line_ends, committed_count: 0, selection_time_ms };
            self.batches.push_back(batch);
        }
        Ok(rejection)
    }

    /// Like [`add_new_keys`], but the keys only enter `self.hashes`.
    fn reserve_new_keys(
        &mut self,
        filter: &mut Filter,
        batch: &Batch<'_>,
        is_new: &mut Vec<bool>,
    ) -> Result<Option<Rejection>, Error> {
        filter.sweep_expired()?;
        // A line is printed before its key is added, so it needs a slot that the filter guarantees.
        // That includes the keys of one more tick, which is 1/15 of the TTL.
        let stats = filter.stats();
        let max_pending_count = stats
            .max_capacity
            .saturating_add(stats.max_capacity / 15)
            .saturating_sub(stats.used_slots);
        let mut is_present = vec![false; batch.keys.len()];
        filter.contains_many(batch.keys, &mut is_present);
        for (&key, is_present) in batch.keys.iter().zip(is_present) {
            let hash = (!is_present).then(|| self.hasher.hash_one(key));
            let is_full = self.hashes.len() as u64 >= max_pending_count;
            if is_full && hash.is_some_and(|hash| !self.hashes.contains(&hash)) {
                return Ok(Some((is_new.len(), Refusal::Full)));
            }
            is_new.push(hash.is_some_and(|hash| self.hashes.insert(hash)));
        }
        Ok(None)
    }

    /// Makes `filter` keep the keys of the lines in the first `delivered_len` bytes of the output,
    /// and discards the keys that have expired.
    pub fn commit(&mut self, delivered_len: u64, filter: &mut Filter) -> Result<(), Error> {
        while let Some(batch) = self.batches.front_mut() {
            let mut end = batch.line_ends.partition_point(|&line_end| line_end <= delivered_len);
            if let Some(full_ttl) = filter.get_ttl() {
                let ttl = batch.get_remaining_ttl(full_ttl, filter.stats().time_ms);
                end = if ttl.is_zero() { batch.line_ends.len() } else { end };
                let keys = batch.collect_keys(end);
                if full_ttl - ttl < full_ttl / TTL_TOLERANCE_DIVISOR {
                    filter.add_many(&keys, None)?;
                } else if !ttl.is_zero() {
                    keys.iter().try_for_each(|key| filter.add_with_ttl(key, ttl))?;
                }
                for key in keys {
                    self.hashes.remove(&self.hasher.hash_one(key));
                }
            }
            batch.committed_count = end.max(batch.committed_count);
            if batch.committed_count < batch.line_ends.len() {
                break;
            }
            self.batches.pop_front();
        }
        Ok(())
    }

    /// Leaves only committed keys in `filter`.
    pub fn roll_back(self, filter: &mut Filter) -> Result<(), Error> {
        let stats = filter.stats();
        if stats.ttl.is_none() {
            // Each of these entries was absent before its add, so no committed key depends on it.
            filter.set_allow_unsafe_removal(true);
            for batch in self.batches {
                filter.try_remove_many(&batch.collect_keys(usize::MAX), None)?;
            }
            filter.set_allow_unsafe_removal(stats.allow_unsafe_removal);
        }
        Ok(())
    }
}
