//! A fixed number of consecutive keys of the stream, grouped by partition.

use std::ops::Range;

use super::buffer::HashBuffer;
use crate::error::AllocationError;
use crate::partitions::PartitionIndex;
use crate::sys::HugePage;

pub const KEYS_PER_SEGMENT: usize = HugePage::WORD_COUNT;
pub const PARTITION_COUNT: usize = 512;

/// The half of a segment that a table needs.
pub struct PartitionedHashes {
    words: HugePage,
    index: PartitionIndex,
}

impl PartitionedHashes {
    pub fn len(&self) -> usize {
        self.index.count_items()
    }

    pub fn get_partition(&self, partition: usize) -> &[u64] {
        &self.words[self.index.ranges[partition].clone()]
    }
}

pub struct Segment {
    pub hashes: PartitionedHashes,
    checks: HugePage,
}

/// The keys of one partition in one segment.
pub struct SegmentSlice<'a> {
    pub hashes: &'a mut [u64],
    pub checks: &'a mut [u64],
    range: &'a mut Range<usize>,
}

impl SegmentSlice<'_> {
    pub fn truncate(self, len: usize) {
        self.range.end = self.range.start + len;
    }
}

impl Segment {
    pub fn allocate() -> Result<Self, AllocationError> {
        let (words, index) = (HugePage::allocate()?, PartitionIndex::allocate(PARTITION_COUNT)?);
        Ok(Self { hashes: PartitionedHashes { words, index }, checks: HugePage::allocate()? })
    }

    /// Replaces the contents with the keys of `buffer`, and empties that.
    pub fn fill_from_buffer(&mut self, buffer: &mut HashBuffer) {
        self.fill(&buffer.hashes, &buffer.checks);
        buffer.resize(0);
    }

    pub fn fill(&mut self, new_hashes: &[u64], new_checks: &[u64]) {
        let (hashes, checks) = (&mut *self.hashes.words, &mut *self.checks);
        self.hashes.index.sort(
            new_hashes.iter().zip(new_checks),
            |(&hash, _)| (hash >> (64 - PARTITION_COUNT.ilog2())) as usize,
            |index, (&hash, &check)| (hashes[index], checks[index]) = (hash, check),
        );
    }

    /// Yields the slice of each partition in order.
    pub fn iterate_slices(&mut self) -> impl Iterator<Item = SegmentSlice<'_>> {
        let (mut columns, mut offset) = ([&mut *self.hashes.words, &mut *self.checks], 0);
        self.hashes.index.ranges.iter_mut().map(move |range| {
            let [hashes, checks] = columns.each_mut().map(|column| {
                let prefix = column.split_off_mut(..range.end - offset).expect("ranges ascend");
                &mut prefix[range.start - offset..]
            });
            offset = range.end;
            SegmentSlice { hashes, checks, range }
        })
    }

    /// Returns the hashes and the checks of one partition.
    pub fn get_partition(&self, partition: usize) -> (&[u64], &[u64]) {
        let range = self.hashes.index.ranges[partition].clone();
        (self.hashes.get_partition(partition), &self.checks[range])
    }
}
