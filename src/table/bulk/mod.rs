//! The operations on ranges of buckets: scanning, sweeping, resizing, and filling an empty table.

mod load;
mod region;
mod resize;
mod scan;
mod sweep;

pub use resize::Doubling;
pub use scan::{MAX_CHUNK_LEN, Selection};
