//! AVX2 with the BMI instructions.

use std::arch::is_x86_feature_detected;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::generic::{Column, KEYS_PER_BLOCK};
use super::simd::{Kernel, Simd};
use crate::key::EntrySpace;

#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    #[cfg_attr(false, mutants::skip)] // The mutation build uses only the portable code.
    pub fn is_supported() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
    }

    /// Returns the high 32 bits of each 64-bit lane of two vectors, in order.
    #[inline(always)]
    fn pack_high_halves(self, [first, second]: [__m256i; 2]) -> __m256i {
        // SAFETY: `self` proves that the CPU supports AVX2.
        unsafe {
            _mm256_permute4x64_epi64::<0b11_01_10_00>(cast(_mm256_shuffle_ps::<0b11_01_11_01>(
                cast(first),
                cast(second),
            )))
        }
    }
}

impl Simd for Avx2 {
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    unsafe fn call<K: Kernel>(
        context: K::Context,
        memory: K::Memory,
        arguments: K::Arguments,
    ) -> K::Output {
        K::run(Self(()), context, memory, arguments)
    }

    /// The compiler would store half vectors here, from which the next loop cannot load at once.
    #[inline(always)]
    fn split_hashes(self, entry_space: &EntrySpace, hashes: &Column<u64>) -> [Column<u32>; 2] {
        let hashes: [[__m256i; 2]; KEYS_PER_BLOCK / 8] = cast(*hashes);
        // SAFETY: `self` proves that the CPU supports AVX2.
        unsafe {
            let bucket_count = _mm256_set1_epi64x(entry_space.virtual_bucket_count.into());
            let max_fingerprint = _mm256_set1_epi64x(entry_space.max_fingerprint.into());
            let mut columns = [[_mm256_setzero_si256(); KEYS_PER_BLOCK / 8]; 2];
            for (index, pair) in hashes.into_iter().enumerate() {
                let [mut buckets, mut fingerprints] = [pair; 2];
                for (half, hashes) in pair.into_iter().enumerate() {
                    let carries = _mm256_srli_epi64::<32>(_mm256_mul_epu32(hashes, bucket_count));
                    let products = _mm256_mul_epu32(_mm256_srli_epi64::<32>(hashes), bucket_count);
                    buckets[half] = _mm256_add_epi64(products, carries);
                    fingerprints[half] = _mm256_mul_epu32(hashes, max_fingerprint);
                }
                columns[0][index] = self.pack_high_halves(buckets);
                columns[1][index] =
                    _mm256_add_epi32(self.pack_high_halves(fingerprints), _mm256_set1_epi32(1));
            }
            cast(columns)
        }
    }
}
