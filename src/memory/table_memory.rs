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
    fn as_kind(&self) -> MemoryKind<'_, &TableBytes>;

    fn as_kind_mut<'a>(memory: &'a mut Self::Mut<'_>) -> MemoryKind<'a, &'a mut TableBytes>;
}

impl TableMemory for TableBytes {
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
    #[inline(always)]
    fn as_kind(&self) -> MemoryKind<'_, &TableBytes> {
        MemoryKind::Shared(self)
    }

    #[inline(always)]
    fn as_kind_mut<'a>(memory: &'a mut &Self) -> MemoryKind<'a, &'a mut TableBytes> {
        MemoryKind::Shared(memory)
    }
}
