//! The granularity of expiry.

use std::time::Duration;

/// The library divides a TTL into this many ticks.
const TICKS_PER_TTL: u64 = 15;

pub fn get_tick_ms(ttl: Duration) -> u64 {
    (ttl.as_millis() as u64).div_ceil(TICKS_PER_TTL)
}
