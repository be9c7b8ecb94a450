//! The time of one filter handle, which never decreases.
//!
//! A system clock is an offset from the monotonic clock. The wall clock only measures how long the
//! filter was closed.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI64, AtomicU64};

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
    /// The difference between a system clock's time and the monotonic time.
    offset_ms: AtomicI64,
    /// See [`Usage::clock_lag_ms`]. This is the value at the last synchronization.
    lag_ms: AtomicU64,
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
    /// A system clock needs [`Self::synchronize`] or [`Self::follow`] before its first use.
    pub fn new(&Usage { clock, start_time_ms, time_ms, clock_lag_ms, .. }: &Usage) -> Self {
        Self {
            time_ms: time_ms.into(),
            offset_ms: 0.into(),
            lag_ms: clock_lag_ms.into(),
            start_time_ms,
            source: clock,
            saved_source: clock,
        }
    }

    /// Makes a system clock run from the wall time less its lag, or from its own time if that is later.
    pub fn synchronize(&self) {
        let own_offset_ms =
            self.get_observed_time_ms().wrapping_sub(sys::read_monotonic_time_ms()).cast_signed();
        let offset_ms =
            sys::read_wall_offset_ms().saturating_sub_unsigned(self.lag_ms.load(Relaxed));
        self.offset_ms.store(offset_ms.max(own_offset_ms), Relaxed);
    }

    /// Makes this clock run like `other`.
    pub fn follow(&mut self, other: &Self) {
        (self.source, self.offset_ms) = (other.source, other.offset_ms.load(Relaxed).into());
    }

    /// Returns the lag to save. It never decreases, or else one run with a slow wall clock would make
    /// the next run expire every key.
    pub fn read_lag_ms(&self) -> u64 {
        let lag_ms = self.lag_ms.load(Relaxed);
        match (self.source, self.saved_source) {
            (Clock::System, _) => {
                let offset_ms = self.offset_ms.load(Relaxed);
                lag_ms.max(sys::read_wall_offset_ms().saturating_sub(offset_ms).max(0) as u64)
            }
            (Clock::Manual, Clock::System) => lag_ms,
            (Clock::Manual, Clock::Manual) => 0,
        }
    }

    /// Returns the latest observed time, without reading the system clock.
    #[inline(always)]
    pub fn get_observed_time_ms(&self) -> u64 {
        self.time_ms.load(Acquire)
    }

    #[inline]
    pub fn read_time_ms(&self) -> u64 {
        match self.source {
            Clock::System => self.observe(sys::read_monotonic_time_ms()),
            Clock::Manual => self.get_observed_time_ms(),
        }
    }

    /// Returns the time at a reading of the monotonic clock, so that several clocks can share one.
    #[inline]
    pub fn observe(&self, monotonic_time_ms: u64) -> u64 {
        match self.source {
            Clock::System => self.advance_to(self.add_offset(monotonic_time_ms)),
            Clock::Manual => self.get_observed_time_ms(),
        }
    }

    #[inline(always)]
    fn add_offset(&self, monotonic_time_ms: u64) -> u64 {
        monotonic_time_ms.saturating_add_signed(self.offset_ms.load(Relaxed))
    }

    /// Whether the current time is before `deadline_ms`. Only a near deadline needs the exact time.
    #[inline(always)]
    pub fn is_before(&self, deadline_ms: u64) -> bool {
        self.get_observed_time_ms() < deadline_ms
            && (self.source == Clock::Manual
                || self.add_offset(sys::read_monotonic_upper_bound_ms()) < deadline_ms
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

    /// Returns a manual clock to its start, and a system clock to the wall time.
    pub fn reset(&self) {
        self.lag_ms.store(0, Relaxed);
        if self.source == Clock::System {
            self.offset_ms.store(sys::read_wall_offset_ms(), Relaxed);
        }
        let time_ms = if self.source == Clock::Manual { self.start_time_ms } else { 0 };
        self.time_ms.store(time_ms, Release);
    }
}

#[cfg(all(test, not(loom)))]
mod tests;
