//! Semi-sorted buckets of any width.
//!
//! The tags are sorted, and the top four bits of each are its prefix. An encoded bucket equals a
//! plain one, except that the three hex digits of the code for all four prefixes replace the first
//! three prefixes, and the last prefix is omitted.
//!
//! The general codec accesses the fields through `bitvec`. The widths at which growing and expiring
//! filters start use lookup tables instead.

use bitvec::prelude::*;

use super::codec::{Encoded, PackedCodec};
use super::layout::{BucketLayout, CodecKind};
use super::prefix_code;
use super::semi_sorted_word::SemiSortedWord;
use super::slots::Decoded;
use super::word::Word;

pub struct SemiSorted;

type Bits = BitArray<[u64; 2], Lsb0>;

/// Calls a function with the width as a constant, which turns each field access into a shift.
macro_rules! with_constant_width {
    ($layout:ident, $function:ident($word:expr)) => {
        with_constant_width!($layout, $function($word), 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23
            24 25 26 27 28 29 30 31)
    };
    ($layout:ident, $function:ident($word:expr), $($width:literal)*) => {
        match $layout.swar.slot_bits {
            $($width => $function::<$width>($word),)*
            _ => $function::<32>($word),
        }
    };
}

impl PackedCodec for SemiSorted {
    type Word = u128;

    const IS_SEMI_SORTED: bool = true;

    #[inline(always)]
    fn decode(layout: &BucketLayout, Encoded(word): Encoded<u128>) -> Decoded<u128> {
        Decoded(match layout.double_word_tables {
            Some(tables) => {
                layout.mask_bucket(word) ^ tables.get_difference(tables.gather_digits(word))
            }
            None => decode_any_width(layout, word),
        })
    }

    #[inline(always)]
    fn encode(layout: &BucketLayout, Decoded(word): Decoded<u128>) -> Encoded<u128> {
        Encoded(match layout.double_word_tables {
            Some(tables) => {
                let code = prefix_code::encode_prefixes(
                    tables.gather_digits(word),
                    tables.get_last_prefix(word),
                );
                word ^ tables.get_difference(code)
            }
            None => encode_any_width(layout, word),
        })
    }

    #[inline(always)]
    fn decode_columns(layout: &BucketLayout, lows: &mut [u64], highs: &mut [u64]) {
        const CHUNK_LEN: usize = 64;
        // The positions of the prefixes of the two lanes in each half.
        let (first, second) = (layout.swar.slot_bits - 4, 2 * layout.swar.slot_bits - 4);
        let gather =
            |half: u64| (half.shift_right(first) & 15) << 4 | half.shift_right(second) & 15;
        let prefix_mask = 15u64.shift_left(first) | 15u64.shift_left(second);
        let scatter = |half: u64, digits: u64| {
            half & !prefix_mask
                | (digits >> 4 & 15).shift_left(first)
                | (digits & 15).shift_left(second)
        };
        for (lows, highs) in lows.chunks_mut(CHUNK_LEN).zip(highs.chunks_mut(CHUNK_LEN)) {
            let mut digits = [0; CHUNK_LEN];
            for (code, (&low, &high)) in digits.iter_mut().zip(lows.iter().zip(&*highs)) {
                *code = gather(low) << 4 | gather(high) >> 4;
            }
            for code in &mut digits {
                *code = prefix_code::SEQUENCES[*code as usize % prefix_code::CODE_COUNT].into();
            }
            for (&sequence, (low, high)) in digits.iter().zip(lows.iter_mut().zip(highs)) {
                (*low, *high) = (scatter(*low, sequence >> 8), scatter(*high, sequence));
            }
        }
    }
}

/// A table with buckets of 17 and of 16 bits per slot reaches this for the narrower ones.
#[cold]
#[inline(never)]
fn decode_any_width(layout: &BucketLayout, word: u128) -> u128 {
    if layout.codec == CodecKind::SemiSortedWord {
        return SemiSortedWord::decode(layout, Encoded(word as u64)).0.into();
    }
    with_constant_width!(layout, decode(layout.mask_bucket(word)))
}

#[cold]
#[inline(never)]
fn encode_any_width(layout: &BucketLayout, word: u128) -> u128 {
    if layout.codec == CodecKind::SemiSortedWord {
        return SemiSortedWord::encode(layout, Decoded(word as u64)).0.into();
    }
    with_constant_width!(layout, encode(word))
}

#[inline(always)]
fn decode<const WIDTH: usize>(encoded: u128) -> u128 {
    let mut bits = to_bits(encoded);
    let sequence = usize::from(prefix_code::SEQUENCES[gather_digits::<WIDTH>(&bits)]);
    set_prefixes::<WIDTH>(&mut bits, sequence);
    from_bits(bits)
}

#[inline(always)]
fn encode<const WIDTH: usize>(bucket: u128) -> u128 {
    let mut bits = to_bits(bucket);
    let code =
        prefix_code::encode_prefixes(gather_digits::<WIDTH>(&bits), get_prefix::<WIDTH>(&bits, 3));
    set_prefixes::<WIDTH>(&mut bits, code << 4);
    from_bits(bits)
}

/// Fields are read and written bit by bit, which compiles to shifts and masks. `BitField`'s loads
/// and stores are not inlined, and take four times as long.
#[inline(always)]
fn get_prefix_range<const WIDTH: usize>(lane: usize) -> std::ops::Range<usize> {
    (lane + 1) * WIDTH - 4..(lane + 1) * WIDTH
}

#[inline(always)]
fn get_prefix<const WIDTH: usize>(bits: &Bits, lane: usize) -> usize {
    let mut digit = 0;
    for (bit_index, index) in get_prefix_range::<WIDTH>(lane).enumerate() {
        digit |= usize::from(bits[index]) << bit_index;
    }
    digit
}

#[inline(always)]
fn gather_digits<const WIDTH: usize>(bits: &Bits) -> usize {
    get_prefix::<WIDTH>(bits, 0) << 8
        | get_prefix::<WIDTH>(bits, 1) << 4
        | get_prefix::<WIDTH>(bits, 2)
}

#[inline(always)]
fn set_prefixes<const WIDTH: usize>(bits: &mut Bits, digits: usize) {
    for lane in 0..4 {
        for (bit_index, index) in get_prefix_range::<WIDTH>(lane).enumerate() {
            bits.set(index, digits >> (12 - 4 * lane + bit_index) & 1 == 1);
        }
    }
}

#[inline(always)]
fn to_bits(word: u128) -> Bits {
    Bits::new([word as u64, (word >> 64) as u64])
}

#[inline(always)]
fn from_bits(bits: Bits) -> u128 {
    let [low, high] = bits.into_inner();
    u128::from(high) << 64 | u128::from(low)
}
