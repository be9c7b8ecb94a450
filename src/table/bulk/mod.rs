//! The operations on ranges of buckets: scanning, sweeping, splitting, and filling an empty table.

mod load;
mod region;
mod scan;
mod split;
mod sweep;

pub use scan::{MAX_CHUNK_LEN, Selection};
pub use split::PreparedSplit;
