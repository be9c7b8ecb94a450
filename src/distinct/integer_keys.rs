//! Hashing integer keys with the CPU's vector instructions.

use std::marker::PhantomData;

use crate::arch::{EntryPoints, InstructionSet, Kernel, Simd};
use crate::key::{HashFunction, HashKeys};

pub struct IntegerKeys<'a> {
    keys: &'a [u64],
    instruction_set: InstructionSet,
}

impl<'a> IntegerKeys<'a> {
    pub fn new(keys: &'a [u64]) -> Self {
        Self { keys, instruction_set: InstructionSet::detect_fastest() }
    }
}

impl HashKeys for IntegerKeys<'_> {
    fn hash_keys(&self, function: &HashFunction, start: usize, hashes: &mut [u64]) {
        let entry_points = const { EntryPoints::new::<HashIntegers<'_>>() };
        entry_points.call(self.instruction_set, function, hashes, &self.keys[start..]);
    }
}

struct HashIntegers<'a>(PhantomData<&'a ()>);

impl<'a> Kernel for HashIntegers<'a> {
    type Context = &'a HashFunction;
    type Memory = &'a mut [u64];
    type Arguments = &'a [u64];
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<S: Simd>(_: S, function: &'a HashFunction, hashes: &'a mut [u64], keys: &'a [u64]) {
        keys.hash_keys(function, 0, hashes);
    }
}
