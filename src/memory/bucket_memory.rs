//! The interface through which table operations read and write buckets.

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use super::location::Location;
use crate::bucket::{Bits, Encoded, XorMask};
use crate::sync::Backoff;

/// A bucket as it was read.
#[derive(Clone, Copy)]
pub struct BucketSnapshot<'a, B, Version> {
    pub location: Location<'a>,
    pub encoded: Encoded<B>,
    /// Lets a commit detect that the bucket has changed since the read.
    pub version: Version,
}

impl<B, Version> BucketSnapshot<'_, B, Version> {
    /// See [`Location::select_branchless`].
    #[inline(always)]
    pub fn select_branchless(condition: bool, if_true: Self, if_false: Self) -> Self {
        Self {
            location: Location::select_branchless(condition, if_true.location, if_false.location),
            encoded: select_unpredictable(condition, if_true.encoded, if_false.encoded),
            version: select_unpredictable(condition, if_true.version, if_false.version),
        }
    }
}

/// A bucket as it was read, and the bits to flip in it.
pub type BucketUpdate<'a, B, Version> = (BucketSnapshot<'a, B, Version>, XorMask<B>);

/// Bit-packed buckets with optimistic concurrency control: read, compute an update, then commit.
pub trait BucketMemory: 'static {
    /// The reference type that permits writes.
    type Mut<'a>: Deref<Target = Self>;
    type Version: Copy;

    /// Whether other threads can write concurrently.
    const IS_SHARED: bool;
    /// The memory is addressed in words of `2^WORD_BITS_LOG2` bits.
    const WORD_BITS_LOG2: u32;

    fn reborrow<'a>(memory: &'a mut Self::Mut<'_>) -> Self::Mut<'a>;

    /// Returns a split index for which every segment exists.
    fn get_split_index(&self) -> u32;

    /// Returns the addresses of a segment, which is empty if it does not exist.
    fn get_address_range(&self, segment_index: Option<u32>) -> Range<*const u8>;

    /// Returns about the number of bytes that a read of a bucket touches.
    fn get_read_len<B: Bits>() -> usize;

    /// Reads a bucket without validation. A concurrent write can tear the result.
    fn read_unvalidated<B: Bits>(&self, location: Location<'_>) -> Encoded<B>;

    /// Reads two buckets atomically. Returns `None` if a concurrent write interferes.
    fn try_load<'a, B: Bits>(
        &self,
        locations: [Location<'a>; 2],
    ) -> Option<[BucketSnapshot<'a, B, Self::Version>; 2]>;

    /// Repeats [`Self::try_load`] until it succeeds.
    #[inline(always)]
    fn load<'a, B: Bits>(
        &self,
        locations: [Location<'a>; 2],
    ) -> [BucketSnapshot<'a, B, Self::Version>; 2] {
        let mut backoff = Backoff::default();
        loop {
            if let Some(snapshots) = self.try_load(locations) {
                return snapshots;
            }
            // A retry is equivalent to a later start, which the model checker also explores.
            #[cfg(loom)]
            loom::skip_branch();
            backoff.wait();
        }
    }

    /// Flips bits of a bucket that no other thread writes, and that no reader validates.
    fn flip_bits<B: Bits>(memory: &mut Self::Mut<'_>, location: Location<'_>, mask: XorMask<B>);

    /// Applies an update, unless its bucket has changed since it was read.
    fn try_commit<B: Bits>(
        memory: &mut Self::Mut<'_>,
        update: BucketUpdate<'_, B, Self::Version>,
    ) -> bool;

    /// Applies two updates atomically, unless either bucket has changed since both were read.
    fn try_commit_pair<B: Bits>(
        memory: &mut Self::Mut<'_>,
        updates: [BucketUpdate<'_, B, Self::Version>; 2],
    ) -> bool;
}
