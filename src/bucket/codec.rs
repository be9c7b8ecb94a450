//! The conversion between stored buckets and decoded ones.

use std::fmt::Debug;

use super::layout::BucketLayout;
use super::slots::{Decoded, Matchable, SlotOperations};
use super::swar::SwarMasks;
use super::word::Word;

/// A bucket as the table stores it. A packed one also has some bits of the next bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded<B>(pub B);

/// The bits to flip in an [`Encoded`] bucket. It never includes bits of the next bucket.
#[derive(Clone, Copy, Default)]
pub struct XorMask<B>(pub B);

/// A type that holds the bits of a bucket, which are moved to and from memory in parts.
pub trait Bits: Copy + Default + Debug + PartialOrd {
    type Part: Word;

    /// `read` returns the bits from a position in the bucket.
    fn read_parts(layout: &BucketLayout, read: impl Fn(u32) -> Self::Part) -> Self;

    /// Calls `write` with positions in the bucket, and the bits from each.
    fn write_parts(self, layout: &BucketLayout, write: impl FnMut(u32, Self::Part));
}

impl<W: Word> Bits for W {
    type Part = W;

    #[inline(always)]
    fn read_parts(_: &BucketLayout, read: impl Fn(u32) -> W) -> W {
        read(0)
    }

    #[inline(always)]
    fn write_parts(self, _: &BucketLayout, mut write: impl FnMut(u32, W)) {
        write(0, self);
    }
}

/// The narrowest integer that holds a codec's tags, for arrays of them.
pub trait Tag: bytemuck::Pod + Into<u64> {
    fn truncate(tag: u64) -> Self;
}

impl Tag for u32 {
    #[inline(always)]
    fn truncate(tag: u64) -> Self {
        tag as u32
    }
}

impl Tag for u64 {
    #[inline(always)]
    fn truncate(tag: u64) -> Self {
        tag
    }
}

/// An encoding of buckets. Any bit pattern can be decoded.
pub trait Codec {
    type Bucket: Bits;
    type Operations: SlotOperations<Self::Bucket>;
    type Tag: Tag;

    /// Whether buckets can have 2, 4 and 8 slots.
    const SLOT_COUNTS: [bool; 3];
    /// Whether a bucket is one integer.
    const IS_PACKED: bool;
    /// Whether every bucket is semi-sorted.
    const IS_SEMI_SORTED: bool = false;

    fn get_operations(layout: &BucketLayout) -> &Self::Operations;

    fn decode(layout: &BucketLayout, bucket: Encoded<Self::Bucket>) -> Decoded<Self::Bucket>;

    /// Decodes only as far as tag matching requires.
    #[inline(always)]
    fn decode_for_match(
        layout: &BucketLayout,
        bucket: Encoded<Self::Bucket>,
    ) -> Matchable<Self::Bucket> {
        Self::decode(layout, bucket).into()
    }

    /// See [`PackedCodec::decode_columns`].
    #[inline(always)]
    fn decode_columns(_: &BucketLayout, _lows: &mut [u64], _highs: &mut [u64]) {}

    /// Returns the bits to flip in `old` to store `new`.
    fn compute_xor_mask(
        layout: &BucketLayout,
        old: Encoded<Self::Bucket>,
        new: Decoded<Self::Bucket>,
    ) -> XorMask<Self::Bucket>;

    /// Adds `tag` to a bucket that has an empty slot, in the order that the encoding requires.
    fn insert_tag(
        layout: &BucketLayout,
        bucket: Decoded<Self::Bucket>,
        tag: u64,
    ) -> Decoded<Self::Bucket>;
}

/// An encoding in which a bucket is one integer.
pub trait PackedCodec {
    type Word: Word;

    /// Such a bucket always has four slots, and keeps its tags in descending order.
    const IS_SEMI_SORTED: bool;

    fn decode(layout: &BucketLayout, bucket: Encoded<Self::Word>) -> Decoded<Self::Word>;

    /// The bits of the result above `layout.bucket_bits` are zero.
    fn encode(layout: &BucketLayout, bucket: Decoded<Self::Word>) -> Encoded<Self::Word>;

    /// Decodes many buckets for matching, in place and in vectorizable form. With a 128-bit word,
    /// `highs` holds the upper half of each bucket's slots.
    #[inline(always)]
    fn decode_columns(_: &BucketLayout, _lows: &mut [u64], _highs: &mut [u64]) {}
}

/// The [`Codec`] of a [`PackedCodec`].
pub struct Packed<P>(P);

impl<P: PackedCodec> Codec for Packed<P> {
    type Bucket = P::Word;
    type Operations = SwarMasks;
    type Tag = u32;

    const SLOT_COUNTS: [bool; 3] = [!P::IS_SEMI_SORTED, true, !P::IS_SEMI_SORTED];
    const IS_PACKED: bool = true;
    const IS_SEMI_SORTED: bool = P::IS_SEMI_SORTED;

    #[inline(always)]
    fn get_operations(layout: &BucketLayout) -> &SwarMasks {
        &layout.swar
    }

    #[inline(always)]
    fn decode(layout: &BucketLayout, bucket: Encoded<P::Word>) -> Decoded<P::Word> {
        P::decode(layout, bucket)
    }

    #[inline(always)]
    fn decode_for_match(layout: &BucketLayout, bucket: Encoded<P::Word>) -> Matchable<P::Word> {
        if P::IS_SEMI_SORTED { P::decode(layout, bucket).into() } else { Matchable(bucket.0) }
    }

    #[inline(always)]
    fn decode_columns(layout: &BucketLayout, lows: &mut [u64], highs: &mut [u64]) {
        P::decode_columns(layout, lows, highs);
    }

    #[inline(always)]
    fn compute_xor_mask(
        layout: &BucketLayout,
        old: Encoded<P::Word>,
        new: Decoded<P::Word>,
    ) -> XorMask<P::Word> {
        XorMask(layout.mask_bucket(old.0) ^ P::encode(layout, new).0)
    }

    #[inline(always)]
    fn insert_tag(layout: &BucketLayout, bucket: Decoded<P::Word>, tag: u64) -> Decoded<P::Word> {
        match P::IS_SEMI_SORTED {
            true => layout.swar.insert_sorted(bucket, tag),
            false => layout.swar.push_tag(bucket, tag),
        }
    }
}
