//! Tests that run the real binary.

mod files;
mod filters;
mod manual;
mod streams;
mod tables;
mod text;
mod workspace;
