//! Plain buckets, whose encoded and decoded forms have the same bits.

use std::marker::PhantomData;

use super::codec::{Codec, Encoded};
use super::layout::BucketLayout;
use super::swar::{Decoded, Matchable};
use super::word::Word;

pub struct Plain<W>(PhantomData<W>);

impl<W: Word> Codec for Plain<W> {
    type Word = W;

    #[inline(always)]
    fn decode(layout: &BucketLayout, bucket: Encoded<W>) -> Decoded<W> {
        Decoded(layout.mask_bucket(bucket.0))
    }

    #[inline(always)]
    fn encode(_: &BucketLayout, bucket: Decoded<W>) -> Encoded<W> {
        Encoded(bucket.0)
    }

    #[inline(always)]
    fn insert_tag(layout: &BucketLayout, bucket: Decoded<W>, tag: u32) -> Decoded<W> {
        layout.swar.push_tag(bucket, tag)
    }

    #[inline(always)]
    fn decode_for_match(_: &BucketLayout, bucket: Encoded<W>) -> Matchable<W> {
        Matchable(bucket.0)
    }
}
