//! The logic of the fuzz targets. `tests/fuzz_targets.rs` also runs it on seeded input.

pub mod batch;
pub mod calls;
pub mod load;
