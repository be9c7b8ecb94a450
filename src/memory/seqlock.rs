//! Buckets that threads share: atomic words under striped seqlocks.
//!
//! A stripe's version is odd while the stripe is being written. A reader loads the versions of its
//! buckets, reads the buckets, and retries if a version has changed. A writer locks a stripe with a
//! compare-and-swap from the version that it read, which also proves that its read is current.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::bounds::get_checked_range;
use super::bucket_memory::{BucketMemory, BucketSnapshot, BucketUpdate};
use super::location::Location;
use super::shared_segments::SharedSegments;
use crate::alloc;
use crate::bucket::{Bits, Encoded, Word, XorMask};
use crate::error::AllocationError;
use crate::sync::{AtomicU64, fence, is_fault_injected};

/// A bucket has an even number of bits, so this many buckets fill whole words.
const BUCKETS_PER_GROUP: u32 = 32;
const TABLE_BYTES_PER_STRIPE: u64 = if cfg!(loom) { 16 } else { 512 };
/// The versions of this many stripes stay in cache.
const MAX_STRIPE_COUNT: u64 = 2048;

pub struct SeqlockMemory {
    pub segments: SharedSegments,
    /// One per stripe. The length is a power of two.
    versions: Box<[AtomicU64]>,
}

impl SeqlockMemory {
    /// `create_segments` is the last step that can fail.
    pub fn new(
        table_bytes: u64,
        create_segments: impl FnOnce() -> Result<SharedSegments, AllocationError>,
    ) -> Result<Self, AllocationError> {
        let stripe_count =
            1 << (table_bytes / TABLE_BYTES_PER_STRIPE).clamp(1, MAX_STRIPE_COUNT).ilog2();
        let versions =
            alloc::collect_boxed(stripe_count, std::iter::repeat_with(AtomicU64::default))?;
        Ok(Self { segments: create_segments()?, versions })
    }

    /// See [`SharedSegments::get_heap_bytes`].
    pub fn get_heap_bytes(&self, used_segments: Range<usize>) -> usize {
        self.segments.get_heap_bytes(used_segments) + size_of_val(&*self.versions)
    }

    #[inline(always)]
    fn get_version(&self, location: Location<'_>) -> &AtomicU64 {
        let group_index = (location.bucket_index / BUCKETS_PER_GROUP) as usize;
        &self.versions[group_index & self.versions.len().wrapping_sub(1)]
    }

    #[inline(always)]
    fn try_lock<B>(
        &self,
        &BucketSnapshot { location, version, .. }: &BucketSnapshot<'_, B, u64>,
    ) -> bool {
        let result =
            self.get_version(location).compare_exchange(version, version + 1, Acquire, Relaxed);
        // A reader that sees a write made under the lock must also see the odd version.
        fence(Release);
        result.is_ok()
    }

    #[inline(always)]
    fn unlock<B>(&self, snapshot: &BucketSnapshot<'_, B, u64>) {
        self.get_version(snapshot.location).store(snapshot.version + 2, Release);
    }
}

#[inline(always)]
fn get_last_word_index(location: Location<'_>) -> usize {
    location.word_index + (location.bit_offset + location.layout.bucket_bits - 1) as usize / 64
}

impl BucketMemory for SeqlockMemory {
    type Mut<'a> = &'a Self;
    type Version = u64;

    const IS_SHARED: bool = true;
    const WORD_BITS_LOG2: u32 = 6;

    #[inline(always)]
    fn reborrow<'a>(memory: &'a mut &Self) -> &'a Self {
        memory
    }

    #[inline(always)]
    fn get_split_index(&self) -> u32 {
        self.segments.get_split_index()
    }

    #[inline(always)]
    fn get_address_range(&self, segment_index: Option<u32>) -> Range<*const u8> {
        self.segments.get_address_range(segment_index)
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn get_read_len<B: Bits>() -> usize {
        size_of::<B>() + 8
    }

    #[inline(always)]
    fn read_unvalidated<B: Bits>(&self, location: Location<'_>) -> Encoded<B> {
        let (words, word_count) =
            (self.segments.get_words(location.segment_index), B::Part::BYTES / 8);
        Encoded(B::read_parts(
            location.layout,
            #[inline(always)]
            |bit| {
                let (index, shift) = location.get_position(bit, Self::WORD_BITS_LOG2);
                let words = &words[get_checked_range(words.len(), index, word_count + 1)];
                let load_word = |index: usize| u128::from(u64::from_le(words[index].load(Relaxed)));
                let mut bits = 0;
                for index in 0..word_count {
                    let pair = (load_word(index + 1) << 64) + load_word(index);
                    bits += u128::from((pair >> (shift % 64)) as u64) << (64 * index);
                }
                B::Part::truncate(bits)
            },
        ))
    }

    #[inline(always)]
    fn try_load<'a, B: Bits>(
        &self,
        [a, b]: [Location<'a>; 2],
    ) -> Option<[BucketSnapshot<'a, B, u64>; 2]> {
        assert!(
            !self.versions.is_empty(),
            "this check replaces both bounds checks of the versions"
        );
        let versions = [self.get_version(a), self.get_version(b)];
        let before = [versions[0].load(Acquire), versions[1].load(Acquire)];
        let snapshots = [
            BucketSnapshot { location: a, encoded: self.read_unvalidated(a), version: before[0] },
            BucketSnapshot { location: b, encoded: self.read_unvalidated(b), version: before[1] },
        ];
        fence(Acquire);
        let mut after = [versions[0].load(Relaxed), versions[1].load(Relaxed)];
        if is_fault_injected("seqlock_validation") {
            after = before;
        }
        // Versions only increase, so the sums are equal only if both are even and unchanged.
        let expected_version_sum = (before[0] & !1).wrapping_add(before[1] & !1);
        (after[0].wrapping_add(after[1]) == expected_version_sum).then_some(snapshots)
    }

    #[inline(always)]
    fn flip_bits<B: Bits>(memory: &mut &Self, location: Location<'_>, XorMask(mask): XorMask<B>) {
        // The word after the bucket's last one can belong to another stripe, so it is not stored to.
        let (words, last_index) =
            (memory.segments.get_words(location.segment_index), get_last_word_index(location));
        let flip_word = |index: usize, bits: u64| {
            let word = &words[index.min(last_index)];
            word.store(word.load(Relaxed) ^ bits.to_le(), Relaxed);
        };
        mask.write_parts(
            location.layout,
            #[inline(always)]
            |bit, part| {
                let (start, shift) = location.get_position(bit, Self::WORD_BITS_LOG2);
                for index in 0..B::Part::BYTES / 8 {
                    let shifted = u128::from((part.into() >> (64 * index)) as u64) << (shift % 64);
                    flip_word(start + index, shifted as u64);
                    flip_word(start + index + 1, (shifted >> 64) as u64);
                }
            },
        );
    }

    #[inline(always)]
    fn try_commit<B: Bits>(memory: &mut &Self, update: BucketUpdate<'_, B, u64>) -> bool {
        if !memory.try_lock(&update.0) {
            return false;
        }
        Self::flip_bits(memory, update.0.location, update.1);
        memory.unlock(&update.0);
        true
    }

    #[inline(always)]
    fn try_commit_pair<B: Bits>(
        memory: &mut &Self,
        mut updates: [BucketUpdate<'_, B, u64>; 2],
    ) -> bool {
        let get_stripe = |update: &BucketUpdate<'_, B, u64>| {
            std::ptr::from_ref(memory.get_version(update.0.location))
        };
        // Locking in a fixed order prevents livelock between two writers of the same stripes.
        let order = get_stripe(&updates[0]).cmp(&get_stripe(&updates[1]));
        if order.is_gt() {
            updates.swap(0, 1);
        }
        let ([first, second], is_same_stripe) = (updates, order.is_eq());
        if !memory.try_lock(&first.0) {
            return false;
        }
        let is_locked = is_same_stripe || memory.try_lock(&second.0);
        if is_locked {
            Self::flip_bits(memory, first.0.location, first.1);
            Self::flip_bits(memory, second.0.location, second.1);
            if !is_same_stripe {
                memory.unlock(&second.0);
            }
        }
        memory.unlock(&first.0);
        is_locked
    }
}

#[cfg(test)]
#[cfg(not(loom))]
mod tests;
