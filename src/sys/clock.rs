//! The system's wall clock, in Unix milliseconds.

use std::time::SystemTime;

/// The time in seconds is truncated, and is updated by a timer interrupt at least every 10 ms.
const MAX_COARSE_LAG_MS: u64 = 1000 + 100;

#[inline]
pub fn read_time_ms() -> u64 {
    SystemTime::UNIX_EPOCH
        .elapsed()
        .map_or(0, |time| time.as_secs() * 1000 + u64::from(time.subsec_millis()))
}

/// Returns a time that is not earlier than [`read_time_ms`], and about a second later at most. With
/// glibc on Linux it costs one load from the vDSO's page, which is many times faster.
#[inline(always)]
#[allow(unsafe_code)]
pub fn read_time_upper_bound_ms() -> u64 {
    // SAFETY: `time` accepts a null pointer.
    let seconds = unsafe { libc::time(std::ptr::null_mut()) };
    seconds.max(0) as u64 * 1000 + MAX_COARSE_LAG_MS
}
