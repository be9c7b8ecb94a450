//! The three ways to hold a filter's contents: owned, shared between threads, or stored and
//! read-only. The traits let the filter's logic be written once for all of them.

mod contents;
mod owned;
mod page_trigger;
mod scan_cache;
mod shared;
mod shared_tables;
mod stored;
mod traits;
mod writer;

pub use contents::{Checksums, Metadata, Snapshot, SnapshotGuard};
pub use owned::Owned;
pub use shared::Shared;
pub use stored::{Stored, StoredBytes, StoredDescription};
pub use traits::Storage;
pub(crate) use traits::{ExclusiveAccess, ReadAccess, WriteAccess};
pub use writer::Writer;
