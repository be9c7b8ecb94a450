//! Every call to the operating system, and the prefetch instruction.
//!
//! `unix/` and `windows/` export the same names.

mod clock;
mod huge_page;
mod map;
mod pages;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod prefetch;
mod process;
mod threads;

#[cfg(test)]
pub use clock::SIMULATED_CLOCKS;
pub use clock::{read_monotonic_time_ms, read_monotonic_upper_bound_ms, read_wall_offset_ms};
pub use huge_page::{HUGE_PAGE_BYTES, HugePage};
pub use map::{MappedFile, map_file};
pub use pages::{
    PageAdvice, advise_page_size, collapse_pages, count_base_pages, set_huge_pages_enabled,
};
#[cfg_attr(loom, allow(unused_imports))]
pub use pages::{get_releasable_range, release_pages};
#[cfg(feature = "capi")]
pub use platform::c_runtime;
#[cfg_attr(loom, allow(unused_imports))]
pub use platform::register_fork_handlers;
pub use platform::{FileReplacement, open_for_reading, open_regular_file};
pub use prefetch::prefetch;
pub use process::generate_random_bytes;
#[cfg_attr(loom, allow(unused_imports))]
pub use process::{sleep_microseconds, yield_thread};
pub use threads::run_on_threads;
