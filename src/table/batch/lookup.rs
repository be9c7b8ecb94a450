//! Looking up a batch of keys. That equals a loop, but overlaps cache misses.

use super::pipeline::{BlockRing, Pipeline, with_prefetch};
use crate::arch::{KEYS_PER_BLOCK, Simd};
use crate::bucket::{Codec, Word};
use crate::geometry::StampWindow;
use crate::key::KeyBatch;
use crate::memory::BucketMemory;
use crate::table::dispatch::Operation;
use crate::table::geometry::TableGeometry;
use crate::table::view::TableRef;

impl<M: BucketMemory + ?Sized> TableRef<'_, M> {
    /// An expiring table needs a `window`.
    pub fn contains_batch(
        self,
        keys: &KeyBatch<'_>,
        window: Option<StampWindow>,
        results: &mut [bool],
    ) {
        self.run(ContainsBatch { keys, window, results });
    }
}

struct ContainsBatch<'b> {
    keys: &'b KeyBatch<'b>,
    window: Option<StampWindow>,
    results: &'b mut [bool],
}

impl<'a, M: BucketMemory + ?Sized> Operation<'a, M> for ContainsBatch<'_> {
    type Memory = &'a M;
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<S: Simd, C: Codec>(self, simd: S, geometry: &'a TableGeometry, memory: &'a M) {
        let mut ring = BlockRing::new();
        let mut pipeline = Pipeline::new(geometry, self.keys, &mut ring);
        // A wide bucket is matched in two halves, because vector lanes have at most 64 bits.
        let (layout, part_count) = (geometry.layout, C::Word::BYTES / 8);
        let swar = layout.swar.split(part_count as u32);
        let mut parts = [[[0; KEYS_PER_BLOCK]; 2]; 2];
        while let Some(step) = pipeline.advance::<C::Word, M>(memory) {
            let (block, [lows, highs]) = (step.block, &mut parts);
            with_prefetch!(step, |prefetch| for key in 0..KEYS_PER_BLOCK {
                prefetch(key);
                let snapshots = memory.load::<C::Word>(block.get_buckets(key).offsets);
                for (side, snapshot) in snapshots.into_iter().enumerate() {
                    let bucket: u128 = snapshot.encoded.0.into();
                    lows[side][key] = bucket as u64;
                    if part_count > 1 {
                        highs[side][key] = (bucket >> 64) as u64;
                    }
                }
            });
            let (lows, highs) = (lows.as_flattened_mut(), highs.as_flattened_mut());
            if part_count > 1 {
                let half_bits = swar.slot_bits * swar.slot_count;
                for (low, high) in lows.iter().zip(&mut *highs) {
                    *high = high.shift_left(64 - half_bits) + (low.shift_right(half_bits - 1) >> 1);
                }
            }
            C::decode_columns(layout, lows, highs);
            block.copy_results(
                &simd.match_block(&swar, &parts[..part_count], &block.tags, self.window),
                self.results,
            );
        }
    }
}
