//! Huge pages for a table whose segments are smaller than one, or are not aligned to one.
//!
//! An allocator usually places consecutive segments side by side, so that together they fill huge
//! pages. Only such pages are converted, which makes almost no other memory resident.

use std::ops::Range;

use super::view::TableRef;
use crate::geometry::BUCKETS_PER_SPLIT;
use crate::memory::BucketMemory;
use crate::sys::{self, HUGE_PAGE_BYTES};

/// The rest of a huge page can be the allocator's headers and padding.
const MIN_FILLED_BYTES: usize = HUGE_PAGE_BYTES - HUGE_PAGE_BYTES / 16;

impl<M: BucketMemory + ?Sized> TableRef<'_, M> {
    /// Yields the addresses of each segment that is in use.
    pub fn iterate_segments(self) -> impl Iterator<Item = Range<*const u8>> {
        let indices = self.iterate_extents().map(|extent| extent.segment_index as u32);
        indices.map(|index| self.memory.get_address_range(Some(index)))
    }

    /// Converts each huge page that overlaps `range` and that the table fills.
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn collapse_pages(self, range: Range<*const u8>) {
        let first_page = range.start.addr() - range.start.addr() % HUGE_PAGE_BYTES;
        for page in (first_page..range.end.addr()).step_by(HUGE_PAGE_BYTES) {
            let overlaps = self.iterate_segments().map(|Range { start, end }| {
                (start.addr().max(page)..end.addr().min(page + HUGE_PAGE_BYTES)).len()
            });
            if overlaps.sum::<usize>() >= MIN_FILLED_BYTES {
                let start = range.start.with_addr(page);
                sys::collapse_pages(start..start.wrapping_add(HUGE_PAGE_BYTES));
            }
        }
    }

    /// Converts a growing table that has just been written in full.
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn collapse_all_pages(self) {
        if self.geometry.segments.get_directory_len() > 0 {
            self.iterate_segments().for_each(|segment| self.collapse_pages(segment));
        }
    }

    /// Converts the page in which the latest step of growth ended, if that step entered the page or
    /// its segment. No add therefore converts more than one page.
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn collapse_latest_page(self) {
        let Some(last_index) = (2 * self.memory.get_split_index()).checked_sub(1) else { return };
        let (segment_index, bit) = self.geometry.segments.get_level(true).locate(last_index);
        let offset = (bit / 8) as usize;
        let address = self.memory.get_address_range(Some(segment_index)).start.wrapping_add(offset);
        let step_bytes = 2 * BUCKETS_PER_SPLIT * self.geometry.split_layout.bucket_bits / 8;
        if offset.min(address.addr() % HUGE_PAGE_BYTES) < step_bytes as usize {
            self.collapse_pages(address..address.wrapping_add(1));
        }
    }
}
