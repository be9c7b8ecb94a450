//! The lookup tables for semi-sorted buckets of more than 64 bits, computed at compile time.
//!
//! They have two levels, because a `u128` for every code would take 64 KiB per slot width.

use std::ops::RangeInclusive;

use super::prefix_code::{CODE_COUNT, get_difference, scatter_digits};

const SLOT_BITS: RangeInclusive<u32> = 17..=32;

/// The tables for one slot width.
#[derive(Debug)]
pub struct DoubleWordTables {
    /// The position of each lane's prefix, modulo 64.
    shifts: [u32; 4],
    /// The third prefix can be in either word, or span both.
    third_prefix_mask: u128,
    /// The differences of the first two prefixes, and of the last two, in their lanes.
    first_pairs: [u64; 256],
    last_pairs: [u128; 256],
}

static DIFFERENCES: [u16; CODE_COUNT] = {
    let (mut differences, mut code) = ([0; CODE_COUNT], 0);
    while code < CODE_COUNT {
        differences[code] = get_difference(code);
        code += 1;
    }
    differences
};

static TABLES: [DoubleWordTables; 16] = {
    let (mut tables, mut index) = ([const { DoubleWordTables::new(*SLOT_BITS.start()) }; 16], 1);
    while index < tables.len() {
        tables[index] = DoubleWordTables::new(*SLOT_BITS.start() + index as u32);
        index += 1;
    }
    tables
};

impl DoubleWordTables {
    pub const fn get(slot_bits: u32) -> Option<&'static Self> {
        let index = slot_bits.wrapping_sub(*SLOT_BITS.start()) as usize;
        if index < TABLES.len() { Some(&TABLES[index]) } else { None }
    }

    const fn new(slot_bits: u32) -> Self {
        let (mut first_pairs, mut last_pairs, mut pair) = ([0; 256], [0; 256], 0);
        while pair < 256 {
            first_pairs[pair as usize] = scatter_digits(pair << 8, slot_bits) as u64;
            last_pairs[pair as usize] = scatter_digits(pair, slot_bits);
            pair += 1;
        }
        Self {
            shifts: [
                slot_bits - 4,
                2 * slot_bits - 4,
                (3 * slot_bits - 4) % 64,
                4 * slot_bits - 68,
            ],
            third_prefix_mask: scatter_digits(0x00f0, slot_bits),
            first_pairs,
            last_pairs,
        }
    }

    /// Returns the prefix fields of the first three lanes as three hex digits.
    #[inline(always)]
    pub fn gather_digits(&self, word: u128) -> usize {
        let [first, second] = [0, 1].map(|lane| (word as u64).wrapping_shr(self.shifts[lane]) & 15);
        let third = word & self.third_prefix_mask;
        let third = (third as u64 | (third >> 64) as u64).rotate_right(self.shifts[2]);
        (first << 8 | second << 4 | third) as usize
    }

    #[inline(always)]
    pub fn get_last_prefix(&self, decoded: u128) -> usize {
        ((decoded >> 64) as u64).wrapping_shr(self.shifts[3]) as usize
    }

    /// Returns the bits in which the encoded and the decoded bucket of `code` differ.
    #[inline(always)]
    pub fn get_difference(&self, code: usize) -> u128 {
        let [first, last] = DIFFERENCES[code % CODE_COUNT].to_be_bytes().map(usize::from);
        u128::from(self.first_pairs[first]) ^ self.last_pairs[last]
    }
}
