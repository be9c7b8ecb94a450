//! Adding the contents of one filter to another, through the ordinary insert policy.

use crate::access::{ExclusiveAccess, Snapshot};
use crate::alloc;
use crate::error::{AllocationError, InsertError};
use crate::filter::context::FilterContext;
use crate::filter::write::InsertOptions;
use crate::filter::write::increase_counter;
use crate::filter::write::remove_copies;
use crate::filter::write::{insert, insert_batch};
use crate::key::{Entry, KeyBatch};
use crate::memory::TableBytes;
use crate::table::{DuplicateRule, MAX_CHUNK_LEN, Selection, TableRef};

/// How a merge combines the counts of a key that is in several filters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MergeMode {
    /// Adds the counts, as if every add had been made to the target.
    #[default]
    Sum,
    /// Keeps the largest count. Two colliding keys from different filters are then stored once, so
    /// the filter refuses removals afterwards, as it does after add-if-absent.
    Union,
}

pub struct Transfer<'a, A> {
    context: &'a FilterContext,
    target: &'a mut A,
    /// The copies that were added, if they may have to be removed again.
    undo_log: Option<Vec<(Entry, u32)>>,
}

impl<'a, A: ExclusiveAccess> Transfer<'a, A> {
    pub fn new(context: &'a FilterContext, target: &'a mut A) -> Self {
        Self { context, target, undo_log: None }
    }

    /// Enables [`Self::undo`].
    pub fn with_undo_log(self) -> Self {
        Self { undo_log: Some(Vec::new()), ..self }
    }

    /// Removes all that was added. The target then equals its earlier state, in another layout.
    pub fn undo(self) {
        let mut writer = self.target.lock_shared();
        for (entry, copy_count) in self.undo_log.into_iter().flatten() {
            remove_copies(&mut writer, entry, copy_count);
        }
    }

    pub fn add_source(
        &mut self,
        source: &Snapshot<'_>,
        mode: MergeMode,
    ) -> Result<(), InsertError> {
        let is_union = mode == MergeMode::Union;
        self.add_table(
            source.table,
            InsertOptions { rule: DuplicateRule::skip_if(is_union), is_transfer: true },
        )?;
        let addressing = &source.table.geometry.addressing;
        source.counters.try_for_each(0, |id, count| {
            let Some(entry) = addressing.get_entry_from_id(id) else { return Ok(()) };
            let copy_count =
                if is_union { self.count_missing_copies(source, entry) } else { count };
            self.add_to_counter(entry, copy_count)
        })?;
        if !is_union {
            return Ok(());
        }
        // Surplus copies in the source's table can be collisions, which must not create a counter.
        source.table.for_each_entry_chunk(Selection::Surplus, |entries| {
            entries.iter().try_for_each(|&entry| {
                (0..self.count_missing_copies(source, entry).min(1))
                    .try_for_each(|_| self.add_copy(entry))
            })
        })
    }

    pub fn add_table(
        &mut self,
        table: TableRef<'_, TableBytes>,
        options: InsertOptions,
    ) -> Result<(), InsertError> {
        table.for_each_entry_chunk(Selection::All, |entries| {
            self.reserve_log(entries.len())?;
            let is_added = &mut [false; MAX_CHUNK_LEN][..entries.len()];
            let result = insert_batch(
                self.context,
                self.target,
                &KeyBatch::from_entries(entries),
                None,
                options,
                Some(is_added),
            );
            if let Some(log) = &mut self.undo_log {
                log.extend(
                    entries
                        .iter()
                        .zip(is_added)
                        .filter(|(_, is_added)| **is_added)
                        .map(|(&entry, _)| (entry, 1)),
                );
            }
            result.map(drop)
        })
    }

    fn count_missing_copies(&self, source: &Snapshot<'_>, entry: Entry) -> u32 {
        source.count_copies(entry).saturating_sub(self.target.get_snapshot().count_copies(entry))
    }

    fn add_copy(&mut self, entry: Entry) -> Result<(), InsertError> {
        self.reserve_log(1)?;
        insert(self.context, self.target, entry, InsertOptions::TRANSFER)?;
        self.undo_log.iter_mut().for_each(|log| log.push((entry, 1)));
        Ok(())
    }

    fn add_to_counter(&mut self, entry: Entry, copy_count: u32) -> Result<(), InsertError> {
        // Only a forged source has a counter without an entry, or one that is 0.
        if copy_count > 0 && self.target.lock_shared().table.as_ref().contains(entry) {
            self.reserve_log(1)?;
            increase_counter(&self.context.parameters, self.target, entry, copy_count)?;
            self.undo_log.iter_mut().for_each(|log| log.push((entry, copy_count)));
        }
        Ok(())
    }

    fn reserve_log(&mut self, additional: usize) -> Result<(), AllocationError> {
        self.undo_log.as_mut().map_or(Ok(()), |log| alloc::reserve_amortized(log, additional))
    }
}
