//! The operations on the entries of whole filters: merging, shrinking and comparing.

mod transfer;

mod shrink;

mod expiring;

mod sources;

mod equality;

pub use shrink::shrink_to_fit;
pub use sources::{MergeSource, collect_sources, merge};
pub use transfer::MergeMode;
