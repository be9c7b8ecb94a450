//! The guarantees that only long runs can test. `make soak` runs them at full length.

use cuckoo::{Filter, Options};

use crate::{assert_contains_all, collect_keys, create_filled_filter, create_options};

pub fn select_length(quick: u64, long: u64) -> u64 {
    if std::env::var_os("CUCKOO_LONG").is_some() { long } else { quick }
}

/// Fills many small filters with distinct seeds. Under one in a million may fail below capacity.
fn check_capacity(bucket_size: u32, grows: bool) {
    let (filter_count, all_keys) = (select_length(10_000, 10_000_000), collect_keys(0..20_000));
    let fails_below_capacity = |&trial: &u64| {
        // Most are tiny, where variance is highest. One in 256 is large enough to be folded.
        let len =
            1 + trial / 256 * 7919 % [20_000, 1000, 200, 40][(trial % 256).max(1).ilog(6) as usize];
        let mut filter = Filter::with_options(&Options {
            capacity: if grows { len.div_ceil(2 + trial % 7) } else { len },
            max_capacity: Some(if grows { len << (trial % 5 * 3) } else { len }),
            // The narrowest fingerprints and the highest load are the worst case.
            false_positive_rate: Some(0.9),
            load_factor: Some([0.87, 0.97, 0.99][bucket_size as usize / 4]),
            bucket_size: Some(bucket_size),
            seed: (trial + 1).try_into().ok(),
            ..Options::default()
        })
        .unwrap();
        let initial_stats = filter.stats();
        let (initial_keys, remaining_keys) =
            all_keys[..len as usize].split_at(initial_stats.capacity as usize);
        filter.add_many(initial_keys, None).is_err()
            || filter.stats().slots != initial_stats.slots
            || filter.add_many(remaining_keys, None).is_err()
    };
    let failure_count = (0..filter_count).filter(fails_below_capacity).count() as u64;
    println!(
        "{bucket_size} slots, growing {grows}: {failure_count} of {filter_count} filters failed"
    );
    assert!(failure_count * 1_000_000 < filter_count);
}

#[test]
fn fixed_filters_accept_their_capacity() {
    [2, 4, 8].into_iter().for_each(|size| check_capacity(size, false));
}

#[test]
fn growing_filters_accept_their_initial_and_maximum_capacity() {
    [2, 4, 8].into_iter().for_each(|size| check_capacity(size, true));
}

/// At these rates even the final table is folded, so both candidates of a key can share a bucket.
#[test]
fn fixed_filters_with_permanent_folds_accept_their_capacity() {
    let (filter_count, all_keys) = (select_length(3000, 3_000_000), collect_keys(0..5000));
    let fails_below_capacity = |&trial: &u64| {
        let capacity = 1 + trial * 7919 % if trial % 8 == 0 { 5000 } else { 600 };
        let options = Options {
            false_positive_rate: Some([1e-10, 1e-12, 2e-15][trial as usize / 3 % 3]),
            bucket_size: Some(2 << (trial % 3)),
            load_factor: Some([0.87, 0.97, 0.99][trial as usize % 3]),
            seed: (trial + 1).try_into().ok(),
            ..create_options(capacity)
        };
        Filter::with_options(&options)
            .unwrap()
            .add_many(&all_keys[..capacity as usize], None)
            .is_err()
    };
    let failure_count = (0..filter_count).filter(fails_below_capacity).count() as u64;
    println!("permanent folds: {failure_count} of {filter_count} filters failed");
    assert!(failure_count * 1_000_000 < filter_count);
}

#[test]
fn churn_at_capacity_never_loses_or_rejects_a_key() {
    const CAPACITY: u64 = 100_000;
    const STEP: u64 = 50;
    let round_count = select_length(1_000_000, 1_000_000_000).div_ceil(2 * 4 * STEP);
    for semi_sorted in [false, true] {
        let mut filter =
            create_filled_filter(&Options { semi_sorted, ..create_options(CAPACITY) }, CAPACITY);
        for oldest in (0..round_count).map(|round| round * STEP) {
            let (old_keys, new_keys) = (
                collect_keys(oldest..oldest + STEP),
                collect_keys(oldest + CAPACITY..oldest + CAPACITY + STEP),
            );
            assert_contains_all(&filter, &old_keys);
            if oldest % (2 * STEP) == 0 {
                assert_eq!(filter.remove_many(&old_keys, None), old_keys.len());
                new_keys.iter().for_each(|key| filter.add(key).unwrap());
            } else {
                assert!(old_keys.iter().all(|key| filter.remove(key)));
                filter.add_many(&new_keys, None).unwrap();
            }
            assert!(new_keys.iter().all(|key| filter.contains(key + oldest % 7 * 10_000 - 70_000)));
        }
        assert_eq!(filter.len(), CAPACITY);
    }
    println!("{} operations at capacity: no key lost or rejected", round_count * 2 * 4 * STEP);
}

#[test]
fn a_huge_filter_contains_all_its_keys() {
    let capacity = select_length(1 << 21, 4_200_000_000);
    let generate_batches = || {
        (0..capacity)
            .step_by(1 << 16)
            .map(|start| collect_keys(start..capacity.min(start + (1 << 16))))
    };
    let options = Options { false_positive_rate: Some(0.01), ..create_options(capacity) };
    let mut filter = Filter::with_options(&options).unwrap();
    generate_batches().for_each(|batch| filter.add_many(&batch, None).unwrap());
    generate_batches().for_each(|batch| assert_contains_all(&filter, &batch));
    let (stats, rate) = (filter.stats(), crate::measure_false_positive_rate(&filter));
    println!("{} keys in {} slots: all found, measured rate {rate}", stats.len, stats.slots);
    assert!(stats.len == capacity && rate <= 0.01);
}
