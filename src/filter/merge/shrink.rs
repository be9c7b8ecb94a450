//! Shrinking a filter that has grown.

use super::transfer::Transfer;
use crate::access::{ExclusiveAccess, Metadata, Owned};
use crate::error::InsertError;
use crate::filter::context::FilterContext;
use crate::filter::write::{InsertOptions, sweep};
use crate::geometry::TableSize;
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
    if !shrink(context, access, parameters.get_initial_size())?
        && let Some(counters) =
            Counters::copy_from(access.get_snapshot().counters, parameters.get_entry_id_bits())?
    {
        access.replace_counters(counters);
    }
    Ok(())
}

/// Moves the entries to the smallest table that holds them, and that has at least `min_size`.
/// Returns whether that is smaller than the current table.
pub fn shrink(
    context: &FilterContext,
    access: &mut impl ExclusiveAccess,
    min_size: TableSize,
) -> Result<bool, InsertError> {
    let (parameters, snapshot) = (&context.parameters, access.get_snapshot());
    let (size, metadata) = (snapshot.table.get_size(), snapshot.metadata);
    let smaller_size = parameters.get_size_for(metadata.used_slot_count).max(min_size);
    if smaller_size >= size {
        return Ok(false);
    }
    let counters = Counters::copy_from(snapshot.counters, parameters.get_entry_id_bits())?;
    let table = Table::allocate(parameters, smaller_size)?;
    let mut smaller = Owned::new(table, counters, Metadata { used_slot_count: 0, ..metadata });
    let rule = match snapshot.table.geometry.has_stamps {
        true => DuplicateRule::expiring(metadata.sweep_tick, true),
        false => DuplicateRule::Store,
    };
    let options = InsertOptions { rule, is_transfer: true };
    match Transfer::new(context, &mut smaller).add_table(snapshot.table, options) {
        Ok(()) if smaller.get_snapshot().table.get_size() < size => {
            access.replace_contents(parameters, smaller.into_contents())?;
            Ok(true)
        }
        Ok(()) | Err(InsertError::FULL) => Ok(false),
        Err(error) => Err(error),
    }
}
