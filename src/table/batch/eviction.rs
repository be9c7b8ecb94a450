//! Eviction for many entries at once. Their breadth-first searches advance together in rounds
//! without data-dependent branches, so that their cache misses overlap.
//!
//! All paths are found before any tag moves. An entry whose search ends without a path, or whose path
//! an earlier entry has changed, falls back to a search of its own.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::bucket::{Codec, SlotOperations, Tag};
use crate::geometry::Candidate;
use crate::key::Entry;
use crate::memory::{BucketMemory, TableMemory};
use crate::table::bucket_pair::{BucketPair, DuplicateRule, InsertOutcome};
use crate::table::dispatch::{Build, Operation, dispatch};
use crate::table::geometry::{CacheLevel, TableGeometry};
use crate::table::locator::Locator;
use crate::table::single::move_along_path;
use crate::table::view::{TableMut, TableRef};

pub const MAX_SEARCH_COUNT: usize = 64;
/// Fewer searches than this are faster one at a time.
const MIN_SEARCH_COUNT: usize = 6;
/// The number of nodes that each search has expanded before each round. Later rounds expand more,
/// because fewer searches remain to overlap. A round expands at most 8, all children of earlier rounds.
const ROUND_STARTS: [usize; 10] = [0, 1, 2, 3, 4, 6, 9, 14, 22, MAX_EXPANSION_COUNT];
const MAX_EXPANSION_COUNT: usize = 30;
const MAX_NODE_COUNT: usize = 2048;
/// The first nodes are the two candidates of each search.
const ROOT_COUNT: usize = 2 * MAX_SEARCH_COUNT;
const NO_NODE: u16 = u16::MAX;

/// The outcomes of a prefix of the entries, in order.
pub type Outcomes = ArrayVec<InsertOutcome, MAX_SEARCH_COUNT>;

/// Inserts entries whose buckets were full, in order. With `stops_at_failure`, the outcomes end
/// before the first entry that finds no slot. They always end before one that needs a counter.
#[inline(always)]
pub fn insert_interleaved<'a, M: TableMemory>(
    geometry: &'a TableGeometry,
    memory: M::Mut<'a>,
    entries: &[Entry],
    rule: DuplicateRule,
    stops_at_failure: bool,
) -> Outcomes {
    dispatch::<_, M>(geometry, memory, InsertInterleaved { entries, rule, stops_at_failure })
}

struct InsertInterleaved<'b> {
    entries: &'b [Entry],
    rule: DuplicateRule,
    stops_at_failure: bool,
}

impl<'a, M: TableMemory> Operation<'a, M> for InsertInterleaved<'_> {
    type Memory = M::Mut<'a>;
    type Output = Outcomes;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: M::Mut<'a>) -> Outcomes {
        // A flat table can be nearly full, so its searches are longer. Any other has a smaller forest,
        // which leaves stack space for wide tags and for counting.
        match const { B::IS_FLAT } {
            true => self.insert::<B, M, MAX_NODE_COUNT>(locator, memory),
            false => self.insert::<B, M, { MAX_NODE_COUNT / 2 }>(locator, memory),
        }
    }
}

impl InsertInterleaved<'_> {
    #[inline(always)]
    fn insert<'a, B: Build, M: TableMemory, const NODE_COUNT: usize>(
        self,
        locator: Locator<'a>,
        mut memory: M::Mut<'a>,
    ) -> Outcomes {
        let (Self { entries, rule, stops_at_failure }, geometry) = (self, locator.geometry);
        let (mut forest, slot_count) =
            (SearchForest::<B::Codec, NODE_COUNT>::new(), locator.layout.swar.slot_count);
        // To save code size, other tables than flat ones interleave only with 4 slots.
        if entries.len() >= MIN_SEARCH_COUNT {
            if const { B::IS_FLAT && B::Codec::SLOT_COUNTS[0] } && slot_count == 2 {
                forest.search::<M, 2>(&locator, &memory, entries);
            } else if const { B::IS_FLAT && B::Codec::SLOT_COUNTS[2] } && slot_count == 8 {
                forest.search::<M, 8>(&locator, &memory, entries);
            } else if const { B::Codec::SLOT_COUNTS[1] } && slot_count == 4 {
                forest.search::<M, 4>(&locator, &memory, entries);
            }
        }
        let mut outcomes = Outcomes::new();
        for (search, &entry) in entries.iter().enumerate() {
            let mut outcome = InsertOutcome::NoEmptySlot;
            if let Some(path) = forest.get_path(search, slot_count) {
                move_along_path::<B::Codec, M>(&locator, &mut memory, path);
                let candidates = [0, 1].map(|side| forest.get_candidate(2 * search + side));
                outcome = BucketPair::new::<M>(&locator, candidates)
                    .insert_without_eviction::<B::Codec, M>(&mut memory, rule);
            }
            if outcome == InsertOutcome::NoEmptySlot {
                outcome = TableMut::<M> { geometry, memory: M::reborrow(&mut memory) }
                    .insert_with_bounded_search(entry, rule);
                let needs_counter = |memory: &M| {
                    rule == DuplicateRule::Store
                        && TableRef { geometry, memory }.fills_its_buckets(entry)
                };
                if outcome == InsertOutcome::NoEmptySlot
                    && (stops_at_failure || needs_counter(&memory))
                {
                    break;
                }
            }
            outcomes.push(outcome);
        }
        outcomes
    }
}

/// The search trees, as a structure of arrays. A node is the destination of a possible move.
/// Expanding a node appends one child for each tag in its bucket.
struct SearchForest<C: Codec, const NODE_COUNT: usize> {
    bucket_indices: ArrayVec<u32, NODE_COUNT>,
    tags: ArrayVec<C::Tag, NODE_COUNT>,
    /// The node of each expansion, in the order of their children.
    parents: ArrayVec<u16, { MAX_NODE_COUNT / 2 }>,
    /// For each search, its first node whose bucket has an empty slot.
    path_ends: [u16; MAX_SEARCH_COUNT],
}

impl<C: Codec, const NODE_COUNT: usize> SearchForest<C, NODE_COUNT> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            bucket_indices: ArrayVec::new(),
            tags: ArrayVec::new(),
            parents: ArrayVec::new(),
            path_ends: [NO_NODE; MAX_SEARCH_COUNT],
        }
    }

    #[inline(always)]
    fn search<M: BucketMemory + ?Sized, const SLOT_COUNT: usize>(
        &mut self,
        locator: &Locator<'_>,
        memory: &M,
        entries: &[Entry],
    ) {
        let (mut bucket_indices, mut tags) = ([0; ROOT_COUNT], [C::Tag::truncate(0); ROOT_COUNT]);
        for (search, &entry) in entries.iter().take(MAX_SEARCH_COUNT).enumerate() {
            for (side, candidate) in locator.addressing.locate(entry).into_iter().enumerate() {
                let root = 2 * search + side;
                (bucket_indices[root], tags[root]) =
                    (candidate.bucket_index, Tag::truncate(candidate.tag));
            }
        }
        self.append_nodes(&bucket_indices, &tags);

        // For each expansion of a search, its index in `parents`.
        let mut expansion_indices = [[0u16; MAX_SEARCH_COUNT]; MAX_EXPANSION_COUNT];
        let mut searches: [u8; MAX_SEARCH_COUNT] = std::array::from_fn(|search| search as u8);
        let mut active_count = entries.len();
        for &[start, end] in ROUND_STARTS.array_windows() {
            let (first_node, first_expansion) = (self.tags.len(), self.parents.len());
            let child_count = active_count * (end - start) * SLOT_COUNT;
            if child_count == 0 || child_count > self.tags.remaining_capacity() {
                break;
            }
            for &search in &searches[..active_count] {
                let search = usize::from(search) % MAX_SEARCH_COUNT;
                for expansion in start..end {
                    let node = expansion.checked_sub(2).map_or(2 * search + expansion, |child| {
                        let parent = usize::from(expansion_indices[child / SLOT_COUNT][search]);
                        ROOT_COUNT + parent * SLOT_COUNT + child % SLOT_COUNT
                    });
                    expansion_indices[expansion][search] = self.parents.len() as u16;
                    self.parents.push(node as u16);
                }
            }
            self.append_stored_tags::<M, SLOT_COUNT>(locator, memory, first_expansion);
            self.move_to_alternates::<M>(locator, memory, first_node..self.tags.len());

            let (layout, mut first_child) = (*locator.layout, first_node);
            let locator = locator.with_layout(&layout);
            let children = self.bucket_indices[first_node..].as_chunks::<SLOT_COUNT>().0;
            active_count = 0;
            for (index, children) in children.chunks_exact(end - start).enumerate() {
                let empty_mask = find_empty_slots::<C, M, SLOT_COUNT>(&locator, memory, children);
                let search = searches[index % MAX_SEARCH_COUNT];
                self.path_ends[usize::from(search) % MAX_SEARCH_COUNT] =
                    first_child as u16 + empty_mask.trailing_zeros() as u16;
                searches[active_count % MAX_SEARCH_COUNT] = search;
                active_count += usize::from(empty_mask == 0);
                first_child += (end - start) * SLOT_COUNT;
            }
        }
        for &search in &searches[..active_count] {
            self.path_ends[usize::from(search)] = NO_NODE;
        }
    }

    #[inline(always)]
    fn append_nodes(&mut self, bucket_indices: &[u32], tags: &[C::Tag]) {
        let result = self.bucket_indices.try_extend_from_slice(bucket_indices);
        result.and(self.tags.try_extend_from_slice(tags)).expect("each round checks its capacity");
    }

    /// Appends the tags in the bucket of each expansion from `first_expansion`, at their current
    /// candidates.
    #[inline(always)]
    fn append_stored_tags<M: BucketMemory + ?Sized, const SLOT_COUNT: usize>(
        &mut self,
        locator: &Locator<'_>,
        memory: &M,
        first_expansion: usize,
    ) {
        static ZEROS: [u64; MAX_NODE_COUNT] = [0; MAX_NODE_COUNT];
        let (layout, first_node) = (*locator.layout, self.tags.len());
        let locator = locator.with_layout(&layout);
        let len = (self.parents.len() - first_expansion) * SLOT_COUNT;
        self.append_nodes(
            &bytemuck::cast_slice(&ZEROS)[..len],
            &bytemuck::cast_slice(&ZEROS)[..len],
        );
        let (old_indices, new_indices) = self.bucket_indices.split_at_mut(first_node);
        let children =
            new_indices.as_chunks_mut().0.iter_mut().zip(self.tags[first_node..].as_chunks_mut().0);
        for (&parent, (bucket_indices, tags)) in
            self.parents[first_expansion..].iter().zip(children)
        {
            let bucket_index = old_indices[usize::from(parent)];
            *bucket_indices = [bucket_index; SLOT_COUNT];
            let (bucket, operations) = locator.read_bucket::<C, M>(memory, bucket_index);
            let tags: &mut [C::Tag; SLOT_COUNT] = tags;
            for (tag, stored_tag) in
                tags.iter_mut().zip(operations.iterate_tags(bucket, SLOT_COUNT as u32))
            {
                *tag = Tag::truncate(stored_tag);
            }
        }
    }

    /// Replaces each of `nodes` with its alternate candidate, and prefetches that bucket.
    #[inline(always)]
    fn move_to_alternates<M: BucketMemory + ?Sized>(
        &mut self,
        locator: &Locator<'_>,
        memory: &M,
        nodes: Range<usize>,
    ) {
        let (bucket_indices, addressing) =
            (&mut self.bucket_indices[nodes.clone()], locator.addressing);
        for (bucket_index, tag) in bucket_indices.iter_mut().zip(&mut self.tags[nodes]) {
            let candidate = Candidate { bucket_index: *bucket_index, tag: (*tag).into() };
            let alternate = addressing.get_alternate_candidate(candidate);
            (*bucket_index, *tag) = (alternate.bucket_index, Tag::truncate(alternate.tag));
        }
        if locator.geometry.cache_level != CacheLevel::L2 {
            for &mut bucket_index in bucket_indices {
                locator.prefetch_bucket::<C, M>(memory, bucket_index);
            }
        }
    }

    #[inline(always)]
    fn get_candidate(&self, node: usize) -> Candidate {
        Candidate { bucket_index: self.bucket_indices[node], tag: self.tags[node].into() }
    }

    /// Yields the destinations of the moves that `search` found, from the end of its path.
    #[inline(always)]
    fn get_path(&self, search: usize, slot_count: u32) -> Option<impl Iterator<Item = Candidate>> {
        let mut node = usize::from(self.path_ends[search]);
        (node != usize::from(NO_NODE)).then_some(std::iter::from_fn(
            #[inline(always)]
            move || {
                let expansion = node.checked_sub(ROOT_COUNT)? >> slot_count.trailing_zeros();
                Some(
                    self.get_candidate(std::mem::replace(
                        &mut node,
                        self.parents[expansion].into(),
                    )),
                )
            },
        ))
    }
}

/// Returns a bit for each of at most 64 buckets, which is set if the bucket has an empty slot.
#[inline(always)]
fn find_empty_slots<C: Codec, M: BucketMemory + ?Sized, const SLOT_COUNT: usize>(
    locator: &Locator<'_>,
    memory: &M,
    bucket_indices: &[[u32; SLOT_COUNT]],
) -> u64 {
    let mut mask = 0;
    for bucket_indices in bucket_indices.iter().rev() {
        for &index in bucket_indices.iter().rev() {
            mask = 2 * mask + u64::from(locator.has_empty_slot::<C, M>(memory, index));
        }
    }
    mask
}
