//! The keys of a batch, with their type erased so that one compiled kernel serves all key types.

use super::entry::Entry;
use super::hasher::{EntrySpace, HashFunction, HashKeys};
use super::types::Key;
use crate::sys::prefetch;
use crate::usage::KeyFormat;

/// Keys of varying length stop the processor from running ahead to the next keys' bytes by itself.
const PREFETCH_DISTANCE_IN_KEYS: usize = 64;

/// A caller's batch of keys, in any layout.
pub trait Keys {
    fn as_batch<'a>(&'a self, function: &'a HashFunction) -> KeyBatch<'a>;

    fn get_format(&self) -> KeyFormat;
}

impl<K: Key> Keys for &[K] {
    #[inline(always)]
    fn as_batch<'a>(&'a self, function: &'a HashFunction) -> KeyBatch<'a> {
        KeyBatch::from_keys(self, K::as_integers(self), self.len(), function)
    }

    #[inline(always)]
    fn get_format(&self) -> KeyFormat {
        K::FORMAT
    }
}

/// The hashes of some keys, which are computed on demand.
pub struct Hashes<'a, K: ?Sized> {
    pub keys: &'a K,
    function: &'a HashFunction,
}

impl<K: ?Sized> Copy for Hashes<'_, K> {}

impl<K: ?Sized> Clone for Hashes<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: HashKeys + ?Sized> Hashes<'_, K> {
    /// Fills `hashes` with those from index `start`.
    #[inline(always)]
    pub fn fill(self, start: usize, hashes: &mut [u64]) {
        self.keys.hash_keys(self.function, start, hashes);
    }
}

/// The origin of a batch's entries.
#[derive(Clone, Copy)]
pub enum BatchSource<'a> {
    /// Hashes that a kernel computes inline, with its own vector instructions.
    Integers(Hashes<'a, [u64]>),
    Other(Hashes<'a, dyn HashKeys + 'a>),
    /// Keys that are already hashed, such as the contents of another table.
    Entries(&'a [Entry]),
}

impl<K: Key> HashKeys for &[K] {
    #[inline(always)]
    fn hash_keys(&self, function: &HashFunction, start: usize, hashes: &mut [u64]) {
        let mut later_keys = get_keys_to_prefetch(self, start).iter();
        let keys = self[start..start + hashes.len()].iter().map(
            #[inline(always)]
            |key| {
                if let Some(address) = later_keys.next().and_then(K::prefetch_address) {
                    prefetch(address);
                }
                key.key_bytes()
            },
        );
        function.hash_each(keys, hashes);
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
    /// `integers` is the same as `keys`, if those are integers.
    #[inline(always)]
    pub(super) fn from_keys(
        keys: &'a dyn HashKeys,
        integers: Option<&'a [u64]>,
        len: usize,
        function: &'a HashFunction,
    ) -> Self {
        let source = match integers {
            Some(keys) => BatchSource::Integers(Hashes { keys, function }),
            None => BatchSource::Other(Hashes { keys, function }),
        };
        Self { source, start: 0, len, stamp: 0 }
    }

    pub fn from_entries(entries: &'a [Entry]) -> Self {
        Self { source: BatchSource::Entries(entries), start: 0, len: entries.len(), stamp: 0 }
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
    pub fn get_entry(&self, space: &EntrySpace, index: usize) -> Entry {
        let mut hash = [0];
        match self.source {
            BatchSource::Integers(hashes) => hashes.fill(self.start + index, &mut hash),
            BatchSource::Other(hashes) => hashes.fill(self.start + index, &mut hash),
            BatchSource::Entries(entries) => return entries[self.start + index],
        }
        space.split_hash(hash[0])
    }
}
