//! One filter under many threads. `scripts/check-sanitizers` also runs these under ThreadSanitizer.
//! It does not detect the implicit join at the end of a scope, so threads are joined explicitly.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use cuckoo::{Clock, Filter, FilterView, Options, SyncFilter, Verify};

use crate::reader::Reader;
use crate::workloads::{generate_random, repeat_keys};
use crate::{
    assert_contains_all, collect_keys, create_filled_filter, create_filter_with,
    create_growing_options, create_options,
};

/// Runs `work` on four threads, while two more repeatedly look up `0..permanent_key_count`.
fn run_with_concurrent_readers(
    filter: &SyncFilter,
    permanent_key_count: u64,
    work: impl Fn(u64) + Sync,
) {
    let (is_done, permanent_keys) = (AtomicBool::new(false), collect_keys(0..permanent_key_count));
    let run_until_done = |look_up: &dyn Fn()| {
        while !is_done.load(Ordering::Relaxed) {
            look_up();
        }
    };
    thread::scope(|scope| {
        let readers = [
            scope.spawn(|| run_until_done(&|| assert_contains_all(filter, &permanent_keys))),
            scope.spawn(|| {
                run_until_done(&|| assert!(permanent_keys.iter().all(|key| filter.contains(key))))
            }),
        ];
        let work = &work;
        let workers = [1, 2, 3, 4].map(|number| scope.spawn(move || work(number)));
        let results = workers.map(|worker| worker.join());
        is_done.store(true, Ordering::Relaxed);
        assert!(
            results.into_iter().chain(readers.map(|reader| reader.join())).all(|it| it.is_ok())
        );
    });
}

/// Adds and then removes keys unique to `thread`, alternating single-key and batch calls.
fn add_and_remove_keys(filter: &SyncFilter, thread: u64, round: u64, len: u64) {
    let start = thread << 40 | round << 20;
    let thread_keys = collect_keys(start..start + len);
    if round.is_multiple_of(2) {
        thread_keys.iter().for_each(|key| filter.add(key).unwrap());
        assert_eq!(filter.remove_many(&thread_keys, None), thread_keys.len());
    } else {
        filter.add_many(&thread_keys, None).unwrap();
        assert!(thread_keys.iter().all(|key| filter.remove(key)));
    }
}

#[test]
fn a_nearly_full_table_loses_and_rejects_no_key() {
    let encodings = [(12, 4, false), (13, 4, true), (27, 4, true), (31, 2, false), (9, 8, false)];
    for (capacity, (bits, size, semi_sorted)) in
        [100, 5000].into_iter().flat_map(|n| encodings.map(|it| (n, it)))
    {
        let (fingerprint_bits, bucket_size) = (Some(bits), Some(size));
        let initial = create_filled_filter(
            &Options { fingerprint_bits, bucket_size, semi_sorted, ..create_options(capacity) },
            capacity - 80,
        );
        let filter = initial.clone().into_sync().unwrap();
        run_with_concurrent_readers(&filter, capacity - 80, |thread| {
            (0..300).for_each(|round| add_and_remove_keys(&filter, thread, round, 20))
        });
        assert!(filter == initial);
    }
}

#[test]
fn growing_and_shrinking_lose_nothing_and_do_not_leak() {
    let initial = create_filled_filter(&create_growing_options(100, 40_000), 300);
    let filter = initial.clone().into_sync().unwrap();
    run_with_concurrent_readers(&filter, 300, |thread| {
        for round in 0..12 {
            add_and_remove_keys(&filter, thread, round, 9000);
            filter.shrink_to_fit().unwrap();
        }
    });
    assert!(filter == initial);
    let measure_memory_after_cycle = |round| {
        add_and_remove_keys(&filter, 1, round, 39_000);
        filter.merge(&initial.new_like().unwrap()).unwrap();
        filter.shrink_to_fit().unwrap();
        filter.stats().memory_bytes
    };
    let memory: Vec<_> = (0..4).map(measure_memory_after_cycle).collect();
    // The first cycle can allocate the second table of a fold, which later cycles reuse.
    assert!(memory[0].abs_diff(memory[1]) < 16_384 && memory[1] == memory[3], "{memory:?}");
}

/// `make soak` runs this for much longer. `c-tests/fork.c` adds a fork.
#[test]
fn concurrent_repeats_and_splits_lose_no_key_and_save_consistently() {
    let round_count = crate::guarantees::select_length(2, 2000);
    // With 30 bits, the slots change from wide to narrow as the table grows.
    for (bits, semi_sorted) in [(13, false), (30, true)] {
        let options = Options {
            fingerprint_bits: Some(bits),
            semi_sorted,
            ..create_growing_options(100, 70_000)
        };
        let mut initial = create_filled_filter(&options, 300);
        initial.add_many(&collect_keys(0..300), None).unwrap();
        let (filter, saved_splits) = (initial.clone().into_sync().unwrap(), AtomicU64::new(0));
        run_with_concurrent_readers(&filter, 300, |thread| {
            for round in 0..round_count {
                let keys = collect_keys(thread << 40..(thread << 40) + 16_000);
                for (index, chunk) in (round + thread..).zip(keys.chunks(4000)) {
                    match index % 2 {
                        0 => chunk.iter().for_each(|key| filter.add(key).unwrap()),
                        _ => filter.add_many(chunk, None).unwrap(),
                    }
                    let bytes = filter.to_bytes().unwrap();
                    let saved = FilterView::view(&bytes, Verify::All).unwrap();
                    assert_contains_all(&saved, chunk);
                    assert!(saved.count(7) >= 2);
                    saved_splits.fetch_add(u64::from(bytes[100..104] != [0; 4]), Ordering::Relaxed);
                }
                assert_eq!(filter.remove_many(&keys, None), keys.len());
                filter.shrink_to_fit().unwrap();
            }
        });
        assert!(filter == initial && saved_splits.into_inner() > 0);
    }
}

#[test]
fn a_snapshot_is_consistent_during_concurrent_writes() {
    let filter =
        create_filled_filter(&create_growing_options(100, 10_000), 200).into_sync().unwrap();
    run_with_concurrent_readers(&filter, 200, |thread| {
        for round in 0..40 {
            add_and_remove_keys(&filter, thread, round, 500);
            let bytes = filter.to_bytes().unwrap();
            // The reader checks that the count in the header is that of the table.
            assert!(Reader::new(&bytes).count(&7u64.to_le_bytes()) > 0);
        }
    });
}

#[test]
fn a_save_does_not_block_lookups() {
    struct LookupWriter<'a>(&'a SyncFilter);
    impl std::io::Write for LookupWriter<'_> {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            thread::scope(|scope| {
                scope.spawn(|| assert_contains_all(self.0, &collect_keys(0..100))).join().unwrap()
            });
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let filter = create_filled_filter(&create_options(100), 100).into_sync().unwrap();
    filter.write_to(LookupWriter(&filter)).unwrap();
}

#[test]
fn one_of_eight_threads_adds_an_absent_key() {
    let options = Options { fingerprint_bits: Some(26), ..create_growing_options(100, 20_000) };
    let filter = Filter::with_options(&options).unwrap().into_sync().unwrap();
    let add_all = |thread: usize| match thread % 2 {
        0 => filter.add_many_if_absent(&collect_keys(0..20_000), None).unwrap(),
        _ => (0..20_000).filter(|key| filter.add_if_absent(key).unwrap()).count(),
    };
    let added_count = thread::scope(|scope| {
        let workers: Vec<_> = (0..8).map(|thread| scope.spawn(move || add_all(thread))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum::<usize>()
    });
    assert_eq!((added_count, filter.len()), (20_000, 20_000));
}

#[test]
fn filters_can_merge_into_each_other_and_themselves() {
    let [a, b] =
        [(); 2].map(|()| create_filled_filter(&create_options(100), 0).into_sync().unwrap());
    thread::scope(|scope| {
        let mergers = [(&a, &b), (&b, &a), (&a, &a)].map(|(target, source)| {
            scope.spawn(move || (0..2000).all(|_| target.merge(source).is_ok() && target == source))
        });
        assert!(mergers.into_iter().all(|merger| merger.join().unwrap()));
    });
    a.add(1).and(a.add(2)).unwrap();
    a.merge(&a).unwrap();
    assert_eq!((a.len(), a.count(1)), (4, 2));
}

#[test]
fn with_one_thread_a_shared_filter_grows_and_rejects_like_an_unshared_one() {
    let mut filter = create_filled_filter(
        &Options {
            load_factor: Some(0.97),
            allow_unsafe_removal: true,
            ..create_growing_options(500, 8000)
        },
        0,
    );
    let shared = filter.clone().into_sync().unwrap();
    for key in 0..8300 {
        assert_eq!(shared.add_if_absent(key), filter.add_if_absent(key));
        assert_eq!(shared.stats().slots, filter.stats().slots);
    }
    let extra_keys = collect_keys(8000..8600);
    assert_eq!(
        shared.remove_many(&extra_keys[..40], None),
        filter.remove_many(&extra_keys[..40], None)
    );
    assert_eq!(shared.add_many(&extra_keys, None), filter.add_many(&extra_keys, None));
    assert!(shared.to_bytes().unwrap() == filter.to_bytes().unwrap());
    shared.clear();
    assert_eq!(shared.add_many_if_absent(&[1, 2, 1], None), Ok(2));
    shared.shrink_to_fit().unwrap();
    assert_eq!(shared.stats().slots, filter.new_like().unwrap().stats().slots);
    shared.set_user_data(5);
    assert_eq!((shared.stats().user_data, shared.is_empty()), (5, false));
}

#[test]
fn a_merge_at_the_same_size_does_not_overwrite_the_active_table() {
    let initial = create_filled_filter(&create_options(50_000), 40_000);
    let (filter, empty) = (initial.clone().into_sync().unwrap(), initial.new_like().unwrap());
    for _ in 0..4 {
        filter.merge(&empty).unwrap();
        assert!(filter == initial);
    }
}

#[test]
fn sharing_costs_little_memory() {
    for (capacity, max_ratio) in
        [(10, 2.0), (620_000, 1.02), (1_230_000, 1.02), (20_000_000, 1.001)]
    {
        let filter = create_filled_filter(&create_options(capacity), 0);
        let unshared = filter.stats().memory_bytes as f64;
        let ratio = filter.into_sync().unwrap().stats().memory_bytes as f64 / unshared;
        assert!(ratio > 1.0 && ratio <= max_ratio, "{capacity} keys: {ratio}");
    }
}

/// `make soak` runs this for much longer.
#[test]
fn concurrent_repeats_lose_no_copy() {
    const SHARED_KEY_COUNT: u64 = 150;
    let round_count = crate::guarantees::select_length(60, 30_000);
    for options in
        [create_options(400), Options { semi_sorted: true, ..create_growing_options(100, 400) }]
    {
        let initial = create_filled_filter(&options, 200);
        let filter = initial.clone().into_sync().unwrap();
        run_with_concurrent_readers(&filter, 200, |thread| {
            for round in 0..round_count {
                // All threads use the same keys, so counters start, merge and end under contention.
                let key_count = 1 + generate_random(thread, round) % SHARED_KEY_COUNT;
                let batch = collect_keys(180..180 + key_count).repeat(1 + round as usize % 4 * 3);
                match round % 3 {
                    0 => batch.iter().for_each(|key| filter.add(key).unwrap()),
                    1 => filter.add_many(&batch, None).unwrap(),
                    _ => filter.merge(&create_filter_with(&options, &batch)).unwrap(),
                }
                assert!(batch.iter().all(|key| filter.contains(key)
                    && filter.count(key) as usize >= batch.len() / key_count as usize));
                match round % 2 {
                    0 => assert_eq!(filter.remove_many(&batch, None), batch.len()),
                    _ => assert!(batch.iter().all(|key| filter.remove(key))),
                }
                if round % 16 == thread {
                    filter.shrink_to_fit().unwrap();
                    assert!(
                        Reader::new(&filter.to_bytes().unwrap()).count(&7u64.to_le_bytes()) > 0
                    );
                }
            }
        });
        assert!(filter == initial);
    }
}

#[test]
fn alternating_between_shared_and_unshared_changes_no_byte() {
    let expiring = Options {
        ttl: Some(Duration::from_secs(15)),
        clock: Clock::Manual,
        ..create_options(3_000)
    };
    for options in [create_growing_options(100, 10_000), expiring] {
        let mut expected = Filter::with_options(&options).unwrap();
        let mut actual = expected.clone();
        for round in 0..20 {
            let shared = actual.into_sync().unwrap();
            if options.ttl.is_some() {
                expected.set_time(round * 1_000).unwrap();
                shared.set_time(round * 1_000).unwrap();
            }
            // Nine copies of a key exceed its two buckets, so they need a counter.
            for key in repeat_keys(round * 100..round * 100 + 100, 9) {
                assert_eq!(shared.add(key), expected.add(key));
            }
            shared.set_user_data(round);
            expected.set_user_data(round);
            actual = shared.into_unshared().unwrap();
            assert_eq!(actual.try_remove(round * 100).ok(), expected.try_remove(round * 100).ok());
            assert_eq!(actual.to_bytes().unwrap(), expected.to_bytes().unwrap(), "round {round}");
        }
    }
}
