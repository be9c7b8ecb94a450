//! Advice to the kernel about the pages of a table. Only Linux gets advice about their size.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::platform::{discard_pages, get_page_size};

/// A smaller table would waste much of a huge page, and fits the TLB without one.
const MIN_BYTES_FOR_HUGE_PAGES: usize = 4 << 20;

static ARE_HUGE_PAGES_ENABLED: AtomicBool = AtomicBool::new(true);

/// Sets whether the library requests transparent huge pages for large tables, in the whole process.
/// By default it does. They speed up lookups, but make each write after a `fork` copy more memory.
pub fn set_huge_pages_enabled(is_enabled: bool) {
    ARE_HUGE_PAGES_ENABLED.store(is_enabled, Relaxed);
}

pub(super) fn are_huge_pages_enabled() -> bool {
    cfg!(target_os = "linux") && ARE_HUGE_PAGES_ENABLED.load(Relaxed)
}

#[derive(Clone, Copy)]
pub enum PageAdvice {
    /// Use base pages, so that only the touched ones are resident.
    Small,
    /// Use transparent huge pages from now on.
    Huge,
}

/// Returns the number of base pages in a table that is large enough for huge pages.
pub fn count_base_pages(table_bytes: usize) -> Option<u64> {
    (are_huge_pages_enabled() && table_bytes >= MIN_BYTES_FOR_HUGE_PAGES)
        .then(|| (table_bytes / get_page_size()) as u64)
}

/// Gives `advice` for a large allocation. A refusal costs only speed or memory.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn advise_page_size(allocation: Range<*const u8>, advice: PageAdvice) {
    #[cfg(target_os = "linux")]
    if allocation.end.addr() - allocation.start.addr() >= MIN_BYTES_FOR_HUGE_PAGES {
        let flag = match advice {
            PageAdvice::Huge if are_huge_pages_enabled() => libc::MADV_HUGEPAGE,
            PageAdvice::Huge | PageAdvice::Small => libc::MADV_NOHUGEPAGE,
        };
        advise_from_page_start(allocation, flag);
    }
}

/// Replaces the resident base pages of `range` with huge pages now, unless those are disabled.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn collapse_pages(range: Range<*const u8>) {
    #[cfg(target_os = "linux")]
    if are_huge_pages_enabled() {
        use rustix::fs::{Mode, OFlags};
        /// Linux 6.1 added it. The `libc` crate defines it only for glibc.
        const MADV_COLLAPSE: i32 = 25;
        // Unlike other advice, this one would override the administrator's setting.
        let (path, mut setting) = (c"/sys/kernel/mm/transparent_hugepage/enabled", [0; 64]);
        let result = rustix::fs::open(path, OFlags::CLOEXEC, Mode::empty())
            .and_then(|file| rustix::io::read(file, &mut setting));
        if result.is_ok()
            && !setting.array_windows().any(|word| word == b"[never]")
            && !range.is_empty()
        {
            advise_from_page_start(range, MADV_COLLAPSE);
        }
    }
}

/// Advice on part of a mapping would split it, and `realloc` could then only copy it.
#[cfg(target_os = "linux")]
fn advise_from_page_start(range: Range<*const u8>, flag: i32) {
    let start = range.start.map_addr(|start| start - start % get_page_size());
    // SAFETY: advice about the page size does not change the contents of any memory.
    unsafe { libc::madvise(start.cast_mut().cast(), range.end.addr() - start.addr(), flag) };
}

/// Returns the byte range of `words` that [`release_pages`] releases: the whole pages inside it.
pub fn get_releasable_range(words: &[AtomicU64]) -> Range<usize> {
    let (page_size, address) = (get_page_size(), words.as_ptr().addr());
    let start = address.next_multiple_of(page_size) - address;
    match size_of_val(words).checked_sub(start) {
        Some(len) => start..start + len / page_size * page_size,
        None => 0..0,
    }
}

/// Returns the pages of `words` to the kernel. They stay readable, and may become zero.
pub fn release_pages(words: &[AtomicU64]) {
    let range = get_releasable_range(words);
    if !range.is_empty() {
        let start = words.as_ptr().wrapping_byte_add(range.start).cast_mut();
        // SAFETY: the pages are inside `words`, and atomics may change under a shared reference.
        unsafe { discard_pages(start.cast(), range.len()) };
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_pages_inside_a_range_are_released() {
        let page_size = get_page_size();
        let words: Vec<_> = (0..page_size).map(|_| AtomicU64::new(1)).collect();
        let aligned = &words[words.as_ptr().align_offset(page_size)..];
        let inner = &aligned[1..4 * page_size / 8 - 1];
        assert_eq!(get_releasable_range(inner), page_size - 8..3 * page_size - 8);
        assert!(get_releasable_range(&aligned[1..9]).is_empty());
        release_pages(inner);
        assert_eq!(words.iter().filter(|word| word.load(Relaxed) == 0).count(), 2 * page_size / 8);
    }

    /// Returns the bounds of the mapping around `value`, if it was advised to use huge pages.
    fn find_advised_mapping<T>(value: &T) -> Option<Range<usize>> {
        let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap();
        let parse_bounds = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
        };
        let address = std::ptr::from_ref(value).addr();
        let mut lines = mappings.lines();
        let mapping = lines.by_ref().filter_map(parse_bounds).find(|it| it.contains(&address))?;
        lines.find(|line| line.starts_with("VmFlags"))?.contains(" hg").then_some(mapping)
    }

    #[test]
    fn only_a_large_allocation_requests_huge_pages() {
        let probe = memmap2::MmapMut::map_anon(4 << 20).unwrap();
        let _ = probe.advise(memmap2::Advice::HugePage);
        if find_advised_mapping(&probe[0]).is_none() {
            let notice = b"SKIPPED: this system does not report requests for huge pages\n";
            return std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
        }
        drop(probe);
        let small = vec![0; MIN_BYTES_FOR_HUGE_PAGES - 1];
        advise_page_size(small.as_ptr_range(), PageAdvice::Huge);
        assert_eq!(find_advised_mapping(&small[small.len() / 2]), None);
        let large = vec![0; MIN_BYTES_FOR_HUGE_PAGES];
        advise_page_size(large.as_ptr_range(), PageAdvice::Huge);
        assert!(find_advised_mapping(&large[0]).unwrap().end >= large.as_ptr_range().end.addr());
        advise_page_size(large.as_ptr_range(), PageAdvice::Small);
        assert_eq!(find_advised_mapping(&large[0]), None);
    }
}
