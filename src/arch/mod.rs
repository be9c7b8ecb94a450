//! Runs generic code compiled for the best instruction set that the CPU supports.
//!
//! To add an instruction set, implement [`Simd`] in a new module and list it in `detect`.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod detect;
mod generic;
mod portable;
mod simd;

pub use detect::{BuildIndex, EntryPoints, InstructionSet, VariantEntryPoints};
pub use generic::{Column, KEYS_PER_BLOCK};
pub use simd::{Kernel, Simd};
