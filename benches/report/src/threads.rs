//! Sharing one filter.

use std::sync::RwLock;

use atomic_cuckoo_filter::CuckooFilterBuilder;
use cuckoo::{Filter, SyncFilter};

use crate::contenders::*;
use crate::keys::{self, Workload};
use crate::page::{Table, amount, cells};
use crate::timing::{Contender, nanoseconds};

/// How many operations each timing takes at least, so that starting a thread does not count.
const OPERATIONS: usize = 4_000_000;

const ROUNDS: usize = 5;

trait Concurrent: Sync {
    fn add(&self, key: u64) -> bool;
    fn contains(&self, key: u64) -> bool;
    fn remove(&self, key: u64) -> bool;
}

type Atomic = atomic_cuckoo_filter::CuckooFilter<FastHasher>;

macro_rules! concurrent {
    ($type:ty, |$filter:ident, $key:ident| $add:expr, $contains:expr, $remove:expr) => {
        impl Concurrent for $type {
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
concurrent!(SyncFilter, |f, key| f.add(key), f.contains(key), f.remove(key));
concurrent!(Atomic, |f, key| f.insert(&key), f.contains(&key), f.remove(&key));
concurrent!(
    RwLock<Filter>,
    |f, key| f.write().unwrap().add(key),
    f.read().unwrap().contains(key),
    f.write().unwrap().remove(key)
);

/// Splits the keys among threads, and returns the best round in million keys a second.
fn throughput(
    threads: usize,
    keys: &[u64],
    passes: usize,
    work: impl Fn(usize, &[u64]) -> usize + Sync,
) -> f64 {
    let run = |round: usize| {
        std::thread::scope(|scope| {
            for share in keys.chunks(keys.len().div_ceil(threads)) {
                let work = &work;
                scope.spawn(move || {
                    (0..passes).map(|pass| work(round * passes + pass, share)).sum::<usize>()
                });
            }
        });
    };
    let best = (0..ROUNDS).map(|round| nanoseconds(|| run(round)).0).fold(f64::MAX, f64::min);
    (keys.len() * passes) as f64 / best * 1e3
}

/// Half of these are present.
fn probes(work: &Workload<u64>) -> Vec<u64> {
    work.present
        .iter()
        .zip(&work.absent)
        .flat_map(|(&present, &absent)| [present, absent])
        .collect()
}

fn measure<F: Concurrent>(work: &Workload<u64>, make: impl Fn() -> F) -> [f64; 4] {
    let fills = OPERATIONS.div_ceil(work.stored.len());
    let filters: Vec<_> = (0..ROUNDS * fills).map(|_| make()).collect();
    let adds =
        throughput(2, &work.stored, fills, |pass, keys| count(keys, |&key| filters[pass].add(key)));

    let (filter, probes) = (&filters[0], probes(work));
    let passes = OPERATIONS.div_ceil(probes.len());
    let [one, two] = [1, 2].map(|n| {
        throughput(n, &probes, passes, |_, keys| count(keys, |&key| filter.contains(key)))
    });
    // Of each twenty operations, one removes a key and one puts it back.
    let mix = |keys: &[u64; 20]| {
        let is_removed = filter.remove(keys[0]);
        let found = count(&keys[2..], |&key| filter.contains(key));
        found + usize::from(is_removed && filter.add(keys[0]))
    };
    [
        one,
        two,
        adds,
        throughput(2, &probes, passes, |_, keys| keys.as_chunks().0.iter().map(mix).sum()),
    ]
}

pub fn compare() -> String {
    let tables = [(1 << 16) * 9 / 10, (1 << 23) * 9 / 10].map(|len| {
        let work = keys::integers(len);
        let mut table = Table::new(&format!(
            "{} keys | 1 reader | 2 readers | 2 adders | 2 threads, 90/10",
            amount(len)
        ));
        let atomic = || CuckooFilterBuilder::default().capacity(len).build().unwrap();
        table.row(format!(
            "thread-safe | {}",
            cells(&measure(&work, || shared(&sized(len), 0).filter))
        ));
        table.row(format!("atomic-cuckoo-filter | {}", cells(&measure::<Atomic>(&work, atomic))));
        table.row(format!(
            "`RwLock` | {}",
            cells(&measure(&work, || RwLock::new(ours(&sized(len), 0).filter)))
        ));

        let (mut unshared, probes) = (ours(&sized(len), BATCH), probes(&work));
        unshared.add_all(&work.stored);
        let (thread_safe, passes) =
            (unshared.filter.clone().into_sync().unwrap(), OPERATIONS.div_ceil(probes.len()));
        let mut readers = |name: &str, read: &(dyn Fn(&[u64]) -> usize + Sync)| {
            let speeds =
                [1, 2].map(|threads| throughput(threads, &probes, passes, |_, keys| read(keys)));
            table.row(format!("{name} | {} | - | -", cells(&speeds)));
        };
        readers("unshared", &|keys| count_found(&unshared.filter, keys, SINGLY));
        readers("thread-safe, batch", &|keys| count_found(&thread_safe, keys, BATCH));
        readers("unshared, batch", &|keys| count_found(&unshared.filter, keys, BATCH));
        table.finish()
    });
    tables.concat()
}
