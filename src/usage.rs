//! The facts that a filter records about how it is used. They are saved with it.

use crate::options::{Clock, Options};

/// How a filter's keys were converted to bytes. No lookup depends on it: it tells other programs,
/// such as the `cuckoo` command, how to convert theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyFormat {
    /// No key has been added, or the filter was saved in format version 1 or 2.
    #[default]
    Unknown = 0,
    /// Strings or other bytes.
    Bytes = 1,
    /// Integers, each as eight little-endian bytes.
    Integer = 2,
    /// Bytes that were decoded from hexadecimal text.
    Hex = 3,
    /// Keys that consist of several parts.
    Composite = 4,
}

impl KeyFormat {
    pub(crate) fn from_code(code: u64) -> Option<Self> {
        let formats = [Self::Unknown, Self::Bytes, Self::Integer, Self::Hex, Self::Composite];
        formats.into_iter().find(|&format| format as u64 == code)
    }
}

/// The changes that a program made to text before it used that text as keys. The library only
/// records them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Normalization {
    /// Whether leading and trailing whitespace was removed.
    pub is_trimmed: bool,
    /// Whether the keys are in Unicode Normalization Form C.
    pub is_nfc: bool,
}

impl Normalization {
    pub(crate) fn to_bits(self) -> u8 {
        u8::from(self.is_trimmed) | u8::from(self.is_nfc) << 1
    }

    /// Returns `None` if a bit is unknown.
    pub(crate) fn from_bits(bits: u8) -> Option<Self> {
        let normalization = Self { is_trimmed: bits & 1 != 0, is_nfc: bits & 2 != 0 };
        (normalization.to_bits() == bits).then_some(normalization)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The kind of clock that a reader of the saved filter uses.
    pub clock: Clock,
    /// The time to which `clear` resets a manual clock.
    pub start_time_ms: u64,
    /// The latest time that an expiring filter has observed.
    pub time_ms: u64,
    /// How far the filter's time is behind the wall clock, because that has stepped forward.
    pub clock_lag_ms: u64,
    /// It is `None` until the first add.
    pub key_format: Option<KeyFormat>,
    pub normalization: Option<Normalization>,
    /// Whether add-if-absent or a union has been used.
    pub is_removal_unsafe: bool,
    pub allows_unsafe_removal: bool,
}

impl Usage {
    pub fn from_options(options: &Options) -> Self {
        let time_ms = if options.ttl.is_some() { options.time_ms } else { 0 };
        Self {
            clock: options.clock,
            start_time_ms: time_ms,
            time_ms,
            allows_unsafe_removal: options.allow_unsafe_removal,
            ..Self::default()
        }
    }

    /// Returns the part that an empty filter with the same settings inherits.
    pub fn without_keys(self) -> Self {
        Self { key_format: None, normalization: None, is_removal_unsafe: false, ..self }
    }
}
