//! Looking up a batch of keys. That equals a loop, but overlaps cache misses.

use super::pipeline::{BlockRing, Pipeline, Step, with_prefetch};
use crate::arch::{Column, KEYS_PER_BLOCK, Simd};
use crate::bucket::{Codec, SwarMasks, Word};
use crate::geometry::StampWindow;
use crate::key::KeyBatch;
use crate::memory::{BucketMemory, TableMemory};
use crate::table::dispatch::{Build, Operation, PackedWord, run};
use crate::table::locator::Locator;
use crate::table::view::TableRef;

impl<M: TableMemory> TableRef<'_, M> {
    /// An expiring table needs a `window`.
    pub fn contains_batch(
        self,
        keys: &KeyBatch<'_>,
        window: Option<StampWindow>,
        results: &mut [bool],
    ) {
        run!(self, ContainsBatch { keys, window, results }, fn(ContainsBatch<'_>));
    }
}

struct ContainsBatch<'b> {
    keys: &'b KeyBatch<'b>,
    window: Option<StampWindow>,
    results: &'b mut [bool],
}

impl<'a, M: TableMemory> Operation<'a, M> for ContainsBatch<'_> {
    type Memory = &'a M;
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<B: Build>(self, simd: B::Simd, locator: Locator<'a>, memory: &'a M) {
        let mut ring = BlockRing::new();
        let mut pipeline = Pipeline::new(locator.geometry, self.keys, &mut ring);
        let mut parts = [[[0; KEYS_PER_BLOCK]; 2]; 2];
        while let Some(step) = pipeline.advance::<B, M>(&locator, memory) {
            let results = if const { B::IS_FLAT } {
                match_columns::<B, M::Flat>(
                    simd,
                    &locator,
                    memory.as_flat(),
                    &step,
                    self.window,
                    &mut parts,
                )
            } else if const { B::Codec::IS_PACKED && !B::Codec::IS_SEMI_SORTED } {
                match_columns::<B, M>(simd, &locator, memory, &step, self.window, &mut parts)
            } else {
                match_each::<B, M>(&locator, memory, &step, self.window)
            };
            step.block.copy_results(&results, self.results);
        }
    }
}

/// Loads all the buckets of a block, and then matches them with vector instructions.
#[inline(always)]
fn match_columns<B: Build, M: BucketMemory + ?Sized>(
    simd: B::Simd,
    locator: &Locator<'_>,
    memory: &M,
    step: &Step<'_>,
    window: Option<StampWindow>,
    parts: &mut [[Column<u64>; 2]; 2],
) -> Column<bool> {
    // A bucket of two words is matched in halves, because vector lanes have at most 64 bits.
    let part_count = size_of::<PackedWord<B>>() / 8;
    let [swar, split_swar] =
        [false, true].map(|it| locator.get_layout(it).swar.split(part_count as u32));
    let mut split_masks = [[0; KEYS_PER_BLOCK]; 2];
    for (side, masks) in split_masks.iter_mut().enumerate().filter(|_| !B::IS_FLAT) {
        for (key, mask) in masks.iter_mut().enumerate() {
            *mask = u64::from(step.block.is_split(&locator.geometry.segments, side, key))
                .wrapping_neg();
        }
    }
    let get_masks = |side: usize, key: usize| match B::IS_FLAT {
        true => swar,
        false => SwarMasks::select_by_mask(split_masks[side][key], &split_swar, &swar),
    };
    let [lows, highs] = &mut *parts;
    with_prefetch!(step, |prefetch| for key in 0..KEYS_PER_BLOCK {
        prefetch(memory, key);
        let snapshots =
            memory.load::<PackedWord<B>>(step.block.get_buckets::<B>(locator, key).locations);
        for (side, snapshot) in snapshots.into_iter().enumerate() {
            let bucket: u128 = snapshot.encoded.0.into();
            lows[side][key] = bucket as u64;
            if part_count > 1 {
                highs[side][key] = (bucket >> 64) as u64;
            }
        }
    });
    for side in 0..2 * usize::from(part_count > 1) {
        for (key, (low, high)) in lows[side].iter().zip(&mut highs[side]).enumerate() {
            let SwarMasks { slot_bits, slot_count, .. } = get_masks(side, key);
            let half_bits = slot_bits * slot_count;
            *high = high.shift_left(64 - half_bits) + (low.shift_right(half_bits - 1) >> 1);
        }
    }
    let (lows, highs) = (lows.as_flattened_mut(), highs.as_flattened_mut());
    B::Codec::decode_columns(locator.layout, lows, highs);
    simd.match_block(get_masks, &parts[..part_count], &step.block.tags, window)
}

#[inline(always)]
fn match_each<B: Build, M: BucketMemory + ?Sized>(
    locator: &Locator<'_>,
    memory: &M,
    step: &Step<'_>,
    window: Option<StampWindow>,
) -> Column<bool> {
    let mut results = [false; KEYS_PER_BLOCK];
    with_prefetch!(step, |prefetch| for (key, result) in results.iter_mut().enumerate() {
        prefetch(memory, key);
        *result = step.block.get_buckets::<B>(locator, key).contains::<B::Codec, M>(memory, window);
    });
    results
}
