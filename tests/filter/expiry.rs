//! The guarantees of expiring filters that the model in `expiry_model` does not cover.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, SystemTime};

use cuckoo::{Clock, Error, Filter, Options, Refusal};

use crate::{
    assert_contains_all, collect_keys, count_found, create_growing_options, create_options,
    measure_false_positive_rate,
};

const TTL_MS: u64 = 15_000;
const TICK_MS: u64 = 1000;

fn with_ttl(options: Options) -> Options {
    Options { ttl: Some(Duration::from_millis(TTL_MS)), clock: Clock::Manual, ..options }
}

fn read_system_time_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

#[test]
fn a_steady_rate_of_one_capacity_per_ttl_is_accepted_at_the_target_rate() {
    const KEYS_PER_TICK: u64 = 6000;
    for (bucket_size, semi_sorted, rate) in
        [(4, false, 0.001), (4, true, 0.001), (2, false, 0.001), (8, false, 0.01)]
    {
        let options = Options {
            bucket_size: Some(bucket_size),
            semi_sorted,
            false_positive_rate: Some(rate),
            ..create_options(15 * KEYS_PER_TICK)
        };
        let mut filter = Filter::with_options(&with_ttl(options)).unwrap();
        for tick in 0..50 {
            filter.set_time(tick * TICK_MS).unwrap();
            filter
                .add_many(&collect_keys(tick * KEYS_PER_TICK..(tick + 1) * KEYS_PER_TICK), None)
                .unwrap();
        }
        assert_contains_all(&filter, &collect_keys(34 * KEYS_PER_TICK..50 * KEYS_PER_TICK));
        assert!(measure_false_positive_rate(&filter) <= rate * 1.05, "{options:?}");
    }
}

#[test]
fn a_ttl_whose_tick_is_rounded_up_still_accepts_its_capacity_per_ttl() {
    for ttl_ms in [1, 2, 16, 31] {
        let ttl = Some(Duration::from_millis(ttl_ms));
        let mut filter =
            Filter::with_options(&Options { ttl, ..with_ttl(create_options(1000 * ttl_ms)) })
                .unwrap();
        for time_ms in 0..100 {
            filter.set_time(time_ms).unwrap();
            filter.add_many(&collect_keys(1000 * time_ms..1000 * (time_ms + 1)), None).unwrap();
        }
        assert_contains_all(&filter, &collect_keys(1000 * (99 - ttl_ms)..100_000));
    }
}

/// The writer is blocked by a slow stream while the time advances.
#[test]
fn a_batch_that_waits_for_the_lock_gets_the_full_ttl() {
    struct SlowStream<F>(Option<F>);
    impl<F: FnOnce()> io::Write for SlowStream<F> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.take().into_iter().for_each(|pause| pause());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let filter =
        Filter::with_options(&with_ttl(create_options(1000))).unwrap().into_sync().unwrap();
    thread::scope(|scope| {
        let pause = || {
            scope.spawn(|| filter.add_many(&collect_keys(0..640), None).unwrap());
            thread::sleep(Duration::from_millis(10));
            filter.set_time(2 * TTL_MS).unwrap();
        };
        filter.write_to(SlowStream(Some(pause))).unwrap();
    });
    assert_contains_all(&filter, &collect_keys(0..640));
}

#[test]
fn a_million_keys_per_ttl_need_under_19_bits_each() {
    let bits_per_key = [false, true].map(|semi_sorted| {
        let filter =
            Filter::with_options(&with_ttl(Options { semi_sorted, ..create_options(1_000_000) }))
                .unwrap();
        (filter.stats().memory_bytes as f64 * 8.0 / 1e5).round() / 10.0
    });
    assert_eq!(bits_per_key, [18.9, 17.8]);
}

#[test]
fn a_full_filter_rejects_new_keys_but_extends_stored_keys_and_recovers() {
    let mut filter = Filter::with_options(&with_ttl(create_options(3000))).unwrap();
    let (all_keys, mut added) = (collect_keys(0..5000), vec![false; 5000]);
    assert_eq!(filter.add_many(&all_keys, Some(&mut added)), Err(Refusal::Full));
    assert!(!added[..3200].contains(&false));
    let stored_keys: Vec<_> = all_keys.iter().copied().filter(|&key| added[key as usize]).collect();

    filter.set_time(TTL_MS).unwrap();
    assert_eq!(filter.add_many(&all_keys, Some(&mut added)), Err(Refusal::Full));
    assert!(stored_keys.iter().all(|&key| added[key as usize]));
    filter.set_time(2 * TTL_MS).unwrap();
    assert_contains_all(&filter, &stored_keys);
    filter.set_time(2 * TTL_MS + TICK_MS).unwrap();
    filter.add_many(&collect_keys(5000..8200), None).unwrap();
}

#[test]
fn a_burst_grows_the_table_and_shrinking_restores_its_size() {
    let mut filter =
        Filter::with_options(&with_ttl(create_growing_options(1000, 100_000))).unwrap();
    let initial_slots = filter.stats().slots;
    filter.add_many(&collect_keys(0..1066), None).unwrap();
    assert_eq!(filter.stats().slots, initial_slots);
    filter.add_many(&collect_keys(0..106_666), None).unwrap();
    filter.set_time(TTL_MS).unwrap();
    filter.add_many(&collect_keys(0..500), None).unwrap();
    filter.set_time(TTL_MS + TICK_MS).unwrap();
    filter.shrink_to_fit().unwrap();
    assert_eq!((filter.stats().slots, filter.len()), (initial_slots, 500));
    assert_contains_all(&filter, &collect_keys(0..500));
}

#[test]
fn the_system_clock_expires_keys_without_any_write() {
    let options = Options { ttl: Some(Duration::from_millis(15)), ..create_options(100) };
    let filter = Filter::from_keys(&options, &collect_keys(0..100)).unwrap();
    let bytes = filter.to_bytes().unwrap();
    let saved = Filter::from_bytes(&bytes).unwrap().with_clock(Clock::Manual);
    let deadline_ms = saved.stats().time_ms + 16;
    while read_system_time_ms() < deadline_ms {
        thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(count_found(&filter.clone().with_clock(Clock::Manual), &collect_keys(0..100)), 0);
    assert!((0..100).all(|key| !filter.contains(key)));
    assert_eq!(count_found(&Filter::from_bytes(&bytes).unwrap(), &collect_keys(0..100)), 0);
}

#[test]
fn time_does_not_advance_while_the_system_clock_is_behind_the_saved_time() {
    let mut filter = Filter::with_options(&with_ttl(create_options(100))).unwrap();
    let future_ms = read_system_time_ms() + 3_600_000;
    filter.set_time(future_ms - TTL_MS - TICK_MS).unwrap();
    filter.add("expired").unwrap();
    filter.set_time(future_ms).unwrap();
    let mut loaded =
        Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap().with_clock(Clock::System);
    assert!(!loaded.contains("expired"));
    assert_eq!(loaded.stats().time_ms, future_ms);
    loaded.clear();
    assert!(loaded.stats().time_ms <= read_system_time_ms());
}

#[test]
fn a_lookup_at_a_given_time_changes_nothing() {
    let mut filter = Filter::with_options(&with_ttl(create_options(100))).unwrap();
    filter.add_many(&collect_keys(0..100), None).unwrap();
    for (time_ms, expected) in [(TTL_MS + TICK_MS, false), (TTL_MS + TICK_MS - 1, true)] {
        let mut found = [!expected; 100];
        filter.contains_many_at(&collect_keys(0..100), time_ms, &mut found);
        assert_eq!((found, filter.contains_at(0, time_ms)), ([expected; 100], expected));
    }
    assert_eq!(filter.stats().time_ms, 0);
}

#[test]
fn a_merge_never_moves_a_target_to_a_time_that_is_not_the_sources_own() {
    let mut source = Filter::with_options(&with_ttl(create_options(100))).unwrap();
    source.add("key").unwrap();
    let mut manual_target = source.new_like().unwrap();
    let loaded = Filter::from_bytes(&source.to_bytes().unwrap()).unwrap().with_clock(Clock::System);
    assert!(!loaded.contains("key"));
    manual_target.merge(&loaded).unwrap();
    assert!(manual_target.contains("key") && manual_target.stats().time_ms == 0);

    let mut system_target = source.new_like().unwrap().with_clock(Clock::System);
    let future_ms = read_system_time_ms() + 3_600_000;
    source.clear();
    source.set_time(future_ms).unwrap();
    let message = system_target.merge(&source).unwrap_err().to_string();
    assert!(
        message.contains(&format!("time_ms {future_ms} is more than one tick (1000 ms) ahead")),
        "{message}"
    );
    assert!(system_target.stats().time_ms < future_ms);
}

#[test]
fn a_merge_with_a_clock_that_is_ahead_keeps_every_key_in_either_order() {
    let ahead = Filter::with_options(&with_ttl(create_options(100))).unwrap();
    let mut current = ahead.new_like().unwrap().with_clock(Clock::System);
    ahead.set_time(read_system_time_ms() + 7_200_000).unwrap();
    let mut ahead = ahead.with_clock(Clock::System);
    ahead.add("ahead").unwrap();
    current.add("current").unwrap();
    for (mut target, source) in [(ahead.clone(), &current), (current.clone(), &ahead)] {
        target.merge(source).unwrap();
        assert!(target.contains("ahead") && target.contains("current"));
    }
}

#[test]
fn a_merge_that_does_not_fit_changes_neither_keys_nor_time() {
    let mut target = Filter::with_options(&with_ttl(create_options(1000))).unwrap();
    let mut source = target.new_like().unwrap();
    target.add_many(&collect_keys(0..1000), None).unwrap();
    source.set_time(5 * TICK_MS).unwrap();
    source.add_many(&collect_keys(1000..2000), None).unwrap();
    let original = target.to_bytes().unwrap();
    assert!(matches!(target.merge(&source), Err(Error::Refused(Refusal::Full))));
    assert!(target.to_bytes().unwrap() == original);
}

#[test]
fn equal_filters_have_equal_expiry_times() {
    let create_filter = |ttl_ms| {
        let mut filter = Filter::with_options(&with_ttl(create_options(100))).unwrap();
        filter.add_with_ttl("key", Duration::from_millis(ttl_ms)).unwrap();
        filter
    };
    let (mut first, second) = (create_filter(1000), create_filter(1999));
    assert!(first == second && first != create_filter(2000) && first != first.new_like().unwrap());
    // The same stamp, 16 ticks later.
    first.set_time(16 * TICK_MS).unwrap();
    first.add_with_ttl("key", Duration::from_millis(1000)).unwrap();
    assert!(first != second);
    first.set_time(32 * TICK_MS).unwrap();
    assert!(first != second && first == first.new_like().unwrap());
}

#[test]
fn each_invalid_combination_of_options_names_its_values() {
    let cases = [
        (
            Options { fingerprint_bits: Some(29), ..with_ttl(create_options(9)) },
            "fingerprint_bits 29 is not between 4 and 28, the limit with ttl_ms 15000",
        ),
        (
            Options { false_positive_rate: Some(1e-13), ..with_ttl(create_options(100_000)) },
            "false_positive_rate 1e-13 is too low with ttl_ms 15000",
        ),
        (Options { ttl: Some(Duration::ZERO), ..create_options(9) }, "ttl is 0"),
    ];
    for (options, expected) in cases {
        let message = Filter::with_options(&options).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
    let mut filter = Filter::with_options(&with_ttl(create_options(9))).unwrap();
    filter.add(1).unwrap();
    assert!(matches!(filter.try_remove(1), Err(Error::NotRemovable { ttl_ms: TTL_MS })));
    assert!(filter.try_remove_many(&[1], None).is_err() && filter.contains(1));
}

#[test]
fn the_extreme_ttls_and_times_keep_their_keys() {
    for (ttl, time_ms) in [
        (Duration::MAX, 1 << 62),
        (Duration::from_nanos(1), 1 << 62),
        (Duration::from_secs(1), u64::MAX),
    ] {
        let mut filter =
            Filter::with_options(&Options { ttl: Some(ttl), ..with_ttl(create_options(100)) })
                .unwrap();
        filter.set_time(time_ms).unwrap();
        filter.add_many(&collect_keys(0..100), None).unwrap();
        let loaded = Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap();
        assert_contains_all(&loaded, &collect_keys(0..100));
        assert!(loaded.contains(0), "{ttl:?}");
    }
}

/// In each round, the time advances by a third of the TTL, and every thread tries every key.
#[test]
fn threads_accept_a_key_at_most_once_per_ttl() {
    const KEY_COUNT: u64 = 2000;
    const ROUND_COUNT: u64 = 48;
    let options = Options {
        fingerprint_bits: Some(24),
        ..with_ttl(create_growing_options(100, 2 * KEY_COUNT))
    };
    let filter = Filter::with_options(&options).unwrap().into_sync().unwrap();
    let (accepted_count, barrier) = (AtomicU64::new(0), std::sync::Barrier::new(3));
    let run_thread = |thread_index: u64| {
        for round in 0..ROUND_COUNT {
            barrier.wait();
            filter.set_time(round * TTL_MS / 3).unwrap();
            let stored_count = match thread_index {
                0 => filter.add_many_if_absent(&collect_keys(0..KEY_COUNT), None).unwrap(),
                _ => (0..KEY_COUNT).filter(|key| filter.add_if_absent(key).unwrap()).count(),
            };
            accepted_count.fetch_add(stored_count as u64, Ordering::Relaxed);
        }
    };
    thread::scope(|scope| (0..3).for_each(|index| drop(scope.spawn(move || run_thread(index)))));
    // A key is still live three rounds later, and has expired in the fourth.
    assert_eq!(accepted_count.into_inner(), KEY_COUNT * ROUND_COUNT / 4);
}

#[test]
fn a_lookup_finds_a_key_that_is_always_extended_just_before_its_deadline() {
    let filter = Filter::with_options(&with_ttl(create_options(10))).unwrap().into_sync().unwrap();
    filter.add(0).unwrap();
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 1..60_000 {
                filter.set_time(round * TTL_MS).unwrap();
                filter.add(0).unwrap();
                filter.set_time(round * TTL_MS + TICK_MS).unwrap();
            }
        });
        while !writer.is_finished() {
            assert!(filter.contains(0));
        }
    });
}
