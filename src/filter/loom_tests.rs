//! The sharing protocol under the `loom` model checker. `scripts/check-loom` runs these.

use std::sync::Arc;
use std::time::Duration;

use loom::thread::{self, JoinHandle};

use super::{Filter, SyncFilter};
use crate::access::{ExclusiveAccess, Owned};
use crate::geometry::{FilterParameters, TableSize};
use crate::options::Clock;
use crate::table::list_entries;
use crate::testing::create_parameters;

/// Explores every schedule with at most so many preemptions, and every stale value that a load may
/// return. Stale loads alone, with no preemption, already show a reader each half-finished write.
fn check_model(preemptions: usize, scenario: impl Fn() + Send + Sync + 'static) {
    let mut checker = loom::model::Builder::new();
    (checker.preemption_bound, checker.max_branches) = (Some(preemptions), 100_000);
    checker.check(scenario);
}

fn spawn<T: Send + 'static>(
    filter: &Arc<SyncFilter>,
    action: impl FnOnce(&SyncFilter) -> T + Send + 'static,
) -> JoinHandle<T> {
    let filter = Arc::clone(filter);
    // The default stack is too small for a split.
    thread::Builder::new().stack_size(1 << 18).spawn(move || action(&filter)).unwrap()
}

fn create_shared_copy(filter: &Filter) -> Arc<SyncFilter> {
    Arc::new(filter.clone().into_sync().unwrap())
}

fn create_empty(parameters: FilterParameters) -> Filter {
    Filter::from_storage(
        parameters,
        &Default::default(),
        Owned::create_sparse(&parameters, parameters.get_initial_size()).unwrap(),
    )
}

/// Holds the keys `0..len`. Its buckets straddle words, and with 64 they lie in two stripes.
fn create_filled(buckets: u32, fold: u32, len: u64) -> Filter {
    let mut filter = create_empty(create_parameters((20, 2, false), buckets, fold));
    (0..len).for_each(|key| filter.add(key).unwrap());
    filter
}

/// Returns which of its two candidates holds a key.
fn find_side(filter: &Filter, key: u64) -> Option<usize> {
    let table = filter.storage.get_snapshot().table;
    let (addressing, entries) = (table.get_addressing(), list_entries(table));
    let candidates = addressing.locate(filter.context.get_entry(key));
    candidates
        .iter()
        .position(|&candidate| entries.contains(&addressing.unfold_candidate(candidate)))
}

/// New keys whose add moves one old key, each with that key.
fn find_evictions(filter: &Filter) -> impl Iterator<Item = (u64, u64)> {
    (1000..).filter_map(|new| {
        let mut after = filter.clone();
        after.add(new).ok()?;
        let moved: Vec<_> = (0..filter.len())
            .filter(|&old| find_side(filter, old) != find_side(&after, old))
            .collect();
        (moved.len() == 1).then(|| (new, moved[0]))
    })
}

#[test]
fn a_reader_finds_a_key_that_is_being_moved() {
    let initial = create_filled(64, 0, 90);
    for (new, moved) in find_evictions(&initial).take(8) {
        let initial = initial.clone();
        check_model(0, move || {
            let filter = create_shared_copy(&initial);
            let writer = spawn(&filter, move |filter| filter.add(new));
            let reader = spawn(&filter, move |filter| filter.contains(moved));
            assert!(reader.join().unwrap(), "false negative");
            writer.join().unwrap().unwrap();
        });
    }
}

#[test]
fn two_writers_that_need_the_same_slot_both_succeed() {
    let initial = create_filled(64, 0, 90);
    let (first, moved) = find_evictions(&initial).next().unwrap();
    let (second, _) =
        find_evictions(&initial).find(|&(new, old)| new != first && old == moved).unwrap();
    check_model(0, move || {
        let filter = create_shared_copy(&initial);
        let writers = [first, second].map(|key| spawn(&filter, move |filter| filter.add(key)));
        writers.into_iter().for_each(|writer| writer.join().unwrap().unwrap());
        assert_eq!([first, second, moved].map(|key| filter.count(key)), [1; 3]);
        assert_eq!(filter.len(), 92);
    });
}

#[test]
fn writers_of_one_word_keep_each_others_changes() {
    let initial = create_filled(4, 0, 1);
    check_model(2, move || {
        let filter = create_shared_copy(&initial);
        let adder = spawn(&filter, |filter| filter.add(1).is_ok());
        let remover = spawn(&filter, |filter| filter.remove(0));
        assert!(adder.join().unwrap() && remover.join().unwrap());
        assert_eq!((filter.count(0), filter.count(1), filter.len()), (0, 1, 1));
    });
}

#[test]
fn one_of_two_racing_adds_if_absent_wins() {
    let initial = create_filled(64, 0, 90);
    for (key, preemptions) in [(2000, 2), (find_evictions(&initial).next().unwrap().0, 0)] {
        let initial = initial.clone();
        check_model(preemptions, move || {
            let filter = create_shared_copy(&initial);
            let writers = [(); 2].map(|()| spawn(&filter, move |filter| filter.add_if_absent(key)));
            let [a, b] = writers.map(|writer| writer.join().unwrap().unwrap());
            assert!(a != b);
            assert_eq!(filter.count(key), 1);
        });
    }
}

#[test]
fn a_reader_finds_a_key_while_the_table_is_replaced() {
    let initial = create_filled(4, 1, 4);
    let grow = |filter: &SyncFilter| assert!(filter.add(4).is_ok() && filter.get_size().fold == 0);
    let shrink = |filter: &SyncFilter| {
        assert!(filter.shrink_to_fit().is_ok() && filter.get_size().fold == 1)
    };
    for reuses_a_table in [false, true] {
        let initial = initial.clone();
        check_model(0, move || {
            let filter = create_shared_copy(&initial);
            if reuses_a_table {
                spawn(&filter, grow).join().unwrap();
                spawn(&filter, |filter| filter.remove_many(&[1, 2, 3], None)).join().unwrap();
            }
            let writer = spawn(&filter, if reuses_a_table { shrink } else { grow });
            let reader = spawn(&filter, |filter| filter.contains(0));
            assert!(reader.join().unwrap(), "false negative");
            writer.join().unwrap();
        });
    }
}

/// A table of 96 buckets, whose next add splits the 32 from `split_index`. It holds the keys `0..len`.
fn create_filter_before_split(split_index: u32) -> Filter {
    let parameters =
        FilterParameters { load_factor: 0.125, ..create_parameters((12, 2, false), 192, 1) };
    let (mut filter, size) = (create_empty(parameters), TableSize { fold: 1, split_index });
    (0..parameters.get_growth_trigger(size)).for_each(|key| filter.add(key).unwrap());
    assert_eq!(filter.get_size(), size);
    filter
}

/// Returns a key of `filter` that is stored in a bucket that the next split replaces.
fn find_key_in_next_split(filter: &Filter) -> u64 {
    let (table, first_index) =
        (filter.storage.get_snapshot().table, 2 * filter.get_size().split_index);
    let is_in_next_split = |&key: &u64| {
        let candidates = table.get_addressing().locate(filter.context.get_entry(key));
        (first_index..first_index + 32)
            .contains(&candidates[find_side(filter, key).unwrap()].bucket_index)
    };
    (0..filter.len()).find(is_in_next_split).unwrap()
}

/// The first split starts a level, the second frees a segment, and the third ends the round.
#[test]
fn a_reader_finds_a_key_while_its_bucket_is_split() {
    for split_index in [0, 32, 64] {
        let initial = create_filter_before_split(split_index);
        let key = find_key_in_next_split(&initial);
        check_model(0, move || {
            let (filter, size) = (create_shared_copy(&initial), initial.get_size());
            let writer = spawn(&filter, |filter| filter.add(1000));
            let reader = spawn(&filter, move |filter| filter.contains(key));
            assert!(reader.join().unwrap(), "false negative");
            writer.join().unwrap().unwrap();
            assert!(filter.get_size() > size);
        });
    }
}

#[test]
fn a_split_keeps_a_concurrent_removal() {
    let initial = create_filter_before_split(32);
    let key = find_key_in_next_split(&initial);
    check_model(1, move || {
        let filter = create_shared_copy(&initial);
        let adder = spawn(&filter, |filter| filter.add(1000).is_ok());
        let remover = spawn(&filter, move |filter| filter.remove(key));
        assert!(adder.join().unwrap() && remover.join().unwrap());
        assert_eq!((filter.count(key), filter.count(1000), filter.len()), (0, 1, initial.len()));
    });
}

#[test]
fn a_save_has_all_of_a_split_or_none() {
    let initial = create_filter_before_split(32);
    let mut grown = initial.clone();
    grown.add(1000).unwrap();
    let expected = [&initial, &grown].map(|filter| filter.to_bytes().unwrap());
    check_model(1, move || {
        let filter = create_shared_copy(&initial);
        let writer = spawn(&filter, |filter| filter.add(1000));
        let bytes = spawn(&filter, |filter| filter.to_bytes()).join().unwrap().unwrap();
        assert!(expected.contains(&bytes));
        writer.join().unwrap().unwrap();
    });
}

#[test]
fn a_copy_has_all_of_a_write_or_none() {
    let initial = create_filled(4, 0, 2);
    check_model(3, move || {
        let filter = create_shared_copy(&initial);
        let writer = spawn(&filter, |filter| filter.add(2));
        let copy = spawn(&filter, |filter| filter.try_clone()).join().unwrap().unwrap();
        assert_eq!(copy.len(), 2 + u64::from(copy.count(2)));
        writer.join().unwrap().unwrap();
    });
}

#[test]
fn merges_in_both_directions_finish() {
    let initial = create_filled(8, 0, 1);
    check_model(1, move || {
        // The lock order follows the addresses, and every execution must take the same one.
        let mut filters = [(); 2].map(|()| create_shared_copy(&initial));
        filters.sort_by_key(Arc::as_ptr);
        let [a, b] = filters;
        let mergers = [(&a, b.clone()), (&b, a.clone())]
            .map(|(into, from)| spawn(into, move |into| into.merge(&from).unwrap()));
        mergers.into_iter().for_each(|merger| merger.join().unwrap());
        assert_eq!(a.count(0) + b.count(0), 5);
    });
}

/// Key 0 has one copy in the table, and key 1 has a counter, so the filter is in counting mode.
fn create_counting_filter() -> Filter {
    let mut filter = create_filled(8, 0, 1);
    filter.add_many(&[1; 5], None).unwrap();
    assert!(filter.stats().used_slots < filter.len() && filter.count(0) == 1);
    filter
}

#[test]
fn an_increment_races_with_the_removal_of_the_last_copy() {
    let initial = create_counting_filter();
    check_model(2, move || {
        let filter = create_shared_copy(&initial);
        let adder = spawn(&filter, |filter| filter.add(0).is_ok());
        let remover = spawn(&filter, |filter| filter.remove(0));
        assert!(adder.join().unwrap() && remover.join().unwrap());
        assert!(filter.contains(0), "false negative");
        assert_eq!((filter.count(0), filter.len()), (1, 6));
    });
}

#[test]
fn a_count_is_not_too_low_while_copies_move_from_slots_to_a_counter() {
    let mut initial = create_filled(8, 0, 0);
    initial.add_many(&[1; 4], None).unwrap();
    let blocked_key = (2..).find(|&key| {
        let mut filter = initial.clone();
        filter.add(key).is_ok() && filter.stats().used_slots < filter.len()
    });
    let blocked_key = blocked_key.unwrap();
    check_model(1, move || {
        let filter = create_shared_copy(&initial);
        let writer = spawn(&filter, move |filter| filter.add(blocked_key));
        let reader = spawn(&filter, |filter| filter.count(1));
        assert!(reader.join().unwrap() >= 4, "the count is too low");
        writer.join().unwrap().unwrap();
        assert_eq!((filter.count(1), filter.stats().used_slots), (4, 2));
    });
}

/// Holds key 0 until tick 15, and key 1 until tick 1. The time is in tick 2, before any sweep.
fn create_expiring_filter() -> Filter {
    let parameters = FilterParameters { ttl_ms: 15, ..create_parameters((20, 2, false), 4, 0) };
    let mut filter = create_empty(parameters).with_clock(Clock::Manual);
    filter.add(0).unwrap();
    filter.add_with_ttl(1, Duration::from_millis(1)).unwrap();
    filter.set_time(2).unwrap();
    filter
}

#[test]
fn a_lookup_during_a_sweep_finds_only_live_keys() {
    let initial = create_expiring_filter();
    check_model(1, move || {
        let filter = create_shared_copy(&initial);
        // The new stamp of key 0 is the stamp of key 1 again, 16 ticks later.
        let writer = spawn(&filter, |filter| filter.add(0));
        let reader = spawn(&filter, |filter| [filter.contains(0), filter.contains(1)]);
        let [finds_live_key, finds_expired_key] = reader.join().unwrap();
        assert!(finds_live_key, "false negative");
        assert!(!finds_expired_key, "an expired key has returned");
        writer.join().unwrap().unwrap();
        assert_eq!(filter.len(), 1);
    });
}

/// A batch lookup depends on this, because it reads each stamp only once.
#[test]
fn a_stamp_is_read_with_its_own_sweep_tick() {
    let initial = create_expiring_filter();
    check_model(1, move || {
        let filter = create_shared_copy(&initial);
        let writer = spawn(&filter, |filter| filter.add(0));
        let reader = spawn(&filter, |filter| filter.find_deadline_ms(filter.context.get_entry(0)));
        assert!(matches!(reader.join().unwrap(), Some(16 | 18)), "wrong deadline");
        writer.join().unwrap().unwrap();
    });
}

#[test]
fn one_of_two_racing_adds_of_an_expired_key_wins() {
    let initial = create_expiring_filter();
    check_model(2, move || {
        let filter = create_shared_copy(&initial);
        let writers = [(); 2].map(|()| spawn(&filter, |filter| filter.add_if_absent(1)));
        let [a, b] = writers.map(|writer| writer.join().unwrap().unwrap());
        assert_eq!((a != b, filter.len()), (true, 2));
    });
}
