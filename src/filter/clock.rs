//! The time of one filter handle, which never decreases.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::error::Error;
use crate::geometry::MAX_TIME_MS;
use crate::options::Clock;
use crate::sys;
use crate::usage::Usage;

const TEN_YEARS_MS: u64 = 3653 * 24 * 3_600_000;

pub struct HandleClock {
    /// The latest time that the handle has observed. A thread that reads a time also sees the adds
    /// that preceded it.
    time_ms: AtomicU64,
    pub start_time_ms: u64,
    pub source: Clock,
    /// The source that a reader of the saved filter uses.
    pub saved_source: Clock,
}

/// Fails if advancing `clock` to `time_ms` would expire keys only because the clock was never set.
pub fn check_first_time(
    clock: &HandleClock,
    time_ms: u64,
    has_keys: impl FnOnce() -> bool,
) -> Result<(), Error> {
    let is_unset = clock.saved_source == Clock::Manual && clock.get_observed_time_ms() == 0;
    (!(is_unset && time_ms > TEN_YEARS_MS && has_keys())).ok_or(Error::UnsetClock { time_ms })
}

impl HandleClock {
    pub fn new(&Usage { clock, start_time_ms, time_ms, .. }: &Usage) -> Self {
        Self { time_ms: time_ms.into(), start_time_ms, source: clock, saved_source: clock }
    }

    /// Returns the latest observed time, without reading the system clock.
    #[inline(always)]
    pub fn get_observed_time_ms(&self) -> u64 {
        self.time_ms.load(Acquire)
    }

    #[inline]
    pub fn read_time_ms(&self) -> u64 {
        match self.source {
            Clock::System => self.advance_to(sys::read_time_ms()),
            Clock::Manual => self.get_observed_time_ms(),
        }
    }

    /// Whether the current time is before `deadline_ms`. Only a near deadline needs the exact time.
    #[inline(always)]
    pub fn is_before(&self, deadline_ms: u64) -> bool {
        self.get_observed_time_ms() < deadline_ms
            && (self.source == Clock::Manual
                || sys::read_time_upper_bound_ms() < deadline_ms
                || self.read_time_ms() < deadline_ms)
    }

    /// Returns the new time, which is the later of the two.
    #[inline]
    pub fn advance_to(&self, time_ms: u64) -> u64 {
        let time_ms = time_ms.min(MAX_TIME_MS);
        // Writing only when the time changes keeps the cache line shared between readers.
        match self.get_observed_time_ms() {
            observed if observed >= time_ms => observed,
            _ => self.time_ms.fetch_max(time_ms, AcqRel).max(time_ms),
        }
    }

    pub fn reset(&self) {
        let time_ms = if self.source == Clock::Manual { self.start_time_ms } else { 0 };
        self.time_ms.store(time_ms, Release);
    }
}
