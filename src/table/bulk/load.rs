//! Filling an empty table in rounds, with one task per region of its buckets.
//!
//! The first round puts each entry in its first bucket. Every tag that a round evicts goes to its
//! other bucket in the next round, so this is a random-walk insertion of all entries at once. The
//! regions and the order within each depend only on the input, and never on the threads.

use super::region::{FlatCandidate, Region, RegionMap};
use crate::alloc;
use crate::distinct::{PARTITION_COUNT, PartitionedHashes};
use crate::error::AllocationError;
use crate::key::Entry;
use crate::partitions::PartitionIndex;
use crate::sync::run_tasks;
use crate::table::view::Table;

/// Fewer candidates take less time than starting a thread.
const MIN_CANDIDATES_PER_THREAD: usize = 1024;
/// The rounds end when at most one in this many entries is left.
const REMAINDER_DIVISOR: usize = 8192;
/// They also end when a round stores less than one in this many of its candidates.
const MIN_PROGRESS_DIVISOR: usize = 64;

impl Table {
    /// Stores most of the hashes in this empty, flat table without stamps, and returns the entries that
    /// remain to be inserted.
    pub fn load_in_bulk(
        &mut self,
        segments: &[PartitionedHashes],
        thread_count: usize,
    ) -> Result<Box<[Entry]>, AllocationError> {
        let (entry_space, addressing) =
            (self.geometry.entry_space, self.geometry.addressing.as_unfolded());
        let region_count = RegionMap::new(self).region_count;
        let (mut inputs, mut outputs) =
            (allocate_queues(region_count)?, allocate_queues(region_count)?);

        // The bucket index rises with the hash, so a region gets consecutive partitions.
        let partitions_per_region = PARTITION_COUNT / region_count;
        let insert_hashes = |region: &mut Region<'_>, evicted: &mut Vec<_>| {
            for partition in (region.index * partitions_per_region..).take(partitions_per_region) {
                let start = evicted.len();
                for hashes in segments.iter().map(|segment| segment.get_partition(partition)) {
                    alloc::reserve_amortized(evicted, hashes.len())?;
                    evicted.extend(hashes.iter().map(|&hash| {
                        FlatCandidate::from(addressing.fold_entry(entry_space.split_hash(hash)))
                    }));
                }
                region.insert_candidates(evicted, start);
            }
            Ok(())
        };
        let key_count = segments.iter().map(PartitionedHashes::len).sum();
        let limit_threads = |input_count| thread_count.min(input_count / MIN_CANDIDATES_PER_THREAD);
        let mut input_count = key_count;
        let mut evicted_count =
            self.run_round(limit_threads(input_count), &mut outputs, insert_hashes)?;

        while evicted_count > key_count / REMAINDER_DIVISOR
            && input_count - evicted_count > input_count / MIN_PROGRESS_DIVISOR
        {
            (inputs, outputs, input_count) = (outputs, inputs, evicted_count);
            let insert_evicted = |region: &mut Region<'_>, evicted: &mut Vec<_>| {
                for queue in &inputs {
                    let candidates = &queue.candidates[queue.index.ranges[region.index].clone()];
                    alloc::reserve_amortized(evicted, candidates.len())?;
                    evicted.extend_from_slice(candidates);
                }
                region.insert_candidates(evicted, 0);
                Ok(())
            };
            evicted_count =
                self.run_round(limit_threads(input_count), &mut outputs, insert_evicted)?;
        }
        let candidates = outputs.iter().flat_map(|queue| &queue.candidates);
        alloc::collect_boxed(
            evicted_count,
            candidates.map(|&it| addressing.unfold_candidate(it.into())),
        )
    }

    /// Calls `insert` for each region with an empty vector, and moves the candidates that it leaves
    /// there to the region's queue in `outputs`. Returns their total number.
    fn run_round(
        &mut self,
        thread_count: usize,
        outputs: &mut [Queue],
        insert: impl Fn(&mut Region<'_>, &mut Vec<FlatCandidate>) -> Result<(), AllocationError> + Sync,
    ) -> Result<usize, AllocationError> {
        let map = RegionMap::new(self);
        let tasks = map.split_table(self).zip(&mut *outputs);
        run_tasks(
            thread_count.min(map.region_count),
            tasks,
            |evicted: &mut Vec<_>, (mut region, queue)| {
                evicted.clear();
                insert(&mut region, evicted)?;
                queue.fill(map, evicted)
            },
        )?;
        Ok(outputs.iter().map(|queue| queue.candidates.len()).sum())
    }
}

/// The candidates that one region has evicted, grouped by the region of their bucket.
struct Queue {
    candidates: Vec<FlatCandidate>,
    index: PartitionIndex,
}

impl Queue {
    fn fill(&mut self, map: RegionMap, evicted: &[FlatCandidate]) -> Result<(), AllocationError> {
        let additional = evicted.len().saturating_sub(self.candidates.len());
        alloc::reserve_exact(&mut self.candidates, additional)?;
        self.candidates.resize(evicted.len(), FlatCandidate::default());
        let sorted = &mut *self.candidates;
        self.index.sort(
            evicted.iter(),
            |candidate| map.get_region_index(candidate.bucket_index),
            |index, &candidate| sorted[index] = candidate,
        );
        Ok(())
    }
}

fn allocate_queues(region_count: usize) -> Result<Box<[Queue]>, AllocationError> {
    alloc::try_collect_boxed(region_count, || {
        Ok(Queue { candidates: Vec::new(), index: PartitionIndex::allocate(region_count)? })
    })
}
