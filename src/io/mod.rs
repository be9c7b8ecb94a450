//! Serializing and opening filters. A buffer, a stream and a file hold the same bytes.

mod chunks;
mod file;
mod read;
mod view;
mod write;

pub use view::Verify;

/// The most bytes that one read or write transfers. They are still in cache for the checksum.
const CHUNK_SIZE: usize = 256 << 10;
