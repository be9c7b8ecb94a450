//! Tests that run the real binary.

mod compression;
#[cfg(target_os = "linux")]
mod delivery;
mod files;
mod filters;
mod manual;
mod remedies;
mod streams;
mod tables;
mod text;
mod usage;
mod workspace;
