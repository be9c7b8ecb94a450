//! The time arithmetic of expiring filters.
//!
//! Time is divided into ticks, counted from the Unix epoch. A slot's *stamp* is the last tick in
//! which its entry is live, modulo 16. Every stamp in a table stands for one of the 16 ticks from
//! that table's *sweep tick*, the tick in which its expired entries were last removed.

use super::parameters::FilterParameters;
use crate::error::Error;

pub const STAMP_BITS: u32 = 4;
pub const STAMP_COUNT: u32 = 1 << STAMP_BITS;
/// An entry lives through the rest of its own tick and at most this many more.
const TICKS_PER_TTL: u64 = STAMP_COUNT as u64 - 1;

/// A later time is treated as this one. A deadline saturates at `u64::MAX`, which thus never passes.
pub const MAX_TIME_MS: u64 = i64::MAX as u64;

/// Which of a table's stamps have expired at some time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StampWindow {
    /// The stamp of the sweep tick.
    pub first_stamp: u32,
    /// The number of stamps from `first_stamp` that have expired, from 0 to 16.
    pub expired_count: u32,
}

impl StampWindow {
    pub fn new(sweep_tick: u64, current_tick: u64) -> Self {
        let expired_count = current_tick.saturating_sub(sweep_tick).min(STAMP_COUNT.into()) as u32;
        Self { first_stamp: get_stamp(sweep_tick), expired_count }
    }

    pub fn is_live(self, stamp: u32) -> bool {
        count_ticks_between(self.first_stamp, stamp) >= self.expired_count
    }
}

#[inline(always)]
pub fn get_stamp(tick: u64) -> u32 {
    tick as u32 % STAMP_COUNT
}

/// Returns how many ticks after the one with `first_stamp` the next one with `stamp` is.
#[inline(always)]
pub fn count_ticks_between(first_stamp: u32, stamp: u32) -> u32 {
    stamp.wrapping_sub(first_stamp) % STAMP_COUNT
}

/// Returns how many keys a filter must hold at once. With a TTL, that is the number of live keys if
/// `capacity` are added per TTL at a steady rate.
pub fn get_live_key_count(capacity: u64, ttl_ms: u64) -> u64 {
    if ttl_ms == 0 {
        return capacity;
    }
    // This is a fifteenth of the capacity, or more if the tick was rounded up.
    let tick_ms = ttl_ms.div_ceil(TICKS_PER_TTL);
    let keys_per_tick = (u128::from(capacity) * u128::from(tick_ms)).div_ceil(ttl_ms.into());
    capacity.saturating_add(keys_per_tick as u64)
}

pub fn get_stamp_bits(ttl_ms: u64) -> u32 {
    if ttl_ms == 0 { 0 } else { STAMP_BITS }
}

impl FilterParameters {
    #[inline(always)]
    pub fn is_expiring(&self) -> bool {
        self.ttl_ms != 0
    }

    pub fn require_expiring(&self) -> Result<(), Error> {
        self.is_expiring().ok_or(Error::NotExpiring)
    }

    pub fn get_stamp_bits(&self) -> u32 {
        get_stamp_bits(self.ttl_ms)
    }

    /// Returns the number of distinct keys that the filter holds without growing.
    pub fn get_live_capacity(&self) -> u64 {
        get_live_key_count(self.capacity, self.ttl_ms)
    }

    /// Returns the number of distinct keys that the filter holds at full size.
    pub fn get_max_live_capacity(&self) -> u64 {
        get_live_key_count(self.max_capacity, self.ttl_ms)
    }

    #[inline(always)]
    pub fn get_tick_ms(&self) -> u64 {
        self.ttl_ms.div_ceil(TICKS_PER_TTL)
    }

    /// The filter must be expiring.
    #[inline(always)]
    pub fn get_tick(&self, time_ms: u64) -> u64 {
        time_ms / self.get_tick_ms()
    }

    /// Returns `time_ms`, or the start of `sweep_tick` if that is later. A filter's own time can
    /// precede its sweep tick in the child of a `fork` that interrupted a merge.
    #[inline(always)]
    pub fn clamp_time_ms(&self, time_ms: u64, sweep_tick: u64) -> u64 {
        time_ms.max(sweep_tick * self.get_tick_ms())
    }

    /// For each stamp that is live at `from_ms`, returns the one with the same remaining lifetime at
    /// `to_ms`. It rounds up, but not beyond the stamp of a new key, because no later one exists.
    pub fn convert_stamps(&self, from_ms: u64, to_ms: u64) -> [u32; STAMP_COUNT as usize] {
        let (tick_ms, to_tick) = (self.get_tick_ms(), self.get_tick(to_ms));
        let is_rounded_up = to_ms % tick_ms > from_ms % tick_ms;
        let last_tick = self.get_tick(to_ms.saturating_add(self.ttl_ms));
        std::array::from_fn(|stamp| {
            let tick_count = count_ticks_between(get_stamp(self.get_tick(from_ms)), stamp as u32);
            get_stamp((to_tick + u64::from(tick_count) + u64::from(is_rounded_up)).min(last_tick))
        })
    }

    /// Returns the first time at which an entry with `stamp` has expired.
    #[inline(always)]
    pub fn get_deadline_ms(&self, sweep_tick: u64, stamp: u32) -> u64 {
        let tick_count = count_ticks_between(get_stamp(sweep_tick), stamp) + 1;
        sweep_tick.saturating_add(tick_count.into()).saturating_mul(self.get_tick_ms())
    }
}
