//! Throughput of concurrent calls on one filter.

use std::sync::RwLock;

use atomic_cuckoo_filter::CuckooFilterBuilder;
use cuckoo::{Filter, SyncFilter};

use crate::keys::{self, Workload};
use crate::page::{Table, format_cells, format_count};
use crate::subjects::*;
use crate::timing::{Subject, measure_ns};

/// The minimum number of operations per timing, which makes thread startup negligible.
const MIN_OPERATION_COUNT: usize = 4_000_000;

const ROUND_COUNT: usize = 5;

trait ConcurrentFilter: Sync {
    fn add(&self, key: u64) -> bool;
    fn contains(&self, key: u64) -> bool;
    fn remove(&self, key: u64) -> bool;
}

type AtomicFilter = atomic_cuckoo_filter::CuckooFilter<FastHasher>;

macro_rules! impl_concurrent_filter {
    ($type:ty, |$filter:ident, $key:ident| $add:expr, $contains:expr, $remove:expr) => {
        impl ConcurrentFilter for $type {
            fn add(&self, $key: u64) -> bool {
                let $filter = self;
                $add.is_ok()
            }

            fn contains(&self, $key: u64) -> bool {
                let $filter = self;
                $contains
            }

            fn remove(&self, $key: u64) -> bool {
                let $filter = self;
                $remove
            }
        }
    };
}
impl_concurrent_filter!(SyncFilter, |f, key| f.add(key), f.contains(key), f.remove(key));
impl_concurrent_filter!(AtomicFilter, |f, key| f.insert(&key), f.contains(&key), f.remove(&key));
impl_concurrent_filter!(
    RwLock<Filter>,
    |f, key| f.write().unwrap().add(key),
    f.read().unwrap().contains(key),
    f.write().unwrap().remove(key)
);

/// Splits the keys among threads, and returns the best round in million keys per second.
fn measure_throughput(
    thread_count: usize,
    keys: &[u64],
    pass_count: usize,
    work: impl Fn(usize, &[u64]) -> usize + Sync,
) -> f64 {
    let run = |round: usize| {
        std::thread::scope(|scope| {
            for chunk in keys.chunks(keys.len().div_ceil(thread_count)) {
                let work = &work;
                scope.spawn(move || {
                    (0..pass_count)
                        .map(|pass| work(round * pass_count + pass, chunk))
                        .sum::<usize>()
                });
            }
        });
    };
    let best = (0..ROUND_COUNT).map(|round| measure_ns(|| run(round)).0).fold(f64::MAX, f64::min);
    (keys.len() * pass_count) as f64 / best * 1e3
}

/// Returns keys of which half are present.
fn generate_probes(workload: &Workload<u64>) -> Vec<u64> {
    workload
        .present
        .iter()
        .zip(&workload.absent)
        .flat_map(|(&present, &absent)| [present, absent])
        .collect()
}

fn measure_workloads<F: ConcurrentFilter>(
    workload: &Workload<u64>,
    create: impl Fn() -> F,
) -> [f64; 4] {
    let fill_count = MIN_OPERATION_COUNT.div_ceil(workload.stored.len());
    let filters: Vec<_> = (0..ROUND_COUNT * fill_count).map(|_| create()).collect();
    let add_throughput = measure_throughput(2, &workload.stored, fill_count, |pass, keys| {
        count_matches(keys, |&key| filters[pass].add(key))
    });

    let (filter, probes) = (&filters[0], generate_probes(workload));
    let pass_count = MIN_OPERATION_COUNT.div_ceil(probes.len());
    let [one_reader_throughput, two_reader_throughput] = [1, 2].map(|n| {
        measure_throughput(n, &probes, pass_count, |_, keys| {
            count_matches(keys, |&key| filter.contains(key))
        })
    });
    // Of each twenty operations, one removes a key and one adds it again.
    let run_mixed_operations = |keys: &[u64; 20]| {
        let is_removed = filter.remove(keys[0]);
        let found = count_matches(&keys[2..], |&key| filter.contains(key));
        found + usize::from(is_removed && filter.add(keys[0]))
    };
    [
        one_reader_throughput,
        two_reader_throughput,
        add_throughput,
        measure_throughput(2, &probes, pass_count, |_, keys| {
            keys.as_chunks().0.iter().map(run_mixed_operations).sum()
        }),
    ]
}

pub fn measure_threads() -> String {
    let tables = [(1 << 16) * 9 / 10, (1 << 23) * 9 / 10].map(|len| {
        let workload = keys::generate_integers(len);
        let mut table = Table::new(&format!(
            "{} keys | 1 reader | 2 readers | 2 adders | 2 threads, 90/10",
            format_count(len)
        ));
        let atomic = || CuckooFilterBuilder::default().capacity(len).build().unwrap();
        table.add_row(format!(
            "thread-safe | {}",
            format_cells(&measure_workloads(&workload, || create_shared_subject(
                &create_options(len),
                0
            )
            .filter))
        ));
        table.add_row(format!(
            "atomic-cuckoo-filter | {}",
            format_cells(&measure_workloads::<AtomicFilter>(&workload, atomic))
        ));
        table.add_row(format!(
            "`RwLock` | {}",
            format_cells(&measure_workloads(&workload, || RwLock::new(
                create_cuckoo_subject(&create_options(len), 0).filter
            )))
        ));

        let (mut unshared, probes) =
            (create_cuckoo_subject(&create_options(len), BATCH_SIZE), generate_probes(&workload));
        unshared.add_all(&workload.stored);
        let (thread_safe, pass_count) = (
            unshared.filter.clone().into_sync().unwrap(),
            MIN_OPERATION_COUNT.div_ceil(probes.len()),
        );
        let mut measure_readers = |name: &str, read: &(dyn Fn(&[u64]) -> usize + Sync)| {
            let speeds = [1, 2].map(|thread_count| {
                measure_throughput(thread_count, &probes, pass_count, |_, keys| read(keys))
            });
            table.add_row(format!("{name} | {} | - | -", format_cells(&speeds)));
        };
        measure_readers("unshared", &|keys| count_found(&unshared.filter, keys, SINGLE_KEY));
        measure_readers("thread-safe, batch", &|keys| count_found(&thread_safe, keys, BATCH_SIZE));
        measure_readers("unshared, batch", &|keys| count_found(&unshared.filter, keys, BATCH_SIZE));
        table.finish()
    });
    tables.concat()
}
