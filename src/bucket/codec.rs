//! The conversion between stored buckets and decoded ones.

use super::layout::BucketLayout;
use super::swar::{Decoded, Matchable};
use super::word::Word;

/// A bucket as the table stores it. The bits above `layout.bucket_bits` belong to the next bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded<W>(pub W);

/// The bits to flip in an [`Encoded`] bucket. It never includes bits of the next bucket.
#[derive(Clone, Copy)]
pub struct XorMask<W>(pub W);

/// An encoding of buckets. Any bit pattern can be decoded.
pub trait Codec {
    type Word: Word;

    /// Such a bucket always has four slots.
    const IS_SEMI_SORTED: bool = false;

    fn decode(layout: &BucketLayout, bucket: Encoded<Self::Word>) -> Decoded<Self::Word>;

    /// The bits of the result above `layout.bucket_bits` are zero.
    fn encode(layout: &BucketLayout, bucket: Decoded<Self::Word>) -> Encoded<Self::Word>;

    /// Adds `tag` to a bucket that has an empty slot, in the order that the encoding requires.
    fn insert_tag(
        layout: &BucketLayout,
        bucket: Decoded<Self::Word>,
        tag: u32,
    ) -> Decoded<Self::Word>;

    /// Decodes only as far as tag matching requires.
    #[inline(always)]
    fn decode_for_match(
        layout: &BucketLayout,
        bucket: Encoded<Self::Word>,
    ) -> Matchable<Self::Word> {
        Self::decode(layout, bucket).into()
    }

    /// Does the work of [`Self::decode_for_match`] for many buckets, in place and in vectorizable
    /// form. With a 128-bit word, `highs` holds the upper half of each bucket's slots.
    #[inline(always)]
    fn decode_columns(layout: &BucketLayout, lows: &mut [u64], _highs: &mut [u64]) {
        let _ = (layout, lows);
    }

    /// Returns the bits to flip in `old` to store `new`.
    #[inline(always)]
    fn compute_xor_mask(
        layout: &BucketLayout,
        old: Encoded<Self::Word>,
        new: Decoded<Self::Word>,
    ) -> XorMask<Self::Word> {
        XorMask(layout.mask_bucket(old.0) ^ Self::encode(layout, new).0)
    }
}
