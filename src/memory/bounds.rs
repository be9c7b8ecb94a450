//! The bounds check on every access to a table.

use std::ops::Range;

/// Returns `start..start + count`, which must be within `0..len`. Indexing with the result costs
/// one comparison, where indexing with a plain range costs two.
#[inline(always)]
#[allow(unsafe_code)]
pub fn get_checked_range(len: usize, start: usize, count: usize) -> Range<usize> {
    assert!(len >= count && start <= len - count);
    let end = start.wrapping_add(count);
    // SAFETY: both conditions follow from the assertion.
    unsafe {
        std::hint::assert_unchecked(start <= end);
        std::hint::assert_unchecked(end <= len);
    }
    start..end
}

#[cfg(test)]
mod tests {
    use super::get_checked_range;

    #[test]
    fn a_range_past_the_end_panics() {
        assert_eq!(get_checked_range(24, 16, 8), 16..24);
        for (len, start) in [(24, 17), (7, 0), (24, usize::MAX)] {
            assert!(std::panic::catch_unwind(|| get_checked_range(len, start, 8)).is_err());
        }
    }
}
