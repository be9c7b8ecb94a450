//! Batches of keys: reading them from any iterable, and returning one result per key.

mod arrow;
mod arrow_type;
mod column;
mod fixed_width;
mod integers;
mod objects;
mod reader;
mod results;

pub use column::Chunk;
pub use reader::{Batch, Validation};
pub use results::{ResultColumn, Results, convert_results};
