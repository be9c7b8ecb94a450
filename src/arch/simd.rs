//! The interface between generic algorithms and instruction sets.

use super::generic::{self, Column};
use crate::bucket::SwarMasks;
use crate::geometry::StampWindow;
use crate::key::EntrySpace;

/// An instruction set. A value of the type proves that the CPU supports it.
///
/// Each primitive defaults to the generic algorithm, which the compiler vectorizes for the set. An
/// implementation can override it with intrinsics, and must then return the same results.
pub trait Simd: Copy {
    /// Runs `K`, compiled for this instruction set.
    ///
    /// # Safety
    /// The CPU must support the instruction set.
    unsafe fn call<K: Kernel>(
        context: K::Context,
        memory: K::Memory,
        arguments: K::Arguments,
    ) -> K::Output;

    /// Returns the virtual bucket and the fingerprint of each of `hashes`.
    #[inline(always)]
    fn split_hashes(self, entry_space: &EntrySpace, hashes: &Column<u64>) -> [Column<u32>; 2] {
        generic::split_hashes(entry_space, hashes)
    }

    /// Returns for each key whether either of its buckets holds its tag in any of `bucket_parts`,
    /// which are decoded for matching. `get_masks` takes a candidate's side and its key.
    /// With a `window`, the tags have no stamp, and match a slot with any stamp that is live in it.
    #[inline(always)]
    fn match_block(
        self,
        get_masks: impl Fn(usize, usize) -> SwarMasks,
        bucket_parts: &[[Column<u64>; 2]],
        tags: &[Column<u32>; 2],
        window: Option<StampWindow>,
    ) -> Column<bool> {
        generic::match_block(get_masks, bucket_parts, tags, window)
    }
}

/// A function that is compiled once per instruction set. It has three parameters instead of one
/// tuple, so that they are passed in registers.
pub trait Kernel {
    type Context;
    type Memory;
    type Arguments;
    type Output;

    /// If this is false, the AVX2 build also serves AVX-512 CPUs, which saves code size.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    const USES_VECTORS: bool;

    /// Implementations must be `#[inline(always)]`, to inherit the caller's target features.
    fn run<S: Simd>(
        simd: S,
        context: Self::Context,
        memory: Self::Memory,
        arguments: Self::Arguments,
    ) -> Self::Output;
}
