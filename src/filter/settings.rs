//! The methods that change how a filter is used: its clock, its key format and its removal guard.

use super::clock::check_first_time;
use super::types::Filter;
use crate::access::Storage;
use crate::error::Error;
use crate::options::Clock;
use crate::usage::{KeyFormat, Normalization};

impl<S: Storage> Filter<S> {
    /// Returns the same filter with another source of time, instead of the one that it was created
    /// or saved with. It has no effect on a filter without a TTL.
    #[must_use]
    pub fn with_clock(mut self, clock: Clock) -> Self {
        if self.context.clock.source == Clock::Manual && self.context.parameters.is_expiring() {
            self.context.clock.synchronize();
        }
        (self.context.clock.source, self.context.clock.saved_source) = (clock, clock);
        self
    }

    /// Returns the same filter with a manual clock that is saved as the system clock. That suits a
    /// server that sets the time from its own clock, and whose files other programs read.
    #[must_use]
    pub fn with_supplied_system_clock(mut self) -> Self {
        (self.context.clock.source, self.context.clock.saved_source) =
            (Clock::Manual, Clock::System);
        self
    }

    /// Advances a [`Clock::Manual`] to `unix_ms`. An earlier time than the current one has no effect.
    ///
    /// It fails if the filter has no TTL, or uses the system clock. It fails with
    /// [`Error::UnsetClock`] if keys were added at time 0, and `unix_ms` is over ten years later.
    pub fn set_time(&self, unix_ms: u64) -> Result<(), Error> {
        let clock = &self.context.clock;
        self.context.parameters.require_expiring()?;
        (clock.source == Clock::Manual).ok_or(Error::SystemClock)?;
        check_first_time(clock, unix_ms, || !self.is_empty())?;
        clock.advance_to(unix_ms);
        Ok(())
    }

    /// Sets whether keys can be removed after add-if-absent or a union, although that can lose
    /// other keys. The setting is saved with the filter.
    pub fn set_allow_unsafe_removal(&self, is_allowed: bool) {
        self.context.marks.set_allows_unsafe_removal(is_allowed);
    }

    /// Records how keys are converted to bytes, instead of the format that the first add implies.
    pub fn set_key_format(&self, format: KeyFormat, normalization: Option<Normalization>) {
        self.context.marks.set_key_format(format, normalization);
    }
}
