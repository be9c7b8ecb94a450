//! The keys of a batch, with their type erased so that one compiled kernel serves all key types.

use super::entry::{Entry, EntryHasher, hash_key};
use super::hash_keys::HashKeys;
use super::types::Key;
use crate::sys::prefetch;

/// Keys of varying length stop the processor from running ahead to the next keys' bytes by itself.
const PREFETCH_DISTANCE_IN_KEYS: usize = 64;

/// The memory layout of a batch.
#[derive(Clone, Copy)]
pub enum BatchSource<'a> {
    Integers(&'a [u64]),
    /// Keys that are already hashed, such as the contents of another table.
    Entries(&'a [Entry]),
    Other(&'a dyn HashKeys),
}

impl<K: Key> HashKeys for &[K] {
    #[inline(always)]
    fn hash_keys(&self, seed: u64, start: usize, hashes: &mut [u64]) {
        let keys = &self[start..start + hashes.len()];
        let mut later_keys = get_keys_to_prefetch(self, start).iter();
        for (hash, key) in hashes.iter_mut().zip(keys) {
            if let Some(address) = later_keys.next().and_then(K::prefetch_address) {
                prefetch(address);
            }
            *hash = hash_key(key, seed);
        }
    }
}

#[inline(always)]
#[cfg_attr(false, mutants::skip)] // Changes only speed.
fn get_keys_to_prefetch<K>(keys: &[K], start: usize) -> &[K] {
    keys.get(start + PREFETCH_DISTANCE_IN_KEYS..).unwrap_or_default()
}

/// The `len` keys of `source` from index `start`.
#[derive(Clone, Copy)]
pub struct KeyBatch<'a> {
    pub source: BatchSource<'a>,
    pub start: usize,
    len: usize,
    /// The stamp with which an expiring table stores these keys, or else 0.
    pub stamp: u32,
}

impl<'a> KeyBatch<'a> {
    #[inline(always)]
    pub fn new(source: BatchSource<'a>, len: usize) -> Self {
        Self { source, start: 0, len, stamp: 0 }
    }

    #[inline]
    pub fn from_keys<K: Key>(keys: &'a &'a [K]) -> Self {
        Self::new(
            K::as_integers(keys).map_or(BatchSource::Other(keys), BatchSource::Integers),
            keys.len(),
        )
    }

    pub fn from_entries(entries: &'a [Entry]) -> Self {
        Self::new(BatchSource::Entries(entries), entries.len())
    }

    pub fn with_stamp(&self, stamp: u32) -> Self {
        Self { stamp, ..*self }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the keys from `index`, but at most `max_len` of them.
    #[inline(always)]
    pub fn slice(&self, index: usize, max_len: usize) -> Self {
        Self { start: self.start + index, len: max_len.min(self.len - index), ..*self }
    }

    #[inline(always)]
    pub fn get_entry(&self, hasher: &EntryHasher, index: usize) -> Entry {
        match self.source {
            BatchSource::Integers(keys) => hasher.get_entry(keys[self.start + index]),
            BatchSource::Entries(entries) => entries[self.start + index],
            BatchSource::Other(keys) => {
                let mut hash = [0];
                keys.hash_keys(hasher.seed, self.start + index, &mut hash);
                hasher.split_hash(hash[0])
            }
        }
    }
}
