//! The only step from a key to its hash and its entry. Saved filters depend on every bit of it.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::entry::Entry;

/// The function that hashes a filter's keys. It has no `Debug`, because its parameters are secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HashFunction {
    Xxh3 { seed: u64 },
}

impl HashFunction {
    #[inline(always)]
    pub fn hash_bytes(&self, key: impl AsRef<[u8]>) -> u64 {
        match *self {
            Self::Xxh3 { seed } => xxh3_64_with_seed(key.as_ref(), seed),
        }
    }

    /// Fills `hashes` with those of `keys`. For keys of a constant length, the loop is vectorized.
    #[inline(always)]
    pub fn hash_each(&self, keys: impl Iterator<Item = impl AsRef<[u8]>>, hashes: &mut [u64]) {
        // With a local copy, the compiler moves the choice of the function out of the loop.
        let function = *self;
        for (hash, key) in hashes.iter_mut().zip(keys) {
            *hash = function.hash_bytes(key);
        }
    }

    /// Returns a function of the same kind whose hashes are independent of this one's.
    pub fn derive_independent(&self) -> Self {
        match self {
            Self::Xxh3 { .. } => Self::Xxh3 { seed: self.hash_bytes("check") },
        }
    }

    pub fn get_seed(&self) -> u64 {
        match *self {
            Self::Xxh3 { seed } => seed,
        }
    }
}

/// A sequence of keys of any type.
pub trait HashKeys {
    /// Fills `hashes` with those of the keys from index `start`.
    fn hash_keys(&self, function: &HashFunction, start: usize, hashes: &mut [u64]);
}

/// A sequence of keys that other threads may hash.
pub type SharedKeys<'a> = &'a (dyn HashKeys + Sync);

impl HashKeys for [u64] {
    #[inline(always)]
    fn hash_keys(&self, function: &HashFunction, start: usize, hashes: &mut [u64]) {
        function
            .hash_each(self[start..][..hashes.len()].iter().map(|key| key.to_le_bytes()), hashes);
    }
}

/// The entries of one filter, onto which hashes are mapped evenly.
#[derive(Clone, Copy, Debug)]
pub struct EntrySpace {
    pub virtual_bucket_count: u32,
    pub max_fingerprint: u32,
}

impl EntrySpace {
    #[inline(always)]
    pub fn split_hash(&self, hash: u64) -> Entry {
        let product = u128::from(hash) * u128::from(self.virtual_bucket_count);
        Entry { virtual_bucket: (product >> 64) as u32, fingerprint: self.get_fingerprint(hash) }
    }

    /// Equals [`Self::split_hash`], but uses only the 32-bit multiplies that vector units have.
    #[inline(always)]
    pub fn split_hash_with_u32_multiply(&self, hash: u64) -> Entry {
        let carry = u64::from(reduce_to_range(hash as u32, self.virtual_bucket_count));
        let product = (hash >> 32) * u64::from(self.virtual_bucket_count) + carry;
        Entry { virtual_bucket: (product >> 32) as u32, fingerprint: self.get_fingerprint(hash) }
    }

    #[inline(always)]
    fn get_fingerprint(&self, hash: u64) -> u32 {
        reduce_to_range(hash as u32, self.max_fingerprint) + 1
    }
}

/// Maps `value` evenly onto `0..range` by Lemire's multiply-shift reduction.
#[inline(always)]
pub fn reduce_to_range(value: u32, range: u32) -> u32 {
    ((u64::from(value) * u64::from(range)) >> 32) as u32
}
