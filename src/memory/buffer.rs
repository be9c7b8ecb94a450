//! The heap allocation of a table, or of one of its segments.

use std::ops::{Deref, DerefMut};

use crate::error::AllocationError;
use crate::sys::PageAdvice;
use crate::{alloc, sys};

/// Bytes in whole, aligned words, so that they can become atomic words without a copy. It has no
/// unused capacity.
#[derive(Default)]
pub struct TableBuffer(Vec<u64>);

impl TableBuffer {
    /// Large allocations come zeroed from the kernel, so no page is touched before it is used.
    pub fn allocate_zeroed(bytes: u64) -> Result<Self, AllocationError> {
        Self::allocate_with_advice(bytes, PageAdvice::Huge)
    }

    /// Like [`Self::allocate_zeroed`], for a table that may stay almost empty.
    pub fn allocate_sparse(bytes: u64) -> Result<Self, AllocationError> {
        Self::allocate_with_advice(bytes, PageAdvice::Small)
    }

    fn allocate_with_advice(bytes: u64, advice: PageAdvice) -> Result<Self, AllocationError> {
        let words = bytemuck::allocation::try_zeroed_vec(get_word_count(bytes))
            .map_err(|()| AllocationError { bytes })?;
        let buffer = Self(words);
        buffer.advise_page_size(advice);
        Ok(buffer)
    }

    fn advise_page_size(&self, advice: PageAdvice) {
        let start = self.as_ptr();
        sys::advise_page_size(start..start.wrapping_add(self.0.capacity() * 8), advice);
    }

    /// Appends zeros up to a size of `bytes`.
    pub fn extend_to(&mut self, bytes: u64) -> Result<(), AllocationError> {
        let additional = get_word_count(bytes) - self.0.len();
        alloc::reserve_exact(&mut self.0, additional)?;
        self.advise_page_size(PageAdvice::Huge);
        self.0.resize(get_word_count(bytes), 0);
        Ok(())
    }

    pub(super) fn from_words(words: Vec<u64>) -> Self {
        Self(words)
    }

    pub fn relocate(&mut self, relocator: &mut impl alloc::Relocator) {
        relocator.relocate_vec(&mut self.0);
    }

    pub(super) fn into_words(self) -> Vec<u64> {
        self.0
    }
}

fn get_word_count(bytes: u64) -> usize {
    (bytes / 8).try_into().unwrap_or(usize::MAX)
}

impl Deref for TableBuffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for TableBuffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::TableBuffer;

    #[test]
    fn extending_appends_zeros_and_no_unused_capacity() {
        let mut buffer = TableBuffer::allocate_zeroed(64).unwrap();
        buffer.fill(1);
        buffer.extend_to(96).unwrap();
        assert_eq!(*buffer, [&[1; 64][..], &[0; 32]].concat());
        assert_eq!(buffer.into_words().capacity(), 12);
    }
}
