//! The clock that a filter saves and passes to its copies, and the starting time of a manual one.

use std::time::Duration;

use cuckoo::{Builder, Clock, Error, Filter, FilterView, Options, Verify};

use crate::{assert_contains_all, collect_keys, count_found, create_filled_filter, create_options};

/// A time in 2020, so the system clock has expired every key that was added then.
const START_MS: u64 = 1_600_000_000_000;
const TTL_MS: u64 = 15_000;
const TEN_YEARS_MS: u64 = 3653 * 24 * 3_600_000;

fn create_manual_options(time_ms: u64) -> Options {
    let ttl = Some(Duration::from_millis(TTL_MS));
    Options { ttl, clock: Clock::Manual, time_ms, ..create_options(100) }
}

fn reload(filter: &Filter) -> Filter {
    Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap()
}

#[test]
fn every_copy_keeps_the_manual_clock_and_its_time() {
    let (filter, keys) =
        (create_filled_filter(&create_manual_options(START_MS), 100), collect_keys(0..100));
    filter.set_time(START_MS + 5).unwrap();
    let (bytes, directory) = (filter.to_bytes().unwrap(), tempfile::tempdir().unwrap());
    let path = directory.path().join("filter");
    filter.save(&path).unwrap();
    let view = FilterView::view(&bytes, Verify::All).unwrap();
    assert_contains_all(&view, &keys);
    let mut empty = view.new_like().unwrap();
    empty.add_many(&keys, None).unwrap();
    let mut builder = Builder::new_like(&filter).unwrap();
    builder.add_many(&keys).unwrap();
    let copies = [
        filter.clone(),
        filter.clone().into_sync().unwrap().into_unshared().unwrap(),
        reload(&filter),
        Filter::read_from(&bytes[..]).unwrap(),
        Filter::load(&path).unwrap(),
        view.try_clone().unwrap(),
        empty,
        builder.build().unwrap(),
    ];
    for mut copy in copies {
        assert_eq!((copy.stats().clock, copy.stats().time_ms), (Clock::Manual, START_MS + 5));
        assert_contains_all(&copy, &keys);
        copy.set_time(START_MS + 2 * TTL_MS).unwrap();
        assert_eq!(count_found(&copy, &keys), 0);
        copy.clear();
        assert_eq!(copy.stats().time_ms, START_MS);
    }
}

#[test]
fn with_clock_overrides_the_saved_clock_and_is_saved() {
    let manual = create_filled_filter(&create_manual_options(START_MS), 100);
    let system = reload(&reload(&manual).with_clock(Clock::System));
    assert!(system.stats().clock == Clock::System && !system.contains(0));
    assert!(matches!(system.set_time(START_MS), Err(Error::SystemClock)));
    assert_eq!(reload(&system.with_clock(Clock::Manual)).stats().clock, Clock::Manual);
}

#[test]
fn a_supplied_system_clock_is_manual_until_it_is_saved() {
    let filter =
        create_filled_filter(&create_manual_options(START_MS), 1).with_supplied_system_clock();
    for handle in [filter.clone(), filter.new_like().unwrap(), filter] {
        handle.set_time(START_MS + 1).unwrap();
        assert_eq!(handle.stats().time_ms, START_MS + 1);
        assert_eq!(reload(&handle).stats().clock, Clock::System);
    }
}

#[test]
fn a_supplied_system_clock_has_no_limit_on_its_first_step() {
    let filter = create_filled_filter(&create_manual_options(0), 1).with_supplied_system_clock();
    assert!(filter.set_time(START_MS).is_ok() && !filter.contains(0));
}

#[test]
fn a_build_adds_its_keys_at_the_starting_time() {
    let keys = collect_keys(0..100);
    for capacity in [0, 100] {
        let options = Options { capacity, ..create_manual_options(START_MS) };
        let filter = Filter::from_keys(&options, &keys).unwrap();
        filter.set_time(START_MS + TTL_MS).unwrap();
        assert_contains_all(&filter, &keys);
    }
}

#[test]
fn setting_the_real_time_after_adds_at_time_zero_fails_and_changes_nothing() {
    let (options, keys) = (create_manual_options(0), collect_keys(0..100));
    let added = create_filled_filter(&options, 100);
    for filter in [reload(&added), added, Filter::from_keys(&options, &keys).unwrap()] {
        let original_bytes = filter.to_bytes().unwrap();
        filter.set_time(0).unwrap();
        for time_ms in [START_MS, TEN_YEARS_MS + 1] {
            let error = filter.set_time(time_ms).unwrap_err();
            assert!(matches!(error, Error::UnsetClock { time_ms: actual } if actual == time_ms));
            assert!(error.to_string().contains("while the manual clock was unset"), "{error}");
        }
        assert!(filter.to_bytes().unwrap() == original_bytes);
        assert_contains_all(&filter, &keys);
        filter.set_time(TEN_YEARS_MS).unwrap();
    }
}

#[test]
fn only_the_first_step_of_a_filter_with_keys_is_limited() {
    create_filled_filter(&create_manual_options(0), 0).set_time(START_MS).unwrap();
    let mut filter = create_filled_filter(&create_manual_options(0), 1);
    filter.set_time(1).and(filter.set_time(START_MS)).unwrap();
    filter.clear();
    filter.add(0).unwrap();
    assert!(matches!(filter.set_time(START_MS), Err(Error::UnsetClock { .. })));
}

#[test]
fn a_merge_does_not_expire_the_keys_of_an_unset_clock() {
    let [mut unset, mut set] =
        [0, START_MS].map(|time_ms| create_filled_filter(&create_manual_options(time_ms), 10));
    assert!(matches!(unset.merge(&set), Err(Error::UnsetClock { .. })));
    assert!(matches!(set.merge(&unset), Err(Error::UnsetClock { .. })));
    assert!(unset.contains(0) && unset.stats().time_ms == 0);
    unset.clear();
    unset.merge(&set).unwrap();
    assert!(unset == set);
}

#[test]
fn an_invalid_starting_time_is_named() {
    let cases = [
        (
            Options { clock: Clock::System, ..create_manual_options(5) },
            "time_ms 5 is set, but only",
        ),
        (create_manual_options(1 << 63), "time_ms 9223372036854775808 exceeds"),
    ];
    for (options, expected) in cases {
        let message = Filter::with_options(&options).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
