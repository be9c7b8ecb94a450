//! The methods that choose and set a filter's clock.

use super::types::Filter;
use crate::access::Storage;
use crate::error::Error;
use crate::options::Clock;

impl<S: Storage> Filter<S> {
    /// Returns the same filter with another source of time. With [`Clock::Manual`], a filter that
    /// was just opened starts at its saved time. It has no effect on a filter without a TTL.
    #[must_use]
    pub fn with_clock(mut self, clock: Clock) -> Self {
        self.context.clock.source = clock;
        self
    }

    /// Returns the same filter with its time advanced to `time_ms`.
    pub(crate) fn with_time(self, time_ms: u64) -> Self {
        self.context.clock.advance_to(time_ms);
        self
    }

    /// Advances a [`Clock::Manual`] to `unix_ms`. An earlier time than the current one has no effect.
    ///
    /// It fails if the filter has no TTL, or uses the system clock.
    pub fn set_time(&self, unix_ms: u64) -> Result<(), Error> {
        self.context.parameters.require_expiring()?;
        (self.context.clock.source == Clock::Manual).ok_or(Error::SystemClock)?;
        self.context.clock.advance_to(unix_ms);
        Ok(())
    }
}
