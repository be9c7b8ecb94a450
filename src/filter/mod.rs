//! The public filter types, and the policies above a single table.

mod clock;
mod marks;

mod context;
mod types;

mod batch;
mod lookup;
mod merge;
mod write;

mod api;
mod builder;
mod create;
mod estimate;
mod heap;
#[cfg(test)]
#[cfg(loom)]
mod loom_tests;
mod settings;
mod stats;

pub use builder::Builder;
pub use estimate::Estimate;
pub use heap::HeapUsage;
pub use merge::MergeMode;
pub use stats::Stats;
pub use types::{Filter, FilterView, IncrementalFilter, SyncFilter};
#[cfg(feature = "capi")]
pub use {merge::MergeSource, write::InsertOptions};
