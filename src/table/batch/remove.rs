//! Removing a batch of keys. That equals a loop, but overlaps cache misses.

use super::pipeline::{BlockRing, Pipeline, Step, with_prefetch};
use crate::arch::{Column, KEYS_PER_BLOCK};
use crate::key::KeyBatch;
use crate::memory::{BucketMemory, TableMemory};
use crate::table::dispatch::{Build, Operation, run};
use crate::table::locator::Locator;
use crate::table::view::TableMut;

impl<M: TableMemory> TableMut<'_, M> {
    /// `results` is empty or has an element for each key. `used_slot_count` is adjusted after each
    /// block, so that it is right even if hashing a later key panics.
    pub fn remove_batch(
        &mut self,
        keys: &KeyBatch<'_>,
        results: &mut [bool],
        used_slot_count: &mut i64,
    ) {
        run!(mut self, RemoveBatch { keys, results, used_slot_count }, fn(RemoveBatch<'_>));
    }
}

struct RemoveBatch<'b> {
    keys: &'b KeyBatch<'b>,
    results: &'b mut [bool],
    used_slot_count: &'b mut i64,
}

impl<'a, M: TableMemory> Operation<'a, M> for RemoveBatch<'_> {
    type Memory = M::Mut<'a>;
    type Output = ();

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, mut memory: M::Mut<'a>) {
        let mut ring = BlockRing::new();
        let mut pipeline = Pipeline::new(locator.geometry, self.keys, &mut ring);
        while let Some(step) = pipeline.advance::<B, M>(&locator, &memory) {
            let (results, removed_count) = match B::IS_FLAT {
                true => {
                    remove_block::<B, M::Flat>(&locator, &mut M::as_flat_mut(&mut memory), &step)
                }
                false => remove_block::<B, M>(&locator, &mut memory, &step),
            };
            *self.used_slot_count -= removed_count as i64;
            step.block.copy_results(&results, self.results);
        }
    }
}

/// Returns the result of each key, and the number of removed ones.
#[inline(always)]
fn remove_block<B: Build, M: BucketMemory + ?Sized>(
    locator: &Locator<'_>,
    memory: &mut M::Mut<'_>,
    step: &Step<'_>,
) -> (Column<bool>, usize) {
    let (block, layout) = (step.block, *locator.layout);
    let locator = locator.with_layout(&layout);
    let (mut results, mut removed_count) = ([true; KEYS_PER_BLOCK], block.get_key_indices().len());
    with_prefetch!(step, |prefetch| for key in block.get_key_indices() {
        prefetch(memory, key);
        if !block.get_buckets::<B>(&locator, key).remove::<B::Codec, M>(memory) {
            (results[key], removed_count) = (false, removed_count - 1);
        }
    });
    (results, removed_count)
}
