//! A cuckoo filter: a compact summary of a set of keys.
//!
//! A lookup answers "definitely not" or "maybe", so a filter in front of a slow store handles most
//! requests for missing keys. It grows as keys arrive and, unlike a Bloom filter, it can remove them.
//! One that is sized in advance needs 13.5 bits per key for a false-positive rate of 0.1%.
//!
//! ```
//! use cuckoo::Filter;
//!
//! let mut filter = Filter::unlimited()?;
//! filter.add_many(&["ada", "grace", "edsger"], None)?;
//! assert!(filter.contains("grace"));
//!
//! let mut reloaded = Filter::from_bytes(&filter.to_bytes()?)?;
//! reloaded.remove("grace");
//! assert_eq!(reloaded.len(), 2);
//! # Ok::<(), cuckoo::Error>(())
//! ```
//!
//! [`Options`] creates a filter that is smaller, one with another rate, or one whose keys expire.
//! [`SyncFilter`] is for threads, and [`FilterView`] answers from a buffer or a mapped file.
//! [`Builder`] sizes a filter for a stream of keys.

// Each module imports only from the groups above its own.
mod error;
mod redaction;

mod options;

mod usage;

mod alloc;

mod partitions;
mod sys;

mod sync;

mod key;

mod geometry;

mod bucket;

mod memory;

mod arch;

mod distinct;
mod overflow;

mod table;

mod access;

mod format;

mod filter;

mod io;

#[cfg(feature = "capi")]
#[doc(hidden)]
pub mod capi;
#[cfg(test)]
mod testing;

/// Runs the Rust examples of the manual as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

pub use access::{Owned, Shared, Storage, Stored};
pub use alloc::Relocator;
pub use error::{ConversionError, Corruption, Error, InvalidBatch, InvalidOption, Refusal};
pub use filter::{
    Builder, Estimate, Filter, FilterView, HeapUsage, IncrementalFilter, MergeMode, Stats,
    SyncFilter,
};
pub use io::Verify;
pub use key::{Key, PackedKeys};
pub use options::{Clock, Options};
pub use sys::set_huge_pages_enabled;
pub use usage::{KeyFormat, Normalization};
