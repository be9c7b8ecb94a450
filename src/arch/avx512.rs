//! AVX-512, whose 64-bit multiply vectorizes hashing.

use std::arch::is_x86_feature_detected;

use super::simd::{Kernel, Simd};

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx512 {
    #[cfg_attr(false, mutants::skip)] // The mutation build uses only the portable code.
    pub fn is_supported() -> bool {
        super::avx2::Avx2::is_supported()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512bw")
    }
}

impl Simd for Avx512 {
    #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw,bmi1,bmi2")]
    unsafe fn call<K: Kernel>(
        context: K::Context,
        memory: K::Memory,
        arguments: K::Arguments,
    ) -> K::Output {
        K::run(Self(()), context, memory, arguments)
    }
}
