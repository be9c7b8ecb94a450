//! Inserting a batch of keys.
//!
//! A key whose buckets are full is *deferred*, so that many eviction searches run together. Later
//! keys can then take their slots first. A later key with the same entry finds the same full buckets
//! and is deferred too, so the result of each key is what it would be in a loop.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::block::Block;
use super::eviction::{MAX_SEARCH_COUNT, insert_interleaved};
use super::pipeline::{BlockRing, Pipeline, Step, with_prefetch};
use crate::arch::{Column, KEYS_PER_BLOCK};
use crate::key::{Entry, KeyBatch};
use crate::memory::{BucketMemory, TableMemory};
use crate::table::bucket_pair::{DuplicateRule, InsertOutcome};
use crate::table::dispatch::{Build, Operation, run};
use crate::table::geometry::TableGeometry;
use crate::table::locator::Locator;
use crate::table::view::TableMut;

/// The ascending indices of keys in a batch.
pub type DeferredKeys = ArrayVec<u32, MAX_SEARCH_COUNT>;

#[derive(Clone, Copy)]
pub struct BatchInsertOptions {
    pub rule: DuplicateRule,
    /// Whether a key for which a bounded search fails ends the batch, instead of being rejected.
    pub stops_at_failure: bool,
    /// How many slots can be filled before the keys must be inserted in order, so that a key beyond
    /// the filter's capacity never takes the slot of one within it.
    pub max_reordered_count: u64,
}

#[derive(Default)]
pub struct BatchInsertResult {
    /// The number of keys that were inserted, skipped, rejected or deferred.
    pub processed_count: usize,
    /// The number of keys whose result is true: those that were inserted, and those that were present
    /// under a rule that extends them.
    pub stored_count: usize,
    pub has_rejections: bool,
}

impl<M: TableMemory> TableMut<'_, M> {
    /// If the batch stops at a failure, the caller must insert the keys that are left in `deferred`.
    /// Their results are false, and those of keys that were not processed are unspecified.
    ///
    /// `used_slot_count` is adjusted after each block, so that it is right even if hashing panics.
    pub fn insert_batch(
        &mut self,
        keys: &KeyBatch<'_>,
        options: BatchInsertOptions,
        results: &mut [bool],
        deferred: &mut DeferredKeys,
        used_slot_count: &mut i64,
    ) -> BatchInsertResult {
        debug_assert_eq!(options.rule.has_stamps(), self.geometry.has_stamps);
        debug_assert!(deferred.is_empty());
        let mut progress = Progress {
            options,
            results,
            deferred,
            deferred_entries: ArrayVec::new(),
            used_slot_count,
            inserted_count: 0,
            totals: BatchInsertResult::default(),
        };
        run!(mut self, InsertBatch { keys, progress: &mut progress }, fn(InsertBatch<'_, '_>));
        progress.totals
    }
}

struct InsertBatch<'b, 'p> {
    keys: &'b KeyBatch<'b>,
    progress: &'b mut Progress<'p>,
}

impl<'a, M: TableMemory> Operation<'a, M> for InsertBatch<'_, '_> {
    type Memory = M::Mut<'a>;
    type Output = ();

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, mut memory: M::Mut<'a>) {
        let (progress, mut ring) = (self.progress, BlockRing::new());
        let geometry = locator.geometry;
        let mut pipeline = Pipeline::new(geometry, self.keys, &mut ring);
        while let Some(step) = pipeline.advance::<B, M>(&locator, &memory) {
            let (block, rule) = (step.block, progress.options.rule);
            let mut keys = block.get_key_indices();
            while !keys.is_empty() {
                let is_ordered = progress.must_keep_order(keys.len());
                if (is_ordered || progress.deferred.remaining_capacity() < keys.len())
                    && !progress.insert_deferred::<M>(geometry, &mut memory)
                {
                    return;
                }
                let mut run = BlockInsert {
                    locator,
                    block,
                    keys: keys.clone(),
                    is_ordered,
                    present_mask: 0,
                    full_mask: 0,
                };
                match B::IS_FLAT {
                    true => run.insert::<B, M::Flat>(&mut M::as_flat_mut(&mut memory), &step, rule),
                    false => run.insert::<B, M>(&mut memory, &step, rule),
                }
                progress.record_pass::<B>(&run);
                keys.start = run.keys.end;
            }
        }
        progress.insert_deferred::<M>(geometry, &mut memory);
    }
}

/// Some keys of a block. The masks have a bit for each key of the block.
struct BlockInsert<'a> {
    locator: Locator<'a>,
    block: &'a Block,
    keys: Range<usize>,
    /// Whether `keys` must end after the first key whose buckets are full.
    is_ordered: bool,
    present_mask: u32,
    /// The keys whose buckets were both full.
    full_mask: u32,
}

impl BlockInsert<'_> {
    /// In a flat table, each kind of rule gets its own copy of the loop. Any other table nearly
    /// always grows, and never stores a second copy.
    #[inline(always)]
    fn insert<B: Build, M: BucketMemory + ?Sized>(
        &mut self,
        memory: &mut M::Mut<'_>,
        step: &Step<'_>,
        rule: DuplicateRule,
    ) {
        with_prefetch!(step, |prefetch| {
            if B::IS_FLAT && rule == DuplicateRule::Store {
                self.insert_each::<B, M>(memory, DuplicateRule::Store, prefetch);
            } else if rule == DuplicateRule::Skip {
                self.insert_each::<B, M>(memory, DuplicateRule::Skip, prefetch);
            } else {
                self.insert_each::<B, M>(memory, rule, prefetch);
            }
        });
    }

    #[inline(always)]
    fn insert_each<B: Build, M: BucketMemory + ?Sized>(
        &mut self,
        memory: &mut M::Mut<'_>,
        rule: DuplicateRule,
        prefetch: impl Fn(&M, usize),
    ) {
        let layout = *self.locator.layout;
        let locator = self.locator.with_layout(&layout);
        for key in self.keys.start..self.keys.end.min(KEYS_PER_BLOCK) {
            prefetch(memory, key);
            match self
                .block
                .get_buckets::<B>(&locator, key)
                .insert_without_eviction::<B::Codec, M>(memory, rule)
            {
                InsertOutcome::Inserted => {}
                InsertOutcome::AlreadyPresent => self.present_mask |= 1 << key,
                InsertOutcome::NoEmptySlot => {
                    self.full_mask |= 1 << key;
                    if self.is_ordered {
                        return self.keys.end = key + 1;
                    }
                }
            }
        }
    }
}

struct Progress<'a> {
    options: BatchInsertOptions,
    results: &'a mut [bool],
    deferred: &'a mut DeferredKeys,
    deferred_entries: ArrayVec<Entry, MAX_SEARCH_COUNT>,
    used_slot_count: &'a mut i64,
    inserted_count: u64,
    totals: BatchInsertResult,
}

impl Progress<'_> {
    /// Whether one of the next `key_count` keys can be beyond the capacity.
    #[inline(always)]
    fn must_keep_order(&self, key_count: usize) -> bool {
        self.inserted_count + (self.deferred.len() + key_count) as u64
            > self.options.max_reordered_count
    }

    #[inline(always)]
    fn record_pass<B: Build>(&mut self, pass: &BlockInsert<'_>) {
        let BlockInsert { ref locator, block, ref keys, present_mask, full_mask, .. } = *pass;
        let false_mask =
            if self.options.rule.extends() { full_mask } else { full_mask | present_mask };
        self.record_inserts(keys.len() - (full_mask | present_mask).count_ones() as usize);
        self.totals.stored_count += keys.len() - false_mask.count_ones() as usize;
        self.totals.processed_count = block.start + keys.end;
        if let Some(results) =
            self.results.get_mut(block.start + keys.start..block.start + keys.end)
        {
            let block_results: Column<bool> = std::array::from_fn(|key| false_mask >> key & 1 == 0);
            match <&mut Column<bool>>::try_from(&mut *results) {
                Ok(results) => *results = block_results,
                Err(_) => results.copy_from_slice(&block_results[keys.clone()]),
            }
        }
        let mut remaining_mask = full_mask;
        while let Some(key) = remaining_mask.lowest_one() {
            self.deferred.push(block.start as u32 + key);
            self.deferred_entries.push(block.get_entry::<B>(locator, key as usize));
            remaining_mask &= remaining_mask - 1;
        }
    }

    #[inline(always)]
    fn record_inserts(&mut self, count: usize) {
        self.inserted_count += count as u64;
        *self.used_slot_count += count as i64;
    }

    /// Returns false if the batch stops at a failure.
    #[inline(always)]
    fn insert_deferred<M: TableMemory>(
        &mut self,
        geometry: &TableGeometry,
        memory: &mut M::Mut<'_>,
    ) -> bool {
        if !self.deferred.is_empty() {
            let BatchInsertOptions { rule, stops_at_failure, .. } = self.options;
            let (memory, entries) = (M::reborrow(memory), &self.deferred_entries);
            self.record_outcomes(&insert_interleaved::<M>(
                geometry,
                memory,
                entries,
                rule,
                stops_at_failure,
            ));
        }
        self.deferred.is_empty()
    }

    #[inline(never)]
    fn record_outcomes(&mut self, outcomes: &[InsertOutcome]) {
        let (extends, mut inserted_count) = (self.options.rule.extends(), 0);
        for (index, &outcome) in self.deferred.drain(..outcomes.len()).zip(outcomes) {
            let is_inserted = outcome == InsertOutcome::Inserted;
            let is_stored = is_inserted || extends && outcome == InsertOutcome::AlreadyPresent;
            inserted_count += usize::from(is_inserted);
            self.totals.stored_count += usize::from(is_stored);
            self.totals.has_rejections |= outcome == InsertOutcome::NoEmptySlot;
            if let Some(result) = self.results.get_mut(index as usize) {
                *result = is_stored;
            }
        }
        self.deferred_entries.clear();
        self.record_inserts(inserted_count);
    }
}
