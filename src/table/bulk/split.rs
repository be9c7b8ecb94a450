//! Growing a table by splitting buckets.
//!
//! A split divides a bucket's tags between two new buckets by one bit of each, so it cannot overflow
//! and needs no eviction. Nothing reads the new buckets until the split index has passed them.

use std::hint::select_unpredictable;

use crate::bucket::{Codec, Decoded, SlotOperations};
use crate::error::AllocationError;
use crate::geometry::{FilterParameters, TableSize};
use crate::memory::{BucketMemory, TableBuffer, TableBytes, TableMemory};
use crate::table::dispatch::{Build, Builds, Operation, run};
use crate::table::locator::Locator;
use crate::table::view::{Table, TableMut, TableRef};

/// The allocations that one step of growth needs. Dropping it changes nothing.
pub struct PreparedSplit {
    /// The segment for the new buckets, unless it exists.
    pub segment: Option<TableBuffer>,
    /// The table of the next round without its segments, if an unshared table ends a round.
    next_table: Option<Table>,
}

impl PreparedSplit {
    /// Allocates the segment of `table` for the next step, unless `has_segment` is true of its index.
    pub fn new<M: BucketMemory + ?Sized>(
        table: TableRef<'_, M>,
        has_segment: impl FnOnce(usize) -> bool,
    ) -> Result<Self, AllocationError> {
        let extent = table.geometry.segments.get_destination(table.memory.get_split_index());
        let segment = (!has_segment(extent.segment_index))
            .then(|| TableBuffer::allocate_zeroed(extent.segment_bytes))
            .transpose()?;
        Ok(Self { segment, next_table: None })
    }
}

impl Table {
    /// The table must not have its final size.
    pub fn prepare_split(
        &self,
        parameters: &FilterParameters,
    ) -> Result<PreparedSplit, AllocationError> {
        let has_segment = |index| !self.memory.get_segment(Some(index as u32)).is_empty();
        let next_size = parameters.get_next_size(self.as_ref().get_size());
        let next_table =
            (next_size.split_index == 0).then(|| Self::without_segments(parameters, next_size));
        Ok(PreparedSplit {
            next_table: next_table.transpose()?,
            ..PreparedSplit::new(self.as_ref(), has_segment)?
        })
    }

    /// Takes one step of growth, and frees the segment that it empties, if any.
    pub fn commit_split(&mut self, parameters: &FilterParameters, split: PreparedSplit) {
        let (segments, size) = (self.geometry.segments, self.as_ref().get_size());
        if let Some(buffer) = split.segment {
            self.memory
                .replace_segment(segments.get_destination(size.split_index).segment_index, buffer);
        }
        let next_size = parameters.get_next_size(size);
        self.as_mut().write_split_buckets(next_size);
        if let Some(mut next_table) = split.next_table {
            for (next_index, index) in segments.get_split_segments().enumerate() {
                next_table.memory.replace_segment(next_index, self.memory.take_segment(index));
            }
            *self = next_table;
        } else {
            self.memory.store_split_index(next_size.split_index);
            self.growth_trigger = parameters.get_growth_trigger(next_size);
            self.free_consumed_segments();
        }
        self.as_ref().collapse_latest_page();
    }

    pub fn free_consumed_segments(&mut self) {
        let indices = self.geometry.segments.get_consumed_segments(self.memory.load_split_index());
        indices.for_each(|index| drop(self.memory.take_segment(index)));
    }
}

impl TableRef<'_, TableBytes> {
    /// Returns a table with the same entries, which has at least `min_size`.
    pub fn copy(
        self,
        parameters: &FilterParameters,
        min_size: TableSize,
    ) -> Result<Table, AllocationError> {
        let mut parts = self.iterate_bytes();
        let mut table = Table::from_segments(parameters, self.get_size(), |extent| {
            let mut buffer = TableBuffer::allocate_zeroed(extent.segment_bytes)?;
            let part = parts.next().expect("both tables have the same extents");
            buffer[extent.range.start as usize..][..part.len()].copy_from_slice(part);
            Ok::<_, AllocationError>(buffer)
        })?;
        table.as_ref().collapse_all_pages();
        while table.as_ref().get_size() < min_size {
            let split = table.prepare_split(parameters)?;
            table.commit_split(parameters, split);
        }
        Ok(table)
    }
}

impl<M: TableMemory> TableMut<'_, M> {
    /// Writes the buckets that the table has at `next_size`, which follows its own. Their segment
    /// must exist. It leaves the split index and the unsplit buckets as they are.
    pub fn write_split_buckets(&mut self, next_size: TableSize) {
        let [bucket_count, _] = self.geometry.segments.get_bucket_counts();
        let end = if next_size.split_index == 0 { bucket_count } else { next_size.split_index };
        run!(mut self, SplitBuckets { end }, fn(SplitBuckets));
    }
}

/// Splits the buckets from the split index up to `end`, and keeps the order of their tags.
struct SplitBuckets {
    end: u32,
}

impl<'a, M: TableMemory> Operation<'a, M> for SplitBuckets {
    type Memory = M::Mut<'a>;
    type Output = ();

    const BUILDS: Builds = Builds::General;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, mut memory: M::Mut<'a>) {
        let [layout, split_layout] = [false, true].map(|is_split| *locator.get_layout(is_split));
        let (operations, split_operations) =
            (B::Codec::get_operations(&layout), B::Codec::get_operations(&split_layout));
        let [_, split_count] = locator.geometry.segments.get_bucket_counts();
        for index in memory.get_split_index()..self.end {
            let source = locator.locate_in_level::<M>(false, index);
            let bucket = B::Codec::decode(&layout, memory.read_unvalidated(source));
            let (mut tags, mut halves) = ([0; 8], [Decoded::default(); 2]);
            let stored_tags = operations.iterate_tags(bucket, layout.swar.slot_count);
            tags.iter_mut().zip(stored_tags).for_each(|(tag, stored_tag)| *tag = stored_tag);
            // The empty slots come first, and leave the first half empty.
            for &tag in tags[..layout.swar.slot_count as usize].iter().rev() {
                let ((is_second, tag), [first, second]) =
                    (locator.addressing.split_tag(tag), halves);
                let half =
                    split_operations.push_tag(select_unpredictable(is_second, second, first), tag);
                halves = [
                    select_unpredictable(is_second, first, half),
                    select_unpredictable(is_second, half, second),
                ];
            }
            for (half, index) in halves.into_iter().zip(2 * index..split_count) {
                let destination = locator.locate_in_level::<M>(true, index);
                let mask = B::Codec::compute_xor_mask(
                    &split_layout,
                    memory.read_unvalidated(destination),
                    half,
                );
                M::flip_bits(&mut memory, destination, mask);
            }
        }
    }
}
