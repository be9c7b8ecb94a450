//! The operations on a batch of keys, which process blocks of them with vector instructions.

mod block;
mod entry_chunk;
mod eviction;
mod insert;
mod lookup;
mod pipeline;
mod remove;

pub use block::MIN_BATCH_SIZE;
pub use entry_chunk::EntryChunk;
pub use insert::{BatchInsertOptions, DeferredKeys};
