//! The only step from a key to its hash and its entry. Saved filters depend on every bit of it.

use std::io;

use siphasher::sip::SipHasher13;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::entry::Entry;
use crate::options::Options;
use crate::sys;

/// The function that hashes a filter's keys. It has no `Debug`, because its parameters are secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HashFunction {
    Xxh3 { seed: u64 },
    SipHash13 { key: [u8; 16] },
}

impl HashFunction {
    /// Chooses the function, with a random seed or key unless `options` has one.
    pub fn from_options(options: &Options) -> io::Result<Self> {
        if options.keyed_hash || options.hash_key.is_some() {
            let key = options.hash_key.map_or_else(sys::generate_random_bytes, Ok)?;
            return Ok(Self::SipHash13 { key });
        }
        let generate_seed = || sys::generate_random_bytes().map(u64::from_le_bytes);
        let seed = options.seed.map_or_else(generate_seed, |seed| Ok(seed.get()))?;
        Ok(Self::Xxh3 { seed: seed.max(1) })
    }

    #[inline(always)]
    pub fn hash_bytes(&self, bytes: impl AsRef<[u8]>) -> u64 {
        match self {
            Self::Xxh3 { seed } => xxh3_64_with_seed(bytes.as_ref(), *seed),
            Self::SipHash13 { key } => {
                std::hint::cold_path();
                hash_with_key(key, bytes)
            }
        }
    }

    /// Fills `hashes` with those of `keys`. For keys of a constant length, XXH3 is vectorized.
    #[inline(always)]
    pub fn hash_each(&self, keys: impl Iterator<Item = impl AsRef<[u8]>>, hashes: &mut [u64]) {
        let pairs = hashes.iter_mut().zip(keys);
        // Each function has its own loop, so that no loop has a branch.
        if let Self::Xxh3 { seed } = *self {
            for (hash, bytes) in pairs {
                *hash = xxh3_64_with_seed(bytes.as_ref(), seed);
            }
        } else {
            pairs.for_each(|(hash, bytes)| *hash = self.hash_bytes(bytes));
        }
    }

    /// Returns a function of the same kind whose hashes are independent of this one's.
    pub fn derive_independent(&self) -> Self {
        match self {
            Self::Xxh3 { .. } => Self::Xxh3 { seed: self.hash_bytes("check") },
            Self::SipHash13 { key } => Self::SipHash13 { key: key.map(|byte| !byte) },
        }
    }

    /// Returns the seed, which is 0 for a keyed hash.
    pub fn get_seed(&self) -> u64 {
        if let Self::Xxh3 { seed } = *self { seed } else { 0 }
    }

    pub fn get_key(&self) -> Option<[u8; 16]> {
        if let Self::SipHash13 { key } = *self { Some(key) } else { None }
    }
}

#[inline(never)]
fn hash_with_key(key: &[u8; 16], bytes: impl AsRef<[u8]>) -> u64 {
    SipHasher13::new_with_key(key).hash(bytes.as_ref())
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
