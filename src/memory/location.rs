//! The position of a bucket in its table's memory.

use std::hint::select_unpredictable;

use crate::bucket::BucketLayout;

#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub layout: &'a BucketLayout,
    pub bucket_index: u32,
    /// It is `None` if the table is known to be one allocation.
    pub segment_index: Option<u32>,
    /// The addressable word of the segment, which can be a byte, in which the bucket starts.
    pub word_index: usize,
    /// The number of bits of that word that precede the bucket.
    pub bit_offset: u32,
}

impl Location<'_> {
    /// Returns the word index and the bit offset of the bucket's bit number `bit`, in memory that is
    /// addressed in words of `2^word_bits_log2` bits.
    #[inline(always)]
    pub fn get_position(&self, bit: u32, word_bits_log2: u32) -> (usize, u32) {
        // A constant 0 then costs nothing.
        if bit == 0 {
            return (self.word_index, self.bit_offset);
        }
        let bit = self.bit_offset + bit;
        (self.word_index + (bit >> word_bits_log2) as usize, bit % (1 << word_bits_log2))
    }

    /// Selects field by field, so that the compiler emits conditional moves instead of a branch.
    #[inline(always)]
    pub fn select_branchless(condition: bool, a: Self, b: Self) -> Self {
        let segment_indices = a.segment_index.zip(b.segment_index);
        Self {
            layout: select_unpredictable(condition, a.layout, b.layout),
            bucket_index: select_unpredictable(condition, a.bucket_index, b.bucket_index),
            segment_index: segment_indices.map(|(a, b)| select_unpredictable(condition, a, b)),
            word_index: select_unpredictable(condition, a.word_index, b.word_index),
            bit_offset: select_unpredictable(condition, a.bit_offset, b.bit_offset),
        }
    }
}
