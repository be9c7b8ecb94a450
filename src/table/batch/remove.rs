//! Removing a batch of keys. That equals a loop, but overlaps cache misses.

use super::pipeline::{BlockRing, Pipeline, with_prefetch};
use crate::arch::{KEYS_PER_BLOCK, Simd};
use crate::bucket::Codec;
use crate::key::KeyBatch;
use crate::memory::BucketMemory;
use crate::table::dispatch::Operation;
use crate::table::geometry::TableGeometry;
use crate::table::view::TableMut;

impl<M: BucketMemory + ?Sized> TableMut<'_, M> {
    /// `results` is empty or has an element for each key. `used_slot_count` is adjusted after each
    /// block, so that it is right even if hashing a later key panics.
    pub fn remove_batch(
        &mut self,
        keys: &KeyBatch<'_>,
        results: &mut [bool],
        used_slot_count: &mut i64,
    ) {
        self.run(RemoveBatch { keys, results, used_slot_count });
    }
}

struct RemoveBatch<'b> {
    keys: &'b KeyBatch<'b>,
    results: &'b mut [bool],
    used_slot_count: &'b mut i64,
}

impl<'a, M: BucketMemory + ?Sized> Operation<'a, M> for RemoveBatch<'_> {
    type Memory = M::Mut<'a>;
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, C: Codec>(self, _: S, geometry: &'a TableGeometry, mut memory: M::Mut<'a>) {
        let mut ring = BlockRing::new();
        let mut pipeline = Pipeline::new(geometry, self.keys, &mut ring);
        while let Some(step) = pipeline.advance::<C::Word, M>(&memory) {
            let block = step.block;
            let (mut results, mut removed_count) =
                ([true; KEYS_PER_BLOCK], block.get_key_indices().len());
            with_prefetch!(step, |prefetch| for key in block.get_key_indices() {
                prefetch(key);
                if !block.get_buckets(key).remove::<C, M>(geometry.layout, &mut memory) {
                    (results[key], removed_count) = (false, removed_count - 1);
                }
            });
            *self.used_slot_count -= removed_count as i64;
            block.copy_results(&results, self.results);
        }
    }
}
