//! Lookups, which every kind of filter has.

use super::batch::{BatchOperation, Chunk, run_batch};
use super::context::FilterContext;
use super::types::Filter;
use crate::access::{ReadAccess, Storage};
use crate::geometry::StampWindow;
use crate::key::{Entry, Key, KeyBatch, Keys, PackedKeys};
use crate::memory::TableMemory;
use crate::table::{MAX_CHUNK_LEN, TableRef};

impl<S: Storage> Filter<S> {
    /// Returns false if the key is definitely absent or has expired, and true if it may be present.
    #[inline]
    pub fn contains(&self, key: impl Key) -> bool {
        Lookup { filter: self, time_ms: None }.process_key(self.context.get_entry(key))
    }

    /// Returns the number of copies of the key. It can be too high, but is never too low. In an
    /// expiring filter it is 0 or 1.
    pub fn count(&self, key: impl Key) -> u32 {
        match self.context.parameters.is_expiring() {
            true => self.contains(key).into(),
            false => self.storage.count_copies(self.context.get_entry(key)),
        }
    }

    /// Sets each element of `found` to [`Self::contains`] of that key, faster than a loop.
    ///
    /// # Panics
    /// If `found` and `keys` differ in length.
    #[inline]
    #[track_caller]
    pub fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) {
        self.look_up_keys(&keys, found);
    }

    /// Like [`Self::contains_many`], for keys in one buffer.
    #[track_caller]
    pub fn contains_packed(&self, keys: &PackedKeys<'_>, found: &mut [bool]) {
        self.look_up_keys(keys, found);
    }

    /// Sets each element of `counts` to [`Self::count`] of that key. That is faster than a loop if
    /// many keys are absent, or the filter is large.
    ///
    /// # Panics
    /// If `counts` and `keys` differ in length.
    #[track_caller]
    pub fn count_many<K: Key>(&self, keys: &[K], counts: &mut [u32]) {
        self.count_keys(&keys, counts);
    }

    /// Like [`Self::count_many`], for keys in one buffer.
    #[track_caller]
    pub fn count_packed(&self, keys: &PackedKeys<'_>, counts: &mut [u32]) {
        self.count_keys(keys, counts);
    }

    #[inline]
    #[track_caller]
    pub(crate) fn look_up_keys(&self, keys: &impl Keys, found: &mut [bool]) {
        self.look_up_batch(&self.context.get_batch(keys), None, found);
    }

    #[track_caller]
    pub(crate) fn count_keys(&self, keys: &impl Keys, counts: &mut [u32]) {
        self.count_batch(&self.context.get_batch(keys), counts);
    }

    #[inline]
    #[track_caller]
    fn look_up_batch(&self, keys: &KeyBatch<'_>, time_ms: Option<u64>, found: &mut [bool]) {
        let mut lookup = Lookup { filter: self, time_ms };
        run_batch(&mut lookup, &self.context.entry_space, keys, Some(found));
    }

    /// A batch lookup skips the absent keys of each chunk, and brings the others' buckets into cache.
    #[track_caller]
    fn count_batch(&self, keys: &KeyBatch<'_>, counts: &mut [u32]) {
        assert_eq!(keys.len(), counts.len(), "a batch needs one result for each key");
        for (chunk_index, counts) in counts.chunks_mut(MAX_CHUNK_LEN).enumerate() {
            let chunk = keys.slice(chunk_index * MAX_CHUNK_LEN, MAX_CHUNK_LEN);
            let found = &mut [false; MAX_CHUNK_LEN][..chunk.len()];
            self.look_up_batch(&chunk, None, found);
            for (index, (count, &mut is_found)) in counts.iter_mut().zip(found).enumerate() {
                *count = match is_found && !self.context.parameters.is_expiring() {
                    true => {
                        self.storage.count_copies(chunk.get_entry(&self.context.entry_space, index))
                    }
                    false => is_found.into(),
                };
            }
        }
    }

    /// Like [`Self::contains`] at `unix_ms`, or at the latest time that the filter has observed if
    /// that is later. It reads no clock and changes nothing, which suits a replica.
    pub fn contains_at(&self, key: impl Key, unix_ms: u64) -> bool {
        Lookup { filter: self, time_ms: Some(unix_ms) }.process_key(self.context.get_entry(key))
    }

    /// Like [`Self::contains_many`], for [`Self::contains_at`].
    #[track_caller]
    pub fn contains_many_at<K: Key>(&self, keys: &[K], unix_ms: u64, found: &mut [bool]) {
        self.look_up_batch(&self.context.get_batch(&keys), Some(unix_ms), found);
    }

    /// Returns the time at which the filter's copy of `entry` expires, or has expired.
    #[inline(always)]
    pub(super) fn find_deadline_ms(&self, entry: Entry) -> Option<u64> {
        let (stamp, sweep_tick) = self
            .storage
            .read_expiring_table(|table, sweep_tick| (table.find_stamp(entry), sweep_tick));
        Some(self.context.parameters.get_deadline_ms(sweep_tick, stamp?))
    }

    #[inline(never)]
    fn contains_unexpired(&self, entry: Entry, time_ms: Option<u64>) -> bool {
        let is_before = |deadline_ms| match time_ms {
            None => self.context.clock.is_before(deadline_ms),
            Some(time_ms) => time_ms.max(self.context.clock.get_observed_time_ms()) < deadline_ms,
        };
        // Another thread can extend the entry before the clock is read, so expiry is confirmed.
        let mut passed_deadline_ms = 0;
        while let Some(deadline_ms) = self.find_deadline_ms(entry)
            && deadline_ms != passed_deadline_ms
        {
            if is_before(deadline_ms) {
                return true;
            }
            passed_deadline_ms = deadline_ms;
        }
        false
    }
}

struct Lookup<'a, S> {
    filter: &'a Filter<S>,
    /// The time of the lookup, instead of the clock's.
    time_ms: Option<u64>,
}

impl<S: ReadAccess> BatchOperation for Lookup<'_, S> {
    #[inline(never)]
    fn process_blocks(&mut self, Chunk { keys, results, .. }: &mut Chunk<'_>) -> usize {
        let Filter { context: FilterContext { parameters, clock, .. }, storage } = self.filter;
        if !parameters.is_expiring() {
            return storage.read_table(|table| look_up_blocks(table, keys, None, results));
        }
        let time_ms = self.time_ms.map_or_else(
            || clock.read_time_ms(),
            |time_ms| time_ms.max(clock.get_observed_time_ms()),
        );
        storage.read_expiring_table(|table, sweep_tick| {
            look_up_blocks(
                table,
                keys,
                Some(StampWindow::new(sweep_tick, parameters.get_tick(time_ms))),
                results,
            )
        })
    }

    #[inline(always)]
    fn process_key(&mut self, entry: Entry) -> bool {
        match self.filter.context.parameters.is_expiring() {
            true => {
                std::hint::cold_path();
                self.filter.contains_unexpired(entry, self.time_ms)
            }
            false => self.filter.storage.read_table(|table| table.contains(entry)),
        }
    }
}

fn look_up_blocks<M: TableMemory>(
    table: TableRef<'_, M>,
    keys: &KeyBatch<'_>,
    window: Option<StampWindow>,
    results: &mut [bool],
) -> usize {
    let keys = keys.slice(0, table.geometry.get_batched_key_count(keys.len()));
    table.contains_batch(&keys, window, results);
    keys.len()
}
