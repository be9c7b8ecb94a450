//! Selecting the new lines of a batch by adding their keys.

use cuckoo::{Filter, Refusal};

use crate::commands::update::find_rejected_key;
use crate::input::Batch;

/// The index of the first key that does not fit, and the cause. No line from there on is printed.
pub type Rejection = (usize, Refusal);

/// Adds the absent keys of `batch`, and marks them in `is_new`. Some can follow the rejected key.
pub fn add_new_keys(
    filter: &mut Filter,
    batch: &Batch<'_>,
    is_new: &mut Vec<bool>,
) -> Option<Rejection> {
    is_new.resize(batch.keys.len(), false);
    let refusal = filter.add_many_if_absent(batch.keys, Some(is_new)).err()?;
    Some((find_rejected_key(filter, batch, is_new, true), refusal))
}
