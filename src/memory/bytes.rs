//! Buckets in unsynchronized bytes, at any alignment.

use std::ops::Range;

use super::bounds::get_checked_range;
use super::bucket_memory::{BucketMemory, BucketSnapshot, BucketUpdate};
use crate::bucket::{BitOffset, BucketLayout, Encoded, Word, XorMask};

impl BucketMemory for [u8] {
    type Mut<'a> = &'a mut [u8];
    type Version = ();

    const IS_SHARED: bool = false;
    const WORD_BITS_LOG2: u32 = 3;

    #[inline(always)]
    fn reborrow<'a>(memory: &'a mut &mut [u8]) -> &'a mut [u8] {
        memory
    }

    #[inline(always)]
    fn read_unvalidated<W: Word>(&self, offset: BitOffset) -> Encoded<W> {
        let bytes = &self[get_checked_range(self.len(), offset.word_index, W::BYTES)];
        Encoded(W::read_le(bytes).shift_right(offset.bit_offset))
    }

    #[inline(always)]
    fn try_load<W: Word>(
        &self,
        [first, second]: [BitOffset; 2],
    ) -> Option<[BucketSnapshot<W, ()>; 2]> {
        Some([
            BucketSnapshot { offset: first, encoded: self.read_unvalidated(first), version: () },
            BucketSnapshot { offset: second, encoded: self.read_unvalidated(second), version: () },
        ])
    }

    #[inline(always)]
    fn get_address_range(&self) -> Range<*const u8> {
        self.as_ptr_range()
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn get_read_len<W: Word>() -> usize {
        W::BYTES
    }

    #[inline(always)]
    fn try_commit<W: Word>(
        memory: &mut &mut [u8],
        _: &BucketLayout,
        update: BucketUpdate<W, ()>,
    ) -> bool {
        let (BucketSnapshot { offset, .. }, XorMask(mask)) = update;
        let range = get_checked_range(memory.len(), offset.word_index, W::BYTES);
        let bytes = &mut memory[range];
        (W::read_le(bytes) ^ mask.shift_left(offset.bit_offset)).write_le(bytes);
        true
    }

    #[inline(always)]
    fn try_commit_pair<W: Word>(
        memory: &mut &mut [u8],
        layout: &BucketLayout,
        [first, second]: [BucketUpdate<W, ()>; 2],
    ) -> bool {
        Self::try_commit(memory, layout, first) && Self::try_commit(memory, layout, second)
    }
}

/// Stores consecutive buckets from `first_index`, which must start at a whole byte. It never reads
/// the table, and zeroes up to one word after the last bucket.
#[inline(always)]
pub fn write_buckets<W: Word>(
    bytes: &mut [u8],
    layout: &BucketLayout,
    first_index: u32,
    buckets: impl Iterator<Item = Encoded<W>>,
) {
    let BitOffset { mut word_index, mut bit_offset, .. } = <[u8]>::get_offset(layout, first_index);
    debug_assert_eq!(bit_offset, 0);
    // The bits of the previous bucket that share a byte with this one.
    let mut carry = 0;
    let (bucket_bits, len) = (layout.bucket_bits, bytes.len());
    for Encoded(bucket) in buckets {
        (bucket.shift_left(bit_offset) | W::from(carry))
            .write_le(&mut bytes[get_checked_range(len, word_index, W::BYTES)]);
        word_index += ((bit_offset + bucket_bits) / 8) as usize;
        bit_offset = (bit_offset + bucket_bits) % 8;
        carry = bucket.get_byte_at(bucket_bits - 8) >> (8 - bit_offset);
    }
}
