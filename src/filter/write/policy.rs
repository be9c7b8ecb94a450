//! The policy for an entry that the fast path could not store: when to extend the eviction search,
//! when to start counting, when to grow, and when to reject it.
//!
//! A rejected entry changes nothing. Where an accepted entry goes depends only on the filter's
//! contents, so a reloaded filter, or a replica that gets only the accepted keys, has the same bytes.

use super::options::InsertOptions;
use super::repeats::{
    Consolidation, count_surplus, increase_counter, sample_table, try_increase_counter,
};
use crate::access::{ExclusiveAccess, Owned, ScanExtent, Snapshot, WriteAccess, Writer};
use crate::error::InsertError;
use crate::geometry::{FilterParameters, Sample};
use crate::key::Entry;
use crate::memory::BucketMemory;
use crate::table::{DuplicateRule, ExtendedQueue, InsertOutcome, SearchQueue, TableRef};

/// Returns whether the entry took a slot, or `None` if it needs the slow path.
#[inline(always)]
pub fn try_insert<M: BucketMemory + ?Sized>(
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
fn try_insert_ignoring_triggers<M: BucketMemory + ?Sized>(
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
    access.with_exclusive(|access| match insertion.insert_without_growth(access)? {
        Some(is_stored) => Ok(is_stored),
        None => insertion.grow_and_insert(access).map(|()| true),
    })
}

/// The slow path of an add-if-absent that doubles the table rather than scan it for repeats.
#[cold]
#[inline(never)]
pub fn insert_or_grow(
    parameters: &FilterParameters,
    access: &mut impl ExclusiveAccess,
    entry: Entry,
) -> Result<bool, InsertError> {
    let insertion = Insertion { parameters, entry, options: InsertOptions::IF_ABSENT };
    let mut writer = access.lock_shared();
    if let Some(is_stored) = insertion.insert_after_page_trigger(&mut writer) {
        return Ok(is_stored);
    }
    if writer.table.as_ref().contains(entry) {
        return Ok(false);
    }
    let geometry = writer.table.geometry;
    if !writer.has_reached_growth_trigger()
        && insertion.search_extended(&mut writer, &mut ExtendedQueue::new(geometry)?) == STORED
    {
        return Ok(true);
    }
    let may_grow = parameters.may_grow(geometry.get_fold(), writer.used_slots.get_count());
    drop(writer);
    match may_grow {
        true => insertion.grow_and_insert(access).map(|()| true),
        false => insert_slow_path(parameters, access, entry, insertion.options),
    }
}

/// The next step of an insertion. All but the first need exclusive access.
#[derive(PartialEq, Eq)]
enum Step {
    Finish {
        is_stored: bool,
    },
    /// The table has reached its growth trigger.
    CheckGrowth,
    /// The table has exceeded its capacity limit.
    CheckOverload,
    /// The extended search failed, but it passed a surplus copy, or the entry is present.
    CheckGuarantee,
    /// Use the overflow counters to make space.
    Count,
    /// Double the table, or else reject the entry.
    Grow,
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
    fn insert_without_growth(
        self,
        access: &mut impl ExclusiveAccess,
    ) -> Result<Option<bool>, InsertError> {
        let mut step = self.try_insert_shared(&mut access.lock_shared())?;
        loop {
            step = match step {
                Step::Finish { is_stored } => return Ok(Some(is_stored)),
                Step::CheckGrowth => self.check_growth(access)?,
                Step::CheckOverload => self.check_overload(access),
                Step::CheckGuarantee => self.check_guarantee(access),
                Step::Count => self.move_to_counters(access)?,
                Step::Grow => return Ok(None),
            };
        }
    }

    /// Replaces the table only after a larger one has accepted the entry.
    #[inline(never)]
    fn grow_and_insert(self, access: &mut impl ExclusiveAccess) -> Result<(), InsertError> {
        let get_next_fold = |snapshot: &Snapshot<'_>| {
            let fold = snapshot.table.geometry.get_fold();
            let may_grow = self.parameters.may_grow(fold, snapshot.metadata.used_slot_count);
            may_grow.ok_or(InsertError::FULL).map(|()| fold - 1)
        };
        get_next_fold(&access.get_snapshot())?;
        let rule = self.get_rule_after_doubling(!access.get_snapshot().counters.is_empty());
        if access.try_finish_doubling(self.entry, rule) {
            return Ok(());
        }
        let mut grown: Option<Owned> = None;
        loop {
            let snapshot =
                grown.as_ref().map_or_else(|| access.get_snapshot(), Owned::get_snapshot);
            let fold = get_next_fold(&snapshot)?;
            let mut larger = Owned::copy_from(self.parameters, &snapshot, fold)?;
            let rule = self.get_rule_after_doubling(larger.has_counters());
            if try_insert_ignoring_triggers(&mut larger.lock_shared(), self.entry, rule)
                == Some(true)
                || self.insert_without_growth(&mut larger)?.is_some()
            {
                return Ok(access.replace_contents(larger.into_contents())?);
            }
            grown = Some(larger);
        }
    }

    /// Returns the rule for the fast path in a table that has just doubled.
    fn get_rule_after_doubling(self, is_counting: bool) -> DuplicateRule {
        match self.options.rule.has_stamps() {
            true => self.options.rule,
            false => DuplicateRule::skip_if(is_counting),
        }
    }

    /// Takes the fast path, if it was skipped only to request huge pages.
    fn insert_after_page_trigger<M: BucketMemory + ?Sized>(
        self,
        writer: &mut Writer<'_, M>,
    ) -> Option<bool> {
        (writer.request_huge_pages(0) && !writer.has_reached_growth_trigger())
            .then(|| try_insert_ignoring_triggers(writer, self.entry, self.options.rule))?
    }

    /// Takes the steps that can run concurrently with other writers.
    fn try_insert_shared<M: BucketMemory + ?Sized>(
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
            Ok(Step::CheckGrowth)
        } else if self.options.rejects_immediately(self.parameters, writer) {
            Err(InsertError::FULL)
        } else if self.options.exceeds_capacity_limit(self.parameters, writer) {
            Ok(Step::CheckOverload)
        } else if self.has_repeats_nearby(writer.table.as_ref(), writer.used_slots.get_count()) {
            Ok(Step::Count)
        } else {
            Ok(self.search_extended(writer, &mut ExtendedQueue::new(writer.table.geometry)?))
        }
    }

    fn is_present<M: BucketMemory + ?Sized>(self, table: TableRef<'_, M>) -> bool {
        match table.geometry.has_stamps {
            true => table.find_stamp(self.entry).is_some(),
            false => table.contains(self.entry),
        }
    }

    fn has_repeats_nearby<M: BucketMemory + ?Sized>(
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

    fn search_extended<M: BucketMemory + ?Sized>(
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
                if can_count { Step::CheckGuarantee } else { Step::Grow }
            }
        }
    }

    /// The table doubles only if its distinct keys, and not its repeats, exceed the threshold.
    fn check_growth(self, access: &mut impl ExclusiveAccess) -> Result<Step, InsertError> {
        let estimate = self.estimate_contents(access);
        let threshold = self.parameters.get_growth_threshold(estimate.fold);
        if estimate.has_repeats {
            let mut count_entries = || {
                estimate.used_slot_count.saturating_sub(count_surplus(
                    self.parameters,
                    access,
                    ScanExtent::WholeTable,
                ))
            };
            if estimate.is_present || count_entries() < threshold {
                let consolidation = Consolidation::prepare(self.parameters, access)?;
                return self.consolidate_and_insert(access, consolidation);
            }
        } else if estimate.min_distinct_keys <= threshold {
            let mut queue = ExtendedQueue::new(access.get_snapshot().table.geometry)?;
            return Ok(self.search_extended(&mut access.lock_shared(), &mut queue));
        }
        Ok(Step::Grow)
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
        Step::Grow
    }

    /// Counting is the last step before breaking the capacity guarantee, even if the surplus copies
    /// may be collisions of distinct keys.
    fn check_guarantee(self, access: &mut impl ExclusiveAccess) -> Step {
        let estimate = self.estimate_contents(access);
        let may_grow = self.parameters.may_grow(estimate.fold, estimate.used_slot_count);
        let guaranteed_key_count = if may_grow {
            self.parameters.get_live_capacity()
        } else {
            self.parameters.get_max_live_capacity()
        };
        let is_guaranteed = estimate.min_distinct_keys <= guaranteed_key_count;
        if estimate.has_repeats || is_guaranteed { Step::Count } else { Step::Grow }
    }

    fn estimate_contents(self, access: &mut impl ExclusiveAccess) -> ContentEstimate {
        let sample = sample_table(self.parameters, access);
        let snapshot = access.get_snapshot();
        let (fold, used_slot_count) =
            (snapshot.table.geometry.get_fold(), snapshot.metadata.used_slot_count);
        let is_present = self.is_present(snapshot.table);
        let is_counting = !snapshot.counters.is_empty();
        ContentEstimate {
            fold,
            used_slot_count,
            is_present,
            has_repeats: self.parameters.proves_repeats(used_slot_count, sample)
                || is_counting && sample.surplus_count > 0,
            min_distinct_keys: self.parameters.get_min_distinct_keys(fold, used_slot_count, sample)
                + u64::from(!is_present),
        }
    }

    /// A present entry needs only its own counter. An absent one needs a slot.
    fn move_to_counters(self, access: &mut impl ExclusiveAccess) -> Result<Step, InsertError> {
        if access.get_snapshot().table.contains(self.entry) {
            return increase_counter(self.parameters, access, self.entry, 1).map(|()| STORED);
        }
        let consolidation = Consolidation::prepare(self.parameters, access)?;
        self.consolidate_and_insert(access, consolidation)
    }

    /// Commits the consolidation only when the insert is certain to succeed.
    fn consolidate_and_insert(
        self,
        access: &mut impl ExclusiveAccess,
        mut consolidation: Consolidation,
    ) -> Result<Step, InsertError> {
        let table = access.get_snapshot().table;
        if table.contains(self.entry) {
            consolidation.add_copy(table, self.entry)?;
            consolidation.commit(access);
            return Ok(STORED);
        }
        let mut queue = ExtendedQueue::new(table.geometry)?;
        let mut step = self.search_extended(&mut access.lock_shared(), &mut queue);
        if step != Step::Grow {
            consolidation.commit(access);
        }
        // The search passed a surplus copy, whose slot is now empty.
        if step == Step::CheckGuarantee {
            step = self.search_extended(&mut access.lock_shared(), &mut queue);
        }
        Ok(if step == STORED { STORED } else { Step::Grow })
    }
}

/// What a sample of the table shows about its contents and the new entry.
struct ContentEstimate {
    fold: u32,
    used_slot_count: u64,
    /// Whether the table already holds the entry.
    is_present: bool,
    /// Whether it has surplus copies that may move to counters: either they are proven repeats, or
    /// the filter is already counting.
    has_repeats: bool,
    /// A lower bound on the number of distinct keys, including the new one.
    min_distinct_keys: u64,
}
