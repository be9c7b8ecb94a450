//! The distinct keys of a stream, each kept as 128 bits of hash.
//!
//! A key's *hash* is the one that addresses the table, and its *check* is a second hash that tells
//! keys with equal hashes apart. The top bits of the hash select one of a fixed number of
//! *partitions*. Every step keeps the keys of a partition in the order of their first occurrence, so
//! the result depends neither on threads nor on how the stream was split.

mod buffer;
mod collector;
mod deduplicate;
mod integer_keys;
mod key_set;
mod segment;

pub use collector::{DistinctHashes, KeyCollector};
pub use segment::{PARTITION_COUNT, PartitionedHashes};
