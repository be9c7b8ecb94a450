//! A monotonic clock that counts suspended time, and its offset from the wall clock.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::SystemTime;

use super::platform::read_uptime;

const NS_PER_MS: i64 = 1_000_000;
/// The time in seconds is updated by a timer interrupt at least every 10 ms.
const MAX_SECOND_MS: u64 = 1000 + 100;

#[cfg(test)]
thread_local! {
    /// The monotonic time and the wall offset that replace the system's in this thread.
    pub static SIMULATED_CLOCKS: std::cell::Cell<Option<(u64, i64)>> = const { std::cell::Cell::new(None) };
}

fn read_uptime_ns() -> i64 {
    read_uptime().as_nanos() as i64
}

/// Returns the Unix time at which the uptime was 0, according to the wall clock's current setting.
fn read_boot_time_ns() -> i64 {
    let wall_time_ns = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos());
    (wall_time_ns.min(i64::MAX as u128) as i64).saturating_sub(read_uptime_ns())
}

/// It takes no lock, so a `fork` cannot interrupt its initialization.
#[inline]
fn get_first_boot_time_ns() -> i64 {
    const UNSET: i64 = i64::MIN;
    static TIME_NS: AtomicI64 = AtomicI64::new(UNSET);
    if TIME_NS.load(Relaxed) == UNSET {
        let _ = TIME_NS.compare_exchange(UNSET, read_boot_time_ns(), Relaxed, Relaxed);
    }
    TIME_NS.load(Relaxed)
}

/// Returns a time that equals the Unix time at its first use in the process, and never steps.
#[inline]
pub fn read_monotonic_time_ms() -> u64 {
    #[cfg(test)]
    if let Some((time_ms, _)) = SIMULATED_CLOCKS.get() {
        return time_ms;
    }
    (get_first_boot_time_ns().saturating_add(read_uptime_ns()) / NS_PER_MS).max(0) as u64
}

/// Returns how far the wall clock is ahead of [`read_monotonic_time_ms`]. It is 0 until that is set.
pub fn read_wall_offset_ms() -> i64 {
    #[cfg(test)]
    if let Some((_, offset_ms)) = SIMULATED_CLOCKS.get() {
        return offset_ms;
    }
    let offset_ns = read_boot_time_ns().saturating_sub(get_first_boot_time_ns());
    offset_ns.saturating_add(NS_PER_MS / 2).div_euclid(NS_PER_MS)
}

/// Returns a time that is not earlier than [`read_monotonic_time_ms`], and about a second later at
/// most. It reads that clock only once in each second of the wall clock, which with glibc on Linux
/// costs one load. If the wall clock steps back into that very second, the result is too early until
/// the second ends.
#[inline(always)]
#[allow(unsafe_code)]
pub fn read_monotonic_upper_bound_ms() -> u64 {
    static SECOND: AtomicU64 = AtomicU64::new(u64::MAX);
    static BOUND_MS: AtomicU64 = AtomicU64::new(0);
    #[cfg(test)]
    if let Some((time_ms, _)) = SIMULATED_CLOCKS.get() {
        return time_ms + MAX_SECOND_MS;
    }
    // SAFETY: `time` accepts a null pointer.
    let second = unsafe { libc::time(std::ptr::null_mut()) }.max(0) as u64;
    if SECOND.load(Acquire) != second {
        std::hint::cold_path();
        BOUND_MS.fetch_max(read_monotonic_time_ms() + MAX_SECOND_MS, Relaxed);
        SECOND.store(second, Release);
    }
    BOUND_MS.load(Relaxed)
}
