//! `CF.EXISTS`, `CF.MEXISTS`, `CF.COUNT` and `CF.DEL`.

use cuckoo::{Error, Filter};

use super::expiry::read_lookup_time;
use crate::arguments::get_single_argument;
use crate::failure::Failure;
use crate::host::{Arg, Call, Reply, allocate_filled_vec};
use crate::value::FilterKey;

/// No item can have been added to a key that is missing or has another type.
#[inline(always)]
fn get_filter_for_lookup<'k>(key: &'k FilterKey<'_>) -> Result<Option<&'k Filter>, Failure> {
    match key.get_filter() {
        Err(Failure::WrongType) => Ok(None),
        result => Ok(result?.map(|loaded| &loaded.filter)),
    }
}

pub fn look_up_item(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let item = get_single_argument(args)?;
    let contains_item = |filter: &Filter| match read_lookup_time(call, filter) {
        Some(time_ms) => filter.contains_at(item, time_ms),
        None => filter.contains(item),
    };
    Ok(Reply::Bool(get_filter_for_lookup(key)?.is_some_and(contains_item)))
}

pub fn look_up_items(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    items: &[Arg],
) -> Result<Reply, Failure> {
    let mut found = allocate_filled_vec(false, items.len())?;
    if let Some(filter) = get_filter_for_lookup(key)? {
        match read_lookup_time(call, filter) {
            Some(time_ms) => filter.contains_many_at(items, time_ms, &mut found),
            None => filter.contains_many(items, &mut found),
        }
    }
    Ok(Reply::Bools(found))
}

pub fn count_item(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let item = get_single_argument(args)?;
    let count_copies = |filter: &Filter| match read_lookup_time(call, filter) {
        Some(time_ms) => filter.contains_at(item, time_ms).into(),
        None => filter.count(item).into(),
    };
    Ok(Reply::Integer(get_filter_for_lookup(key)?.map_or(0, count_copies)))
}

pub fn delete_item(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    let item = get_single_argument(args)?;
    let loaded = key.get_filter_mut()?.ok_or(Failure::DeleteTargetNotFound)?;
    let filter = &mut loaded.filter;
    let is_removed = match filter.try_remove(item) {
        // Release 1.1.0 accepted deletes after a union, and a replay must repeat them.
        Err(Error::UnsafeRemoval) if call.get_server().is_replicated_command() => {
            filter.set_allow_unsafe_removal(true);
            let result = filter.try_remove(item);
            filter.set_allow_unsafe_removal(false);
            result
        }
        result => result,
    }?;
    if is_removed {
        loaded.metadata.deleted_count = loaded.metadata.deleted_count.saturating_add(1);
        call.replicate();
    }
    Ok(Reply::Bool(is_removed))
}
