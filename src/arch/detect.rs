//! CPU detection, and tables of a kernel's builds.

use super::portable::Portable;
use super::simd::{Kernel, Simd};

type EntryPoint<Context, Memory, Arguments, Output> =
    unsafe fn(Context, Memory, Arguments) -> Output;
type EntryPointOf<K> = EntryPoint<
    <K as Kernel>::Context,
    <K as Kernel>::Memory,
    <K as Kernel>::Arguments,
    <K as Kernel>::Output,
>;

// Checks that rebuild the crate many times compile only the portable code.
std::cfg_select! {
    all(target_arch = "x86_64", not(any(loom, mutants))) => {
        use super::avx2::Avx2;
        use super::avx512::Avx512;

        #[derive(Clone, Copy, Debug)]
        enum Kind {
            Portable,
            Avx2,
            Avx512,
        }

        const KIND_COUNT: usize = 3;

        #[cfg_attr(false, mutants::skip)] // The mutation build uses only the portable code.
        fn detect_kinds() -> [Option<Kind>; KIND_COUNT] {
            let has_avx512 = Avx512::is_supported() && !cfg!(no_avx512);
            [Some(Kind::Portable), Avx2::is_supported().then_some(Kind::Avx2), has_avx512.then_some(Kind::Avx512)]
        }

        const fn list_entry_points<K: Kernel>() -> [EntryPointOf<K>; KIND_COUNT] {
            let avx512 = if K::USES_VECTORS { Avx512::call::<K> } else { Avx2::call::<K> };
            [Portable::call::<K>, Avx2::call::<K>, avx512]
        }
    }
    _ => {
        #[derive(Clone, Copy, Debug)]
        enum Kind {
            Portable,
        }

        const KIND_COUNT: usize = 1;

        fn detect_kinds() -> [Option<Kind>; KIND_COUNT] {
            [Some(Kind::Portable)]
        }

        const fn list_entry_points<K: Kernel>() -> [EntryPointOf<K>; KIND_COUNT] {
            [Portable::call::<K>]
        }
    }
}

/// An instruction set that this CPU supports. Only detection creates a value.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Kind);

impl InstructionSet {
    /// Yields the supported sets from the slowest to the fastest.
    pub fn list_supported() -> impl Iterator<Item = Self> {
        detect_kinds().into_iter().flatten().map(Self)
    }

    pub fn detect_fastest() -> Self {
        Self::list_supported().last().unwrap_or(Self(Kind::Portable))
    }
}

/// The builds of one kernel, indexed by instruction set.
pub struct EntryPoints<Context, Memory, Arguments, Output>(
    [EntryPoint<Context, Memory, Arguments, Output>; KIND_COUNT],
);

impl<Context, Memory, Arguments, Output> EntryPoints<Context, Memory, Arguments, Output> {
    pub const fn new<K>() -> Self
    where
        K: Kernel<Context = Context, Memory = Memory, Arguments = Arguments, Output = Output>,
    {
        Self(list_entry_points::<K>())
    }

    /// Like [`Self::new`], with one build for every instruction set, which saves code size.
    pub const fn new_portable<K>() -> Self
    where
        K: Kernel<Context = Context, Memory = Memory, Arguments = Arguments, Output = Output>,
    {
        Self([Portable::call::<K> as EntryPointOf<K>; KIND_COUNT])
    }

    #[inline(always)]
    pub fn call(
        &self,
        instruction_set: InstructionSet,
        context: Context,
        memory: Memory,
        arguments: Arguments,
    ) -> Output {
        // SAFETY: `instruction_set` was detected on this CPU, and its entry point needs no more.
        unsafe { self.0[instruction_set.0 as usize](context, memory, arguments) }
    }
}

/// The number of variants of a kernel in a [`VariantEntryPoints`].
pub const VARIANT_COUNT: usize = 10;

/// A variant of a kernel and a supported instruction set, combined in advance so that selecting
/// their build takes one load.
#[derive(Clone, Copy)]
pub struct BuildIndex(u8);

impl BuildIndex {
    pub fn new(variant_index: usize, instruction_set: InstructionSet) -> Self {
        assert!(variant_index < VARIANT_COUNT);
        Self((variant_index * KIND_COUNT + instruction_set.0 as usize) as u8)
    }
}

/// The builds of all the variants of a kernel.
pub struct VariantEntryPoints<Context, Memory, Arguments, Output>(
    [[EntryPoint<Context, Memory, Arguments, Output>; KIND_COUNT]; VARIANT_COUNT],
);

impl<Context, Memory, Arguments, Output> VariantEntryPoints<Context, Memory, Arguments, Output> {
    pub const fn new(
        variants: [EntryPoints<Context, Memory, Arguments, Output>; VARIANT_COUNT],
    ) -> Self {
        let (mut builds, mut index) = ([variants[0].0; VARIANT_COUNT], 1);
        while index < VARIANT_COUNT {
            builds[index] = variants[index].0;
            index += 1;
        }
        Self(builds)
    }

    #[inline(always)]
    pub fn call(
        &self,
        index: BuildIndex,
        context: Context,
        memory: Memory,
        arguments: Arguments,
    ) -> Output {
        // SAFETY: `BuildIndex::new` makes only indices that are in bounds, and whose instruction set
        // was detected on this CPU.
        unsafe {
            self.0.as_flattened().get_unchecked(usize::from(index.0))(context, memory, arguments)
        }
    }
}
