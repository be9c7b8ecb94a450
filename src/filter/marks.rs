//! The key format and the removal flags of one filter handle.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU16};

use crate::usage::{KeyFormat, Normalization, Usage};

/// Each byte of `Marks::key_format` has this bit if it holds a value.
const IS_RECORDED: u8 = 0x80;
const IS_REMOVAL_UNSAFE: u8 = 1;
const ALLOWS_UNSAFE_REMOVAL: u8 = 2;

/// They guard no memory, so they need no ordering. A write changes them only if they differ, which
/// keeps their cache line shared between threads.
#[derive(Default)]
pub struct Marks {
    /// The format in the low byte, and the normalization in the high one.
    key_format: AtomicU16,
    removal_flags: AtomicU8,
}

impl Marks {
    pub fn new(usage: &Usage) -> Self {
        let marks = Self::default();
        marks.inherit(usage);
        marks.set_allows_unsafe_removal(usage.allows_unsafe_removal);
        marks
    }

    /// Returns the marks, and the default for the other fields.
    pub fn get_usage(&self) -> Usage {
        let bytes = self.key_format.load(Relaxed).to_le_bytes();
        let [format, normalization] = bytes.map(|byte| byte.checked_sub(IS_RECORDED));
        let removal_flags = self.removal_flags.load(Relaxed);
        Usage {
            key_format: format.and_then(|code| KeyFormat::from_code(code.into())),
            normalization: normalization.and_then(Normalization::from_bits),
            is_removal_unsafe: removal_flags & IS_REMOVAL_UNSAFE != 0,
            allows_unsafe_removal: removal_flags & ALLOWS_UNSAFE_REMOVAL != 0,
            ..Usage::default()
        }
    }

    /// Takes the marks that come with the keys of another filter.
    pub fn inherit(&self, source: &Usage) {
        if let Some(format) = source.key_format {
            self.set_first_key_format(format, source.normalization);
        }
        if source.is_removal_unsafe {
            self.mark_removal_unsafe();
        }
    }

    /// Forgets the marks that came with the keys.
    pub fn clear(&self) {
        self.key_format.store(0, Relaxed);
        self.removal_flags.fetch_and(!IS_REMOVAL_UNSAFE, Relaxed);
    }

    /// Records the format of an add, if it is the first.
    #[inline(always)]
    pub fn record_key_format(&self, format: KeyFormat) {
        if self.key_format.load(Relaxed) == 0 {
            std::hint::cold_path();
            self.set_first_key_format(format, None);
        }
    }

    #[inline(always)]
    fn set_first_key_format(&self, format: KeyFormat, normalization: Option<Normalization>) {
        let value = encode_key_format(format, normalization);
        let _ = self.key_format.compare_exchange(0, value, Relaxed, Relaxed);
    }

    pub fn set_key_format(&self, format: KeyFormat, normalization: Option<Normalization>) {
        self.key_format.store(encode_key_format(format, normalization), Relaxed);
    }

    #[inline(always)]
    pub fn is_removal_unsafe(&self) -> bool {
        self.removal_flags.load(Relaxed) & IS_REMOVAL_UNSAFE != 0
    }

    #[inline(always)]
    pub fn mark_removal_unsafe(&self) {
        if !self.is_removal_unsafe() {
            std::hint::cold_path();
            self.removal_flags.fetch_or(IS_REMOVAL_UNSAFE, Relaxed);
        }
    }

    pub fn set_allows_unsafe_removal(&self, is_allowed: bool) {
        let flag = if is_allowed { ALLOWS_UNSAFE_REMOVAL } else { 0 };
        self.removal_flags.update(Relaxed, Relaxed, |flags| flags & !ALLOWS_UNSAFE_REMOVAL | flag);
    }

    #[inline(always)]
    pub fn forbids_removal(&self) -> bool {
        self.removal_flags.load(Relaxed) == IS_REMOVAL_UNSAFE
    }
}

#[inline(always)]
fn encode_key_format(format: KeyFormat, normalization: Option<Normalization>) -> u16 {
    let normalization = normalization.map_or(0, |it| IS_RECORDED | it.to_bits());
    u16::from_le_bytes([IS_RECORDED | format as u8, normalization])
}
