//! Worst-case latency: a filter at capacity, and a filter that doubles.

use cuckoo::Options;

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

pub fn measure_doubling() -> String {
    const KEY_COUNT: usize = 10_000_000;
    let workload = keys::generate_integers(KEY_COUNT);
    let growing = Options {
        capacity: 1000,
        max_capacity: Some(KEY_COUNT as u64),
        ..create_options(KEY_COUNT)
    };
    let mut speeds = Table::new("10 M keys | batch add | batch lookup | single lookup");
    let filled = [create_options(KEY_COUNT), growing].map(|options| {
        let mut filter = create_cuckoo_subject(&options, BATCH_SIZE);
        (measure_ns(|| filter.add_all(&workload.stored)).0 / KEY_COUNT as f64, filter.filter)
    });
    // The rounds are interleaved, because other processes contend for the last-level cache.
    let mut lookups = [[f64::MAX; 2]; 2];
    for _ in 0..5 {
        for ((_, filter), best) in filled.iter().zip(&mut lookups) {
            let time = |batch_size| {
                measure_best_ns_per_key(workload.absent.len(), || {
                    count_found(filter, &workload.absent, batch_size)
                })
            };
            *best = [best[0].min(time(BATCH_SIZE)), best[1].min(time(SINGLE_KEY))];
        }
    }
    for (index, name) in ["fixed", "grown from 1,000"].into_iter().enumerate() {
        let [batch_size, single] = lookups[index];
        speeds
            .add_row(format!("{name} | {}", format_cells(&[filled[index].0, batch_size, single])));
    }

    let mut pauses = Table::new("Keys at a doubling | pause, ms");
    let mut filter = create_cuckoo_subject(&growing, BATCH_SIZE).filter;
    for key in &workload.stored {
        let before = filter.stats();
        let (pause, ()) = measure_ns(|| filter.add(key).unwrap());
        if filter.stats().slots > before.slots && before.len.ilog2() % 3 == 1 {
            pauses.add_row(format!("{} | {:.2}", format_count(before.len as usize), pause / 1e6));
        }
    }
    speeds.finish() + &pauses.finish()
}
