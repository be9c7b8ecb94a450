//! Windows.

mod backup;
#[cfg(feature = "capi")]
pub mod c_runtime;
mod file;
mod memory;
mod paths;
mod permissions;
mod replace;
mod thread;
mod uptime;

pub use file::{open_for_reading, open_regular_file};
pub use memory::{discard_pages, get_page_size};
pub use replace::FileReplacement;
pub use thread::{NativeThread, register_fork_handlers};
pub use uptime::read_uptime;
