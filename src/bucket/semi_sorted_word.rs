//! Semi-sorted buckets of the common widths, in word arithmetic. The encoding is that of
//! [`SemiSorted`](super::SemiSorted).

use super::codec::{Encoded, PackedCodec};
use super::layout::BucketLayout;
use super::prefix_code;
use super::slots::Decoded;
use super::word::Word;

pub struct SemiSortedWord;

impl PackedCodec for SemiSortedWord {
    type Word = u64;

    const IS_SEMI_SORTED: bool = true;

    #[inline(always)]
    fn decode(layout: &BucketLayout, Encoded(word): Encoded<u64>) -> Decoded<u64> {
        let tables = layout.word_tables;
        Decoded(layout.mask_bucket(word) ^ tables.differences[tables.gather_digits(word)])
    }

    #[inline(always)]
    fn encode(layout: &BucketLayout, Decoded(word): Decoded<u64>) -> Encoded<u64> {
        let tables = layout.word_tables;
        let last_prefix = word.shift_right(tables.last_prefix_shift) as usize;
        let code = prefix_code::encode_prefixes(tables.gather_digits(word), last_prefix);
        Encoded(word ^ tables.differences[code])
    }

    #[inline(always)]
    fn decode_columns(layout: &BucketLayout, words: &mut [u64], _: &mut [u64]) {
        let layout = *layout;
        words.iter_mut().for_each(|word| *word = Self::decode(&layout, Encoded(*word)).0);
    }
}
