//! The operations on one entry, and the eviction search that frees a slot for it.

mod eviction;
mod operations;
mod search_queue;
#[cfg(test)]
mod tests;

pub(super) use eviction::move_along_path;
pub use search_queue::{ExtendedQueue, SearchQueue};
