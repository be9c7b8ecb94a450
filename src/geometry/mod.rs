//! The dimensions of a table, and where entries are stored in it.

mod addressing;
mod collisions;
mod growth;
mod parameters;
mod segments;
mod sizing;
mod ticks;

pub use addressing::{Addressing, Candidate, CandidatePair};
pub use collisions::Sample;
pub use growth::{BUCKETS_PER_SPLIT, SPLIT_ALIGNMENT};
pub use parameters::{FilterParameters, TableSize, has_wide_slots};
pub use segments::{Extent, SegmentMap};
pub use sizing::{BucketClass, MAX_FINGERPRINT_BITS, MIN_FINGERPRINT_BITS};
pub use ticks::{
    MAX_TIME_MS, STAMP_BITS, STAMP_COUNT, StampWindow, count_ticks_between, get_stamp,
};
