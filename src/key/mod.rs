//! Keys, their hashing, and batches of them.

mod batch;
mod entry;
mod hash_keys;
mod packed;
mod types;

pub use batch::{BatchSource, KeyBatch};
pub use entry::{Entry, EntryHasher, hash_key, reduce_to_range};
pub use hash_keys::{HashKeys, SharedKeys};
pub use packed::PackedKeys;
pub use types::Key;
