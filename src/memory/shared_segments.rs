//! The segments of a table that threads share.
//!
//! A late reader can be inside any segment that was ever in use, so none is freed or moved before
//! the value is dropped. An unused segment releases its pages, and is filled again when it is needed.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::atomic_words;
use super::buffer::TableBuffer;
use super::segments::{TableBytes, into_raw};
use crate::error::AllocationError;
use crate::sync::{AtomicU64, fence};

pub struct SharedSegments {
    bytes: TableBytes,
    /// The readers' copy of the split index, which publishes the buckets that a split wrote.
    split_index: AtomicU64,
}

impl SharedSegments {
    /// The segments from the index `owned_count` on belong to the next table.
    ///
    /// Without a directory, it moves the only segment out of `source`, unless it fails.
    pub fn new(
        directory_len: usize,
        owned_count: usize,
        source: Option<&mut TableBytes>,
    ) -> Result<Self, AllocationError> {
        let mut bytes = TableBytes::new(directory_len)?;
        if let (0, Some(source)) = (directory_len, source) {
            bytes.replace_segment(0, source.take_segment(0));
            // SAFETY: `bytes` owns the segment.
            unsafe { atomic_words::share(bytes.get_pointer(None)) };
        }
        bytes.borrow_from_index(owned_count);
        Ok(Self { bytes, split_index: AtomicU64::new(0) })
    }

    /// Returns the memory without the segments that it does not own.
    pub fn into_bytes(mut self) -> TableBytes {
        self.bytes.forget_borrowed_segments();
        // SAFETY: `self` is owned, so no other thread has it.
        unsafe { self.as_bytes() };
        self.bytes
    }

    /// # Safety
    /// No thread may write to the table while the result is in use.
    pub unsafe fn as_bytes(&self) -> &TableBytes {
        for index in 0..self.bytes.count_segments() as u32 {
            // SAFETY: the caller excludes writers.
            unsafe { atomic_words::synchronize(self.bytes.get_pointer(Some(index))) };
        }
        &self.bytes
    }

    #[inline(always)]
    pub fn get_address_range(&self, index: Option<u32>) -> Range<*const u8> {
        let bytes = self.bytes.get_pointer(index);
        bytes.cast_const().cast()..bytes.cast::<u8>().wrapping_add(bytes.len()).cast_const()
    }

    #[inline(always)]
    pub fn get_words(&self, index: Option<u32>) -> &[AtomicU64] {
        // SAFETY: every segment came from a buffer of words, and outlives `self`.
        unsafe { atomic_words::as_words(self.bytes.get_pointer(index)) }
    }

    pub fn has_segment(&self, index: usize) -> bool {
        !self.get_words(Some(index as u32)).is_empty()
    }

    #[inline(always)]
    pub fn get_split_index(&self) -> u32 {
        self.split_index.load(Acquire) as u32
    }

    pub fn set_split_index(&self, split_index: u32) {
        self.bytes.store_split_index(split_index);
        self.split_index.store(split_index.into(), Release);
    }

    /// Gives an owned segment the contents of `buffer`, without locking. A reader of an earlier
    /// table can see any mix of old and new words.
    ///
    /// # Safety
    /// No other thread may be in this method or in [`Self::link_segment`].
    pub unsafe fn store_segment(&self, index: usize, buffer: TableBuffer) {
        const WORDS_PER_CHUNK: usize = 1 << 19;
        assert!(self.bytes.get_owned_indices().contains(&index));
        if !self.has_segment(index) {
            let bytes = into_raw(buffer);
            // SAFETY: the caller excludes other writers, and the index is an owned one.
            return unsafe {
                atomic_words::share(bytes);
                self.bytes.publish_segment(index, bytes);
            };
        }
        let mut source = TableBytes::new(0).expect("there is no directory to allocate");
        source.replace_segment(0, buffer);
        let source = Self::new(0, 1, Some(&mut source)).expect("there is no directory to allocate");
        // A late reader that sees one of these words must also see that its table was replaced.
        fence(Release);
        let chunks = self.get_words(Some(index as u32)).chunks(WORDS_PER_CHUNK);
        for (words, new_words) in chunks.zip(source.get_words(None).chunks(WORDS_PER_CHUNK)) {
            words
                .iter()
                .zip(new_words)
                .for_each(|(word, new)| word.store(new.load(Relaxed), Relaxed));
            // This limits the peak memory.
            atomic_words::release_pages(new_words);
        }
    }

    /// Makes segment `owner_index` of `owner` available at `index`, unless it already is.
    ///
    /// # Safety
    /// As for [`Self::store_segment`]. `owner` must also outlive every use of `self` but its drop and
    /// [`Self::into_bytes`].
    pub unsafe fn link_segment(&self, index: usize, owner: &Self, owner_index: usize) {
        assert!(!self.bytes.get_owned_indices().contains(&index));
        if !self.has_segment(index) {
            // SAFETY: the caller's guarantees.
            unsafe {
                self.bytes.publish_segment(index, owner.bytes.get_pointer(Some(owner_index as u32)))
            };
        }
    }

    /// Empties a segment without locking.
    pub fn clear_segment(&self, index: usize) {
        self.get_words(Some(index as u32)).iter().for_each(|word| word.store(0, Relaxed));
    }

    /// Releases the pages of a segment that has left use, and that late readers can still be reading.
    pub fn release_segment(&self, index: usize) {
        // A reader that loads a zero from here must also see that the table has changed.
        fence(SeqCst);
        atomic_words::release_pages(self.get_words(Some(index as u32)));
    }

    /// Returns the size of the directory and the owned segments, without the pages that were released
    /// from the segments outside `used_segments`.
    pub fn get_heap_bytes(&self, used_segments: Range<usize>) -> usize {
        let released =
            self.bytes.get_owned_indices().filter(|index| !used_segments.contains(index));
        let released = released.map(|index| self.get_words(Some(index as u32)));
        let released_bytes: usize =
            released.map(|it| atomic_words::get_releasable_range(it).len()).sum();
        self.bytes.get_heap_bytes().saturating_sub(released_bytes)
    }
}
