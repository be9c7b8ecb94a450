//! The queues of the breadth-first eviction search.

use std::ops::Deref;

use arrayvec::ArrayVec;
use bitvec::prelude::*;

use crate::alloc;
use crate::error::AllocationError;
use crate::geometry::Candidate;
use crate::memory::BucketMemory;
use crate::table::view::TableRef;

/// A possible move of a stored tag, or one of the new entry's own candidates.
#[derive(Clone, Copy)]
pub struct SearchNode {
    /// The fields of the destination, which are not nested so that the node has no padding.
    pub bucket_index: u32,
    tag: u64,
    /// The queue index of the node whose destination bucket holds the tag, or [`Self::ROOT`].
    pub parent_index: u32,
}

impl SearchNode {
    pub const ROOT: u32 = u32::MAX;

    #[inline(always)]
    pub fn new(Candidate { bucket_index, tag }: Candidate, parent_index: u32) -> Self {
        Self { bucket_index, tag, parent_index }
    }

    /// Yields the destinations of this node's move and of its ancestors' moves.
    #[inline(always)]
    pub fn iterate_path(mut self, queue: &[Self]) -> impl Iterator<Item = Candidate> {
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let parent = *queue.get(self.parent_index as usize)?;
                let Self { bucket_index, tag, .. } = std::mem::replace(&mut self, parent);
                Some(Candidate { bucket_index, tag })
            },
        )
    }
}

pub trait SearchQueue: Deref<Target = [SearchNode]> {
    /// The number of buckets that a search probes before it fails.
    const MAX_PROBE_COUNT: usize;

    /// Appends `node`, unless the search would never expand it.
    fn try_enqueue(&mut self, node: SearchNode);
    fn clear(&mut self);
}

/// The queue of the bounded search. It suffices for nearly every key, and fits on any stack.
pub type BoundedQueue = ArrayVec<SearchNode, 96>;

impl SearchQueue for BoundedQueue {
    const MAX_PROBE_COUNT: usize = 192;

    #[inline(always)]
    fn try_enqueue(&mut self, node: SearchNode) {
        let _ = self.try_push(node);
    }

    #[inline(always)]
    fn clear(&mut self) {
        ArrayVec::clear(self);
    }
}

/// The queue of the extended search, which reaches the highest supported load. It takes at most
/// 528 KiB. No bucket is enqueued twice, so the search ends early in a small table.
pub struct ExtendedQueue {
    nodes: Vec<SearchNode>,
    /// One bit per bucket. In a large table, several buckets share a bit.
    visited: Box<[u64]>,
}

impl ExtendedQueue {
    const MAX_VISITED_WORDS: usize = 2048;

    pub fn new<M: BucketMemory + ?Sized>(table: TableRef<'_, M>) -> Result<Self, AllocationError> {
        let bucket_count = table.get_bucket_count() as usize;
        let max_expansion_count =
            Self::MAX_PROBE_COUNT / table.geometry.layout.swar.slot_count as usize;
        let word_count = bucket_count.div_ceil(64).next_power_of_two().min(Self::MAX_VISITED_WORDS);
        Ok(Self {
            nodes: alloc::allocate_vec(bucket_count.min(max_expansion_count))?,
            visited: alloc::collect_boxed(word_count, std::iter::repeat(0))?,
        })
    }

    /// Yields the buckets whose tags a failed search tried to move.
    pub fn iterate_buckets(&self) -> impl Iterator<Item = u32> {
        self.nodes.iter().map(|node| node.bucket_index)
    }
}

impl Deref for ExtendedQueue {
    type Target = [SearchNode];

    #[inline(always)]
    fn deref(&self) -> &[SearchNode] {
        &self.nodes
    }
}

impl SearchQueue for ExtendedQueue {
    const MAX_PROBE_COUNT: usize = 1 << 16;

    #[inline(always)]
    fn try_enqueue(&mut self, node: SearchNode) {
        let bit = node.bucket_index as usize & (self.visited.len() * 64 - 1);
        let is_visited = self.visited[bit / 64].view_bits_mut::<Lsb0>().replace(bit % 64, true);
        if !is_visited && self.nodes.len() < self.nodes.capacity() {
            self.nodes.push(node);
        }
    }

    fn clear(&mut self) {
        self.nodes.clear();
        self.visited.fill(0);
    }
}
