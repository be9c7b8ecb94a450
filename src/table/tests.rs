//! Compares every build of the operations with a multiset, and with every other build.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::geometry::CacheLevel;
use super::*;
use crate::arch::InstructionSet;
use crate::geometry::{FilterParameters, TableSize};
use crate::key::{Entry, HashFunction, Key, KeyBatch, Keys};
use crate::memory::{BucketMemory, SeqlockMemory, SharedSegments, TableBytes, TableMemory};
use crate::testing::{HASH_FUNCTION, create_parameters, create_seeded_config, list_encodings};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Insert,
    InsertIfAbsent,
    Remove,
    Contains,
}

type Step = (Action, Vec<u64>);
/// The results of each step, and the final table.
type Trace = (Vec<Vec<bool>>, Vec<u8>);

fn generate_steps() -> impl Strategy<Value = Vec<Step>> {
    use Action::*;
    let action = prop::sample::select(&[Insert, Insert, InsertIfAbsent, Remove, Remove, Contains]);
    prop::collection::vec((action, prop::collection::vec(0..220u64, 0..230)), 12)
}

pub fn hash_to_entry(geometry: &TableGeometry, key: impl Key) -> Entry {
    geometry.entry_space.split_hash(HASH_FUNCTION.hash_key(&key))
}

pub fn list_entries(table: TableRef<'_, TableBytes>) -> Vec<Entry> {
    let mut entries = Vec::new();
    let Ok(()) = table.for_each_entry_chunk::<!>(Selection::All, |chunk| {
        entries.extend_from_slice(chunk);
        Ok(())
    });
    entries
}

pub fn collect_bytes(table: TableRef<'_, TableBytes>) -> Vec<u8> {
    table.iterate_bytes().collect::<Vec<_>>().concat()
}

/// A multiset of entries, each identified by its sorted candidates.
#[derive(Debug, Default, PartialEq)]
struct Model(BTreeMap<[(u32, u64); 2], u32>);

impl Model {
    fn get_count_mut(&mut self, geometry: &TableGeometry, entry: Entry) -> &mut u32 {
        let mut candidates = geometry.addressing.locate(entry).map(|it| (it.bucket_index, it.tag));
        candidates.sort_unstable();
        self.0.entry(candidates).or_default()
    }
}

fn run_single_operations(mut table: Table, steps: &[Step]) -> Trace {
    let geometry = table.geometry;
    let mut model = Model::default();
    let mut apply = |action, key: &u64| {
        let entry = hash_to_entry(&geometry, key);
        let count = model.get_count_mut(&geometry, entry);
        assert_eq!(table.as_ref().count_copies(entry), *count);
        assert_eq!(table.as_ref().contains(entry), *count > 0);
        let if_absent = match action {
            Action::Contains => return *count > 0,
            Action::Remove => {
                assert_eq!(table.as_mut().remove(entry), *count > 0);
                return std::mem::replace(count, count.saturating_sub(1)) > 0;
            }
            Action::Insert => false,
            Action::InsertIfAbsent => true,
        };
        let old_bytes = collect_bytes(table.as_ref());
        let outcome = table.as_mut().insert(entry, DuplicateRule::skip_if(if_absent));
        assert_eq!(outcome == InsertOutcome::AlreadyPresent, if_absent && *count > 0);
        assert_eq!(outcome == InsertOutcome::Inserted, collect_bytes(table.as_ref()) != old_bytes);
        *count += u32::from(outcome == InsertOutcome::Inserted);
        outcome == InsertOutcome::Inserted
    };
    let results = steps
        .iter()
        .map(|(action, keys)| keys.iter().map(|key| apply(*action, key)).collect())
        .collect();

    let expected_surplus: u32 = model.0.values().map(|count| count.saturating_sub(1)).sum();
    assert_eq!(
        table.as_ref().count_surplus(0..table.as_ref().get_bucket_count()),
        u64::from(expected_surplus)
    );
    list_entries(table.as_ref())
        .into_iter()
        .for_each(|entry| *model.get_count_mut(&geometry, entry) -= 1);
    assert!(model.0.values().all(|&count| count == 0));
    (results, collect_bytes(table.as_ref()))
}

fn run_batches<M: TableMemory>(
    mut table: TableMut<'_, M>,
    steps: &[Step],
    max_reordered_count: u64,
) -> Vec<Vec<bool>> {
    let apply = |(step_index, (action, keys)): (usize, &Step)| {
        let entries: Vec<_> = keys.iter().map(|key| hash_to_entry(table.geometry, key)).collect();
        let byte_keys: Vec<_> = keys.iter().map(|key| key.to_le_bytes()).collect();
        let (keys, byte_keys) = (&keys[..], &byte_keys[..]);
        let batches = [
            keys.as_batch(&HASH_FUNCTION),
            byte_keys.as_batch(&HASH_FUNCTION),
            KeyBatch::from_entries(&entries),
        ];
        let (batch, mut results, mut slot_delta) =
            (batches[step_index % 3], vec![false; keys.len()], 0);
        match action {
            Action::Insert | Action::InsertIfAbsent => {
                let (if_absent, mut index) = (*action == Action::InsertIfAbsent, 0);
                let options = BatchInsertOptions {
                    rule: DuplicateRule::skip_if(if_absent),
                    stops_at_failure: step_index % 2 == 0,
                    max_reordered_count,
                };
                while index < keys.len() {
                    let rest = batch.slice(index, usize::MAX);
                    let (results, mut deferred) = (&mut results[index..], DeferredKeys::new());
                    index += table
                        .insert_batch(&rest, options, results, &mut deferred, &mut slot_delta)
                        .processed_count;
                    for index in deferred.into_iter().map(|index| index as usize) {
                        let entry = rest.get_entry(&table.geometry.entry_space, index);
                        assert!(!results[index]);
                        results[index] =
                            table.insert(entry, options.rule) == InsertOutcome::Inserted;
                        slot_delta += i64::from(results[index]);
                    }
                }
            }
            Action::Remove => table.remove_batch(&batch, &mut results, &mut slot_delta),
            Action::Contains => {
                table.as_ref().contains_batch(&batch, None, &mut results);
                return results;
            }
        }
        let true_count = results.iter().filter(|&&result| result).count() as i64;
        assert_eq!(slot_delta, if *action == Action::Remove { -true_count } else { true_count });
        results
    };
    steps.iter().enumerate().map(apply).collect()
}

/// Runs batches that defer every eviction, and checks their results against the model.
fn run_reordered_batches(mut table: Table, steps: &[Step]) -> Trace {
    let results = run_batches(table.as_mut(), steps, u64::MAX);
    let geometry = &table.geometry;
    let mut model = Model::default();
    for ((action, keys), results) in steps.iter().zip(&results) {
        for (key, &result) in keys.iter().zip(results) {
            let count = model.get_count_mut(geometry, hash_to_entry(geometry, key));
            match action {
                Action::Insert => {}
                Action::InsertIfAbsent => assert!(!result || *count == 0),
                Action::Remove | Action::Contains => assert_eq!(result, *count > 0),
            }
            match action {
                Action::Insert | Action::InsertIfAbsent => *count += u32::from(result),
                Action::Remove => *count -= u32::from(result),
                Action::Contains => {}
            }
        }
    }
    for entry in list_entries(table.as_ref()) {
        *model.get_count_mut(geometry, entry) -= 1;
    }
    assert!(model.0.values().all(|&count| count == 0));
    (results, collect_bytes(table.as_ref()))
}

#[allow(unsafe_code)]
fn check_batches(
    create_table: impl Fn() -> Table,
    steps: &[Step],
    max_reordered_count: u64,
    expected: &Trace,
) {
    let mut table = create_table();
    let results = run_batches(table.as_mut(), steps, max_reordered_count);
    assert!((results, collect_bytes(table.as_ref())) == *expected);

    let Table { geometry, mut memory, .. } = create_table();
    let (directory_len, split_index) =
        (geometry.segments.get_directory_len(), memory.get_split_index());
    let segments =
        SharedSegments::new(directory_len, directory_len.max(1), Some(&mut memory)).unwrap();
    for index in 0..directory_len {
        // SAFETY: no other thread has the table.
        unsafe { segments.store_segment(index, memory.take_segment(index)) };
    }
    segments.set_split_index(split_index);
    let shared = SeqlockMemory::new(2048, || Ok(segments)).unwrap();
    let table = TableMut::<SeqlockMemory> { geometry: &geometry, memory: &shared };
    let results = run_batches(table, steps, max_reordered_count);
    // SAFETY: the same.
    let memory = unsafe { shared.segments.as_bytes() };
    assert!((results, collect_bytes(TableRef { geometry: &geometry, memory })) == *expected);
}

fn check_every_build(parameters: &FilterParameters, size: TableSize, steps: &[Step]) {
    let allocate = || Table::allocate(parameters, size).unwrap();
    let expected = run_single_operations(allocate(), steps);
    let reordered = run_reordered_batches(allocate(), steps);
    for instruction_set in InstructionSet::list_supported() {
        let geometry = TableGeometry::with_instruction_set(parameters, size.fold, instruction_set);
        assert!(run_single_operations(Table { geometry, ..allocate() }, steps) == expected);
        for cache_level in [CacheLevel::L2, CacheLevel::L3, CacheLevel::Dram] {
            let create_table =
                || Table { geometry: TableGeometry { cache_level, ..geometry }, ..allocate() };
            check_batches(create_table, steps, 0, &expected);
            check_batches(create_table, steps, u64::MAX, &reordered);
        }
    }

    let mut table = allocate();
    run_batches(table.as_mut(), steps, 0);
    let larger_size = TableSize::unsplit(size.fold.saturating_sub(2));
    let (entries, larger) =
        (list_entries(table.as_ref()), table.as_ref().copy(parameters, larger_size).unwrap());
    assert_eq!(
        (larger.as_ref().get_size(), list_entries(larger.as_ref()).len()),
        (larger_size, entries.len())
    );
    assert!(
        entries
            .iter()
            .all(|&it| larger.as_ref().count_copies(it) == table.as_ref().count_copies(it))
    );
}

#[test]
fn every_build_matches_the_model_and_gives_the_same_table() {
    assert!(InstructionSet::list_supported().count() > 0);
    let mut runner = TestRunner::new(create_seeded_config(1));
    // Mutation tests run this many times, unoptimized. Every eleventh encoding still covers each codec.
    for (bits, bucket_size, semi_sorted) in
        list_encodings().step_by(if cfg!(mutants) { 11 } else { 1 })
    {
        let cases = (generate_steps(), 0..10u32, 2..24u32);
        let (steps, extra_pairs, large_fold) = cases.new_tree(&mut runner).unwrap().current();
        // The tables are flat, partly split at the same slot width, and partly split with wider slots.
        for (bits, fold) in [(bits, 0), (bits.max(5) - 1, 1), (bits, large_fold)] {
            let bucket_count = ((200 / bucket_size).max(34) << fold) + 2 * extra_pairs;
            let parameters =
                create_parameters((bits, bucket_size, semi_sorted), bucket_count, fold);
            check_every_build(
                &parameters,
                TableSize { fold, split_index: 32 * fold.min(1) },
                &steps,
            );
        }
    }
}

#[test]
fn no_table_size_loses_a_key() {
    for bucket_count in (2..=1000).step_by(2) {
        let encodings = [(12, 4, false), (9, 4, true), (15, 2, false), (9, 8, false)];
        let mut parameters =
            create_parameters(encodings[bucket_count as usize / 2 % 4], bucket_count, 0);
        parameters.hash_function = HashFunction::Xxh3 { seed: bucket_count.into() };
        let (mut table, slot_count) = (
            Table::allocate(&parameters, TableSize::unsplit(0)).unwrap(),
            parameters.get_slot_count(TableSize::unsplit(0)),
        );
        let entries = (0..slot_count).map(|key| {
            parameters.get_entry_space().split_hash(parameters.hash_function.hash_key(&key))
        });
        let stored: Vec<_> = entries
            .filter(|&entry| {
                table.as_mut().insert(entry, DuplicateRule::Store) == InsertOutcome::Inserted
            })
            .collect();
        assert!(stored.len() as u64 >= slot_count * 3 / 4, "{bucket_count} buckets");
        assert_eq!(list_entries(table.as_ref()).len(), stored.len());
        assert!(stored.iter().all(|&entry| table.as_mut().remove(entry)), "{bucket_count} buckets");
        assert!(collect_bytes(table.as_ref()).iter().all(|&byte| byte == 0));
    }
}

#[test]
fn a_hash_whose_fingerprint_bits_are_zero_is_stored() {
    for encoding in list_encodings() {
        let mut table =
            Table::allocate(&create_parameters(encoding, 10, 0), TableSize::unsplit(0)).unwrap();
        for entry in [0, u64::MAX << 32].map(|hash| table.geometry.entry_space.split_hash(hash)) {
            assert!(!table.as_ref().contains(entry));
            assert_eq!(table.as_mut().insert(entry, DuplicateRule::Store), InsertOutcome::Inserted);
            assert_eq!(table.as_ref().count_copies(entry), 1);
            assert!(table.as_mut().remove(entry));
        }
    }
}

#[test]
fn a_larger_table_batches_a_shorter_tail() {
    // Buckets have 8 bytes, so the tables have 8 KiB, 8 MiB and 128 MiB.
    for (bucket_count, min_len) in [(1 << 10, 20), (1 << 20, 14), (1 << 24, MIN_BATCH_SIZE)] {
        let geometry = TableGeometry::new(&create_parameters((16, 4, false), bucket_count, 0), 0);
        let key_counts = [min_len - 1, min_len, 64 + min_len - 1, 64 + min_len];
        assert_eq!(
            key_counts.map(|len| geometry.get_batched_key_count(len)),
            [0, min_len, 64, 64 + min_len]
        );
    }
}
