//! The generic algorithms behind the [`Simd`](super::Simd) primitives, in auto-vectorizable form.

use crate::bucket::{MatchMask, Matchable, SlotOperations, SwarMasks};
use crate::geometry::StampWindow;
use crate::key::{Entry, EntrySpace};

/// Blocks of 64 keys make long batches slightly faster, and short ones much slower.
pub const KEYS_PER_BLOCK: usize = 32;

/// One value for each key of a block.
pub type Column<T> = [T; KEYS_PER_BLOCK];

#[inline(always)]
pub fn split_hashes(entry_space: &EntrySpace, hashes: &Column<u64>) -> [Column<u32>; 2] {
    let [mut buckets, mut fingerprints] = [[0; KEYS_PER_BLOCK]; 2];
    for (key, &hash) in hashes.iter().enumerate() {
        Entry { virtual_bucket: buckets[key], fingerprint: fingerprints[key] } =
            entry_space.split_hash_with_u32_multiply(hash);
    }
    [buckets, fingerprints]
}

#[inline(always)]
pub fn match_block(
    get_masks: impl Fn(usize, usize) -> SwarMasks,
    bucket_parts: &[[Column<u64>; 2]],
    tags: &[Column<u32>; 2],
    window: Option<StampWindow>,
) -> Column<bool> {
    match window {
        None => match_block_with(
            get_masks,
            bucket_parts,
            tags,
            #[inline(always)]
            |swar, bucket, tag| swar.match_tag(bucket, tag),
        ),
        // This is the usual case in a filter that is being written.
        Some(StampWindow { expired_count: 0, .. }) => match_block_with(
            get_masks,
            bucket_parts,
            tags,
            #[inline(always)]
            |swar, bucket, tag| swar.match_ignoring_stamp(bucket, tag),
        ),
        Some(window) => match_block_with(
            get_masks,
            bucket_parts,
            tags,
            #[inline(always)]
            |swar, bucket, tag| {
                swar.match_ignoring_stamp(bucket, tag) & swar.match_live(bucket, window)
            },
        ),
    }
}

#[inline(always)]
fn match_block_with(
    get_masks: impl Fn(usize, usize) -> SwarMasks,
    bucket_parts: &[[Column<u64>; 2]],
    tags: &[Column<u32>; 2],
    match_bucket: impl Fn(SwarMasks, Matchable<u64>, u64) -> MatchMask<u64>,
) -> Column<bool> {
    // Two loops, so that each is vectorized for one element width.
    let mut masks = [MatchMask::default(); KEYS_PER_BLOCK];
    for (key, mask) in masks.iter_mut().enumerate() {
        for [first, second] in bucket_parts {
            *mask = *mask
                | match_bucket(get_masks(0, key), Matchable(first[key]), tags[0][key].into())
                | match_bucket(get_masks(1, key), Matchable(second[key]), tags[1][key].into());
        }
    }
    let mut results = [false; KEYS_PER_BLOCK];
    for (result, mask) in results.iter_mut().zip(&masks) {
        *result = mask.has_match();
    }
    results
}
