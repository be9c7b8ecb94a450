//! Breadth-first eviction, which frees a slot for an entry whose buckets are full.
//!
//! The search finds a path to an empty slot without writing. Tags then move along the path from its
//! end, and each move leaves a valid table. A failed insert therefore has nothing to undo.

use super::search_queue::{BoundedQueue, ExtendedQueue, SearchNode, SearchQueue};
use crate::bucket::{Codec, SlotOperations};
use crate::geometry::{Candidate, CandidatePair};
use crate::key::Entry;
use crate::memory::{BucketMemory, TableMemory};
use crate::table::bucket_pair::{BucketPair, DuplicateRule, InsertOutcome, create_update, decode};
use crate::table::dispatch::{Build, Builds, Operation, run};
use crate::table::locator::Locator;
use crate::table::view::TableMut;

impl<M: TableMemory> TableMut<'_, M> {
    /// Inserts an entry whose buckets were full, if a short search frees a slot.
    #[inline(always)]
    pub fn insert_with_bounded_search(
        &mut self,
        entry: Entry,
        rule: DuplicateRule,
    ) -> InsertOutcome {
        run!(mut self, InsertWithBoundedSearch(entry, rule), fn(InsertWithBoundedSearch) -> InsertOutcome)
    }

    /// Inserts an entry whose buckets were full. After a failure, `queue` holds the visited buckets.
    pub fn insert_with_extended_search(
        &mut self,
        entry: Entry,
        rule: DuplicateRule,
        queue: &mut ExtendedQueue,
    ) -> InsertOutcome {
        let operation = InsertWithEviction { entry, rule, queue };
        run!(mut self, operation, fn(InsertWithEviction<'_, ExtendedQueue>) -> InsertOutcome)
    }
}

/// A separate operation, so that the queue does not enlarge the stack frame of the common case.
struct InsertWithBoundedSearch(Entry, DuplicateRule);

impl<'a, M: TableMemory> Operation<'a, M> for InsertWithBoundedSearch {
    type Memory = M::Mut<'a>;
    type Output = InsertOutcome;

    #[inline(always)]
    fn run<B: Build>(
        self,
        _: B::Simd,
        locator: Locator<'a>,
        mut memory: M::Mut<'a>,
    ) -> InsertOutcome {
        let (entry, rule) = (self.0, self.1);
        let insert = InsertWithEviction { entry, rule, queue: &mut BoundedQueue::new() };
        match B::IS_FLAT {
            true => insert.search::<B::Codec, M::Flat>(&locator, M::as_flat_mut(&mut memory)),
            false => insert.search::<B::Codec, M>(&locator, memory),
        }
    }
}

pub(super) struct InsertWithEviction<'q, Q> {
    pub entry: Entry,
    pub rule: DuplicateRule,
    pub queue: &'q mut Q,
}

impl<'a, M: TableMemory, Q: SearchQueue> Operation<'a, M> for InsertWithEviction<'_, Q> {
    type Memory = M::Mut<'a>;
    type Output = InsertOutcome;

    const BUILDS: Builds = Builds::General;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: M::Mut<'a>) -> InsertOutcome {
        self.search::<B::Codec, M>(&locator, memory)
    }
}

impl<Q: SearchQueue> InsertWithEviction<'_, Q> {
    #[inline(always)]
    fn search<C: Codec, M: BucketMemory + ?Sized>(
        self,
        locator: &Locator<'_>,
        mut memory: M::Mut<'_>,
    ) -> InsertOutcome {
        let candidates = locator.addressing.locate(self.entry);
        loop {
            let path_end = find_path::<C, M, Q>(locator, &memory, candidates, self.queue);
            if let Some(node) = path_end {
                move_along_path::<C, M>(locator, &mut memory, node.iterate_path(self.queue));
            }
            // Another thread may have taken the slot, or freed one.
            let buckets = BucketPair::new::<M>(locator, candidates);
            match buckets.insert_without_eviction::<C, M>(&mut memory, self.rule) {
                InsertOutcome::NoEmptySlot if path_end.is_some() => self.queue.clear(),
                outcome => return outcome,
            }
        }
    }
}

/// Returns the first node whose destination has an empty slot.
#[inline(always)]
fn find_path<C: Codec, M: BucketMemory + ?Sized, Q: SearchQueue>(
    locator: &Locator<'_>,
    memory: &M,
    candidates: CandidatePair,
    queue: &mut Q,
) -> Option<SearchNode> {
    let slot_count = locator.layout.swar.slot_count;
    for destination in candidates {
        queue.try_enqueue(SearchNode::new(destination, SearchNode::ROOT));
    }
    for index in 0..Q::MAX_PROBE_COUNT >> slot_count.trailing_zeros() {
        let bucket_index = queue.get(index)?.bucket_index;
        let (bucket, operations) = locator.read_bucket::<C, M>(memory, bucket_index);
        for tag in operations.iterate_tags(bucket, slot_count) {
            let destination =
                locator.addressing.get_alternate_candidate(Candidate { bucket_index, tag });
            let node = SearchNode::new(destination, index as u32);
            // The move reads the whole bucket. If it disagreed, this path would be retried forever.
            let is_confirmed = || {
                let (bucket, operations) =
                    locator.read_bucket::<C, M>(memory, destination.bucket_index);
                operations.has_empty_slot(bucket)
            };
            if locator.has_empty_slot::<C, M>(memory, destination.bucket_index)
                && (C::IS_PACKED || is_confirmed())
            {
                return Some(node);
            }
            queue.try_enqueue(node);
        }
    }
    None
}

/// Moves a tag to each destination of `path`, which starts at the bucket with the empty slot. Stops
/// early if the buckets have changed since the search.
#[inline(always)]
pub fn move_along_path<C: Codec, M: BucketMemory + ?Sized>(
    locator: &Locator<'_>,
    memory: &mut M::Mut<'_>,
    path: impl Iterator<Item = Candidate>,
) {
    for to in path {
        let from = locator.addressing.get_alternate_candidate(to);
        let [a, b] = memory.load(BucketPair::new::<M>(locator, [from, to]).locations);
        let (source, destination) = (decode::<C, _>(a), decode::<C, _>(b));
        let operations = C::get_operations(a.location.layout);
        let matches = operations.match_tag(source, from.tag);
        // If the source has an empty slot, the search may have read that slot as a tag.
        if !matches.has_match()
            || operations.has_empty_slot(source)
            || !C::get_operations(b.location.layout).has_empty_slot(destination)
        {
            return;
        }
        let removal = create_update::<C, _>(a, operations.remove_match(source, matches));
        let insertion =
            create_update::<C, _>(b, C::insert_tag(b.location.layout, destination, to.tag));
        if !M::try_commit_pair(memory, [removal, insertion]) {
            return;
        }
    }
}
