//! Temporary memory in units of one huge page.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::error::AllocationError;

pub const HUGE_PAGE_BYTES: usize = 2 << 20;

/// An anonymous mapping. Unlike a heap allocation of its size, it can be filled with one page fault,
/// and dropping it always returns its memory to the system.
pub struct HugePage(MmapMut);

impl HugePage {
    pub const WORD_COUNT: usize = HUGE_PAGE_BYTES / size_of::<u64>();

    pub fn allocate() -> Result<Self, AllocationError> {
        let mapping = MmapMut::map_anon(HUGE_PAGE_BYTES)
            .map_err(|_| AllocationError { bytes: HUGE_PAGE_BYTES as u64 })?;
        // Linux aligns a mapping of this size since version 6.7. Small pages cost only speed.
        #[cfg(target_os = "linux")]
        if super::pages::are_huge_pages_enabled() {
            let _ = mapping.advise(memmap2::Advice::HugePage);
        }
        Ok(Self(mapping))
    }
}

impl Deref for HugePage {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for HugePage {
    fn deref_mut(&mut self) -> &mut [u64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
