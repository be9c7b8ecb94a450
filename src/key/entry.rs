//! From a key to its entry. Saved filters depend on every bit of this mapping.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::types::Key;

/// All that a filter keeps of a key: a fingerprint, and either one of the key's two buckets in the
/// full-size table. The other bucket can be computed from these, at any table size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub virtual_bucket: u32,
    /// Never zero, because zero marks an empty slot. In an expiring filter, the bits above it hold
    /// the entry's stamp.
    pub fingerprint: u32,
}

impl Entry {
    /// The entry must not have a stamp yet.
    #[inline(always)]
    pub fn with_stamp(self, stamp: u32, fingerprint_bits: u32) -> Self {
        Self { fingerprint: stamp << fingerprint_bits | self.fingerprint, ..self }
    }

    #[inline(always)]
    pub fn get_stamp(self, fingerprint_bits: u32) -> u32 {
        self.fingerprint >> fingerprint_bits
    }
}

/// Maps keys to the entries of one filter.
#[derive(Clone, Copy, Debug)]
pub struct EntryHasher {
    pub seed: u64,
    pub virtual_bucket_count: u32,
    pub max_fingerprint: u32,
}

impl EntryHasher {
    #[inline(always)]
    pub fn get_entry(&self, key: impl Key) -> Entry {
        self.split_hash(hash_key(&key, self.seed))
    }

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

#[inline(always)]
pub fn hash_key(key: &impl Key, seed: u64) -> u64 {
    xxh3_64_with_seed(key.key_bytes().as_ref(), seed)
}

/// Maps `value` evenly onto `0..range` by Lemire's multiply-shift reduction.
#[inline(always)]
pub fn reduce_to_range(value: u32, range: u32) -> u32 {
    ((u64::from(value) * u64::from(range)) >> 32) as u32
}
