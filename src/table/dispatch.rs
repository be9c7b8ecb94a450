//! Runs an operation in the build for a table's codec and this CPU's instruction set.

use std::marker::PhantomData;

use super::geometry::TableGeometry;
use super::view::{TableMut, TableRef};
use crate::arch::{EntryPoints, Kernel, Simd, VariantEntryPoints};
use crate::bucket::{Codec, Plain, SemiSorted, SemiSortedWord};
use crate::memory::BucketMemory;

/// An operation on a table. The value holds its arguments.
pub trait Operation<'a, M: BucketMemory + ?Sized>: Sized {
    /// `&'a M` for an operation that reads, and `M::Mut<'a>` for one that writes.
    type Memory;
    type Output;

    /// See [`Kernel::USES_VECTORS`].
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    const USES_VECTORS: bool = false;

    /// Implementations must be `#[inline(always)]`, to inherit the target features of `S`.
    fn run<S: Simd, C: Codec>(
        self,
        simd: S,
        geometry: &'a TableGeometry,
        memory: Self::Memory,
    ) -> Self::Output;
}

struct WithCodec<'a, O, C, M: ?Sized>(PhantomData<(O, C, &'a M)>);

impl<'a, O: Operation<'a, M>, C: Codec, M: BucketMemory + ?Sized> Kernel
    for WithCodec<'a, O, C, M>
{
    type Context = &'a TableGeometry;
    type Memory = O::Memory;
    type Arguments = O;
    type Output = O::Output;

    const USES_VECTORS: bool = O::USES_VECTORS;

    #[inline(always)]
    fn run<S: Simd>(
        simd: S,
        geometry: &'a TableGeometry,
        memory: O::Memory,
        operation: O,
    ) -> O::Output {
        operation.run::<S, C>(simd, geometry, memory)
    }
}

#[inline(always)]
pub fn dispatch<'a, O: Operation<'a, M>, M: BucketMemory + ?Sized>(
    geometry: &'a TableGeometry,
    memory: O::Memory,
    operation: O,
) -> O::Output {
    // In the order of `CodecKind`.
    let entry_points = &const {
        VariantEntryPoints::new([
            EntryPoints::new::<WithCodec<'a, O, Plain<u64>, M>>(),
            EntryPoints::new::<WithCodec<'a, O, Plain<u128>, M>>(),
            EntryPoints::new::<WithCodec<'a, O, SemiSortedWord, M>>(),
            EntryPoints::new::<WithCodec<'a, O, SemiSorted, M>>(),
        ])
    };
    entry_points.call(geometry.build_index, geometry, memory, operation)
}

impl<'a, M: BucketMemory + ?Sized> TableRef<'a, M> {
    #[inline(always)]
    pub(super) fn run<O: Operation<'a, M, Memory = &'a M>>(self, operation: O) -> O::Output {
        dispatch::<O, M>(self.geometry, self.memory, operation)
    }
}

impl<M: BucketMemory + ?Sized> TableMut<'_, M> {
    #[inline(always)]
    pub(super) fn run<'a, O: Operation<'a, M, Memory = M::Mut<'a>>>(
        &'a mut self,
        operation: O,
    ) -> O::Output {
        dispatch::<O, M>(self.geometry, M::reborrow(&mut self.memory), operation)
    }
}
