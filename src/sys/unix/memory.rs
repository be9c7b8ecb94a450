//! Pages of memory.
#![allow(unsafe_code)]

pub use rustix::param::page_size as get_page_size;

/// Returns whole pages to the system. They stay readable, and can become zero until they are written.
///
/// # Safety
/// The pages must belong to an allocation whose contents may change at any time.
pub unsafe fn discard_pages(start: *mut u8, len: usize) {
    // Outside Linux, `MADV_DONTNEED` only lowers the priority of the pages.
    let advice = if cfg!(target_os = "linux") { libc::MADV_DONTNEED } else { libc::MADV_FREE };
    // SAFETY: the caller permits the change.
    unsafe { libc::madvise(start.cast(), len, advice) };
}
