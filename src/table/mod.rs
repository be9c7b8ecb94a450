//! The operations on one table.
//!
//! Each is an [`dispatch::Operation`], written once and generic over the codec, the table's shape, the
//! bucket memory and the instruction set. The file that defines it also adds its method to [`TableRef`] or
//! [`TableMut`].

mod geometry;

mod locator;
mod view;

mod huge_pages;

mod bucket_pair;
mod dispatch;

mod batch;
mod bulk;
mod single;
#[cfg(test)]
mod tests;

pub use batch::{BatchInsertOptions, DeferredKeys, EntryChunk, MIN_BATCH_SIZE};
pub use bucket_pair::{DuplicateRule, InsertOutcome};
pub use bulk::{MAX_CHUNK_LEN, PreparedSplit, Selection};
pub use geometry::TableGeometry;
pub use single::{ExtendedQueue, SearchQueue};
#[cfg(all(test, loom))]
pub use tests::list_entries;
pub use view::{Table, TableMut, TableRef};
