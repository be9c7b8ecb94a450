//! Worst-case latency in a filter at its capacity.

use crate::keys;
use crate::page::{Table, format_cells, format_count};
use crate::subjects::*;
use crate::timing::{Subject, measure_best_ns_per_key, measure_ns};

pub fn measure_churn() -> String {
    const STEP_COUNT: usize = 200 * 1024;
    let mut table = Table::new(
        "Keys | remove and add: batches of 1,024 | of 64 | single | one add: median | 99.9% | rejection | the same, thread-safe",
    );
    for len in [50_000, 20_000_000] {
        let (mut subject, all_keys) = (
            create_cuckoo_subject(&create_options(len), BATCH_SIZE),
            keys::generate_integers(len + 6 * STEP_COUNT).stored,
        );
        subject.add_all(&all_keys[..len]);
        let mut pairs = all_keys.chunks(1024).zip(all_keys[len..].chunks(1024));
        let mut time = |batch_size| {
            subject.batch_size = batch_size;
            let replace = |(old, new)| (subject.remove_all(old), subject.add_all(new));
            measure_ns(|| pairs.by_ref().take(STEP_COUNT / 1024).map(replace).last()).0
                / STEP_COUNT as f64
        };
        // The first passes bring the table to its steady state.
        let [_, _, _, long_batch, short_batch, single] =
            [64, 64, 64, 1024, 64, SINGLE_KEY].map(&mut time);

        let oldest = 6 * STEP_COUNT;
        let replace = |index: usize| {
            assert!(subject.filter.remove(keys::hash_index(index)));
            let key = keys::hash_index(index + len);
            measure_ns(|| subject.filter.add(key).unwrap()).0
        };
        let mut add_times: Vec<_> = (oldest..oldest + STEP_COUNT).map(replace).collect();
        add_times.sort_by(f64::total_cmp);

        let extra_keys = (usize::MAX / 2..).map(keys::hash_index);
        let rejected: Vec<_> =
            extra_keys.filter(|key| subject.filter.add(key).is_err()).take(10_000).collect();
        let rejection = measure_best_ns_per_key(rejected.len(), || subject.add_all(&rejected));
        let mut shared =
            CuckooSubject { filter: subject.filter.into_sync().unwrap(), batch_size: SINGLE_KEY };
        let shared_rejection =
            measure_best_ns_per_key(rejected.len(), || shared.add_all(&rejected));
        let (median, tail) = (add_times[STEP_COUNT / 2], add_times[STEP_COUNT - STEP_COUNT / 1000]);
        let times = [long_batch, short_batch, single, median, tail, rejection, shared_rejection];
        table.add_row(format!("{} | {}", format_count(len), format_cells(&times)));
    }
    table.finish()
}
