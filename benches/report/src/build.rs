//! Building a filter from known keys, beside a batch add to a filter of the same size.

use std::num::NonZeroUsize;

use cuckoo::{Filter, Key, Options};

use crate::contenders::sized;
use crate::keys::{integers, mixed_length, texts};
use crate::page::{Table, amount, cells};
use crate::timing::{nanoseconds, rounds};

const MIN_ROUND_COUNT: usize = 3;

/// Returns the best times per key of `from_keys` with 1 and 2 threads, and of a batch add.
fn time_builds<K: Key>(keys: &[K]) -> [f64; 3] {
    let build = |thread_count| {
        let thread_count = NonZeroUsize::new(thread_count);
        Filter::from_keys(&Options { thread_count, ..Options::default() }, keys).unwrap()
    };
    let add_batch = || {
        let mut filter = Filter::with_options(&sized(keys.len())).unwrap();
        filter.add_many(keys, None).unwrap();
        filter
    };
    let builders: [&dyn Fn() -> Filter; 3] = [&|| build(1), &|| build(2), &add_batch];
    builders.map(|create| {
        let times = (0..rounds(keys.len()).max(MIN_ROUND_COUNT)).map(|_| nanoseconds(create).0);
        times.fold(f64::MAX, f64::min) / keys.len() as f64
    })
}

pub fn measure_builds() -> String {
    let mut table = Table::new(
        "Keys | integers: `from_keys` | 2 threads | batch add \
         | texts of 8 to 40 bytes: `from_keys` | 2 threads | batch add",
    );
    for key_count in [1000, 100_000, 1_000_000, 20_000_000] {
        let times = [
            time_builds(&integers(key_count).stored),
            time_builds(&texts(key_count, mixed_length).stored),
        ];
        table.row(format!("{} | {}", amount(key_count), cells(times.as_flattened())));
    }
    table.finish()
}
