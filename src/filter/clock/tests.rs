//! Filters with the system clock, while the wall clock steps and hosts disagree.

use std::time::Duration;

use proptest::prelude::*;

use crate::sys::SIMULATED_CLOCKS;
use crate::testing::create_seeded_config;
use crate::{Clock, Error, Filter, MergeMode, Options};

const START_MS: u64 = 1_800_000_000_000;
const TTL_MS: u64 = 15_000;
const TICK_MS: u64 = 1000;
const DAY_MS: i64 = 86_400_000;

/// Sets the true time since the start, and the error of the wall clock.
fn set_clocks(elapsed_ms: u64, wall_offset_ms: i64) {
    SIMULATED_CLOCKS.set(Some((START_MS + elapsed_ms, wall_offset_ms)));
}

fn create_filter(key: &str, ttl_ms: u64) -> Filter {
    let filter = Filter::with_options(&Options {
        capacity: 100,
        ttl: Some(Duration::from_millis(ttl_ms)),
        seed: Some(1.try_into().unwrap()),
        ..Options::default()
    });
    let mut filter = filter.unwrap();
    filter.add(key).unwrap();
    filter
}

fn reload(filter: &Filter) -> Filter {
    Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap()
}

/// Checks single and batch lookups.
fn contains(filter: &Filter, key: &str) -> bool {
    let mut found = [false; 32];
    filter.contains_many(&[key; 32], &mut found);
    assert_eq!(found, [filter.contains(key); 32]);
    found[0]
}

#[test]
fn a_step_of_the_wall_clock_changes_no_lifetime() {
    for step_ms in [DAY_MS, -DAY_MS] {
        set_clocks(0, 0);
        let mut filter =
            create_filter("before", TTL_MS).into_sync().unwrap().into_unshared().unwrap();
        set_clocks(5000, step_ms);
        filter.add("during").unwrap();
        let copies = [filter.clone(), reload(&filter)];
        for (elapsed_ms, expected) in [
            (TTL_MS, [true, true]),
            (16_000, [false, true]),
            (20_000, [false, true]),
            (21_000, [false, false]),
        ] {
            set_clocks(elapsed_ms, 0);
            for filter in copies.iter().chain([&filter]) {
                assert_eq!(["before", "during"].map(|key| contains(filter, key)), expected);
            }
        }
    }
}

#[test]
fn a_file_from_a_clock_that_is_ahead_expires_while_it_is_open() {
    set_clocks(0, DAY_MS);
    let filter = create_filter("key", TTL_MS);
    set_clocks(10_000, DAY_MS);
    let bytes = filter.to_bytes().unwrap();
    set_clocks(10_000, 0);
    let (loaded, view) = (
        Filter::from_bytes(&bytes).unwrap(),
        crate::FilterView::view(&bytes, crate::Verify::All).unwrap(),
    );
    set_clocks(TTL_MS, 0);
    assert!(contains(&loaded, "key") && view.contains("key"));
    set_clocks(TTL_MS + TICK_MS, 0);
    assert!(!contains(&loaded, "key") && !view.contains("key"));
}

#[test]
fn the_time_during_which_a_file_is_closed_counts_once() {
    set_clocks(0, 0);
    let filter = create_filter("key", TTL_MS);
    // The wall clock is corrected while the filter is open.
    set_clocks(1000, DAY_MS);
    let bytes = filter.to_bytes().unwrap();
    // One run has a slow clock.
    set_clocks(2000, 0);
    let bytes = Filter::from_bytes(&bytes).unwrap().to_bytes().unwrap();
    for (elapsed_ms, expected) in [(TTL_MS, true), (TTL_MS + TICK_MS, false)] {
        set_clocks(elapsed_ms, DAY_MS);
        assert_eq!(contains(&Filter::from_bytes(&bytes).unwrap(), "key"), expected);
    }
}

#[test]
fn clearing_returns_to_the_wall_time() {
    set_clocks(0, DAY_MS);
    let mut filter = create_filter("key", TTL_MS);
    set_clocks(1000, 0);
    filter.clear();
    assert_eq!(reload(&filter).stats().time_ms, START_MS + 1000);
}

#[test]
fn a_manual_source_cannot_expire_the_keys_of_a_target_that_lags() {
    set_clocks(0, 0);
    let mut target = create_filter("key", TTL_MS);
    set_clocks(0, DAY_MS);
    let source = create_filter("other", TTL_MS).with_clock(Clock::Manual);
    assert!(matches!(target.merge(&source), Err(Error::SourceTimeAhead { .. })));
    assert!(contains(&target, "key"));
}

proptest! {
    #![proptest_config(create_seeded_config(500))]
    #[test]
    fn a_merge_keeps_each_remaining_lifetime(
        ttl_ms in 16..20_000u64,
        hosts in prop::collection::vec((0..4000u64, prop_oneof![-3000..3000i64, -DAY_MS..DAY_MS]), 2..5),
    ) {
        // Clocks within one tick of each other merge by absolute time instead.
        prop_assume!(hosts[1..].iter().all(|host| host.1.abs_diff(hosts[0].1) > ttl_ms.div_ceil(15)));
        let (mut elapsed_ms, mut filters, mut add_times_ms) = (0, Vec::new(), Vec::new());
        for (index, (delay_ms, wall_offset_ms)) in hosts.into_iter().enumerate() {
            elapsed_ms += delay_ms;
            set_clocks(elapsed_ms, wall_offset_ms);
            filters.push(create_filter(&index.to_string(), ttl_ms));
            add_times_ms.push(elapsed_ms);
        }
        let mut target = filters.remove(0);
        target.merge_many(&filters, MergeMode::Sum).unwrap();
        for (index, add_time_ms) in add_times_ms.into_iter().enumerate() {
            let deadline_ms = add_time_ms + ttl_ms;
            set_clocks(elapsed_ms, 0);
            let copy = target.clone();
            set_clocks(deadline_ms.max(elapsed_ms), 0);
            assert!(deadline_ms < elapsed_ms || contains(&copy, &index.to_string()));
            set_clocks(deadline_ms.max(elapsed_ms) + 2 * ttl_ms.div_ceil(15), 0);
            assert!(!contains(&copy, &index.to_string()));
        }
    }
}
