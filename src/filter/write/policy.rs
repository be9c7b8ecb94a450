//! The policy for an entry that the fast path could not store: when to extend the eviction search,
//! when to start counting, when to grow, and when to reject it.
//!
//! A rejected entry changes nothing. Where an accepted entry goes depends only on the filter's
//! contents, so a reloaded filter, or a replica that gets only the accepted keys, has the same bytes.

use super::options::InsertOptions;
use super::repeats::{Consolidation, increase_counter, sample_table, try_increase_counter};
use crate::access::{ExclusiveAccess, Owned, Snapshot, WriteAccess, Writer};
use crate::error::InsertError;
use crate::geometry::{Addressing, FilterParameters, Sample, TableSize};
use crate::key::Entry;
use crate::memory::{BucketMemory, TableMemory};
use crate::table::{DuplicateRule, ExtendedQueue, InsertOutcome, SearchQueue, TableRef};

/// Returns whether the entry took a slot, or `None` if it needs the slow path.
#[inline(always)]
pub fn try_insert<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    entry: Entry,
    rule: DuplicateRule,
) -> Option<bool> {
    if writer.has_reached_any_trigger() {
        return None;
    }
    try_insert_ignoring_triggers(writer, entry, rule)
}

#[inline(always)]
fn try_insert_ignoring_triggers<M: TableMemory>(
    writer: &mut Writer<'_, M>,
    entry: Entry,
    rule: DuplicateRule,
) -> Option<bool> {
    match writer.table.insert(entry, rule) {
        InsertOutcome::Inserted => {
            *writer.used_slots.as_accumulator() += 1;
            Some(true)
        }
        InsertOutcome::AlreadyPresent => Some(false),
        InsertOutcome::NoEmptySlot => None,
    }
}

/// Returns whether the entry was stored.
#[cold]
#[inline(never)]
pub fn insert_slow_path<W: WriteAccess>(
    parameters: &FilterParameters,
    access: &mut W,
    entry: Entry,
    options: InsertOptions,
) -> Result<bool, InsertError> {
    let insertion = Insertion { parameters, entry, options };
    // Concurrent writers can make a search fail, so only a failure without them is final.
    if W::Memory::IS_SHARED
        && let Step::Finish { is_stored } =
            insertion.try_insert_shared(&mut access.lock_shared())?
    {
        return Ok(is_stored);
    }
    access.with_exclusive(|access| match insertion.insert_without_doubling(access)? {
        Some(is_stored) => Ok(is_stored),
        None => insertion.double_and_insert(access).map(|()| true),
    })
}

/// The next step of an insertion. All but the first need exclusive access.
#[derive(PartialEq, Eq)]
enum Step {
    Finish {
        is_stored: bool,
    },
    /// The table has reached its growth trigger.
    Split,
    /// The table has exceeded its capacity limit.
    CheckOverload,
    /// The extended search failed, but it passed a surplus copy, or the entry is present.
    CheckGuarantee,
    /// Use the overflow counters to make space.
    Count,
    /// Double the table, or else reject the entry.
    Double,
}

const STORED: Step = Step::Finish { is_stored: true };

#[derive(Clone, Copy)]
struct Insertion<'a> {
    parameters: &'a FilterParameters,
    entry: Entry,
    options: InsertOptions,
}

impl Insertion<'_> {
    /// Returns whether the entry was stored, or `None` if the table is too small.
    fn insert_without_doubling(
        self,
        access: &mut impl ExclusiveAccess,
    ) -> Result<Option<bool>, InsertError> {
        let mut step = self.try_insert_shared(&mut access.lock_shared())?;
        loop {
            step = match step {
                Step::Finish { is_stored } => return Ok(Some(is_stored)),
                Step::Split => self.insert_and_split(access)?,
                Step::CheckOverload => self.check_overload(access),
                Step::CheckGuarantee => self.check_guarantee(access),
                Step::Count => self.move_to_counters(access)?,
                Step::Double => return Ok(None),
            };
        }
    }

    /// Completes the round of splits in a copy, which replaces the table once it has accepted the entry.
    #[inline(never)]
    fn double_and_insert(self, access: &mut impl ExclusiveAccess) -> Result<(), InsertError> {
        let (parameters, mut grown) = (self.parameters, None::<Owned>);
        self.may_fit_after_doublings(&access.get_snapshot()).ok_or(InsertError::FULL)?;
        loop {
            let snapshot =
                grown.as_ref().map_or_else(|| access.get_snapshot(), Owned::get_snapshot);
            let (size, used_slot_count) =
                (snapshot.table.get_size(), snapshot.metadata.used_slot_count);
            parameters
                .may_double(size, used_slot_count, self.options.is_transfer)
                .ok_or(InsertError::FULL)?;
            let mut larger =
                Owned::copy_and_grow(parameters, &snapshot, TableSize::unsplit(size.fold - 1))?;
            if try_insert_ignoring_triggers(
                &mut larger.lock_shared(),
                self.entry,
                self.options.rule,
            )
            .is_some()
                || self.insert_without_doubling(&mut larger)?.is_some()
            {
                return Ok(access.replace_contents(parameters, larger.into_contents())?);
            }
            grown = Some(larger);
        }
    }

    /// Rules out entries that collide at every permitted size, which would each cost a futile copy.
    fn may_fit_after_doublings(self, snapshot: &Snapshot<'_>) -> bool {
        let (mut size, used_slot_count) =
            (snapshot.table.get_size(), snapshot.metadata.used_slot_count);
        while self.parameters.may_double(size, used_slot_count, self.options.is_transfer) {
            size = TableSize::unsplit(size.fold - 1);
        }
        size != snapshot.table.get_size()
            && !snapshot
                .table
                .is_blocked_after_growth(self.entry, Addressing::new(self.parameters, size.fold))
    }

    /// Takes one step of growth, but only if the entry is accepted.
    fn insert_and_split(self, access: &mut impl ExclusiveAccess) -> Result<Step, InsertError> {
        let split = access.prepare_split(self.parameters)?;
        let mut writer = access.lock_shared();
        let step = match try_insert_ignoring_triggers(&mut writer, self.entry, self.options.rule) {
            Some(is_stored) => Step::Finish { is_stored },
            None => {
                let mut queue = ExtendedQueue::new(writer.table.as_ref())?;
                self.search_extended(&mut writer, &mut queue)
            }
        };
        drop(writer);
        if step == STORED {
            access.commit_split(self.parameters, split);
        }
        Ok(step)
    }

    /// Takes the fast path, if it was skipped only to request huge pages.
    fn insert_after_page_trigger<M: TableMemory>(self, writer: &mut Writer<'_, M>) -> Option<bool> {
        (writer.request_huge_pages(0) && !writer.has_reached_growth_trigger())
            .then(|| try_insert_ignoring_triggers(writer, self.entry, self.options.rule))?
    }

    /// Takes the steps that can run concurrently with other writers.
    fn try_insert_shared<M: TableMemory>(
        self,
        writer: &mut Writer<'_, M>,
    ) -> Result<Step, InsertError> {
        if let Some(is_stored) = self.insert_after_page_trigger(writer) {
            return Ok(Step::Finish { is_stored });
        }
        if self.is_present(writer.table.as_ref()) {
            if self.options.rule.has_stamps() {
                // No thread can remove the entry meanwhile, so this only updates its stamp.
                writer.table.insert(self.entry, self.options.rule);
            }
            if self.options.rule != DuplicateRule::Store {
                return Ok(Step::Finish { is_stored: false });
            }
            if writer.counters.has_any() && try_increase_counter(writer, self.entry, 1)? {
                return Ok(STORED);
            }
            if writer.table.as_ref().fills_its_buckets(self.entry) {
                return Ok(Step::Count);
            }
        }
        if writer.has_reached_growth_trigger() {
            Ok(Step::Split)
        } else if self.options.rejects_immediately(self.parameters, writer) {
            Err(InsertError::FULL)
        } else if self.options.exceeds_capacity_limit(self.parameters, writer) {
            Ok(Step::CheckOverload)
        } else if self.has_repeats_nearby(writer.table.as_ref(), writer.used_slots.get_count()) {
            Ok(Step::Count)
        } else {
            let mut queue = ExtendedQueue::new(writer.table.as_ref())?;
            Ok(self.search_extended(writer, &mut queue))
        }
    }

    fn is_present<M: TableMemory>(self, table: TableRef<'_, M>) -> bool {
        match table.geometry.has_stamps {
            true => table.find_stamp(self.entry).is_some(),
            false => table.contains(self.entry),
        }
    }

    fn has_repeats_nearby<M: TableMemory>(
        self,
        table: TableRef<'_, M>,
        used_slot_count: u64,
    ) -> bool {
        let sample = table.sample_neighborhood(self.entry);
        // Collisions make a search more likely to fail, so allow for twice their usual rate here.
        self.parameters.proves_repeats(
            used_slot_count,
            Sample { entry_count: 2 * sample.entry_count, ..sample },
        )
    }

    fn search_extended<M: TableMemory>(
        self,
        writer: &mut Writer<'_, M>,
        queue: &mut ExtendedQueue,
    ) -> Step {
        queue.clear();
        match writer.table.insert_with_extended_search(self.entry, self.options.rule, queue) {
            InsertOutcome::Inserted => {
                *writer.used_slots.as_accumulator() += 1;
                STORED
            }
            InsertOutcome::AlreadyPresent => Step::Finish { is_stored: false },
            InsertOutcome::NoEmptySlot => {
                let (table, mut visited) = (writer.table.as_ref(), queue.iterate_buckets());
                let can_count = self.is_present(table)
                    || visited.any(|index| table.count_surplus(index..index + 1) > 0);
                if can_count { Step::CheckGuarantee } else { Step::Double }
            }
        }
    }

    /// Either keys repeat, or the filter holds more distinct keys than its capacity.
    fn check_overload(self, access: &mut impl ExclusiveAccess) -> Step {
        let estimate = self.estimate_contents(access);
        if estimate.has_repeats {
            return Step::Count;
        }
        let excess_key_count =
            estimate.min_distinct_keys.saturating_sub(self.parameters.get_max_live_capacity() + 1);
        access.lock_shared().scan_cache.set_excess_key_count(excess_key_count);
        Step::Double
    }

    /// Counting is the last step before breaking the capacity guarantee, even if the surplus copies
    /// may be collisions of distinct keys.
    fn check_guarantee(self, access: &mut impl ExclusiveAccess) -> Step {
        let estimate = self.estimate_contents(access);
        let is_guaranteed = estimate.min_distinct_keys <= self.parameters.get_max_live_capacity();
        if estimate.has_repeats || is_guaranteed { Step::Count } else { Step::Double }
    }

    fn estimate_contents(self, access: &mut impl ExclusiveAccess) -> ContentEstimate {
        let sample = sample_table(self.parameters, access);
        let snapshot = access.get_snapshot();
        let (bucket_count, used_slot_count) =
            (snapshot.table.get_bucket_count(), snapshot.metadata.used_slot_count);
        let is_present = self.is_present(snapshot.table);
        let is_counting = !snapshot.counters.is_empty();
        ContentEstimate {
            has_repeats: self.parameters.proves_repeats(used_slot_count, sample)
                || is_counting && sample.surplus_count > 0,
            min_distinct_keys: self.parameters.get_min_distinct_keys(
                bucket_count,
                used_slot_count,
                sample,
            ) + u64::from(!is_present),
        }
    }

    /// A present entry needs only its own counter. An absent one needs a slot.
    fn move_to_counters(self, access: &mut impl ExclusiveAccess) -> Result<Step, InsertError> {
        if access.get_snapshot().table.contains(self.entry) {
            return increase_counter(self.parameters, access, self.entry, 1).map(|()| STORED);
        }
        // The consolidation is committed only when the insert is certain to succeed.
        let consolidation = Consolidation::prepare(self.parameters, access)?;
        let mut queue = ExtendedQueue::new(access.get_snapshot().table)?;
        let mut step = self.search_extended(&mut access.lock_shared(), &mut queue);
        if step != Step::Double {
            consolidation.commit(access);
        }
        // The search passed a surplus copy, whose slot is now empty.
        if step == Step::CheckGuarantee {
            step = self.search_extended(&mut access.lock_shared(), &mut queue);
        }
        Ok(if step == STORED { STORED } else { Step::Double })
    }
}

/// What a sample of the table shows about its contents and the new entry.
struct ContentEstimate {
    /// Whether it has surplus copies that may move to counters: either they are proven repeats, or
    /// the filter is already counting.
    has_repeats: bool,
    /// A lower bound on the number of distinct keys, including the new one.
    min_distinct_keys: u64,
}
