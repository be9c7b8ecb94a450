//! SWAR (SIMD within a register) arithmetic on all the slots of a bucket at once.
//!
//! A bucket is an integer with one lane per slot. A match sets the top bit of its lane.

use super::slots::{Decoded, MatchMask, Matchable, SlotOperations};
use super::word::Word;
use crate::geometry::{STAMP_BITS, STAMP_COUNT, StampWindow, has_wide_slots};

/// The masks for one slot width and bucket size. They are unused if the slots are wide.
#[derive(Clone, Copy, Debug)]
pub struct SwarMasks {
    /// The least significant bit of each lane.
    lsb_mask: u128,
    /// The most significant bit of each lane.
    msb_mask: u128,
    last_slot_lsb: u128,
    /// Every bit of every lane.
    bucket_mask: u128,
    pub slot_bits: u32,
    pub slot_count: u32,
}

impl SwarMasks {
    pub const fn new(slot_bits: u32, slot_count: u32) -> Self {
        let lane_bits = if has_wide_slots(slot_bits, slot_count) { 1 } else { slot_bits };
        let (mut lsb_mask, mut lane) = (0u128, 0);
        while lane < slot_count {
            lsb_mask |= 1 << (lane * lane_bits);
            lane += 1;
        }
        Self {
            lsb_mask,
            msb_mask: lsb_mask << (lane_bits - 1),
            last_slot_lsb: 1 << ((slot_count - 1) * lane_bits),
            bucket_mask: u128::MAX >> (128 - lane_bits * slot_count),
            slot_bits,
            slot_count,
        }
    }

    /// Returns the masks for one of `part_count` equal parts of a bucket.
    #[inline(always)]
    pub fn split(&self, part_count: u32) -> Self {
        if part_count == 1 {
            *self
        } else {
            Self::new(self.slot_bits, self.slot_count / part_count)
        }
    }

    /// Returns `a` if `mask` is all ones, and `b` if it is zero, for buckets of at most 64 bits.
    #[inline(always)]
    pub fn select_by_mask(mask: u64, a: &Self, b: &Self) -> Self {
        let select = |a: u128, b: u128| (b as u64 ^ (a ^ b) as u64 & mask).into();
        Self {
            lsb_mask: select(a.lsb_mask, b.lsb_mask),
            msb_mask: select(a.msb_mask, b.msb_mask),
            last_slot_lsb: select(a.last_slot_lsb, b.last_slot_lsb),
            bucket_mask: select(a.bucket_mask, b.bucket_mask),
            slot_bits: b.slot_bits ^ (a.slot_bits ^ b.slot_bits) & mask as u32,
            slot_count: a.slot_count,
        }
    }

    #[inline(always)]
    fn broadcast_tag<W: Word>(&self, tag: u64) -> W {
        W::truncate(self.lsb_mask).wrapping_mul(tag.into())
    }

    /// Returns the stamp of a slot's value.
    #[inline(always)]
    pub fn get_stamp(&self, tag: u64) -> u32 {
        (tag >> (self.slot_bits - STAMP_BITS)) as u32
    }

    /// Inserts `tag` into a bucket that has an empty slot, and keeps its tags in descending order.
    #[inline(always)]
    pub fn insert_sorted<W: Word>(&self, Decoded(bucket): Decoded<W>, tag: u64) -> Decoded<W> {
        let tags = self.broadcast_tag(tag);
        // The first lane that is less than `tag` is the first to borrow from the lane above it.
        let borrows = (bucket ^ tags ^ bucket.wrapping_sub(tags)) & W::truncate(self.lsb_mask);
        let smaller_lanes = borrows.shift_right(self.slot_bits) | W::truncate(self.last_slot_lsb);
        let new_lane_lsb = smaller_lanes.isolate_lowest_one();
        let lower_mask = new_lane_lsb.wrapping_sub(W::ONE);
        let upper_lanes = (bucket & !lower_mask).shift_left(self.slot_bits);
        Decoded((bucket & lower_mask) | new_lane_lsb.wrapping_mul(tag.into()) | upper_lanes)
    }
}

impl<W: Word> SlotOperations<W> for SwarMasks {
    type Mask = W;

    /// Applies the "has zero byte" bit trick to the XOR of the bucket and the broadcast tag.
    #[inline(always)]
    fn match_tag(&self, bucket: impl Into<Matchable<W>>, tag: u64) -> MatchMask<W> {
        let difference = bucket.into().0 ^ self.broadcast_tag(tag);
        let borrows = difference.wrapping_sub(W::truncate(self.lsb_mask)) & !difference;
        MatchMask(borrows & W::truncate(self.msb_mask))
    }

    #[inline(always)]
    fn match_ignoring_stamp(&self, bucket: impl Into<Matchable<W>>, tag: u64) -> MatchMask<W> {
        let msb_mask = W::truncate(self.msb_mask);
        let tag_mask =
            msb_mask.shift_right(STAMP_BITS - 1).wrapping_sub(W::truncate(self.lsb_mask));
        let difference = (bucket.into().0 ^ self.broadcast_tag(tag)) & tag_mask;
        // Subtracting a nonzero difference borrows the top bit of its lane.
        MatchMask(msb_mask.wrapping_sub(difference) & msb_mask)
    }

    #[inline(always)]
    fn match_live(&self, bucket: impl Into<Matchable<W>>, window: StampWindow) -> MatchMask<W> {
        // The stamps move down one bit, so that a sum can carry into the top bit of its lane.
        let broadcast = |value: u32| {
            self.broadcast_tag::<W>(u64::from(value) << (self.slot_bits - STAMP_BITS - 1))
        };
        let stamp_mask = broadcast(STAMP_COUNT - 1);
        let stamps = bucket.into().0.shift_right(1) & stamp_mask;
        let tick_counts =
            stamps.wrapping_add(broadcast(STAMP_COUNT - window.first_stamp)) & stamp_mask;
        MatchMask(
            tick_counts.wrapping_add(broadcast(STAMP_COUNT - window.expired_count))
                & W::truncate(self.msb_mask),
        )
    }

    #[inline(always)]
    fn match_expired(&self, bucket: Decoded<W>, window: StampWindow) -> MatchMask<W> {
        let live_or_empty = self.match_live(bucket, window) | self.match_ignoring_stamp(bucket, 0);
        MatchMask(!live_or_empty.0 & W::truncate(self.msb_mask))
    }

    #[inline(always)]
    fn get_matched_stamp(&self, Matchable(bucket): Matchable<W>, matches: MatchMask<W>) -> u32 {
        let bits: u128 = bucket.into();
        (bits >> (matches.0.trailing_zeros() + 1 - STAMP_BITS)) as u32 % STAMP_COUNT
    }

    #[inline(always)]
    fn clear_excess_bits(&self, bucket: Matchable<W>) -> Decoded<W> {
        Decoded(bucket.0 & W::truncate(self.bucket_mask))
    }

    #[inline(always)]
    fn has_empty_slot(&self, bucket: Decoded<W>) -> bool {
        bucket.0 < W::truncate(self.last_slot_lsb)
    }

    #[inline(always)]
    fn push_tag(&self, bucket: Decoded<W>, tag: u64) -> Decoded<W> {
        Decoded(bucket.0.shift_left(self.slot_bits) | tag.into())
    }

    #[inline(always)]
    fn remove_match(
        &self,
        Decoded(bucket): Decoded<W>,
        MatchMask(matches): MatchMask<W>,
    ) -> Decoded<W> {
        let lower_mask = (matches ^ matches.wrapping_sub(W::ONE)).shift_right(self.slot_bits);
        Decoded((bucket & lower_mask) | (bucket.shift_right(self.slot_bits) & !lower_mask))
    }

    #[inline(always)]
    fn get_tag(&self, Decoded(bucket): Decoded<W>, slot_index: u32) -> u64 {
        let (bits, shift): (u128, _) = (bucket.into(), slot_index * self.slot_bits);
        let lanes = if W::BYTES == 8 { bits as u64 >> shift } else { (bits >> shift) as u64 };
        (lanes as u32 & u32::MAX >> (32 - self.slot_bits)).into()
    }

    #[inline(always)]
    fn take_last_tag(&self, bucket: Decoded<W>) -> (Decoded<W>, u64) {
        let other_lanes = W::truncate(self.last_slot_lsb).wrapping_sub(W::ONE);
        (Decoded(bucket.0 & other_lanes), self.get_tag(bucket, self.slot_count - 1))
    }

    #[inline(always)]
    fn iterate_tags(
        &self,
        Decoded(mut bucket): Decoded<W>,
        slot_count: u32,
    ) -> impl Iterator<Item = u64> {
        let slot_bits = self.slot_bits;
        (0..slot_count).map(move |_| {
            let tag = bucket.into() as u32 & u32::MAX >> (32 - slot_bits);
            bucket = bucket.shift_right(slot_bits);
            tag.into()
        })
    }
}
