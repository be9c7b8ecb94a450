//! `CF.MERGE`, `CF.MERGESUM` and `CF.MERGEUNION`.

use cuckoo::{Error, Filter, MergeMode};

use super::expiry::{read_write_time, replicate_sweep, sweep_at};
use crate::failure::Failure;
use crate::host::{Arg, Call, Reply, allocate_vec};
use crate::limits;
use crate::metadata::InfoMetadata;
use crate::ticks::get_tick_ms;
use crate::value::{FilterKey, LoadedFilter, Value};

/// A final `UNION` is the keyword, unless it is the only source. A static key specification cannot
/// exclude it, so the server checks its hash slot and permissions as if it were a key.
pub fn merge_filters(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    match args {
        [source_names @ .., last] if !source_names.is_empty() && last.is_keyword("UNION") => {
            merge_by_union(call, key, source_names)
        }
        source_names => merge_by_sum(call, key, source_names),
    }
}

pub fn merge_by_sum(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    source_names: &[Arg],
) -> Result<Reply, Failure> {
    merge_sources(call, key, source_names, MergeMode::Sum)
}

pub fn merge_by_union(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    source_names: &[Arg],
) -> Result<Reply, Failure> {
    merge_sources(call, key, source_names, MergeMode::Union)
}

fn merge_sources(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    source_names: &[Arg],
    mode: MergeMode,
) -> Result<Reply, Failure> {
    let destination = key.get_filter()?;
    let sweep_time_ms = destination.and_then(|loaded| read_write_time(call, &loaded.filter));
    let merged = call.read_other_keys(source_names, |values: &[Option<&Value>]| {
        let mut sources = allocate_vec(values.len())?;
        for value in values {
            sources.push(value.ok_or(Failure::SourceNotFound)?.as_loaded()?);
        }
        build_merged(call, destination, &sources, mode, sweep_time_ms)
    })?;
    match key.get_filter_mut()? {
        Some(destination) => destination.filter = merged.filter,
        None => key.set_value(Value::Loaded(merged))?,
    }
    if let Some(time_ms) = sweep_time_ms {
        replicate_sweep(call, time_ms);
    }
    call.replicate();
    Ok(Reply::Ok)
}

/// Works on a copy. A failed merge in place would change the destination's bytes, but not a replica's.
fn build_merged(
    call: &Call<'_>,
    destination: Option<&LoadedFilter>,
    sources: &[&LoadedFilter],
    mode: MergeMode,
    sweep_time_ms: Option<u64>,
) -> Result<LoadedFilter, Failure> {
    let server = call.get_server();
    let template = destination.or(sources.first().copied()).ok_or(Failure::SourceNotFound)?;
    for source in sources {
        template.filter.check_mergeable(&source.filter)?;
        check_source_time(call, &source.filter)?;
    }
    let filter = limits::build_merged_filter(server, || {
        let copy = if destination.is_some() { Filter::try_clone } else { Filter::new_like };
        let mut filter = copy(&template.filter)?;
        sweep_time_ms.map_or(Ok(()), |time_ms| sweep_at(&mut filter, time_ms))?;
        filter.merge_many(sources.iter().map(|source| &source.filter), mode)?;
        Ok(filter)
    })?;
    let metadata = InfoMetadata { deleted_count: 0, ..template.metadata };
    Ok(LoadedFilter { filter, metadata, upload: None, omits_empty_dump: false })
}

/// The destination advances to its sources' time, so a source from the future would expire its items.
fn check_source_time(call: &Call<'_>, source: &Filter) -> Result<(), Error> {
    let (Some(ttl), Some(system_time_ms)) = (source.get_ttl(), read_write_time(call, source))
    else {
        return Ok(());
    };
    let tick_ms = get_tick_ms(ttl);
    let source_time_ms = source.stats().time_ms;
    (source_time_ms.saturating_sub(system_time_ms) <= tick_ms).ok_or(Error::SourceTimeAhead {
        source_time_ms,
        system_time_ms,
        tick_ms,
    })
}
