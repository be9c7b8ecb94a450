//! The target's baseline instruction set, which includes SSE2 on x86-64 and NEON on aarch64.

use super::simd::{Kernel, Simd};

#[derive(Clone, Copy)]
pub struct Portable;

impl Simd for Portable {
    unsafe fn call<K: Kernel>(
        context: K::Context,
        memory: K::Memory,
        arguments: K::Arguments,
    ) -> K::Output {
        K::run(Self, context, memory, arguments)
    }
}
