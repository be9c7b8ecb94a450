//! The time since the system started, including the time that it was suspended.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// On Linux, `CLOCK_MONOTONIC` stops during a suspend. On macOS it does not.
const CLOCK: ClockId = std::cfg_select! {
    target_os = "linux" => { ClockId::Boottime }
    _ => { ClockId::Monotonic }
};

#[inline]
pub fn read_uptime() -> Duration {
    clock_gettime(CLOCK).try_into().unwrap_or_default()
}
