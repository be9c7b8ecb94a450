//! The interface through which table operations read and write buckets.

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use crate::bucket::{BitOffset, BucketLayout, Encoded, Word, XorMask};
use crate::sync::Backoff;
use crate::sys::prefetch;

/// A bucket as it was read.
#[derive(Clone, Copy)]
pub struct BucketSnapshot<W, Version> {
    pub offset: BitOffset,
    pub encoded: Encoded<W>,
    /// Lets a commit detect that the bucket has changed since the read.
    pub version: Version,
}

impl<W, Version> BucketSnapshot<W, Version> {
    /// Selects field by field, so that the compiler emits conditional moves instead of a branch.
    #[inline(always)]
    pub fn select_branchless(condition: bool, if_true: Self, if_false: Self) -> Self {
        let (a, b) = (if_true.offset, if_false.offset);
        Self {
            offset: BitOffset {
                bucket_index: select_unpredictable(condition, a.bucket_index, b.bucket_index),
                word_index: select_unpredictable(condition, a.word_index, b.word_index),
                bit_offset: select_unpredictable(condition, a.bit_offset, b.bit_offset),
            },
            encoded: select_unpredictable(condition, if_true.encoded, if_false.encoded),
            version: select_unpredictable(condition, if_true.version, if_false.version),
        }
    }
}

/// A bucket as it was read, and the bits to flip in it.
pub type BucketUpdate<W, Version> = (BucketSnapshot<W, Version>, XorMask<W>);

/// Bit-packed buckets with optimistic concurrency control: read, compute an update, then commit.
pub trait BucketMemory: 'static {
    /// The reference type that permits writes.
    type Mut<'a>: Deref<Target = Self>;
    type Version: Copy;

    /// Whether other threads can write concurrently.
    const IS_SHARED: bool;
    /// The memory is addressed in words of `2^WORD_BITS_LOG2` bits.
    const WORD_BITS_LOG2: u32;

    #[inline(always)]
    fn get_offset(layout: &BucketLayout, bucket_index: u32) -> BitOffset {
        layout.get_offset(bucket_index, Self::WORD_BITS_LOG2)
    }

    fn reborrow<'a>(memory: &'a mut Self::Mut<'_>) -> Self::Mut<'a>;

    /// Reads a bucket without validation. A concurrent write can tear the result.
    fn read_unvalidated<W: Word>(&self, offset: BitOffset) -> Encoded<W>;

    /// Reads two buckets atomically. Returns `None` if a concurrent write interferes.
    fn try_load<W: Word>(
        &self,
        offsets: [BitOffset; 2],
    ) -> Option<[BucketSnapshot<W, Self::Version>; 2]>;

    /// Repeats [`Self::try_load`] until it succeeds.
    #[inline(always)]
    fn load<W: Word>(&self, offsets: [BitOffset; 2]) -> [BucketSnapshot<W, Self::Version>; 2] {
        let mut backoff = Backoff::default();
        loop {
            if let Some(snapshots) = self.try_load(offsets) {
                return snapshots;
            }
            // A retry is equivalent to a later start, which the model checker also explores.
            #[cfg(loom)]
            loom::skip_branch();
            backoff.wait();
        }
    }

    fn get_address_range(&self) -> Range<*const u8>;

    /// Returns the number of bytes that a read of a bucket touches.
    fn get_read_len<W: Word>() -> usize;

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    fn prefetch_bucket<W: Word>(&self, offset: BitOffset) {
        let address = self
            .get_address_range()
            .start
            .wrapping_add(offset.word_index << (Self::WORD_BITS_LOG2 - 3));
        prefetch(address);
        prefetch(address.wrapping_add(Self::get_read_len::<W>() - 1));
    }

    /// Applies an update, unless its bucket has changed since it was read.
    fn try_commit<W: Word>(
        memory: &mut Self::Mut<'_>,
        layout: &BucketLayout,
        update: BucketUpdate<W, Self::Version>,
    ) -> bool;

    /// Applies two updates atomically, unless either bucket has changed since both were read.
    fn try_commit_pair<W: Word>(
        memory: &mut Self::Mut<'_>,
        layout: &BucketLayout,
        updates: [BucketUpdate<W, Self::Version>; 2],
    ) -> bool;
}
