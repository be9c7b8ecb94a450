//! Buckets in unsynchronized bytes, at any alignment.

use std::ops::Range;

use super::bounds::get_checked_range;
use super::bucket_memory::{BucketMemory, BucketSnapshot, BucketUpdate};
use super::location::Location;
use super::segments::TableBytes;
use crate::bucket::{Bits, Encoded, Word, XorMask};

/// The bytes of a table, or of a range of its buckets.
pub trait Bytes: 'static {
    fn read_split_index(&self) -> u32;
    fn as_slice(&self, segment_index: Option<u32>) -> &[u8];
    fn as_mut_slice(&mut self, segment_index: Option<u32>) -> &mut [u8];
}

impl Bytes for TableBytes {
    #[inline(always)]
    fn read_split_index(&self) -> u32 {
        self.load_split_index()
    }

    #[inline(always)]
    fn as_slice(&self, segment_index: Option<u32>) -> &[u8] {
        self.get_segment(segment_index)
    }

    #[inline(always)]
    fn as_mut_slice(&mut self, segment_index: Option<u32>) -> &mut [u8] {
        self.get_segment_mut(segment_index)
    }
}

impl Bytes for [u8] {
    fn read_split_index(&self) -> u32 {
        0
    }

    #[inline(always)]
    fn as_slice(&self, _: Option<u32>) -> &[u8] {
        self
    }

    #[inline(always)]
    fn as_mut_slice(&mut self, _: Option<u32>) -> &mut [u8] {
        self
    }
}

impl<T: Bytes + ?Sized> BucketMemory for T {
    type Mut<'a> = &'a mut T;
    type Version = ();

    const IS_SHARED: bool = false;
    const WORD_BITS_LOG2: u32 = 3;

    #[inline(always)]
    fn reborrow<'a>(memory: &'a mut &mut T) -> &'a mut T {
        memory
    }

    #[inline(always)]
    fn get_split_index(&self) -> u32 {
        self.read_split_index()
    }

    #[inline(always)]
    fn get_address_range(&self, segment_index: Option<u32>) -> Range<*const u8> {
        self.as_slice(segment_index).as_ptr_range()
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn get_read_len<B: Bits>() -> usize {
        size_of::<B>()
    }

    #[inline(always)]
    fn read_unvalidated<B: Bits>(&self, location: Location<'_>) -> Encoded<B> {
        let bytes = self.as_slice(location.segment_index);
        Encoded(B::read_parts(
            location.layout,
            #[inline(always)]
            |bit| {
                let (index, shift) = location.get_position(bit, Self::WORD_BITS_LOG2);
                let range = get_checked_range(bytes.len(), index, B::Part::BYTES);
                B::Part::read_le(&bytes[range]).shift_right(shift)
            },
        ))
    }

    #[inline(always)]
    fn try_load<'a, B: Bits>(
        &self,
        [a, b]: [Location<'a>; 2],
    ) -> Option<[BucketSnapshot<'a, B, ()>; 2]> {
        Some([
            BucketSnapshot { location: a, encoded: self.read_unvalidated(a), version: () },
            BucketSnapshot { location: b, encoded: self.read_unvalidated(b), version: () },
        ])
    }

    #[inline(always)]
    fn flip_bits<B: Bits>(memory: &mut &mut T, location: Location<'_>, XorMask(mask): XorMask<B>) {
        let bytes = memory.as_mut_slice(location.segment_index);
        mask.write_parts(
            location.layout,
            #[inline(always)]
            |bit, part| {
                let (index, shift) = location.get_position(bit, Self::WORD_BITS_LOG2);
                let range = get_checked_range(bytes.len(), index, B::Part::BYTES);
                let bytes = &mut bytes[range];
                (B::Part::read_le(bytes) ^ part.shift_left(shift)).write_le(bytes);
            },
        );
    }

    #[inline(always)]
    fn try_commit<B: Bits>(memory: &mut &mut T, (snapshot, mask): BucketUpdate<'_, B, ()>) -> bool {
        Self::flip_bits(memory, snapshot.location, mask);
        true
    }

    #[inline(always)]
    fn try_commit_pair<B: Bits>(
        memory: &mut &mut T,
        [first, second]: [BucketUpdate<'_, B, ()>; 2],
    ) -> bool {
        Self::try_commit(memory, first) && Self::try_commit(memory, second)
    }
}
