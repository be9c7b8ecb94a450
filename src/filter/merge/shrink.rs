//! Shrinking a filter that has grown.

use super::transfer::Transfer;
use crate::access::{ExclusiveAccess, Metadata, Owned, ScanExtent};
use crate::error::InsertError;
use crate::filter::context::FilterContext;
use crate::filter::write::InsertOptions;
use crate::filter::write::sweep;
use crate::filter::write::{Consolidation, count_surplus, sample_table};
use crate::overflow::Counters;
use crate::table::{DuplicateRule, Table};

/// Releases the unused capacity of the table and of the counters.
pub fn shrink_to_fit(
    context: &FilterContext,
    access: &mut impl ExclusiveAccess,
) -> Result<(), InsertError> {
    let FilterContext { parameters, clock, .. } = context;
    if parameters.is_expiring() {
        sweep(parameters, access, clock.read_time_ms());
    }
    if !shrink(context, access, parameters.max_fold)?
        && let Some(counters) =
            Counters::copy_from(access.get_snapshot().counters, parameters.get_entry_id_bits())?
    {
        access.replace_counters(counters);
    }
    Ok(())
}

/// Moves the entries to the smallest table that holds them, at `max_fold` at most. Returns whether
/// that is smaller than the current table.
pub fn shrink(
    context: &FilterContext,
    access: &mut impl ExclusiveAccess,
    max_fold: u32,
) -> Result<bool, InsertError> {
    let parameters = &context.parameters;
    let snapshot = access.get_snapshot();
    let (fold, used_slot_count) =
        (snapshot.table.geometry.get_fold(), snapshot.metadata.used_slot_count);
    if fold >= max_fold {
        return Ok(false);
    }
    let has_repeats = !snapshot.counters.is_empty()
        || parameters.proves_repeats(used_slot_count, sample_table(parameters, access));
    let surplus_count =
        if has_repeats { count_surplus(parameters, access, ScanExtent::WholeTable) } else { 0 };
    let smaller_fold =
        parameters.get_fold_for(used_slot_count.saturating_sub(surplus_count)).min(max_fold);
    if smaller_fold <= fold {
        return Ok(false);
    }
    // With the surplus copies already in its counters, the new table takes each entry once.
    let counters = match has_repeats {
        true => Some(Consolidation::prepare(parameters, access)?.into_counters()),
        false => None,
    };
    let metadata = Metadata { used_slot_count: 0, ..access.get_snapshot().metadata };
    let mut smaller = Owned::new(Table::allocate(parameters, smaller_fold)?, counters, metadata);
    let rule = match parameters.is_expiring() {
        true => DuplicateRule::expiring(metadata.sweep_tick, true),
        false => DuplicateRule::skip_if(has_repeats),
    };
    let options = InsertOptions { rule, is_transfer: true };
    match Transfer::new(context, &mut smaller).add_table(access.get_snapshot().table, options) {
        Ok(()) if smaller.get_snapshot().table.geometry.get_fold() > fold => {
            access.replace_contents(smaller.into_contents())?;
            Ok(true)
        }
        Ok(()) | Err(InsertError::FULL) => Ok(false),
        Err(error) => Err(error),
    }
}
