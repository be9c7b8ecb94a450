//! Durations, times and clocks as Python values.

use std::time::Duration;

use cuckoo::{Clock, Filter, Storage};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDateTime, PyDelta};

use crate::errors::{MAX_QUOTED_CHARS, get_type_name};

/// Converts a `timedelta` or a number of seconds.
pub fn extract_ttl(value: &Bound<'_, PyAny>) -> PyResult<Duration> {
    let seconds = match value.is_instance_of::<PyDelta>() {
        true => value.call_method0("total_seconds")?,
        false => value.clone(),
    };
    let seconds = extract_seconds(&seconds, "ttl", "timedelta")?;
    match Duration::try_from_secs_f64(seconds) {
        Ok(ttl) if seconds > 0.0 => Ok(round_to_microseconds(ttl).max(Duration::from_nanos(1))),
        _ => Err(PyValueError::new_err(format!(
            "ttl is {seconds} seconds, but must be positive and less than 2**64"
        ))),
    }
}

/// Converts a `datetime` or a Unix time in seconds to Unix milliseconds, rounded down.
pub fn extract_time_ms(value: &Bound<'_, PyAny>) -> PyResult<u64> {
    let seconds = match value.is_instance_of::<PyDateTime>() {
        true => value.call_method0("timestamp")?,
        false => value.clone(),
    };
    let seconds = extract_seconds(&seconds, "time", "datetime")?;
    let time = Duration::try_from_secs_f64(seconds).map(round_to_microseconds);
    time.ok().and_then(|time| time.as_millis().try_into().ok()).ok_or_else(|| {
        PyValueError::new_err(format!("time is {seconds}, which is not a Unix time in seconds"))
    })
}

fn extract_seconds(value: &Bound<'_, PyAny>, name: &str, other_type: &str) -> PyResult<f64> {
    // NumPy converts a timedelta64 or a datetime64 to a float without regard to its unit.
    let kind =
        value.getattr_opt("dtype")?.map(|dtype| dtype.getattr("kind")?.extract()).transpose()?;
    let is_number =
        !value.is_instance_of::<PyBool>() && matches!(kind, None | Some('i' | 'u' | 'f'));
    if is_number && let Ok(seconds) = value.extract() {
        return Ok(seconds);
    }
    let type_name = get_type_name(value)?;
    Err(PyTypeError::new_err(format!(
        "{name} must be a number of seconds or a {other_type}, not {type_name}"
    )))
}

/// Removes the representation error of a float, which would otherwise change the millisecond.
fn round_to_microseconds(duration: Duration) -> Duration {
    let microseconds = (duration.subsec_nanos() + 500) / 1000;
    Duration::from_secs(duration.as_secs())
        .saturating_add(Duration::from_micros(microseconds.into()))
}

pub fn parse_clock(name: Option<&str>) -> PyResult<Option<Clock>> {
    let Some(name) = name else { return Ok(None) };
    match [Clock::System, Clock::Manual].into_iter().find(|&it| get_clock_name(it) == name) {
        Some(clock) => Ok(Some(clock)),
        None => Err(PyValueError::new_err(format!(
            "clock is \"{name:.MAX_QUOTED_CHARS$}\", but must be \"system\" or \"manual\""
        ))),
    }
}

/// Returns `filter` with `clock`, or with its saved clock if that is `None`.
pub fn override_clock<S: Storage>(filter: Filter<S>, clock: Option<Clock>) -> Filter<S> {
    match clock {
        Some(clock) => filter.with_clock(clock),
        None => filter,
    }
}

pub fn get_clock_name(clock: Clock) -> &'static str {
    match clock {
        Clock::System => "system",
        Clock::Manual => "manual",
    }
}
