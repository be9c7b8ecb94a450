//! The software pipeline that prefetches a batch's buckets before they are used.
//!
//! Unless the table fits in L2, up to four blocks are in flight. A block's first buckets are
//! prefetched while the oldest block is processed, and its second buckets while the next block is
//! hashed. Cache misses are therefore in progress during both kinds of work.

use arrayvec::ArrayVec;

use super::block::{Block, Prefetcher};
use crate::arch::KEYS_PER_BLOCK;
use crate::key::KeyBatch;
use crate::memory::BucketMemory;
use crate::table::dispatch::Build;
use crate::table::geometry::{CacheLevel, TableGeometry};
use crate::table::locator::Locator;

const MAX_DEPTH: usize = 4;

pub struct Step<'a> {
    /// The block to process.
    pub block: &'a Block,
    /// The buckets that the caller must prefetch meanwhile.
    pub prefetcher: Option<Prefetcher<'a>>,
}

/// Evaluates `$body` with `$prefetch`, a closure that prefetches a bucket of one incoming key.
/// In a flat table each case gets its own copy of the loop, so that a table in L2 pays nothing.
macro_rules! with_prefetch {
    ($step:expr, |$prefetch:ident| $body:expr) => {
        if B::IS_FLAT && $step.prefetcher.is_none() {
            let $prefetch = |_: &M, _: usize| {};
            $body
        } else {
            let prefetcher = $step.prefetcher;
            let $prefetch = move |memory: &M, key| {
                if let Some(prefetcher) = prefetcher {
                    prefetcher.prefetch_key(memory, key);
                }
            };
            $body
        }
    };
}
pub(super) use with_prefetch;

/// A block is initialized on first use, because short batches use few.
pub type BlockRing = ArrayVec<Block, MAX_DEPTH>;

pub struct Pipeline<'a> {
    blocks: &'a mut BlockRing,
    geometry: &'a TableGeometry,
    keys: &'a KeyBatch<'a>,
    step_count: usize,
    /// The number of steps between filling a block and processing it.
    lag: usize,
}

impl<'a> Pipeline<'a> {
    #[inline(always)]
    pub fn new(
        geometry: &'a TableGeometry,
        keys: &'a KeyBatch<'a>,
        blocks: &'a mut BlockRing,
    ) -> Self {
        let lag = match geometry.cache_level {
            CacheLevel::L2 => 0,
            CacheLevel::L3 => 1,
            CacheLevel::Dram => MAX_DEPTH - 1,
        };
        Self { blocks, geometry, keys, step_count: 0, lag }
    }

    #[inline(always)]
    pub fn advance<B: Build, M: BucketMemory + ?Sized>(
        &mut self,
        locator: &Locator<'_>,
        memory: &M,
    ) -> Option<Step<'_>> {
        let (geometry, block_count, lag) =
            (self.geometry, self.keys.len().div_ceil(KEYS_PER_BLOCK), self.lag);
        // The ring has `lag + 1` blocks, which is a power of two.
        let get_ring_index = |step: usize| step & lag & (MAX_DEPTH - 1);
        let step = loop {
            let step = self.step_count;
            if step >= block_count + lag {
                return None;
            }
            self.step_count += 1;
            let [index, previous_index] = [step, step.wrapping_sub(1)].map(get_ring_index);
            if step < block_count {
                if step <= lag {
                    self.blocks.push(Block::default());
                }
                let (block, prefetcher) =
                    match self.blocks.get_disjoint_mut([index, previous_index]) {
                        Ok([block, previous]) => {
                            (block, Some(Prefetcher::new::<B, M>(geometry, previous, 1)))
                        }
                        Err(_) => (&mut self.blocks[index], None),
                    };
                block.fill::<B, M>(locator, memory, self.keys, step * KEYS_PER_BLOCK, prefetcher);
                if step < lag {
                    Prefetcher::new::<B, M>(geometry, block, 0).prefetch_block(memory);
                }
            } else if step == block_count
                && let Some(previous) = self.blocks.get(previous_index)
            {
                Prefetcher::new::<B, M>(geometry, previous, 1).prefetch_block(memory);
            }
            if step >= lag {
                break step;
            }
        };
        let incoming =
            self.blocks.get(get_ring_index(step)).filter(|_| lag > 0 && step < block_count);
        Some(Step {
            block: &self.blocks[get_ring_index(step - lag)],
            prefetcher: incoming.map(|block| Prefetcher::new::<B, M>(geometry, block, 0)),
        })
    }
}
