//! The checksums of a filter's sections, and the verification of mapped and viewed filters.

use xxhash_rust::xxh3::Xxh3Default;

use super::counters::{CounterSection, CounterValidator};
use crate::access::{Checksums, Snapshot};
use crate::error::Corruption;
use crate::geometry::FilterParameters;
use crate::overflow::CounterView;

/// A mapped or viewed filter keeps its stored checksums, so that damage never gets valid ones.
pub fn get_checksums(parameters: &FilterParameters, snapshot: &Snapshot<'_>) -> Checksums {
    snapshot.stored_checksums.unwrap_or_else(|| compute_checksums(parameters, snapshot))
}

fn compute_checksums(parameters: &FilterParameters, snapshot: &Snapshot<'_>) -> Checksums {
    let section = CounterSection::new(parameters, snapshot.counters.summarize());
    let counters =
        if snapshot.counters.is_empty() { 0 } else { section.compute_checksum(snapshot.counters) };
    let mut hasher = Xxh3Default::new();
    snapshot.table.iterate_bytes().for_each(|bytes| hasher.update(bytes));
    Checksums { table: hasher.digest(), counters }
}

/// Checks a mapped or viewed filter as loading would. Any other filter passes.
pub fn verify_snapshot(
    parameters: &FilterParameters,
    snapshot: &Snapshot<'_>,
) -> Result<(), Corruption> {
    let Some(expected) = snapshot.stored_checksums else { return Ok(()) };
    compare_checksums(compute_checksums(parameters, snapshot), expected)?;
    let CounterView::Serialized(records, summary) = snapshot.counters else { return Ok(()) };
    let section = CounterSection::new(parameters, summary);
    let mut validator = CounterValidator::new(section);
    records.iterate_from(0).for_each(|(id, count)| _ = validator.check_record(id, count));
    validator.finish(&records.bytes[records.bytes.len() - section.get_padding_bytes()..])
}

pub fn compare_checksums(actual: Checksums, expected: Checksums) -> Result<(), Corruption> {
    (actual.table == expected.table).ok_or(Corruption::TableChecksum)?;
    (actual.counters == expected.counters).ok_or(Corruption::CounterChecksum)
}
