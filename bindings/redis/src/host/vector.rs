//! Vectors whose length a client chooses. A failed allocation is an error, and does not abort.

use std::collections::TryReserveError;

pub fn allocate_vec<T>(capacity: usize) -> Result<Vec<T>, TryReserveError> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(capacity)?;
    Ok(vector)
}

pub fn allocate_filled_vec<T: Copy>(value: T, len: usize) -> Result<Vec<T>, TryReserveError> {
    let mut vector = allocate_vec(len)?;
    vector.resize(len, value);
    Ok(vector)
}
