//! The memory that holds a table's buckets: unsynchronized bytes, or atomic words under seqlocks.

mod bounds;
mod buffer;
mod location;

mod bucket_memory;
mod segments;

mod atomic_words;
mod bytes;

mod shared_segments;

mod seqlock;

mod table_memory;

pub use bounds::get_checked_range;
pub use bucket_memory::{BucketMemory, BucketSnapshot, BucketUpdate};
pub use buffer::TableBuffer;
pub use location::Location;
pub use segments::TableBytes;
pub use seqlock::SeqlockMemory;
pub use shared_segments::SharedSegments;
pub use table_memory::{MemoryKind, TableMemory};
