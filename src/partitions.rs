//! The index of a stable counting sort.

use std::ops::Range;

use crate::alloc;
use crate::error::AllocationError;

/// The range of each partition in an array that is grouped by partition.
pub struct PartitionIndex {
    pub ranges: Box<[Range<usize>]>,
}

impl PartitionIndex {
    pub fn allocate(partition_count: usize) -> Result<Self, AllocationError> {
        Ok(Self { ranges: alloc::collect_boxed(partition_count, std::iter::repeat(0..0))? })
    }

    /// Sorts `items`: calls `store` with the new index of each one, and records the ranges.
    #[inline(always)]
    pub fn sort<T: Copy>(
        &mut self,
        items: impl Iterator<Item = T> + Clone,
        get_partition: impl Fn(T) -> usize,
        mut store: impl FnMut(usize, T),
    ) {
        let ranges = &mut *self.ranges;
        ranges.fill(0..0);
        for item in items.clone() {
            ranges[get_partition(item)].end += 1;
        }
        let mut start = 0;
        for range in &mut *ranges {
            (*range, start) = (start..start, start + range.end);
        }
        for item in items {
            let range = &mut ranges[get_partition(item)];
            range.end += 1;
            store(range.end - 1, item);
        }
    }

    pub fn count_items(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }
}
