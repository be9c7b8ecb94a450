//! Sorted arrays of packed records, the representation of counters both in memory and in files.

use std::hint::select_unpredictable;

use crate::memory::get_checked_range;

/// Bytes that follow the last record, so that every field can be read with one 64-bit load.
pub const PADDING_BYTES: usize = 8;

const WINDOW_LEN: usize = 16;

/// A record is a little-endian integer: a key in the low bits, and a count in the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecordFormat {
    key_bits: u8,
    record_bytes: u8,
}

impl RecordFormat {
    /// Returns the smallest format with these field widths. `key_bits` is at most 64.
    pub fn new(key_bits: u32, count_bits: u32) -> Self {
        Self { key_bits: key_bits as u8, record_bytes: (key_bits + count_bits).div_ceil(8) as u8 }
    }

    #[inline(always)]
    pub fn get_record_bytes(self) -> usize {
        self.record_bytes.into()
    }

    #[inline(always)]
    pub fn get_max_count(self) -> u32 {
        let count_bits = u32::from(self.record_bytes * 8 - self.key_bits);
        !u32::MAX.unbounded_shl(count_bits)
    }

    /// The record is the first [`Self::get_record_bytes`] bytes of the result.
    #[inline(always)]
    pub fn encode(self, key: u64, count: u32) -> [u8; 16] {
        ((u128::from(count) << self.key_bits) + u128::from(key)).to_le_bytes()
    }

    /// Replaces the count of record `index` in `bytes`, which must be `old_count`.
    #[inline(always)]
    pub fn replace_count(self, bytes: &mut [u8], index: usize, old_count: u32, new_count: u32) {
        let offset = self.get_count_offset(index);
        let word =
            load_word(bytes, offset) ^ u64::from(old_count ^ new_count) << (self.key_bits % 8);
        bytes[offset..offset + 8].copy_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    fn get_count_offset(self, index: usize) -> usize {
        index * self.get_record_bytes() + usize::from(self.key_bits / 8)
    }
}

#[inline(always)]
fn load_word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le(bytemuck::pod_read_unaligned(&bytes[get_checked_range(bytes.len(), offset, 8)]))
}

/// `len` records in ascending order of key, followed by [`PADDING_BYTES`] unless there are none.
#[derive(Clone, Copy, Default)]
pub struct Records<'a> {
    pub bytes: &'a [u8],
    pub len: usize,
    pub format: RecordFormat,
}

impl<'a> Records<'a> {
    #[inline(always)]
    fn load_key(self, offset: usize) -> u64 {
        load_word(self.bytes, offset) & !u64::MAX.unbounded_shl(self.format.key_bits.into())
    }

    #[inline(always)]
    pub fn get_count(self, index: usize) -> u32 {
        let word = load_word(self.bytes, self.format.get_count_offset(index));
        (word >> (self.format.key_bits % 8)) as u32 & self.format.get_max_count()
    }

    #[inline(always)]
    fn get_key(self, index: usize) -> u64 {
        self.load_key(index * self.format.get_record_bytes())
    }

    /// Returns what `slice::binary_search` would. Keys are close to uniform, so it first tries a
    /// small window around an interpolated index.
    #[inline(always)]
    pub fn search(self, key: u64) -> Result<usize, usize> {
        if self.len >= WINDOW_LEN {
            let start = self.guess_window_start(key);
            let result = self.search_range(key, start, WINDOW_LEN);
            let is_before_window = result == Err(start) && start > 0;
            let is_after_window =
                result == Err(start + WINDOW_LEN) && start + WINDOW_LEN < self.len;
            if !(is_before_window | is_after_window) {
                return result;
            }
        }
        if self.len == 0 { Err(0) } else { self.search_range(key, 0, self.len) }
    }

    /// Two steps of interpolation search.
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn guess_window_start(self, key: u64) -> usize {
        let shift = 64 - u32::from(self.format.key_bits);
        let interpolate =
            |key: u64| ((u128::from(key.wrapping_shl(shift)) * self.len as u128) >> 64) as usize;
        let first_guess = interpolate(key);
        let second_guess = (2 * first_guess).saturating_sub(interpolate(self.get_key(first_guess)));
        second_guess.saturating_sub(WINDOW_LEN / 2).min(self.len - WINDOW_LEN)
    }

    /// A branchless binary search of the `len` records from `index`. `len` is not 0.
    #[inline(always)]
    fn search_range(self, key: u64, mut index: usize, mut len: usize) -> Result<usize, usize> {
        // Tracking the offset beside the index keeps the multiply off the dependency chain.
        let record_bytes = self.format.get_record_bytes();
        let mut offset = index * record_bytes;
        while len > 1 {
            let half = len / 2;
            let middle = (index + half, offset + half * record_bytes);
            let is_before = self.load_key(middle.1) <= key;
            index = select_unpredictable(is_before, middle.0, index);
            offset = select_unpredictable(is_before, middle.1, offset);
            len -= half;
        }
        let found_key = self.load_key(offset);
        if found_key == key { Ok(index) } else { Err(index + usize::from(found_key < key)) }
    }

    /// Returns the count of `key`, or 0 if it has no record.
    pub fn find_count(self, key: u64) -> u32 {
        self.search(key).map_or(0, |index| self.get_count(index))
    }

    /// Yields the key and the count of each record from index `start`.
    pub fn iterate_from(
        self,
        start: usize,
    ) -> impl ExactSizeIterator<Item = (u64, u32)> + Clone + 'a {
        (start..self.len).map(move |index| (self.get_key(index), self.get_count(index)))
    }
}
