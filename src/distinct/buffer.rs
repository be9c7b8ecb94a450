//! Hashed keys in the order of their arrival.

use std::ops::Range;

use crate::alloc;
use crate::error::AllocationError;
use crate::key::{HashFunction, HashKeys};

/// A block's bytes are still in cache when they are hashed the second time.
const KEYS_PER_BLOCK: usize = 128;

#[derive(Clone, Copy)]
pub struct HashFunctions {
    pub hash: HashFunction,
    pub check: HashFunction,
}

impl HashFunctions {
    pub fn new(function: HashFunction) -> Self {
        Self { hash: function, check: function.derive_independent() }
    }

    /// Fills `hashes` and `checks` with those of the keys from index `start`.
    pub fn hash_keys(
        self,
        keys: &dyn HashKeys,
        start: usize,
        hashes: &mut [u64],
        checks: &mut [u64],
    ) {
        let blocks = hashes.chunks_mut(KEYS_PER_BLOCK).zip(checks.chunks_mut(KEYS_PER_BLOCK));
        for ((hashes, checks), start) in blocks.zip((start..).step_by(KEYS_PER_BLOCK)) {
            keys.hash_keys(&self.hash, start, hashes);
            keys.hash_keys(&self.check, start, checks);
        }
    }
}

/// The two vectors have the same length.
#[derive(Default)]
pub struct HashBuffer {
    pub hashes: Vec<u64>,
    pub checks: Vec<u64>,
}

impl HashBuffer {
    #[inline]
    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Capacities are powers of two, so that they never exceed the length of a segment.
    pub fn reserve(&mut self, additional: usize) -> Result<(), AllocationError> {
        let additional = (self.len() + additional).next_power_of_two() - self.len();
        alloc::reserve_exact(&mut self.hashes, additional)?;
        alloc::reserve_exact(&mut self.checks, additional)
    }

    /// The capacity must be reserved.
    #[inline]
    pub fn push(&mut self, hash: u64, check: u64) {
        self.hashes.push(hash);
        self.checks.push(check);
    }

    /// Appends the keys at `indices`.
    pub fn hash_keys(
        &mut self,
        functions: HashFunctions,
        keys: &dyn HashKeys,
        indices: Range<usize>,
    ) -> Result<(), AllocationError> {
        self.reserve(indices.len())?;
        let old_len = self.len();
        self.resize(old_len + indices.len());
        functions.hash_keys(
            keys,
            indices.start,
            &mut self.hashes[old_len..],
            &mut self.checks[old_len..],
        );
        Ok(())
    }

    /// The capacity must be reserved.
    pub fn resize(&mut self, len: usize) {
        self.hashes.resize(len, 0);
        self.checks.resize(len, 0);
    }
}
