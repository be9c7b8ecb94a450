//! The operations on the slots of a decoded bucket, whichever type holds it.

use std::ops::{BitAnd, BitOr};

use super::word::Word;
use crate::geometry::StampWindow;

/// A bucket whose tags occupy the first slots, and whose other slots are zero. Of two buckets with
/// one layout, the smaller one is never the fuller one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decoded<B>(pub(super) B);

/// A [`Decoded`] bucket that can have arbitrary bits above its last slot.
#[derive(Clone, Copy)]
pub struct Matchable<B>(pub B);

impl<B> From<Decoded<B>> for Matchable<B> {
    #[inline(always)]
    fn from(bucket: Decoded<B>) -> Self {
        Self(bucket.0)
    }
}

/// The result of matching a tag. Its lowest set bit identifies the first matching slot.
#[derive(Clone, Copy, Default)]
pub struct MatchMask<W>(pub(super) W);

impl<W: Word> MatchMask<W> {
    #[inline(always)]
    pub fn has_match(self) -> bool {
        self.0 != W::ZERO
    }
}

impl<W: Word> BitOr for MatchMask<W> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<W: Word> BitAnd for MatchMask<W> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// The operations on buckets of the type `B`. The value holds the constants of one layout.
pub trait SlotOperations<B> {
    type Mask: Word;

    /// Slots after the first match can match falsely.
    fn match_tag(&self, bucket: impl Into<Matchable<B>>, tag: u64) -> MatchMask<Self::Mask>;

    /// Matches the bits of `tag` below the stamp.
    fn match_ignoring_stamp(
        &self,
        bucket: impl Into<Matchable<B>>,
        tag: u64,
    ) -> MatchMask<Self::Mask>;

    /// Matches the slots whose stamp has not expired, whether or not they are empty.
    fn match_live(
        &self,
        bucket: impl Into<Matchable<B>>,
        window: StampWindow,
    ) -> MatchMask<Self::Mask>;

    /// Matches the occupied slots whose stamp has expired.
    fn match_expired(&self, bucket: Decoded<B>, window: StampWindow) -> MatchMask<Self::Mask>;

    /// Returns the stamp of the first slot that matched.
    fn get_matched_stamp(&self, bucket: Matchable<B>, matches: MatchMask<Self::Mask>) -> u32;

    fn clear_excess_bits(&self, bucket: Matchable<B>) -> Decoded<B>;

    fn has_empty_slot(&self, bucket: Decoded<B>) -> bool;

    /// Inserts `tag` as the first slot of a bucket that has an empty one.
    fn push_tag(&self, bucket: Decoded<B>, tag: u64) -> Decoded<B>;

    /// Removes the first slot that matched, and moves the later ones down.
    fn remove_match(&self, bucket: Decoded<B>, matches: MatchMask<Self::Mask>) -> Decoded<B>;

    fn get_tag(&self, bucket: Decoded<B>, slot_index: u32) -> u64;

    /// Returns the bucket with its last slot empty, and the tag that the slot had.
    fn take_last_tag(&self, bucket: Decoded<B>) -> (Decoded<B>, u64);

    /// Yields the tags of the first `slot_count` slots. An empty slot has the tag 0.
    fn iterate_tags(&self, bucket: Decoded<B>, slot_count: u32) -> impl Iterator<Item = u64>;
}
