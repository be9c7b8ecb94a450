//! The division of a table's memory into segments, so that it follows the split index.
//!
//! A table at one fold has two *levels*: the unsplit buckets, and the buckets of the next lower
//! fold. Its directory lists the segments of the first level and then those of the second. The second
//! level becomes the first one of the next table. A table that never grows has one segment.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::growth::BUCKETS_PER_SPLIT;
use super::parameters::{FilterParameters, TableSize, get_padded_bytes};

/// A level has at most this many segments, so that the directory stays in the L1 cache.
const MAX_SEGMENT_COUNT: u32 = 64;
/// One step of growth writes to one segment.
const MIN_SEGMENT_SHIFT: u32 = (2 * BUCKETS_PER_SPLIT).ilog2();

#[derive(Clone, Copy, Default)]
struct Level {
    bucket_count: u32,
    bucket_bits: u16,
    /// A segment has `2^shift` buckets.
    shift: u16,
}

impl Level {
    fn new(parameters: &FilterParameters, fold: u32) -> Self {
        let bucket_count = parameters.get_bucket_count(TableSize::unsplit(fold));
        let shift = match parameters.is_growing() {
            true => ((bucket_count - 1) / MAX_SEGMENT_COUNT).bit_width().max(MIN_SEGMENT_SHIFT),
            false => u32::BITS,
        };
        let bucket_bits = parameters.get_bucket_bits(fold) as u16;
        Self { bucket_count, bucket_bits, shift: shift as u16 }
    }

    #[inline(always)]
    fn count_segments(self) -> usize {
        u64::from(self.bucket_count).div_ceil(1 << self.shift) as usize
    }

    /// Yields the extents of `buckets`. The level's first segment has the index `first_index`.
    fn iterate_extents(
        self,
        first_index: usize,
        buckets: Range<u32>,
    ) -> impl Iterator<Item = Extent> + Clone {
        let (start, end) = (u64::from(buckets.start), u64::from(buckets.end));
        (start >> self.shift..end.div_ceil(1 << self.shift)).map(move |index| {
            let first_bucket = index << self.shift;
            let end_bucket = (first_bucket + (1 << self.shift)).min(self.bucket_count.into());
            let count_bits = |bucket: u64| {
                (bucket.clamp(first_bucket, end_bucket) - first_bucket)
                    * u64::from(self.bucket_bits)
            };
            Extent {
                segment_index: first_index + index as usize,
                segment_bytes: get_padded_bytes(count_bits(end_bucket)),
                range: count_bits(start) / 8..count_bits(end) / 8,
            }
        })
    }
}

/// The part of a segment that is in use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    pub segment_index: usize,
    /// The size of the whole segment.
    pub segment_bytes: u64,
    /// The bytes that belong to the serialized table.
    pub range: Range<u64>,
}

#[derive(Clone, Copy)]
pub struct SegmentMap {
    levels: [Level; 2],
    /// The index of the second level's first segment.
    first_split_segment: u32,
}

impl SegmentMap {
    pub fn new(parameters: &FilterParameters, fold: u32) -> Self {
        let unsplit = Level::new(parameters, fold);
        let split = (fold > parameters.min_fold).then(|| Level::new(parameters, fold - 1));
        let first_split_segment = unsplit.count_segments() as u32;
        Self { levels: [unsplit, split.unwrap_or_default()], first_split_segment }
    }

    /// Returns the directory indices of the second level.
    pub fn get_split_segments(&self) -> Range<usize> {
        let start = self.first_split_segment as usize;
        start..start + self.levels[1].count_segments()
    }

    /// Returns the number of buckets in each level.
    #[inline(always)]
    pub fn get_bucket_counts(&self) -> [u32; 2] {
        self.levels.map(|level| level.bucket_count)
    }

    /// Returns the number of entries in the directory, which a table that never grows does not need.
    pub fn get_directory_len(&self) -> usize {
        if u32::from(self.levels[0].shift) == u32::BITS { 0 } else { self.get_split_segments().end }
    }

    /// Returns the segment of the bucket with `index` in its level, and its first bit in that segment.
    #[inline(always)]
    pub fn locate(&self, is_split: bool, index: u32) -> (u32, u64) {
        let [unsplit, split] = &self.levels;
        let select = |a: u16, b: u16| select_unpredictable(is_split, u32::from(a), u32::from(b));
        let (shift, bucket_bits) =
            (select(split.shift, unsplit.shift), select(split.bucket_bits, unsplit.bucket_bits));
        let segment = index.unbounded_shr(shift);
        let first_segment = select_unpredictable(is_split, self.first_split_segment, 0);
        let index = index - segment.wrapping_shl(shift);
        (first_segment + segment, u64::from(index) * u64::from(bucket_bits))
    }

    /// Yields the extents of a table in their serialized order. The last one includes the padding.
    pub fn iterate_extents(
        &self,
        split_index: u32,
    ) -> impl Iterator<Item = Extent> + Clone + use<> {
        let ([unsplit, split], end) = (self.levels, self.first_split_segment as usize);
        let unsplit_extents = unsplit.iterate_extents(0, split_index..unsplit.bucket_count);
        split.iterate_extents(end, 0..2 * split_index).chain(unsplit_extents.map(move |mut it| {
            if it.segment_index + 1 == end {
                it.range.end = it.segment_bytes;
            }
            it
        }))
    }

    /// Returns the extent of the segment to which the split of bucket `split_index` writes.
    pub fn get_destination(&self, split_index: u32) -> Extent {
        let buckets = 2 * split_index..2 * split_index + 1;
        let mut extents =
            self.levels[1].iterate_extents(self.first_split_segment as usize, buckets);
        extents.next().expect("one bucket has one extent")
    }

    /// Returns the directory indices of the segments whose buckets have all been split.
    pub fn get_consumed_segments(&self, split_index: u32) -> Range<usize> {
        0..self.locate(false, split_index).0 as usize
    }
}
