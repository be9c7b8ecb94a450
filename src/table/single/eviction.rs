//! Breadth-first eviction, which frees a slot for an entry whose buckets are full.
//!
//! The search finds a path to an empty slot without writing. Tags then move along the path from its
//! end, and each move leaves a valid table. A failed insert therefore has nothing to undo.

use super::search_queue::{BoundedQueue, SearchNode, SearchQueue};
use crate::arch::Simd;
use crate::bucket::{BucketLayout, Codec};
use crate::geometry::{Addressing, Candidate, CandidatePair};
use crate::key::Entry;
use crate::memory::BucketMemory;
use crate::table::bucket_pair::{
    BucketPair, DuplicateRule, InsertOutcome, create_update, read_bucket,
};
use crate::table::dispatch::{Operation, dispatch};
use crate::table::geometry::TableGeometry;
use crate::table::view::TableMut;

impl<M: BucketMemory + ?Sized> TableMut<'_, M> {
    /// Inserts an entry whose buckets were full. After a failure, `queue` holds the visited buckets.
    pub fn insert_with_extended_search(
        &mut self,
        entry: Entry,
        rule: DuplicateRule,
        queue: &mut impl SearchQueue,
    ) -> InsertOutcome {
        self.run(InsertWithEviction { entry, rule, queue })
    }
}

#[inline(always)]
pub fn insert_with_bounded_search<'a, M: BucketMemory + ?Sized>(
    geometry: &'a TableGeometry,
    memory: M::Mut<'a>,
    entry: Entry,
    rule: DuplicateRule,
) -> InsertOutcome {
    match rule {
        DuplicateRule::Store => dispatch::<_, M>(
            geometry,
            memory,
            InsertWithBoundedSearch(entry, || DuplicateRule::Store),
        ),
        DuplicateRule::Skip => dispatch::<_, M>(
            geometry,
            memory,
            InsertWithBoundedSearch(entry, || DuplicateRule::Skip),
        ),
        DuplicateRule::Expiring { first_stamp, extends } => {
            let get_rule = move || DuplicateRule::Expiring { first_stamp, extends };
            dispatch::<_, M>(geometry, memory, InsertWithBoundedSearch(entry, get_rule))
        }
    }
}

/// A separate operation, so that the queue does not enlarge the stack frame of the common case.
/// The rule is a closure, so that each kind of rule gets its own code.
struct InsertWithBoundedSearch<R>(Entry, R);

impl<'a, M: BucketMemory + ?Sized, R: Fn() -> DuplicateRule> Operation<'a, M>
    for InsertWithBoundedSearch<R>
{
    type Memory = M::Mut<'a>;
    type Output = InsertOutcome;

    #[inline(always)]
    fn run<S: Simd, C: Codec>(
        self,
        simd: S,
        geometry: &'a TableGeometry,
        memory: M::Mut<'a>,
    ) -> InsertOutcome {
        let (entry, rule) = (self.0, self.1());
        let operation = InsertWithEviction { entry, rule, queue: &mut BoundedQueue::new() };
        Operation::<M>::run::<S, C>(operation, simd, geometry, memory)
    }
}

struct InsertWithEviction<'q, Q> {
    entry: Entry,
    rule: DuplicateRule,
    queue: &'q mut Q,
}

impl<'a, M: BucketMemory + ?Sized, Q: SearchQueue> Operation<'a, M> for InsertWithEviction<'_, Q> {
    type Memory = M::Mut<'a>;
    type Output = InsertOutcome;

    #[inline(always)]
    fn run<S: Simd, C: Codec>(
        self,
        _: S,
        geometry: &'a TableGeometry,
        mut memory: M::Mut<'a>,
    ) -> InsertOutcome {
        let (layout, addressing) =
            (geometry.layout, &geometry.addressing.specialize(self.rule.has_stamps()));
        let candidates = addressing.locate(self.entry);
        loop {
            let path_end =
                find_path::<C, M, Q>(layout, addressing, &memory, candidates, self.queue);
            if let Some(node) = path_end {
                move_along_path::<C, M>(
                    layout,
                    addressing,
                    &mut memory,
                    node.iterate_path(self.queue),
                );
            }
            // Another thread may have taken the slot, or freed one.
            let buckets = BucketPair::new::<M>(layout, candidates);
            match buckets.insert_without_eviction::<C, M>(layout, &mut memory, self.rule) {
                InsertOutcome::NoEmptySlot if path_end.is_some() => self.queue.clear(),
                outcome => return outcome,
            }
        }
    }
}

/// Returns the first node whose destination has an empty slot.
#[inline(always)]
fn find_path<C: Codec, M: BucketMemory + ?Sized, Q: SearchQueue>(
    layout: &BucketLayout,
    addressing: &Addressing,
    memory: &M,
    candidates: CandidatePair,
    queue: &mut Q,
) -> Option<SearchNode> {
    let swar = &layout.swar;
    for destination in candidates {
        queue.try_enqueue(SearchNode { destination, parent_index: SearchNode::ROOT });
    }
    for index in 0..Q::MAX_PROBE_COUNT >> swar.slot_count.trailing_zeros() {
        let bucket_index = queue.get(index)?.destination.bucket_index;
        for tag in swar.iterate_tags(read_bucket::<C, M>(layout, memory, bucket_index)) {
            let destination = addressing.get_alternate_candidate(Candidate { bucket_index, tag });
            let node = SearchNode { destination, parent_index: index as u32 };
            if swar.has_empty_slot(read_bucket::<C, M>(layout, memory, destination.bucket_index)) {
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
    layout: &BucketLayout,
    addressing: &Addressing,
    memory: &mut M::Mut<'_>,
    path: impl Iterator<Item = Candidate>,
) {
    let swar = &layout.swar;
    for to in path {
        let from = addressing.get_alternate_candidate(to);
        let [a, b] = memory.load::<C::Word>(BucketPair::new::<M>(layout, [from, to]).offsets);
        let (source, destination) = (C::decode(layout, a.encoded), C::decode(layout, b.encoded));
        let matches = swar.match_tag(source, from.tag);
        // If the source has an empty slot, the search may have read that slot as a tag.
        if !matches.has_match() || swar.has_empty_slot(source) || !swar.has_empty_slot(destination)
        {
            return;
        }
        let removal = create_update::<C, _>(layout, a, swar.remove_match(source, matches));
        let insertion =
            create_update::<C, _>(layout, b, C::insert_tag(layout, destination, to.tag));
        if !M::try_commit_pair(memory, layout, [removal, insertion]) {
            return;
        }
    }
}
