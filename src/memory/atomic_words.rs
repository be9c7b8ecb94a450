//! The segments of a table as atomic words.
#![allow(unsafe_code)]

pub use implementation::*;

#[cfg(not(loom))]
mod implementation {
    use crate::sync::AtomicU64;
    pub use crate::sys::{get_releasable_range, release_pages};

    /// # Safety
    /// `bytes` must be aligned words that stay valid, and that only atomic accesses write, for `'a`.
    #[inline(always)]
    pub unsafe fn as_words<'a>(bytes: *mut [u8]) -> &'a [AtomicU64] {
        const { assert!(align_of::<u64>() == align_of::<AtomicU64>()) };
        // SAFETY: the caller's guarantee. The atomic has the size and the valid values of a `u64`.
        unsafe { std::slice::from_raw_parts(bytes.cast(), bytes.len() / 8) }
    }

    /// Prepares `bytes` for [`as_words`].
    pub unsafe fn share(_bytes: *mut [u8]) {}

    /// Makes `bytes` show what was written through [`as_words`].
    pub unsafe fn synchronize(_bytes: *mut [u8]) {}
}

/// The model checker's atomics do not have the layout of words, so each segment has a copy.
#[cfg(loom)]
#[cfg_attr(false, mutants::skip)] // Not compiled in the mutation build.
mod implementation {
    use std::cell::RefCell;
    use std::collections::BTreeMap;

    use crate::sync::AtomicU64;

    thread_local! {
        /// All the threads of a model run on one thread of the system.
        static COPIES: RefCell<BTreeMap<usize, &'static [AtomicU64]>> = RefCell::default();
    }

    pub unsafe fn as_words<'a>(bytes: *mut [u8]) -> &'a [AtomicU64] {
        if bytes.is_empty() { &[] } else { COPIES.with_borrow(|copies| copies[&bytes.addr()]) }
    }

    pub unsafe fn share(bytes: *mut [u8]) {
        // SAFETY: the caller owns the bytes.
        let words = unsafe { &*bytes }.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
        let words = words.map(AtomicU64::new).collect::<Vec<_>>().leak();
        COPIES.with_borrow_mut(|copies| copies.insert(bytes.addr(), words));
    }

    pub unsafe fn synchronize(bytes: *mut [u8]) {
        // SAFETY: the model checker fails the test if one of these reads races with a write.
        unsafe {
            for (index, word) in as_words(bytes).iter().enumerate() {
                bytes.cast::<u64>().add(index).write(word.unsync_load());
            }
        }
    }

    pub fn get_releasable_range(words: &[AtomicU64]) -> std::ops::Range<usize> {
        0..8 * words.len()
    }

    pub fn release_pages(words: &[AtomicU64]) {
        words.iter().for_each(|word| word.store(0, std::sync::atomic::Ordering::Relaxed));
    }
}
