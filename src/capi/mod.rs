//! The C API. It only translates, and `include/cuckoo.h` is generated from its items and comments.
//!
//! Each exported function is `unsafe` for one reason: it trusts its pointers to be NULL or valid as
//! the header requires. That is also the safety argument for each `unsafe` block in it, which only
//! passes those pointers to [`pointers`] or [`handle`].
#![allow(unsafe_code, non_camel_case_types)]
#![allow(clippy::missing_safety_doc, reason = "the header's conventions are the contract")]

mod batch_keys;
mod batches;
mod boundary;
mod expiry;
mod handle;
mod keys;
mod last_error;
mod lifetime;
mod messages;
mod pointers;
mod storage;
mod streams;
#[cfg(test)]
mod tests;
mod types;
mod whole_filter;

pub use batches::*;
pub use expiry::*;
pub use handle::cuckoo_filter;
pub use keys::*;
pub use lifetime::*;
pub use messages::*;
pub use storage::*;
pub use types::*;
pub use whole_filter::*;
