//! The keys of the lines that `uniq` has selected, but that are not known to be delivered.
//!
//! They stay out of the filter, because a filter with a TTL cannot remove a key.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::time::{Duration, SystemTime};

use cuckoo::{Error, Filter};
use foldhash::HashSet;
use foldhash::quality::RandomState;

use crate::input::KeyBuffer;

/// A key that was pending for less than its TTL divided by this gets the full TTL, which permits a
/// batch add. The excess is small beside the filter's own tick, which is 1/15 of the TTL.
const TTL_TOLERANCE_DIVISOR: u32 = 1000;

#[derive(Default)]
pub struct PendingKeys {
    batches: VecDeque<PendingBatch>,
    /// The 64-bit hash of each key in `batches` that is not committed.
    hashes: HashSet<u64>,
    hasher: RandomState,
}

struct PendingBatch {
    keys: KeyBuffer,
    /// For each key, the offset in the output after its line.
    line_ends: Vec<u64>,
    committed_count: usize,
    /// The TTL of the keys starts at this time.
    selection_time: SystemTime,
}

impl PendingBatch {
    fn get_remaining_ttl(&self, ttl: Duration) -> Duration {
        ttl.saturating_sub(self.selection_time.elapsed().unwrap_or_default())
    }
}

impl PendingKeys {
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        self.hashes.contains(&self.hasher.hash_one(key))
    }

    /// Returns whether `key` is new. If it is, it must be in the next call of [`Self::push_batch`].
    pub fn reserve_key(&mut self, key: &[u8]) -> bool {
        self.hashes.insert(self.hasher.hash_one(key))
    }

    pub fn push_batch(&mut self, keys: KeyBuffer, line_ends: Vec<u64>) {
        if !line_ends.is_empty() {
            let selection_time = SystemTime::now();
            let batch = PendingBatch { keys, line_ends, committed_count: 0, selection_time };
            self.batches.push_back(batch);
        }
    }

    /// Moves the keys of the lines in the first `delivered_len` bytes of the output into `filter`,
    /// and discards the keys that have expired.
    pub fn commit(&mut self, delivered_len: u64, filter: &mut Filter) -> Result<(), Error> {
        while let Some(batch) = self.batches.front_mut() {
            let remaining_ttl = filter.get_ttl().map(|ttl| batch.get_remaining_ttl(ttl));
            let end = match remaining_ttl {
                Some(Duration::ZERO) => batch.line_ends.len(),
                _ => batch.line_ends.partition_point(|&line_end| line_end <= delivered_len),
            };
            let keys: Vec<_> =
                batch.keys.iterate_keys().take(end).skip(batch.committed_count).collect();
            match remaining_ttl.zip(filter.get_ttl()) {
                None => _ = filter.add_many_if_absent(&keys, None)?,
                Some((Duration::ZERO, _)) => {}
                Some((ttl, full_ttl)) if full_ttl - ttl < full_ttl / TTL_TOLERANCE_DIVISOR => {
                    filter.add_many(&keys, None)?;
                }
                Some((ttl, _)) => keys.iter().try_for_each(|key| filter.add_with_ttl(key, ttl))?,
            }
            for &key in &keys {
                self.hashes.remove(&self.hasher.hash_one(key));
            }
            batch.committed_count += keys.len();
            if batch.committed_count < batch.line_ends.len() {
                break;
            }
            self.batches.pop_front();
        }
        Ok(())
    }
}
