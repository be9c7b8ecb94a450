//! Building a filter from known keys, compared with a batch add to a filter of the same size.

use std::num::NonZeroUsize;

use cuckoo::{Filter, Key, Options};

use crate::keys::{generate_integers, generate_texts, get_random_length};
use crate::page::{Table, format_cells, format_count};
use crate::subjects::create_options;
use crate::timing::{get_round_count, measure_ns};

const MIN_ROUND_COUNT: usize = 3;

/// Returns the best times per key of `from_keys` with 1 and 2 threads, and of a batch add.
fn time_builds<K: Key>(keys: &[K]) -> [f64; 3] {
    let build = |thread_count| {
        let thread_count = NonZeroUsize::new(thread_count);
        Filter::from_keys(&Options { thread_count, ..Options::default() }, keys).unwrap()
    };
    let add_batch = || {
        let mut filter = Filter::with_options(&create_options(keys.len())).unwrap();
        filter.add_many(keys, None).unwrap();
        filter
    };
    let builders: [&dyn Fn() -> Filter; 3] = [&|| build(1), &|| build(2), &add_batch];
    builders.map(|create| {
        let times =
            (0..get_round_count(keys.len()).max(MIN_ROUND_COUNT)).map(|_| measure_ns(create).0);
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
            time_builds(&generate_integers(key_count).stored),
            time_builds(&generate_texts(key_count, get_random_length).stored),
        ];
        table.add_row(format!(
            "{} | {}",
            format_count(key_count),
            format_cells(times.as_flattened())
        ));
    }
    table.finish()
}
