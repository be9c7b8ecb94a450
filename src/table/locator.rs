//! From entries and bucket indices to locations in memory, at one split index.

use std::hint::select_unpredictable;

use super::geometry::TableGeometry;
use crate::bucket::{BucketLayout, Codec, Decoded, Encoded, SlotOperations};
use crate::geometry::Addressing;
use crate::key::Entry;
use crate::memory::{BucketMemory, Location};
use crate::sys::prefetch;

/// Every method is inlined into the build of an operation, where `is_flat` is a constant.
#[derive(Clone, Copy)]
pub struct Locator<'a> {
    pub geometry: &'a TableGeometry,
    pub addressing: Addressing,
    /// The layout of the unsplit buckets.
    pub layout: &'a BucketLayout,
    pub is_flat: bool,
}

impl<'a> Locator<'a> {
    #[inline(always)]
    pub fn new<M: BucketMemory + ?Sized>(
        geometry: &'a TableGeometry,
        memory: &M,
        is_flat: bool,
    ) -> Self {
        let addressing = match is_flat {
            true => geometry.addressing.as_unfolded(),
            false => geometry.addressing.with_split_index(memory.get_split_index()),
        };
        Self { geometry, addressing, layout: geometry.layout, is_flat }
    }

    /// Returns the same locator with `layout`, which must equal its own. A local copy lets the
    /// compiler keep a flat table's masks in registers across writes.
    #[inline(always)]
    pub fn with_layout<'b>(&self, layout: &'b BucketLayout) -> Locator<'b>
    where
        'a: 'b,
    {
        Locator { layout: if self.is_flat { layout } else { self.layout }, ..*self }
    }

    /// See [`Addressing::specialize`].
    #[inline(always)]
    pub fn specialize(&self, has_stamps: bool) -> Self {
        Self { addressing: self.addressing.specialize(has_stamps), ..*self }
    }

    #[inline(always)]
    pub fn get_layout(&self, is_split: bool) -> &'a BucketLayout {
        match self.is_flat {
            true => self.layout,
            false => select_unpredictable(is_split, self.geometry.split_layout, self.layout),
        }
    }

    /// Returns the location of the bucket with `index` in its level.
    #[inline(always)]
    pub fn locate_in_level<M: BucketMemory + ?Sized>(
        &self,
        is_split: bool,
        index: u32,
    ) -> Location<'a> {
        let (segment_index, bit) = match self.is_flat {
            true => (0, u64::from(index) * u64::from(self.layout.bucket_bits)),
            false => self.geometry.segments.get_level(is_split).locate(index),
        };
        let (word_index, bit_offset) = split_bit_index::<M>(bit);
        Location {
            layout: self.get_layout(is_split),
            bucket_index: self.addressing.get_bucket_index(is_split, index),
            segment_index: (!self.is_flat).then_some(segment_index),
            word_index,
            bit_offset,
        }
    }

    #[inline(always)]
    pub fn locate_bucket<M: BucketMemory + ?Sized>(&self, bucket_index: u32) -> Location<'a> {
        let (is_split, index) = self.addressing.get_level_index(bucket_index);
        self.locate_in_level::<M>(is_split, index)
    }

    /// Returns the location of the entry's first candidate, and its tag there.
    #[inline(always)]
    pub fn locate_entry<M: BucketMemory + ?Sized>(&self, entry: Entry) -> (Location<'a>, u64) {
        let (is_split, index, tag) = self.addressing.fold_into_level(entry);
        (self.locate_in_level::<M>(is_split, index), tag)
    }

    /// Reads and decodes a bucket, and returns it with its operations. A concurrent write can tear it.
    #[inline(always)]
    pub fn read_bucket<C: Codec, M: BucketMemory + ?Sized>(
        &self,
        memory: &M,
        bucket_index: u32,
    ) -> (Decoded<C::Bucket>, &'a C::Operations) {
        let location = self.locate_bucket::<M>(bucket_index);
        (
            C::decode(location.layout, memory.read_unvalidated(location)),
            C::get_operations(location.layout),
        )
    }

    /// A concurrent write, or a forged wide slot without a fingerprint, can make the result wrong.
    #[inline(always)]
    pub fn has_empty_slot<C: Codec, M: BucketMemory + ?Sized>(
        &self,
        memory: &M,
        bucket_index: u32,
    ) -> bool {
        let location = self.locate_bucket::<M>(bucket_index);
        if C::IS_SEMI_SORTED
            || size_of::<C::Bucket>() == 8
            || !C::IS_PACKED && self.geometry.has_semi_sorted_buckets()
        {
            let (bucket, operations) = self.read_bucket::<C, M>(memory, bucket_index);
            return operations.has_empty_slot(bucket);
        }
        // The last slot of a long plain bucket is enough, and its top bits include the fingerprint.
        let read_bits = location.layout.swar.slot_bits.min(32);
        let (word_index, bit_offset) =
            location.get_position(location.layout.bucket_bits - read_bits, M::WORD_BITS_LOG2);
        let Encoded(bits) =
            memory.read_unvalidated::<u64>(Location { word_index, bit_offset, ..location });
        bits << (64 - read_bits) == 0
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch_bucket<C: Codec, M: BucketMemory + ?Sized>(
        &self,
        memory: &M,
        bucket_index: u32,
    ) {
        let Location { segment_index, word_index, .. } = self.locate_bucket::<M>(bucket_index);
        prefetch_word(memory, segment_index, word_index, Some(M::get_read_len::<C::Bucket>() - 1));
    }
}

/// Returns the index of the word that holds `bit`, and the offset of `bit` in that word.
#[inline(always)]
pub fn split_bit_index<M: BucketMemory + ?Sized>(bit: u64) -> (usize, u32) {
    ((bit >> M::WORD_BITS_LOG2) as usize, (bit % (1 << M::WORD_BITS_LOG2)) as u32)
}

/// Prefetches a word of a segment, and the byte at `last_byte_offset` from it.
#[inline(always)]
#[cfg_attr(false, mutants::skip)] // Changes only speed.
pub fn prefetch_word<M: BucketMemory + ?Sized>(
    memory: &M,
    segment_index: Option<u32>,
    word_index: usize,
    last_byte_offset: Option<usize>,
) {
    let start = memory.get_address_range(segment_index).start;
    let address = start.wrapping_add(word_index << (M::WORD_BITS_LOG2 - 3));
    prefetch(address);
    if let Some(offset) = last_byte_offset {
        prefetch(address.wrapping_add(offset));
    }
}
