//! Buckets whose slots have up to 64 bits, processed one slot at a time.
//!
//! They are plain. While such a table is being split, its other buckets can be packed ones, so this
//! codec also reads and writes those.

use std::array::from_fn;
use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::codec::{Bits, Codec, Encoded, PackedCodec, XorMask};
use super::layout::{BucketLayout, CodecKind};
use super::semi_sorted::SemiSorted;
use super::slots::{Decoded, MatchMask, Matchable, SlotOperations};
use super::swar::SwarMasks;
use crate::geometry::{STAMP_BITS, StampWindow};

/// The codec for buckets of at most `N` slots.
pub struct Wide<const N: usize>;

/// The slots of a bucket, followed by zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slots<const N: usize>([u64; N]);

impl<const N: usize> Default for Slots<N> {
    #[inline(always)]
    fn default() -> Self {
        Self([0; N])
    }
}

/// Compares the number of occupied slots.
impl<const N: usize> PartialOrd for Slots<N> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.count_tags().cmp(&other.count_tags()))
    }
}

impl<const N: usize> Slots<N> {
    #[inline(always)]
    fn count_tags(self) -> u32 {
        self.0.into_iter().map(|tag| u32::from(tag != 0)).sum()
    }

    /// Returns one bit per slot.
    #[inline(always)]
    fn match_each(self, is_match: impl Fn(u64) -> bool) -> MatchMask<u64> {
        MatchMask(self.0.into_iter().rfold(0, |mask, tag| 2 * mask + u64::from(is_match(tag))))
    }
}

impl<const N: usize> Bits for Slots<N> {
    type Part = u128;

    /// Eight wide slots are rare, so their code is not inlined.
    #[inline(always)]
    fn read_parts(layout: &BucketLayout, read: impl Fn(u32) -> u128) -> Self {
        if N > 4 {
            call_out_of_line(&|| read_slots(layout, &read))
        } else {
            read_slots(layout, read)
        }
    }

    #[inline(always)]
    fn write_parts(self, layout: &BucketLayout, mut write: impl FnMut(u32, u128)) {
        // The parts overlap in memory, so merging them saves stores that later loads would wait for.
        let part_count = layout.swar.slot_count;
        let parts_per_write = if layout.part_bits <= 60 { 2 } else { 1 };
        let mut index = 0;
        while index < part_count {
            let [first, second] = [index, index + 1].map(|it| u128::from(self.0[it as usize % N]));
            let second = if parts_per_write == 2 { second << (layout.part_bits % 64) } else { 0 };
            write(index * layout.part_bits, first | second);
            index += parts_per_write;
        }
    }
}

#[inline(never)]
fn call_out_of_line<T>(call: &impl Fn() -> T) -> T {
    call()
}

#[inline(always)]
fn read_slots<const N: usize>(layout: &BucketLayout, read: impl Fn(u32) -> u128) -> Slots<N> {
    let (mut slots, part_bits) = ([0; N], layout.part_bits);
    for (index, slot) in (0..).zip(&mut slots) {
        if index < 2 || N > 4 || layout.swar.slot_count > 2 {
            *slot = read(index * part_bits) as u64 & u64::MAX >> (64 - part_bits);
        }
    }
    Slots(slots)
}

impl<const N: usize> Codec for Wide<N> {
    type Bucket = Slots<N>;
    type Operations = SwarMasks;
    type Tag = u64;

    const SLOT_COUNTS: [bool; 3] = [N == 4, N == 4, N == 8];
    const IS_PACKED: bool = false;

    #[inline(always)]
    fn get_operations(layout: &BucketLayout) -> &SwarMasks {
        &layout.swar
    }

    #[inline(always)]
    fn decode(layout: &BucketLayout, Encoded(parts): Encoded<Slots<N>>) -> Decoded<Slots<N>> {
        match layout.codec {
            CodecKind::SemiSorted => Decoded(decode_semi_sorted(layout, parts)),
            _ => Decoded(parts),
        }
    }

    #[inline(always)]
    fn compute_xor_mask(
        layout: &BucketLayout,
        Encoded(old): Encoded<Slots<N>>,
        Decoded(new): Decoded<Slots<N>>,
    ) -> XorMask<Slots<N>> {
        let new = if layout.codec == CodecKind::SemiSorted {
            encode_semi_sorted(layout, new)
        } else {
            new
        };
        XorMask(Slots(from_fn(|index| old.0[index] ^ new.0[index])))
    }

    #[inline(always)]
    fn insert_tag(layout: &BucketLayout, bucket: Decoded<Slots<N>>, tag: u64) -> Decoded<Slots<N>> {
        layout.swar.push_tag(bucket, tag)
    }
}

#[cold]
fn decode_semi_sorted<const N: usize>(layout: &BucketLayout, parts: Slots<N>) -> Slots<N> {
    let decoded = SemiSorted::decode(layout, Encoded(pack(parts, layout.part_bits)));
    unpack(decoded.0, layout.swar.slot_bits)
}

#[cold]
fn encode_semi_sorted<const N: usize>(layout: &BucketLayout, mut slots: Slots<N>) -> Slots<N> {
    slots.0.sort_unstable_by(|a, b| b.cmp(a));
    let encoded = SemiSorted::encode(layout, Decoded(pack(slots, layout.swar.slot_bits)));
    unpack(encoded.0, layout.part_bits)
}

fn pack<const N: usize>(Slots(fields): Slots<N>, field_bits: u32) -> u128 {
    fields.into_iter().rfold(0, |word, field| word << field_bits | u128::from(field))
}

fn unpack<const N: usize>(word: u128, field_bits: u32) -> Slots<N> {
    let get_field = |index| word.unbounded_shr(index as u32 * field_bits) % (1 << field_bits);
    Slots(from_fn(|index| get_field(index) as u64))
}

impl<const N: usize> SlotOperations<Slots<N>> for SwarMasks {
    type Mask = u64;

    #[inline(always)]
    fn match_tag(&self, bucket: impl Into<Matchable<Slots<N>>>, tag: u64) -> MatchMask<u64> {
        bucket.into().0.match_each(|slot| slot == tag)
    }

    #[inline(always)]
    fn match_ignoring_stamp(
        &self,
        bucket: impl Into<Matchable<Slots<N>>>,
        tag: u64,
    ) -> MatchMask<u64> {
        bucket.into().0.match_each(|slot| (slot ^ tag) << (64 + STAMP_BITS - self.slot_bits) == 0)
    }

    #[inline(always)]
    fn match_live(
        &self,
        bucket: impl Into<Matchable<Slots<N>>>,
        window: StampWindow,
    ) -> MatchMask<u64> {
        bucket.into().0.match_each(|slot| window.is_live(self.get_stamp(slot)))
    }

    #[inline(always)]
    fn match_expired(&self, bucket: Decoded<Slots<N>>, window: StampWindow) -> MatchMask<u64> {
        MatchMask(
            !(self.match_live(bucket, window) | self.match_ignoring_stamp(bucket, 0)).0 % (1 << N),
        )
    }

    #[inline(always)]
    fn get_matched_stamp(&self, bucket: Matchable<Slots<N>>, matches: MatchMask<u64>) -> u32 {
        self.get_stamp(self.get_tag(Decoded(bucket.0), matches.0.trailing_zeros()))
    }

    #[inline(always)]
    fn clear_excess_bits(&self, Matchable(slots): Matchable<Slots<N>>) -> Decoded<Slots<N>> {
        Decoded(slots)
    }

    #[inline(always)]
    fn has_empty_slot(&self, Decoded(Slots(slots)): Decoded<Slots<N>>) -> bool {
        select_unpredictable(self.slot_count == 2, slots[1], slots[N - 1]) == 0
    }

    #[inline(always)]
    fn push_tag(&self, Decoded(Slots(slots)): Decoded<Slots<N>>, tag: u64) -> Decoded<Slots<N>> {
        Decoded(Slots(from_fn(|index| if index == 0 { tag } else { slots[index - 1] })))
    }

    #[inline(always)]
    fn remove_match(
        &self,
        Decoded(Slots(slots)): Decoded<Slots<N>>,
        MatchMask(matches): MatchMask<u64>,
    ) -> Decoded<Slots<N>> {
        Decoded(Slots(from_fn(|index| {
            let next = slots.get(index + 1).copied().unwrap_or(0);
            select_unpredictable(index < matches.trailing_zeros() as usize, slots[index], next)
        })))
    }

    #[inline(always)]
    fn get_tag(&self, bucket: Decoded<Slots<N>>, slot_index: u32) -> u64 {
        bucket.0.0[slot_index as usize % N]
    }

    #[inline(always)]
    fn take_last_tag(&self, mut bucket: Decoded<Slots<N>>) -> (Decoded<Slots<N>>, u64) {
        let tag = std::mem::take(&mut bucket.0.0[(self.slot_count as usize - 1) % N]);
        (bucket, tag)
    }

    #[inline(always)]
    fn iterate_tags(
        &self,
        bucket: Decoded<Slots<N>>,
        slot_count: u32,
    ) -> impl Iterator<Item = u64> {
        bucket.0.0.into_iter().take(slot_count as usize)
    }
}
