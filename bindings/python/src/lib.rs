//! The native part of the Python package `cuckoo`. It converts values, and has no filter logic.

// Each module imports only from the groups above its own.
mod buffer;
mod callbacks;
mod errors;
mod gil;

mod memory;
mod time;

mod capsule;
mod key;
mod options;
mod stats;

mod batch;

mod handle;

mod calls;

mod operations;
mod storage;

mod filter;

#[pyo3::pymodule(name = "_native", gil_used = false)]
mod native {
    #[pymodule_export]
    use super::{batch::ResultColumn, filter::Filter};

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "Python's convention")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
