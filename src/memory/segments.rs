//! The memory of one table: a single allocation, or a directory of segments.
//!
//! Unshared, thread-safe and mapped filters all use this type, so one build of an operation can read
//! any of them.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};

use super::buffer::TableBuffer;
use crate::alloc::{self, Relocator};
use crate::error::AllocationError;

const EMPTY: *mut [u8] =
    ptr::slice_from_raw_parts_mut(NonNull::<u64>::dangling().as_ptr().cast(), 0);

/// An entry of a directory. Through a shared reference it can only change from empty to its final
/// value, so a reader never pairs a length with another segment's address.
struct Segment {
    start: AtomicPtr<u8>,
    len: AtomicUsize,
}

impl Segment {
    fn new(bytes: *mut [u8]) -> Self {
        Self { start: AtomicPtr::new(bytes.cast()), len: bytes.len().into() }
    }

    #[inline(always)]
    fn load(&self) -> *mut [u8] {
        let len = self.len.load(Acquire);
        ptr::slice_from_raw_parts_mut(self.start.load(Relaxed), len)
    }

    /// Like [`Self::load`], but the compiler can reorder and merge its loads.
    ///
    /// # Safety
    /// No other thread may publish this entry concurrently.
    #[inline(always)]
    unsafe fn read(&self) -> *mut [u8] {
        // SAFETY: the caller excludes concurrent stores.
        unsafe { ptr::slice_from_raw_parts_mut(*self.start.as_ptr(), *self.len.as_ptr()) }
    }
}

/// Every segment is valid for reading for as long as the value exists. An owned one came from a
/// [`TableBuffer`]. If any segment is not owned, nothing gets `&mut` access to its bytes.
pub struct TableBytes {
    /// The segment of a table that has no directory.
    only_segment: Segment,
    directory: Vec<Segment>,
    split_index: AtomicU32,
    /// The segments with a lower index are owned.
    owned_count: u32,
    owned_bytes: AtomicUsize,
}

impl TableBytes {
    /// Returns memory in which every segment is empty. Without a directory, it has one segment.
    pub fn new(directory_len: usize) -> Result<Self, AllocationError> {
        let mut directory = alloc::allocate_vec(directory_len)?;
        directory.resize_with(directory_len, || Segment::new(EMPTY));
        Ok(Self {
            only_segment: Segment::new(EMPTY),
            directory,
            split_index: 0.into(),
            owned_count: u32::MAX,
            owned_bytes: 0.into(),
        })
    }

    /// Returns memory that borrows `segments`, each of which comes with its index.
    ///
    /// # Safety
    /// The segments must outlive the result, and only shared references to it may be used.
    pub unsafe fn borrow<'a>(
        directory_len: usize,
        segments: impl Iterator<Item = (usize, &'a [u8])>,
    ) -> Result<Self, AllocationError> {
        let mut memory = Self::new(directory_len)?;
        memory.owned_count = 0;
        segments.for_each(|(index, bytes)| {
            _ = memory.swap_pointer(index, ptr::from_ref(bytes).cast_mut())
        });
        Ok(memory)
    }

    pub fn count_segments(&self) -> usize {
        self.directory.len().max(1)
    }

    #[inline(always)]
    pub fn load_split_index(&self) -> u32 {
        self.split_index.load(Relaxed)
    }

    pub fn store_split_index(&self, split_index: u32) {
        self.split_index.store(split_index, Relaxed);
    }

    #[inline(always)]
    fn get_entry(&self, index: Option<u32>) -> &Segment {
        let Some(index) = index else { return &self.only_segment };
        let only_segment = std::slice::from_ref(&self.only_segment);
        &select_unpredictable(self.directory.is_empty(), only_segment, &self.directory)
            [index as usize]
    }

    #[inline(always)]
    pub(super) fn get_pointer(&self, index: Option<u32>) -> *mut [u8] {
        match index {
            // SAFETY: only the entries of a directory are published.
            None => unsafe { self.only_segment.read() },
            Some(_) => self.get_entry(index).load(),
        }
    }

    #[inline(always)]
    pub fn get_segment(&self, index: Option<u32>) -> &[u8] {
        // SAFETY: the segment is valid. `SeqlockMemory` lends `self` only while no thread writes or
        // publishes.
        unsafe { &*self.get_entry(index).read() }
    }

    #[inline(always)]
    pub fn get_segment_mut(&mut self, index: Option<u32>) -> &mut [u8] {
        // SAFETY: `&mut self` is available only while every segment is owned.
        unsafe { &mut *self.get_entry(index).read() }
    }

    fn swap_pointer(&mut self, index: usize, bytes: *mut [u8]) -> *mut [u8] {
        let entry = self.directory.get_mut(index).unwrap_or(&mut self.only_segment);
        std::mem::replace(entry, Segment::new(bytes)).load()
    }

    /// Makes `buffer` the segment at `index`, which must be an owned one. Returns the previous one.
    pub fn replace_segment(&mut self, index: usize, buffer: TableBuffer) -> TableBuffer {
        assert!(index < self.count_segments() && index < self.owned_count as usize);
        *self.owned_bytes.get_mut() += buffer.len();
        let previous = self.swap_pointer(index, into_raw(buffer));
        *self.owned_bytes.get_mut() -= previous.len();
        let words = ptr::slice_from_raw_parts_mut(previous.cast::<u64>(), previous.len() / 8);
        // SAFETY: the segment is owned, so it is empty or came from `into_raw`. Nothing points to it now.
        TableBuffer::from_words(unsafe { Box::from_raw(words) }.into_vec())
    }

    pub fn take_segment(&mut self, index: usize) -> TableBuffer {
        self.replace_segment(index, TableBuffer::default())
    }

    /// Gives up the ownership of the segments from `index`, which must be empty.
    pub(super) fn borrow_from_index(&mut self, index: usize) {
        self.owned_count = index as u32;
    }

    /// Empties the segments that are not owned, and permits owning them.
    pub(super) fn forget_borrowed_segments(&mut self) {
        let owned_count = std::mem::replace(&mut self.owned_count, u32::MAX) as usize;
        (owned_count..self.count_segments()).for_each(|index| _ = self.swap_pointer(index, EMPTY));
    }

    /// Fills an empty entry of the directory while other threads read others.
    ///
    /// # Safety
    /// No other thread may call this concurrently. For an owned index, `bytes` must come from
    /// [`into_raw`]. For any other, it must outlive every use of `self`.
    pub(super) unsafe fn publish_segment(&self, index: usize, bytes: *mut [u8]) {
        let segment = &self.directory[index];
        assert_eq!(segment.len.load(Relaxed), 0);
        segment.start.store(bytes.cast(), Relaxed);
        segment.len.store(bytes.len(), Release);
        if index < self.owned_count as usize {
            self.owned_bytes.fetch_add(bytes.len(), Relaxed);
        }
    }

    /// Returns the indices of the owned segments.
    pub(super) fn get_owned_indices(&self) -> std::ops::Range<usize> {
        0..self.count_segments().min(self.owned_count as usize)
    }

    /// Returns the size of the directory and of the owned segments.
    #[inline]
    pub fn get_heap_bytes(&self) -> usize {
        size_of_val(&*self.directory) + self.owned_bytes.load(Relaxed)
    }

    pub fn relocate(&mut self, relocator: &mut impl Relocator) {
        if !self.directory.is_empty() {
            relocator.relocate_vec(&mut self.directory);
        }
        for index in self.get_owned_indices() {
            if !self.get_segment(Some(index as u32)).is_empty() {
                let mut buffer = self.take_segment(index);
                buffer.relocate(relocator);
                self.replace_segment(index, buffer);
            }
        }
    }
}

impl Drop for TableBytes {
    fn drop(&mut self) {
        self.get_owned_indices().for_each(|index| drop(self.take_segment(index)));
    }
}

/// A buffer has no unused capacity, so this does not reallocate.
pub(super) fn into_raw(buffer: TableBuffer) -> *mut [u8] {
    let words = Box::into_raw(buffer.into_words().into_boxed_slice());
    ptr::slice_from_raw_parts_mut(words.cast(), 8 * words.len())
}
