//! The options that select and set the clock of a filter with a TTL.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use cuckoo::{Clock, Error, Filter, Options, Storage};

/// The start of the year 10000, which RFC 3339 cannot represent.
const END_OF_TIME_MS: u64 = 253_402_300_800_000;
const HEADING: &str = "Clock options";

#[derive(Clone, Copy, ValueEnum)]
enum ClockKind {
    /// Keys expire in real time
    System,
    /// Only --time and merges advance the time
    Manual,
}

#[derive(Args, Default)]
pub struct ClockOptions {
    /// The clock of a filter with a TTL [default: the saved one, or system for a new filter]
    #[arg(long, value_name = "CLOCK", value_enum, help_heading = HEADING)]
    clock: Option<ClockKind>,

    /// Start or advance a manual clock to this time, such as 2027-01-08T12:00:00Z or Unix seconds
    #[arg(long = "time", value_name = "TIME", value_parser = parse_time_ms, help_heading = HEADING)]
    time_ms: Option<u64>,
}

impl ClockOptions {
    pub fn is_default(&self) -> bool {
        self.clock.is_none() && self.time_ms.is_none()
    }

    fn get_clock(&self) -> Option<Clock> {
        self.clock.map(|kind| match kind {
            ClockKind::System => Clock::System,
            ClockKind::Manual => Clock::Manual,
        })
    }

    /// Sets the clock of a new filter. A starting time implies the manual clock.
    pub fn apply_to_options(&self, options: Options) -> Result<Options> {
        ensure!(self.is_default() || options.ttl.is_some(), "--clock and --time need --ttl");
        let clock = self.get_clock().or(self.time_ms.map(|_| Clock::Manual)).unwrap_or_default();
        Ok(Options { clock, time_ms: self.time_ms.unwrap_or(0), ..options })
    }

    /// Overrides the saved clock of `filter`, and advances its time.
    pub fn apply_to_filter<S: Storage>(&self, filter: Filter<S>) -> Result<Filter<S>> {
        let filter = match self.get_clock() {
            Some(clock) => filter.with_clock(clock),
            None => filter,
        };
        match self.time_ms.map_or(Ok(()), |time_ms| filter.set_time(time_ms)) {
            Ok(()) => Ok(filter),
            Err(Error::NotExpiring) => bail!("--time needs a filter that was created with --ttl"),
            Err(Error::SystemClock) => {
                bail!("the filter uses the system clock, so --time needs --clock manual")
            }
            Err(Error::UnsetClock { time_ms }) => bail!(
                "keys were added while the manual clock was unset, so they would all expire at {}: \
                 build the filter again with --time",
                format_time(time_ms)
            ),
            Err(error) => Err(error.into()),
        }
    }
}

fn parse_time_ms(text: &str) -> Result<u64, &'static str> {
    let elapsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_rfc3339_weak(text)
            .ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok()),
    };
    // Rounding removes the representation error of a float.
    elapsed
        .and_then(|elapsed| u64::try_from((elapsed.as_micros() + 500) / 1000).ok())
        .filter(|&time_ms| time_ms < END_OF_TIME_MS)
        .ok_or(
            "expected a UTC time in the years 1970 to 9999, such as 2027-01-08T12:00:00Z, \
             or a Unix time in seconds",
        )
}

pub fn format_time(time_ms: u64) -> String {
    if time_ms >= END_OF_TIME_MS {
        return format!("{time_ms} ms after the Unix epoch");
    }
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(time_ms)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_dates_or_unix_seconds() {
        let texts = ["1800000000.001", "2027-01-15T08:00:00.001Z", "2027-01-15 08:00:00.001"];
        assert_eq!(texts.map(parse_time_ms), [Ok(1_800_000_000_001); 3]);
        for text in ["-1", "nan", "inf", "", "1800000000000", "2027-01-15T08:00:00+02:00"] {
            assert!(parse_time_ms(text).is_err(), "{text}");
        }
        assert_eq!(format_time(END_OF_TIME_MS - 1), "9999-12-31T23:59:59.999Z");
        assert_eq!(format_time(END_OF_TIME_MS), "253402300800000 ms after the Unix epoch");
    }
}
