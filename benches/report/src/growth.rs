//! The slow moments: a filter at capacity, and a filter that doubles.

use cuckoo::Options;

use crate::contenders::*;
use crate::keys;
use crate::page::{Table, amount, cells};
use crate::timing::{Contender, best_per_key, nanoseconds};

pub fn churn() -> String {
    const STEPS: usize = 200 * 1024;
    let mut table = Table::new(
        "Keys | remove and add: batches of 1,024 | of 64 | single | one add: median | 99.9% | rejection | the same, thread-safe",
    );
    for len in [50_000, 20_000_000] {
        let (mut full, all) = (ours(&sized(len), BATCH), keys::integers(len + 6 * STEPS).stored);
        full.add_all(&all[..len]);
        let mut pairs = all.chunks(1024).zip(all[len..].chunks(1024));
        let mut time = |batch| {
            full.batch = batch;
            let replace = |(old, new)| (full.remove_all(old), full.add_all(new));
            nanoseconds(|| pairs.by_ref().take(STEPS / 1024).map(replace).last()).0 / STEPS as f64
        };
        // The first passes bring the table to its steady state.
        let [_, _, _, long_batch, short_batch, single] =
            [64, 64, 64, 1024, 64, SINGLY].map(&mut time);

        let oldest = 6 * STEPS;
        let replace = |index: usize| {
            assert!(full.filter.remove(keys::scramble(index)));
            let key = keys::scramble(index + len);
            nanoseconds(|| full.filter.add(key).unwrap()).0
        };
        let mut adds: Vec<_> = (oldest..oldest + STEPS).map(replace).collect();
        adds.sort_by(f64::total_cmp);

        let extra = (usize::MAX / 2..).map(keys::scramble);
        let rejected: Vec<_> =
            extra.filter(|key| full.filter.add(key).is_err()).take(10_000).collect();
        let rejection = best_per_key(rejected.len(), || full.add_all(&rejected));
        let mut shared = Ours { filter: full.filter.into_sync().unwrap(), batch: SINGLY };
        let shared_rejection = best_per_key(rejected.len(), || shared.add_all(&rejected));
        let (median, tail) = (adds[STEPS / 2], adds[STEPS - STEPS / 1000]);
        let times = [long_batch, short_batch, single, median, tail, rejection, shared_rejection];
        table.row(format!("{} | {}", amount(len), cells(&times)));
    }
    table.finish()
}

pub fn doubling() -> String {
    const LEN: usize = 10_000_000;
    let work = keys::integers(LEN);
    let growing = Options { capacity: 1000, max_capacity: Some(LEN as u64), ..sized(LEN) };
    let mut speeds = Table::new("10 M keys | batch add | batch lookup | single lookup");
    let filled = [sized(LEN), growing].map(|options| {
        let mut filter = ours(&options, BATCH);
        (nanoseconds(|| filter.add_all(&work.stored)).0 / LEN as f64, filter.filter)
    });
    // By turns, because a table this size shares the last cache with the machine's neighbours.
    let mut lookups = [[f64::MAX; 2]; 2];
    for _ in 0..5 {
        for ((_, filter), best) in filled.iter().zip(&mut lookups) {
            let time = |batch| {
                best_per_key(work.absent.len(), || count_found(filter, &work.absent, batch))
            };
            *best = [best[0].min(time(BATCH)), best[1].min(time(SINGLY))];
        }
    }
    for (index, name) in ["fixed", "grown from 1,000"].into_iter().enumerate() {
        let [batch, single] = lookups[index];
        speeds.row(format!("{name} | {}", cells(&[filled[index].0, batch, single])));
    }

    let mut pauses = Table::new("Keys at a doubling | pause, ms");
    let mut filter = ours(&growing, BATCH).filter;
    for key in &work.stored {
        let before = filter.stats();
        let (pause, ()) = nanoseconds(|| filter.add(key).unwrap());
        if filter.stats().slots > before.slots && before.len.ilog2() % 3 == 1 {
            pauses.row(format!("{} | {:.2}", amount(before.len as usize), pause / 1e6));
        }
    }
    speeds.finish() + &pauses.finish()
}
