//! Overflow counters, which hold the copies of repeated keys outside the table.
//!
//! A counter maps an entry id to the number of copies beyond those in the table. The ids are split
//! by their high bits into 16 shards, and each shard into partitions. A partition is a sorted array
//! of packed records, which omit the high bits.

mod counters;
mod partition;
mod records;
mod shard;
mod shared;
#[cfg(test)]
mod tests;
mod view;

pub use counters::Counters;
pub use records::{PADDING_BYTES, RecordFormat, Records};
pub use shard::CounterShard;
pub use shared::SharedCounters;
pub use view::{CounterSummary, CounterView};
