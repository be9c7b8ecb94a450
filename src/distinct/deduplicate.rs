//! Removing repeated keys from segments, and releasing the memory that they took.

use super::buffer::HashBuffer;
use super::key_set::KeySet;
use super::segment::{KEYS_PER_SEGMENT, PARTITION_COUNT, Segment};
use crate::alloc;
use crate::error::AllocationError;
use crate::sync::run_tasks;

/// Keeps only the first occurrence of each key in the first `partition_count` partitions.
pub fn deduplicate(
    segments: &mut [Segment],
    partition_count: usize,
    thread_count: usize,
) -> Result<(), AllocationError> {
    let segment_count = segments.len();
    let mut cursors =
        alloc::collect_boxed(segment_count, segments.iter_mut().map(Segment::iterate_slices))?;
    let partitions = (0..partition_count).map(|_| {
        alloc::collect_boxed(segment_count, cursors.iter_mut().filter_map(Iterator::next))
    });
    run_tasks(thread_count.min(partition_count), partitions, |key_set: &mut KeySet, slices| {
        let slices = slices?;
        key_set.reset(slices.iter().map(|slice| &*slice.hashes))?;
        slices.into_iter().try_for_each(|slice| {
            let len = key_set.retain_new(slice.hashes, slice.checks)?;
            slice.truncate(len);
            Ok(())
        })
    })
}

/// Estimates from one partition whether most keys of these full segments are repeats.
#[cfg_attr(false, mutants::skip)] // Changes only speed and memory.
pub fn has_mostly_repeats(segments: &mut [Segment]) -> Result<bool, AllocationError> {
    deduplicate(segments, 1, 1)?;
    let sample_len: usize = segments.iter().map(|it| it.hashes.get_partition(0).len()).sum();
    Ok(2 * sample_len * PARTITION_COUNT < segments.len() * KEYS_PER_SEGMENT)
}

/// Moves the keys into as few segments as possible, and leaves the last ones in `buffer`. That must
/// be empty, with the capacity of a segment.
pub fn compact(segments: &mut Vec<Segment>, buffer: &mut HashBuffer) {
    let mut filled_count = 0;
    for source_index in 0..segments.len() {
        let (targets, sources) = segments.split_at_mut(source_index);
        for partition in 0..PARTITION_COUNT {
            let (hashes, checks) = sources[0].get_partition(partition);
            for (&hash, &check) in hashes.iter().zip(checks) {
                // More keys have been read than `filled_count + 1` segments hold, so the target
                // precedes the source.
                if buffer.len() == KEYS_PER_SEGMENT {
                    targets[filled_count].fill_from_buffer(buffer);
                    filled_count += 1;
                }
                buffer.push(hash, check);
            }
        }
    }
    segments.truncate(filled_count);
}
