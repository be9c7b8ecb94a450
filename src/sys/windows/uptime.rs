//! The time since the first call, including the time that the system was suspended.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// `Instant` reads the performance counter, which also counts standby and hibernation.
#[inline]
pub fn read_uptime() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
