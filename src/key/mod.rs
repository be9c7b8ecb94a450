//! Keys, their hashing, and batches of them.

mod batch;
mod entry;
mod hasher;
mod packed;
mod types;

pub use batch::{BatchSource, KeyBatch, Keys};
pub use entry::Entry;
pub use hasher::{EntrySpace, HashFunction, HashKeys, SharedKeys, reduce_to_range};
pub use packed::PackedKeys;
pub use types::Key;
