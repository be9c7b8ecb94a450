//! One module for each command, or pair of related commands.

pub mod build;
pub mod inspect;
pub mod merge;
pub mod plan;
pub mod query;
pub mod uniq;
pub mod update;
