//! The two kinds of memory that a whole table can have.

use super::bucket_memory::BucketMemory;
use super::segments::TableBytes;
use super::seqlock::SeqlockMemory;

pub enum MemoryKind<'a, Unshared> {
    Unshared(Unshared),
    Shared(&'a SeqlockMemory),
}

/// Lets generic code call a function that is not generic. Such a function is compiled once, here,
/// instead of again in every crate that uses a filter.
pub trait TableMemory: BucketMemory + Sized {
    /// The memory of a flat table.
    type Flat: BucketMemory + ?Sized;

    fn as_flat(&self) -> &Self::Flat;

    /// The compiler can keep the result's address and length in registers across writes.
    fn as_flat_mut<'a>(memory: &'a mut Self::Mut<'_>) -> <Self::Flat as BucketMemory>::Mut<'a>;

    fn as_kind(&self) -> MemoryKind<'_, &TableBytes>;

    fn as_kind_mut<'a>(memory: &'a mut Self::Mut<'_>) -> MemoryKind<'a, &'a mut TableBytes>;
}

impl TableMemory for TableBytes {
    type Flat = [u8];

    #[inline(always)]
    fn as_flat(&self) -> &[u8] {
        self.get_segment(None)
    }

    #[inline(always)]
    fn as_flat_mut<'a>(memory: &'a mut &mut Self) -> &'a mut [u8] {
        memory.get_segment_mut(None)
    }

    #[inline(always)]
    fn as_kind(&self) -> MemoryKind<'_, &TableBytes> {
        MemoryKind::Unshared(self)
    }

    #[inline(always)]
    fn as_kind_mut<'a>(memory: &'a mut &mut Self) -> MemoryKind<'a, &'a mut TableBytes> {
        MemoryKind::Unshared(memory)
    }
}

impl TableMemory for SeqlockMemory {
    type Flat = Self;

    #[inline(always)]
    fn as_flat(&self) -> &Self {
        self
    }

    #[inline(always)]
    fn as_flat_mut<'a>(memory: &'a mut &Self) -> &'a Self {
        memory
    }

    #[inline(always)]
    fn as_kind(&self) -> MemoryKind<'_, &TableBytes> {
        MemoryKind::Shared(self)
    }

    #[inline(always)]
    fn as_kind_mut<'a>(memory: &'a mut &Self) -> MemoryKind<'a, &'a mut TableBytes> {
        MemoryKind::Shared(memory)
    }
}
