//! Runs an operation in the build for a table's codec and shape, and this CPU's instruction set.

use std::marker::PhantomData;
use std::ops::Deref;

use super::geometry::TableGeometry;
use super::locator::Locator;
use crate::arch::{EntryPoints, Kernel, Simd, VariantEntryPoints};
use crate::bucket::{Bits, Codec, Packed, Plain, SemiSorted, SemiSortedWord, Wide};
use crate::memory::BucketMemory;

/// The builds of an operation. Each one costs code size and compile time.
pub enum Builds {
    /// For each codec and instruction set, one for flat tables and one for the others.
    All,
    /// For an operation that only flat tables have.
    Flat,
    /// For each codec, one that serves every table and instruction set.
    General,
}

/// An operation on a table. The value holds its arguments.
pub trait Operation<'a, M: BucketMemory + ?Sized>: Sized {
    /// `&'a M` for an operation that reads, and `M::Mut<'a>` for one that writes.
    type Memory: Deref<Target = M>;
    type Output;

    const BUILDS: Builds = Builds::All;
    /// See [`Kernel::USES_VECTORS`].
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    const USES_VECTORS: bool = false;

    /// Implementations must be `#[inline(always)]`, to inherit the target features of `B::Simd`.
    fn run<B: Build>(
        self,
        simd: B::Simd,
        locator: Locator<'a>,
        memory: Self::Memory,
    ) -> Self::Output;
}

/// What one build of an operation is specialized for.
pub trait Build {
    type Simd: Simd;
    type Codec: Codec;

    const IS_FLAT: bool;
}

/// The integer that holds a bucket in a build with a packed codec.
pub type PackedWord<B> = <<<B as Build>::Codec as Codec>::Bucket as Bits>::Part;

impl<S: Simd, C: Codec, const IS_FLAT: bool> Build for (S, Variant<C, IS_FLAT>) {
    type Simd = S;
    type Codec = C;

    const IS_FLAT: bool = IS_FLAT;
}

struct Variant<C, const IS_FLAT: bool>(C);

struct VariantKernel<'a, O, V, M: ?Sized>(PhantomData<(O, V, &'a M)>);

impl<'a, O: Operation<'a, M>, C: Codec, M: BucketMemory + ?Sized, const IS_FLAT: bool> Kernel
    for VariantKernel<'a, O, Variant<C, IS_FLAT>, M>
{
    type Context = &'a TableGeometry;
    type Memory = O::Memory;
    type Arguments = O;
    type Output = O::Output;

    const USES_VECTORS: bool = O::USES_VECTORS && IS_FLAT;

    #[inline(always)]
    fn run<S: Simd>(
        simd: S,
        geometry: &'a TableGeometry,
        memory: O::Memory,
        operation: O,
    ) -> O::Output {
        let locator = Locator::new(geometry, &*memory, IS_FLAT);
        operation.run::<(S, Variant<C, IS_FLAT>)>(simd, locator, memory)
    }
}

#[inline(always)]
pub fn dispatch<'a, O: Operation<'a, M>, M: BucketMemory + ?Sized>(
    geometry: &'a TableGeometry,
    memory: O::Memory,
    operation: O,
) -> O::Output {
    macro_rules! build {
        ($constructor:ident, $codec:ty, $is_flat:literal) => {
            EntryPoints::$constructor::<VariantKernel<'a, O, Variant<$codec, $is_flat>, M>>()
        };
    }
    // `Builds::Flat` has no use for the other variants, so they repeat a flat one.
    macro_rules! list_builds {
        ($($packed:ty),*) => {[
            $(match O::BUILDS {
                Builds::All | Builds::Flat => build!(new, Packed<$packed>, true),
                Builds::General => build!(new_portable, Packed<$packed>, false),
            },)*
            $(list_segmented!(new, Packed<$packed>),)*
            list_segmented!(new, Wide<4>),
            list_segmented!(new_portable, Wide<8>),
        ]};
    }
    macro_rules! list_segmented {
        ($constructor:ident, $codec:ty) => {
            match O::BUILDS {
                Builds::All => build!($constructor, $codec, false),
                Builds::Flat => build!(new, Packed<Plain<u64>>, true),
                Builds::General => build!(new_portable, $codec, false),
            }
        };
    }
    // In the order of `CodecKind`.
    let entry_points = &const {
        VariantEntryPoints::new(list_builds!(Plain<u64>, Plain<u128>, SemiSortedWord, SemiSorted))
    };
    entry_points.call(geometry.build_index, geometry, memory, operation)
}

/// Runs an operation on a `TableRef`, or with `mut` on a `TableMut`, whose memory type is `M`.
///
/// The call goes through a function that is not generic, so no other crate compiles the builds.
macro_rules! run {
    ($table:ident, $operation:expr, fn($type:ty) $(-> $output:ty)?) => {
        run!(@select $table, M::as_kind($table.memory), &, $operation, $type, $($output)?)
    };
    (mut $table:ident, $operation:expr, fn($type:ty) $(-> $output:ty)?) => {
        run!(@select $table, M::as_kind_mut(&mut $table.memory), &mut, $operation, $type, $($output)?)
    };
    (@select $table:ident, $kind:expr, & $($mut:ident)?, $operation:expr, $type:ty, $($output:ty)?) => {{
        use $crate::memory::{MemoryKind, SeqlockMemory, TableBytes};
        use $crate::table::{dispatch::dispatch, geometry::TableGeometry};

        fn run_unshared(geometry: &TableGeometry, memory: &$($mut)? TableBytes, operation: $type) $(-> $output)? {
            dispatch::<_, TableBytes>(geometry, memory, operation)
        }
        fn run_shared(geometry: &TableGeometry, memory: &SeqlockMemory, operation: $type) $(-> $output)? {
            dispatch::<_, SeqlockMemory>(geometry, memory, operation)
        }
        let operation = $operation;
        match $kind {
            MemoryKind::Unshared(memory) => run_unshared($table.geometry, memory, operation),
            MemoryKind::Shared(memory) => run_shared($table.geometry, memory, operation),
        }
    }};
}
pub(super) use run;
