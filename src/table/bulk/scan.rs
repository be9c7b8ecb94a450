//! Reading the entries of many buckets, and finding the surplus copies among them.
//!
//! Of the slots that hold one entry, all but one are *surplus*. The exception is the first such
//! slot in the even virtual bucket or, if that has none, in the odd one.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::bucket::{Decoded, SlotOperations};
use crate::geometry::{Addressing, Candidate, Sample};
use crate::key::Entry;
use crate::memory::TableMemory;
use crate::table::dispatch::{Build, Builds, Operation, run};
use crate::table::locator::Locator;
use crate::table::view::TableRef;

/// The most entries in a chunk. The buffer is on the stack.
pub const MAX_CHUNK_LEN: usize = 512;
const MAX_BUCKET_SIZE: usize = 8;
const MAX_BLOCKED_BUCKET_COUNT: usize = 1024;
const NEIGHBORHOOD_BUCKET_COUNT: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    All,
    Surplus,
}

/// A concurrent write can make these methods miss an entry, or see one twice.
impl<M: TableMemory> TableRef<'_, M> {
    /// Takes buckets from the front of `buckets` until `buffer` is nearly full, and returns their
    /// selected entries. `buffer` must have space for one bucket.
    pub fn collect_entries<'b>(
        self,
        selection: Selection,
        buckets: &mut Range<u32>,
        buffer: &'b mut [Entry],
    ) -> &'b [Entry] {
        let len = match selection {
            Selection::All => run!(
                self,
                CollectEntries { buckets, buffer },
                fn(CollectEntries<'_, false>) -> usize
            ),
            // Only a forged table could have any, and an expiring filter must never get a counter.
            Selection::Surplus if self.geometry.has_stamps => {
                buckets.start = buckets.end;
                0
            }
            Selection::Surplus => run!(
                self,
                CollectEntries { buckets, buffer },
                fn(CollectEntries<'_, true>) -> usize
            ),
        };
        &buffer[..len]
    }

    /// Calls `visit` with chunks of entries, one entry per selected slot, until it fails.
    pub fn for_each_entry_chunk<E>(
        self,
        selection: Selection,
        mut visit: impl FnMut(&[Entry]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut buckets, mut buffer) =
            (0..self.get_bucket_count(), [Entry::default(); MAX_CHUNK_LEN]);
        while !buckets.is_empty() {
            visit(self.collect_entries(selection, &mut buckets, &mut buffer))?;
        }
        Ok(())
    }

    /// Counts the surplus slots in `buckets`.
    pub fn count_surplus(self, mut buckets: Range<u32>) -> u64 {
        let (mut buffer, mut count) = ([Entry::default(); 4 * MAX_BUCKET_SIZE], 0);
        while !buckets.is_empty() {
            count +=
                self.collect_entries(Selection::Surplus, &mut buckets, &mut buffer).len() as u64;
        }
        count
    }

    /// Whether an eviction search for `entry` is certain to fail even after the table has grown to the
    /// `addressing` of a lower fold. A split leaves each entry at the same candidate, so this search can
    /// read each future bucket from the one that contains it now.
    pub fn is_blocked_after_growth(self, entry: Entry, addressing: Addressing) -> bool {
        let mut visited = ArrayVec::<u32, MAX_BLOCKED_BUCKET_COUNT>::new();
        let get_index = |entry| addressing.fold_entry(entry).bucket_index;
        let enqueue = |visited: &mut ArrayVec<u32, _>, entry| {
            visited.contains(&get_index(entry)) || visited.try_push(get_index(entry)).is_ok()
        };
        enqueue(&mut visited, entry);
        enqueue(&mut visited, addressing.get_alternate_entry(entry));
        let mut position = 0;
        while let Some(&index) = visited.get(position) {
            let first_entry = Entry { virtual_bucket: index << addressing.get_fold(), ..entry };
            let current_index = self.get_addressing().fold_entry(first_entry).bucket_index;
            let mut buffer = [Entry::default(); MAX_BUCKET_SIZE];
            let entries = self.collect_entries(
                Selection::All,
                &mut (current_index..current_index + 1),
                &mut buffer,
            );
            let is_blocked = entries.len() == self.geometry.layout.swar.slot_count as usize
                && entries.iter().all(|&stored| {
                    get_index(stored) == index
                        && enqueue(&mut visited, addressing.get_alternate_entry(stored))
                });
            if !is_blocked {
                return false;
            }
            position += 1;
        }
        true
    }

    /// Samples the first buckets that an eviction search for `entry` visits.
    pub fn sample_neighborhood(self, entry: Entry) -> Sample {
        let mut visited = ArrayVec::<u32, NEIGHBORHOOD_BUCKET_COUNT>::new();
        let enqueue_buckets = |visited: &mut ArrayVec<u32, _>, entry| {
            for Candidate { bucket_index, .. } in self.get_addressing().locate(entry) {
                if !visited.contains(&bucket_index) {
                    let _ = visited.try_push(bucket_index);
                }
            }
        };
        enqueue_buckets(&mut visited, entry);
        let (mut sample, mut index) = (Sample::default(), 0);
        while let Some(&bucket_index) = visited.get(index) {
            let (bucket, mut buffer) =
                (bucket_index..bucket_index + 1, [Entry::default(); MAX_BUCKET_SIZE]);
            for &neighbor in self.collect_entries(Selection::All, &mut bucket.clone(), &mut buffer)
            {
                enqueue_buckets(&mut visited, neighbor);
                sample.entry_count += 1;
            }
            sample.surplus_count += self.count_surplus(bucket);
            index += 1;
        }
        sample
    }
}

struct CollectEntries<'b, const SURPLUS_ONLY: bool> {
    buckets: &'b mut Range<u32>,
    buffer: &'b mut [Entry],
}

impl<'a, M: TableMemory, const SURPLUS_ONLY: bool> Operation<'a, M>
    for CollectEntries<'_, SURPLUS_ONLY>
{
    type Memory = &'a M;
    type Output = usize;

    const BUILDS: Builds = if SURPLUS_ONLY { Builds::General } else { Builds::All };

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: &'a M) -> usize {
        let (addressing, slot_count) = (&locator.addressing, locator.layout.swar.slot_count);
        let (mut buckets, mut len) = (self.buckets.clone(), 0);
        while len + slot_count as usize <= self.buffer.len()
            && let Some(bucket_index) = buckets.next()
        {
            let (bucket, operations) = locator.read_bucket::<B::Codec, M>(memory, bucket_index);
            let mut earlier_tags = Decoded::default();
            if bucket == earlier_tags {
                continue;
            }
            for tag in operations.iterate_tags(bucket, slot_count) {
                let candidate = Candidate { bucket_index, tag };
                let entry = addressing.unfold_candidate(candidate);
                let mut is_selected = addressing.is_valid(entry);
                if SURPLUS_ONLY {
                    let alternate = addressing.get_alternate_candidate(candidate);
                    let (other, other_operations) =
                        locator.read_bucket::<B::Codec, M>(memory, alternate.bucket_index);
                    let is_in_alternate =
                        other_operations.match_tag(other, alternate.tag).has_match();
                    is_selected &= operations.match_tag(earlier_tags, tag).has_match()
                        | (entry.virtual_bucket % 2 == 1) & is_in_alternate;
                    earlier_tags = operations.push_tag(earlier_tags, tag);
                }
                self.buffer[len] = entry;
                len += usize::from(is_selected);
            }
        }
        *self.buckets = buckets;
        len
    }
}
