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

/// The buckets of one fold.
#[derive(Clone, Copy, Default)]
pub struct Level {
    bucket_count: u32,
    bucket_bits: u32,
    /// A segment has `2^shift` buckets.
    shift: u32,
    /// Selects a bucket's index within its segment.
    index_mask: u32,
    /// The directory index of the first segment.
    first_segment: u32,
}

impl Level {
    fn new(parameters: &FilterParameters, fold: u32, first_segment: u32) -> Self {
        let bucket_count = parameters.get_bucket_count(TableSize::unsplit(fold));
        let shift = match parameters.is_growing() {
            true => ((bucket_count - 1) / MAX_SEGMENT_COUNT).bit_width().max(MIN_SEGMENT_SHIFT),
            false => u32::BITS,
        };
        let (bucket_bits, index_mask) =
            (parameters.get_bucket_bits(fold), !u32::MAX.unbounded_shl(shift));
        Self { bucket_count, bucket_bits, shift, index_mask, first_segment }
    }

    /// Returns the segment of the bucket with `index`, and its first bit in that segment.
    #[inline(always)]
    pub fn locate(&self, index: u32) -> (u32, u64) {
        (
            self.first_segment + (index & !self.index_mask).wrapping_shr(self.shift),
            u64::from(index & self.index_mask) * u64::from(self.bucket_bits),
        )
    }

    #[inline(always)]
    fn count_segments(self) -> usize {
        u64::from(self.bucket_count).div_ceil(1 << self.shift) as usize
    }

    fn iterate_extents(self, buckets: Range<u32>) -> impl Iterator<Item = Extent> + Clone {
        let (start, end) = (u64::from(buckets.start), u64::from(buckets.end));
        (start >> self.shift..end.div_ceil(1 << self.shift)).map(move |index| {
            let first_bucket = index << self.shift;
            let end_bucket = (first_bucket + (1 << self.shift)).min(self.bucket_count.into());
            let count_bits = |bucket: u64| {
                (bucket.clamp(first_bucket, end_bucket) - first_bucket)
                    * u64::from(self.bucket_bits)
            };
            Extent {
                segment_index: self.first_segment as usize + index as usize,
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
}

impl SegmentMap {
    pub fn new(parameters: &FilterParameters, fold: u32) -> Self {
        let unsplit = Level::new(parameters, fold, 0);
        let first_segment = unsplit.count_segments() as u32;
        let split = match fold > parameters.min_fold {
            true => Level::new(parameters, fold - 1, first_segment),
            false => Level { first_segment, ..Level::default() },
        };
        Self { levels: [unsplit, split] }
    }

    /// Returns the directory indices of the second level.
    pub fn get_split_segments(&self) -> Range<usize> {
        let start = self.levels[1].first_segment as usize;
        start..start + self.levels[1].count_segments()
    }

    /// Returns the number of buckets in each level.
    #[inline(always)]
    pub fn get_bucket_counts(&self) -> [u32; 2] {
        self.levels.map(|level| level.bucket_count)
    }

    /// Returns the number of entries in the directory, which a table that never grows does not need.
    pub fn get_directory_len(&self) -> usize {
        if self.levels[0].shift == u32::BITS { 0 } else { self.get_split_segments().end }
    }

    #[inline(always)]
    pub fn get_level(&self, is_split: bool) -> &Level {
        select_unpredictable(is_split, &self.levels[1], &self.levels[0])
    }

    /// Like [`Self::get_level`], but field by field, which vectorizes.
    #[inline(always)]
    pub fn select_level(&self, is_split: bool) -> Level {
        let [unsplit, split] = &self.levels;
        let select =
            |get: fn(&Level) -> u32| select_unpredictable(is_split, get(split), get(unsplit));
        Level {
            bucket_count: select(|it| it.bucket_count),
            bucket_bits: select(|it| it.bucket_bits),
            shift: select(|it| it.shift),
            index_mask: select(|it| it.index_mask),
            first_segment: select(|it| it.first_segment),
        }
    }

    #[inline(always)]
    pub fn is_split_segment(&self, segment_index: u32) -> bool {
        segment_index >= self.levels[1].first_segment
    }

    /// Yields the extents of a table in their serialized order. The last one includes the padding.
    pub fn iterate_extents(
        &self,
        split_index: u32,
    ) -> impl Iterator<Item = Extent> + Clone + use<> {
        let [unsplit, split] = self.levels;
        let unsplit_extents = unsplit.iterate_extents(split_index..unsplit.bucket_count);
        split.iterate_extents(0..2 * split_index).chain(unsplit_extents.map(move |mut it| {
            if it.segment_index + 1 == split.first_segment as usize {
                it.range.end = it.segment_bytes;
            }
            it
        }))
    }

    /// Returns the extent of the segment to which the split of bucket `split_index` writes.
    pub fn get_destination(&self, split_index: u32) -> Extent {
        let buckets = 2 * split_index..2 * split_index + 1;
        let mut extents = self.levels[1].iterate_extents(buckets);
        extents.next().expect("one bucket has one extent")
    }

    /// Returns the directory indices of the segments whose buckets have all been split.
    pub fn get_consumed_segments(&self, split_index: u32) -> Range<usize> {
        0..self.levels[0].locate(split_index).0 as usize
    }
}
