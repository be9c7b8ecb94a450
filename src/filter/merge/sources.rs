//! Merging filters: locking them, and choosing between an in-place merge and a rebuild.

use super::expiring;
use super::shrink::shrink;
use super::transfer::{MergeMode, Transfer};
use crate::access::{ExclusiveAccess, Owned, Snapshot, SnapshotGuard, Storage, WriteAccess};
use crate::error::{AllocationError, Error, InsertError};
use crate::filter::context::FilterContext;
use crate::filter::types::Filter;
use crate::geometry::FilterParameters;
use crate::key::KeyBatch;
use crate::table::{MAX_CHUNK_LEN, Selection};
use crate::{alloc, format};

/// Sources with more entries than this fraction of the target's slots pay for a copy of the target.
const MAX_IN_PLACE_DIVISOR: u64 = 8;

/// A filter with any kind of storage.
pub trait MergeSource {
    fn get_context(&self) -> &FilterContext;
    fn get_lock_rank(&self) -> usize;
    fn block_writers(&self) -> SnapshotGuard<'_>;
}

impl<S: Storage> MergeSource for Filter<S> {
    fn get_context(&self) -> &FilterContext {
        &self.context
    }

    /// A call that locks several filters takes them in ascending rank, which prevents deadlock.
    fn get_lock_rank(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    fn block_writers(&self) -> SnapshotGuard<'_> {
        self.storage.block_writers()
    }
}

/// Merges all of `sources` into `target`, or none. A source that is `None`, or that has the rank
/// `target_rank`, is the target itself.
pub fn merge(
    context: &FilterContext,
    target: &mut impl WriteAccess,
    target_rank: usize,
    sources: &[Option<&dyn MergeSource>],
    mode: MergeMode,
) -> Result<(), Error> {
    let FilterContext { parameters, clock, .. } = context;
    let mut others = alloc::allocate_vec(sources.len())?;
    others.extend(
        sources.iter().flatten().copied().filter(|source| source.get_lock_rank() != target_rank),
    );
    others
        .iter()
        .try_for_each(|source| parameters.check_compatible(&source.get_context().parameters))?;
    let includes_target = others.len() < sources.len();
    others.sort_unstable_by_key(|source| source.get_lock_rank());
    others.dedup_by_key(|source| source.get_lock_rank());

    let (earlier, later) =
        others.split_at(others.partition_point(|source| source.get_lock_rank() < target_rank));
    let mut guards = alloc::allocate_vec(others.len())?;
    guards.extend(earlier.iter().map(|source| source.block_writers()));
    target.with_exclusive(|target| {
        guards.extend(later.iter().map(|source| source.block_writers()));
        let original = target.get_snapshot();
        let target_copy =
            includes_target.then(|| Owned::copy_from(parameters, &original)).transpose()?;
        let get_snapshot = |source: &Option<&dyn MergeSource>| {
            let rank = source.map_or(target_rank, MergeSource::get_lock_rank);
            match others.binary_search_by_key(&rank, |other| other.get_lock_rank()) {
                Ok(index) => guards[index].get_snapshot(),
                Err(_) => target_copy.as_ref().expect("the source is the target").get_snapshot(),
            }
        };
        let verify_sources = || {
            let mut sources = others.iter().zip(&guards);
            sources.try_for_each(|(source, guard)| {
                format::verify_snapshot(&source.get_context().parameters, &guard.get_snapshot())
            })
        };
        // Another process can overwrite a mapped source at any time, so it is also verified after use.
        verify_sources()?;
        let snapshots = alloc::collect_boxed(sources.len(), sources.iter().map(get_snapshot))?;
        if parameters.is_expiring() {
            let clocks = sources.iter().map(|it| it.map_or(clock, |it| &it.get_context().clock));
            let times =
                expiring::MergeTimes::read(parameters, (clock, &original), clocks.zip(&snapshots))?;
            let merged = expiring::build_merged(context, &original, &snapshots, &times);
            verify_sources()?;
            target.replace_contents(parameters, merged?.into_contents())?;
            clock.advance_to(times.time_ms);
        } else {
            merge_snapshots(context, target, &snapshots, mode, &|| Ok(verify_sources()?))?;
        }
        // In the caller's order, because the first recorded key format is kept.
        for source in sources.iter().flatten() {
            context.marks.inherit(&source.get_context().get_usage());
        }
        if mode == MergeMode::Union && !sources.is_empty() {
            context.marks.mark_removal_unsafe();
        }
        Ok(())
    })
}

fn merge_snapshots(
    context: &FilterContext,
    target: &mut impl ExclusiveAccess,
    sources: &[Snapshot<'_>],
    mode: MergeMode,
    verify_sources: &dyn Fn() -> Result<(), Error>,
) -> Result<(), Error> {
    let parameters = &context.parameters;
    let original = target.get_snapshot();
    let source_slot_count = sources
        .iter()
        .fold(0, |sum: u64, source| sum.saturating_add(source.metadata.used_slot_count));
    if fits_in_place(parameters, &original, sources, source_slot_count) {
        let mut transfer = Transfer::new(context, target).with_undo_log();
        let result = sources.iter().try_for_each(|source| transfer.add_source(source, mode));
        return verify_sources().and(result.map_err(Error::from)).inspect_err(|_| transfer.undo());
    }
    let merged = build_merged(context, &original, sources, source_slot_count, mode);
    verify_sources()?;
    Ok(target.replace_contents(parameters, merged?.into_contents())?)
}

/// Whether the sources are small, and the capacity guarantee covers them.
fn fits_in_place(
    parameters: &FilterParameters,
    target: &Snapshot<'_>,
    sources: &[Snapshot<'_>],
    source_slot_count: u64,
) -> bool {
    let remaining_capacity =
        parameters.max_capacity.saturating_sub(target.metadata.used_slot_count);
    source_slot_count <= parameters.get_slot_count(target.table.get_size()) / MAX_IN_PLACE_DIVISOR
        && (source_slot_count <= remaining_capacity
            || count_absent_entries(target, sources) <= remaining_capacity)
}

fn count_absent_entries(target: &Snapshot<'_>, sources: &[Snapshot<'_>]) -> u64 {
    let mut absent_count = 0;
    for source in sources {
        let Ok(()) = source.table.for_each_entry_chunk::<!>(Selection::All, |entries| {
            let found = &mut [false; MAX_CHUNK_LEN][..entries.len()];
            target.table.contains_batch(&KeyBatch::from_entries(entries), None, found);
            absent_count += found.iter().filter(|&&is_found| !is_found).count() as u64;
            Ok(())
        });
    }
    absent_count
}

/// The table is sized in advance as if the sources were disjoint, because entries arrive in bucket
/// order and would overload one end of a smaller table. It shrinks again if they overlapped.
fn build_merged(
    context: &FilterContext,
    target: &Snapshot<'_>,
    sources: &[Snapshot<'_>],
    source_slot_count: u64,
    mode: MergeMode,
) -> Result<Owned, InsertError> {
    let parameters = &context.parameters;
    let target_size = target.table.get_size();
    let size =
        parameters.get_size_for(target.metadata.used_slot_count.saturating_add(source_slot_count));
    let mut merged = Owned::copy_and_grow(parameters, target, size)?;
    let mut transfer = Transfer::new(context, &mut merged);
    sources.iter().try_for_each(|source| transfer.add_source(source, mode))?;
    shrink(context, &mut merged, target_size)?;
    Ok(merged)
}

/// Erases the storage type of `sources`.
pub fn collect_sources<'a, S: Storage + 'a>(
    sources: impl IntoIterator<Item = &'a Filter<S>>,
) -> Result<Vec<Option<&'a dyn MergeSource>>, AllocationError> {
    let mut collected = Vec::new();
    for source in sources {
        alloc::reserve_amortized(&mut collected, 1)?;
        collected.push(Some(source as &dyn MergeSource));
    }
    Ok(collected)
}
