//! Plain buckets, whose encoded and decoded forms have the same bits.

use std::marker::PhantomData;

use super::codec::{Encoded, PackedCodec};
use super::layout::BucketLayout;
use super::slots::Decoded;
use super::word::Word;

pub struct Plain<W>(PhantomData<W>);

impl<W: Word> PackedCodec for Plain<W> {
    type Word = W;

    const IS_SEMI_SORTED: bool = false;

    #[inline(always)]
    fn decode(layout: &BucketLayout, bucket: Encoded<W>) -> Decoded<W> {
        Decoded(layout.mask_bucket(bucket.0))
    }

    #[inline(always)]
    fn encode(_: &BucketLayout, bucket: Decoded<W>) -> Encoded<W> {
        Encoded(bucket.0)
    }
}
