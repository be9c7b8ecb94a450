//! Enumerates the 3,876 descending sequences of four 4-bit prefixes, so that each takes 12 bits.

/// The number of 12-bit values. Those that are not valid codes decode to four zeros.
pub const CODE_COUNT: usize = 1 << 12;

/// The code of each sequence that ends in 0, by its first three prefixes read as hex digits.
static RANKS: [u16; CODE_COUNT] = {
    let mut ranks = [0; CODE_COUNT];
    let mut digits = 0;
    while digits < CODE_COUNT {
        let (a, b, c) = (digits >> 8, digits >> 4 & 15, digits & 15);
        // The combinatorial number system: C(a + 3, 4) + C(b + 2, 3) + C(c + 1, 2).
        let rank =
            a * (a + 1) * (a + 2) * (a + 3) / 24 + b * (b + 1) * (b + 2) / 6 + c * (c + 1) / 2;
        ranks[digits] = rank as u16;
        digits += 1;
    }
    ranks
};

/// The sequence of each code, as four hex digits. Codes are assigned in ascending order.
pub static SEQUENCES: [u16; CODE_COUNT] = {
    let (mut sequences, mut code, mut digits) = ([0; CODE_COUNT], 0, 0);
    while digits <= 0xffff {
        let (a, b, c, d) = (digits >> 12, digits >> 8 & 15, digits >> 4 & 15, digits & 15);
        if a >= b && b >= c && c >= d {
            sequences[code] = digits as u16;
            code += 1;
        }
        digits += 1;
    }
    sequences
};

/// Returns the code of a descending sequence. Any other sequence gives an arbitrary 12-bit value.
#[inline(always)]
pub fn encode_prefixes(first_three: usize, last: usize) -> usize {
    (RANKS[first_three % CODE_COUNT] as usize + last) % CODE_COUNT
}

/// Returns the four hex digits in which the prefix fields of `code` and of its sequence differ.
pub const fn get_difference(code: usize) -> u16 {
    SEQUENCES[code] ^ (code as u16) << 4
}

/// Puts four hex digits in the prefix fields, with the most significant digit in the first lane.
pub const fn scatter_digits(digits: u16, slot_bits: u32) -> u128 {
    let digits = digits as u128;
    let in_lanes = (digits >> 12)
        + ((digits >> 8 & 15) << slot_bits)
        + ((digits >> 4 & 15) << (2 * slot_bits))
        + ((digits & 15) << (3 * slot_bits));
    in_lanes << (slot_bits - 4)
}
