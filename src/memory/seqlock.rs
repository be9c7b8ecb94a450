//! Buckets that threads share: atomic words under striped seqlocks.
//!
//! A stripe's version is odd while the stripe is being written. A reader loads the versions of its
//! buckets, reads the buckets, and retries if a version has changed. A writer locks a stripe with a
//! compare-and-swap from the version that it read, which also proves that its read is current.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::atomic_words;
use super::bounds::get_checked_range;
use super::bucket_memory::{BucketMemory, BucketSnapshot, BucketUpdate};
use super::buffer::TableBuffer;
use crate::alloc;
use crate::bucket::{BitOffset, BucketLayout, Encoded, Word, XorMask};
use crate::error::AllocationError;
use crate::sync::{AtomicU64, fence, is_fault_injected};

/// A bucket has an even number of bits, so this many buckets fill whole words.
const BUCKETS_PER_GROUP: u32 = 32;
const TABLE_BYTES_PER_STRIPE: usize = if cfg!(loom) { 16 } else { 512 };
/// The versions of this many stripes stay in cache.
const MAX_STRIPE_COUNT: usize = 2048;

pub struct SeqlockMemory {
    words: Box<[AtomicU64]>,
    /// One per stripe. The length is a power of two.
    versions: Box<[AtomicU64]>,
}

impl SeqlockMemory {
    /// Moves the memory out of `buffer`, unless it fails.
    pub fn take_from(buffer: &mut TableBuffer) -> Result<Self, AllocationError> {
        let stripe_count =
            1 << (buffer.len() / TABLE_BYTES_PER_STRIPE).clamp(1, MAX_STRIPE_COUNT).ilog2();
        let versions =
            alloc::collect_boxed(stripe_count, std::iter::repeat_with(AtomicU64::default))?;
        Ok(Self { words: atomic_words::into_atomic(std::mem::take(buffer)), versions })
    }

    pub fn into_buffer(self) -> TableBuffer {
        atomic_words::into_buffer(self.words)
    }

    /// # Safety
    /// No thread may write to the table while the result is in use.
    #[allow(unsafe_code)]
    pub unsafe fn as_bytes(&self) -> &[u8] {
        // SAFETY: the caller excludes writers.
        unsafe { atomic_words::as_bytes(&self.words) }
    }

    /// Replaces the contents without locking, so readers can see any mix of old and new words.
    /// The pages of `source` are released as they are copied, which limits peak memory.
    pub fn overwrite(&self, source: TableBuffer) {
        const WORDS_PER_CHUNK: usize = 1 << 19;
        let source = atomic_words::into_atomic(source);
        for (destination, source) in
            self.words.chunks(WORDS_PER_CHUNK).zip(source.chunks(WORDS_PER_CHUNK))
        {
            destination
                .iter()
                .zip(source)
                .for_each(|(word, new)| word.store(new.load(Relaxed), Relaxed));
            atomic_words::release_pages(source);
        }
    }

    /// Empties the table without locking.
    pub fn clear(&self) {
        self.words.iter().for_each(|word| word.store(0, Relaxed));
    }

    /// Releases the pages of a replaced table, which late readers can still be reading.
    pub fn release_pages(&self) {
        // A reader that loads a zero from here must also see that the table was replaced.
        fence(SeqCst);
        atomic_words::release_pages(&self.words);
    }

    pub fn get_heap_bytes(&self, is_released: bool) -> usize {
        let releasable_bytes = atomic_words::get_releasable_range(&self.words).len();
        let released_bytes = if is_released { releasable_bytes } else { 0 };
        size_of_val(&*self.words) + size_of_val(&*self.versions) - released_bytes
    }

    #[inline(always)]
    fn get_version(&self, offset: BitOffset) -> &AtomicU64 {
        let group_index = (offset.bucket_index / BUCKETS_PER_GROUP) as usize;
        &self.versions[group_index & self.versions.len().wrapping_sub(1)]
    }

    #[inline(always)]
    fn try_lock<W>(
        &self,
        &BucketSnapshot { offset, version, .. }: &BucketSnapshot<W, u64>,
    ) -> bool {
        let result =
            self.get_version(offset).compare_exchange(version, version + 1, Acquire, Relaxed);
        // A reader that sees a write made under the lock must also see the odd version.
        fence(Release);
        result.is_ok()
    }

    #[inline(always)]
    fn unlock<W>(&self, snapshot: &BucketSnapshot<W, u64>) {
        self.get_version(snapshot.offset).store(snapshot.version + 2, Release);
    }

    #[inline(always)]
    fn apply_update<W: Word>(&self, layout: &BucketLayout, update: BucketUpdate<W, u64>) {
        let (BucketSnapshot { offset, .. }, XorMask(mask)) = update;
        // The word after the bucket's last one can belong to another stripe, so it is not stored to.
        let last_index = get_last_word_index(layout, offset);
        let flip_bits = |index: usize, bits: u64| {
            let word = &self.words[index.min(last_index)];
            word.store(word.load(Relaxed) ^ bits.to_le(), Relaxed);
        };
        for part in 0..W::BYTES / 8 {
            let shifted =
                u128::from((mask.into() >> (64 * part)) as u64) << (offset.bit_offset % 64);
            flip_bits(offset.word_index + part, shifted as u64);
            flip_bits(offset.word_index + part + 1, (shifted >> 64) as u64);
        }
    }
}

#[inline(always)]
fn get_last_word_index(layout: &BucketLayout, offset: BitOffset) -> usize {
    offset.word_index + (offset.bit_offset + layout.bucket_bits - 1) as usize / 64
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
    fn read_unvalidated<W: Word>(&self, offset: BitOffset) -> Encoded<W> {
        let words =
            &self.words[get_checked_range(self.words.len(), offset.word_index, W::BYTES / 8 + 1)];
        let load_word = |index: usize| u128::from(u64::from_le(words[index].load(Relaxed)));
        let mut bits = 0;
        for part in 0..W::BYTES / 8 {
            let pair = (load_word(part + 1) << 64) + load_word(part);
            bits += u128::from((pair >> (offset.bit_offset % 64)) as u64) << (64 * part);
        }
        Encoded(W::truncate(bits))
    }

    #[inline(always)]
    fn try_load<W: Word>(&self, [a, b]: [BitOffset; 2]) -> Option<[BucketSnapshot<W, u64>; 2]> {
        assert!(
            !self.versions.is_empty(),
            "this check replaces both bounds checks of the versions"
        );
        let versions = [self.get_version(a), self.get_version(b)];
        let before = [versions[0].load(Acquire), versions[1].load(Acquire)];
        let snapshots = [
            BucketSnapshot { offset: a, encoded: self.read_unvalidated(a), version: before[0] },
            BucketSnapshot { offset: b, encoded: self.read_unvalidated(b), version: before[1] },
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
    fn get_address_range(&self) -> Range<*const u8> {
        let words = self.words.as_ptr_range();
        words.start.cast()..words.end.cast()
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn get_read_len<W: Word>() -> usize {
        W::BYTES + 8
    }

    #[inline(always)]
    fn try_commit<W: Word>(
        memory: &mut &Self,
        layout: &BucketLayout,
        update: BucketUpdate<W, u64>,
    ) -> bool {
        if !memory.try_lock(&update.0) {
            return false;
        }
        memory.apply_update(layout, update);
        memory.unlock(&update.0);
        true
    }

    #[inline(always)]
    fn try_commit_pair<W: Word>(
        memory: &mut &Self,
        layout: &BucketLayout,
        mut updates: [BucketUpdate<W, u64>; 2],
    ) -> bool {
        let get_stripe =
            |update: &BucketUpdate<W, u64>| std::ptr::from_ref(memory.get_version(update.0.offset));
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
            memory.apply_update(layout, first);
            memory.apply_update(layout, second);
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
