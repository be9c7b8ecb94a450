//! The time of filters whose items expire, and `CF.SWEEP`.
//!
//! A filter's time is part of its bytes, so only `CF.SWEEP key time` advances it. A primary executes
//! and replicates that command before a write, and a replicated write never reads the clock.

use cuckoo::Filter;

use crate::arguments::{MAX_INTEGER, parse_integer};
use crate::failure::Failure;
use crate::host::{Arg, Call, Reply};
use crate::value::FilterKey;

pub fn sweep_filter(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let requested_time_ms = match args {
        [] => MAX_INTEGER,
        [time] => parse_integer("time", time, 0..=MAX_INTEGER)?,
        _ => return Err(Failure::Syntax),
    };
    let server = call.get_server();
    let time_ms = match args {
        [_] if server.is_replicated_command() => requested_time_ms,
        _ => requested_time_ms.min(server.read_time_ms()),
    };
    let filter = &mut key.get_filter_mut()?.ok_or(Failure::NotFound)?.filter;
    let old_len = filter.len();
    sweep_at(filter, time_ms)?;
    replicate_sweep(call, filter.stats().time_ms);
    Ok(Reply::Integer(old_len - filter.len()))
}

/// Returns the time of a lookup, if the filter's items expire.
#[inline(always)]
pub fn read_lookup_time(call: &Call<'_>, filter: &Filter) -> Option<u64> {
    filter.get_ttl().map(|_| call.get_server().read_time_ms())
}

/// Returns the time to which a write must first advance the filter, if there is one.
#[inline(always)]
pub fn read_write_time(call: &Call<'_>, filter: &Filter) -> Option<u64> {
    read_lookup_time(call, filter).filter(|_| !call.get_server().is_replicated_command())
}

/// Prepares a loaded file for the server's clock. It fails if only that change of clock would expire
/// every item.
pub fn switch_to_server_clock(call: &Call<'_>, filter: Filter) -> Result<Filter, Failure> {
    // Setting time 0 changes nothing, whereas reading the statistics would advance a system clock.
    let has_manual_clock = filter.set_time(0).is_ok();
    let filter = filter.with_supplied_system_clock();
    if let (Some(ttl), Some(server_time_ms)) = (filter.get_ttl(), read_write_time(call, &filter)) {
        let file_time_ms = filter.stats().time_ms;
        // Format version 2 does not record the clock, but only a manual one reads 0.
        if (has_manual_clock || file_time_ms == 0)
            && u128::from(server_time_ms.saturating_sub(file_time_ms)) > ttl.as_millis()
            && !filter.is_empty()
        {
            return Err(Failure::ManualClockBehind { file_time_ms, server_time_ms });
        }
    }
    Ok(filter)
}

pub fn sweep_at(filter: &mut Filter, time_ms: u64) -> Result<(), Failure> {
    filter.set_time(time_ms)?;
    Ok(filter.sweep_expired()?)
}

pub fn replicate_sweep(call: &Call<'_>, time_ms: u64) {
    call.replicate_as(c"CF.SWEEP", [time_ms.to_string().as_bytes()]);
}
