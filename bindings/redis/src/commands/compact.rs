//! `CF.COMPACT`.

use super::expiry::{read_write_time, replicate_sweep, sweep_at};
use crate::failure::Failure;
use crate::host::{Arg, Call, Reply};
use crate::value::FilterKey;

/// No memory limit applies, because the temporary copy is smaller than the filter that it replaces.
pub fn compact_filter(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    _: &[Arg],
) -> Result<Reply, Failure> {
    let filter = &mut key.get_filter_mut()?.ok_or(Failure::CompactTargetNotFound)?.filter;
    if let Some(time_ms) = read_write_time(call, filter) {
        sweep_at(filter, time_ms)?;
        replicate_sweep(call, time_ms);
    }
    filter.shrink_to_fit()?;
    call.replicate();
    Ok(Reply::Ok)
}
