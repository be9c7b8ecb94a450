//! Pages of memory.
#![allow(unsafe_code)]

use windows_sys::Win32::System::Memory::{MEM_RESET, PAGE_READWRITE, VirtualAlloc, VirtualUnlock};

/// Windows uses this size on both x86-64 and ARM64.
pub fn get_page_size() -> usize {
    4096
}

/// Returns whole pages to the system. They stay readable, and can become zero until they are written.
///
/// # Safety
/// The pages must belong to an allocation whose contents may change at any time.
pub unsafe fn discard_pages(start: *mut u8, len: usize) {
    // SAFETY: the caller permits the change. Unlocking pages that are not locked only removes them
    // from the working set.
    unsafe {
        VirtualAlloc(start.cast(), len, MEM_RESET, PAGE_READWRITE);
        VirtualUnlock(start.cast(), len);
    }
}
