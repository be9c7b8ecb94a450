//! `CF.EXISTS`, `CF.MEXISTS`, `CF.COUNT` and `CF.DEL`.

use cuckoo::Filter;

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
        result => Ok(result?.map(|loaded| &*loaded.filter)),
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
    let is_removed = loaded.filter.try_remove(item)?;
    if is_removed {
        loaded.metadata.deleted_count = loaded.metadata.deleted_count.saturating_add(1);
        call.replicate();
    }
    Ok(Reply::Bool(is_removed))
}
