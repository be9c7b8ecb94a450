//! The integer that holds one bucket.

use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor, Not};

/// `u64` or `u128`.
pub trait Word:
    Copy
    + Default
    + Ord
    + Debug
    + From<u64>
    + Into<u128>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    const BYTES: usize;

    fn truncate(value: u128) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn isolate_lowest_one(self) -> Self;
    fn trailing_zeros(self) -> u32;
    /// `bits` must be less than 64, so that `u128` needs no branch for longer shifts.
    fn shift_left(self, bits: u32) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    fn read_le(bytes: &[u8]) -> Self;
    fn write_le(self, bytes: &mut [u8]);
}

macro_rules! implement_word {
    ($($type:ty),*) => {$(
        impl Word for $type {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const BYTES: usize = size_of::<Self>();

            #[inline(always)]
            fn truncate(value: u128) -> Self {
                value as Self
            }
            #[inline(always)]
            fn wrapping_add(self, other: Self) -> Self {
                <$type>::wrapping_add(self, other)
            }
            #[inline(always)]
            fn trailing_zeros(self) -> u32 {
                <$type>::trailing_zeros(self)
            }
            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                <$type>::wrapping_sub(self, other)
            }
            #[inline(always)]
            fn wrapping_mul(self, other: Self) -> Self {
                <$type>::wrapping_mul(self, other)
            }
            #[inline(always)]
            fn isolate_lowest_one(self) -> Self {
                <$type>::isolate_lowest_one(self)
            }
            #[inline(always)]
            fn shift_left(self, bits: u32) -> Self {
                self << (bits & 63)
            }
            #[inline(always)]
            fn shift_right(self, bits: u32) -> Self {
                self >> (bits & 63)
            }
            #[inline(always)]
            fn read_le(bytes: &[u8]) -> Self {
                Self::from_le(bytemuck::pod_read_unaligned(bytes))
            }
            #[inline(always)]
            fn write_le(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}
implement_word!(u64, u128);
