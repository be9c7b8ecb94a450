//! Finding the repeats in a group of hashed keys that is small enough to stay in cache.
//!
//! A first pass marks each hash in a bitmap. A key that has its bit to itself cannot repeat, so only
//! a few percent of distinct keys need the slower exact set.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, Hasher};

use crate::alloc;
use crate::error::AllocationError;
use crate::sys::prefetch;

/// A cell has 32 bits of each bitmap, so there are at least 16 per key.
const KEYS_PER_CELL: usize = 2;
/// A group of billions of keys, or of one key that repeats, gets a smaller bitmap.
const MAX_CELL_COUNT: usize = 1 << 20;
const WORDS_PER_CACHE_LINE: usize = 8;
const MAX_PREFETCH_COUNT: usize = 1024;

#[derive(Clone, Copy, Default)]
struct Cell {
    marked_once: u32,
    marked_twice: u32,
}

#[derive(Default)]
pub struct KeySet {
    /// Their number is a power of two.
    cells: Vec<Cell>,
    exact_set: HashSet<[u64; 2], BuildHasherDefault<XorHasher>>,
}

impl KeySet {
    /// Empties the set, and prepares it for the keys that have these hashes.
    pub fn reset<'a>(
        &mut self,
        slices: impl Iterator<Item = &'a [u64]> + Clone,
    ) -> Result<(), AllocationError> {
        let key_count: usize = slices.clone().map(<[u64]>::len).sum();
        let cell_count = (key_count / KEYS_PER_CELL).next_power_of_two().min(MAX_CELL_COUNT);
        self.exact_set.clear();
        self.cells.clear();
        alloc::reserve_exact(&mut self.cells, cell_count)?;
        self.cells.resize(cell_count, Cell::default());
        let cells = &mut *self.cells;
        slices.flatten().for_each(|&hash| {
            let (index, mask) = locate_bit(hash, cell_count);
            let cell = &mut cells[index];
            cell.marked_twice |= cell.marked_once & mask;
            cell.marked_once |= mask;
        });
        Ok(())
    }

    /// Adds some of the keys from [`Self::reset`], moves those that were absent to the front in
    /// order, and returns their number.
    pub fn retain_new(
        &mut self,
        hashes: &mut [u64],
        checks: &mut [u64],
    ) -> Result<usize, AllocationError> {
        prefetch_start(checks);
        let (cells, set, mut new_count) = (&*self.cells, &mut self.exact_set, 0);
        for index in 0..hashes.len() {
            let (cell_index, mask) = locate_bit(hashes[index], cells.len());
            if cells[cell_index].marked_twice & mask != 0 {
                let bytes = (2 * set.len().max(1) * size_of::<[u64; 2]>()) as u64;
                set.try_reserve(1).map_err(|_| AllocationError { bytes })?;
                if !set.insert([hashes[index], checks[index]]) {
                    continue;
                }
            }
            if new_count < index {
                (hashes[new_count], checks[new_count]) = (hashes[index], checks[index]);
            }
            new_count += 1;
        }
        Ok(new_count)
    }
}

/// Few checks are read, so the processor would miss the cache for each of them.
#[cfg_attr(false, mutants::skip)] // Changes only speed.
fn prefetch_start(words: &[u64]) {
    words
        .chunks(WORDS_PER_CACHE_LINE)
        .take(MAX_PREFETCH_COUNT)
        .for_each(|line| prefetch(line.as_ptr().cast()));
}

/// Returns the index of a cell, and the mask of a bit in it.
#[inline(always)]
fn locate_bit(hash: u64, cell_count: usize) -> (usize, u32) {
    ((hash >> 5) as usize & (cell_count - 1), 1 << (hash % 32))
}

/// The keys are hashes already, so the XOR of their words is uniform.
#[derive(Default)]
struct XorHasher(u64);

impl Hasher for XorHasher {
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn write(&mut self, bytes: &[u8]) {
        bytes.as_chunks().0.iter().for_each(|&word| self.0 ^= u64::from_ne_bytes(word));
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn finish(&self) -> u64 {
        self.0
    }
}
