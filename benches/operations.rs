//! Criterion benchmarks of each operation, to compare one commit with another.
#![allow(missing_docs)]

use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use cuckoo::{Filter, Key, Options};

fn benchmark_operations<K: Key>(
    criterion: &mut Criterion,
    name: &str,
    semi_sorted: bool,
    keys: &[K],
) {
    let (stored, absent) = keys.split_at(keys.len() / 2);
    let options = Options { capacity: stored.len() as u64, semi_sorted, ..Options::default() };
    let empty = Filter::with_options(&options).unwrap();
    let mut full = empty.clone();
    full.add_many(stored, None).unwrap();

    let encoding = if semi_sorted { "semi-sorted" } else { "plain" };
    let mut group = criterion.benchmark_group(format!("{name}/{}/{encoding}", stored.len()));
    group.throughput(Throughput::Elements(stored.len() as u64));
    let mut benchmark_write =
        |name: &str, initial_filter: &Filter, write: &dyn Fn(&mut Filter) -> bool| {
            group.bench_function(name, |bencher| {
                bencher.iter_batched_ref(
                    || initial_filter.clone(),
                    |filter| assert!(write(filter)),
                    BatchSize::LargeInput,
                );
            });
        };
    benchmark_write("add", &empty, &|filter| stored.iter().all(|key| filter.add(key).is_ok()));
    benchmark_write("add_many", &empty, &|filter| filter.add_many(stored, None).is_ok());
    benchmark_write("remove", &full, &|filter| stored.iter().all(|key| filter.remove(key)));
    benchmark_write("remove_many", &full, &|filter| {
        filter.remove_many(stored, None) == stored.len()
    });

    let mut found = vec![false; stored.len()];
    for (kind, keys) in [("present", stored), ("absent", absent)] {
        group.bench_function(format!("contains/{kind}"), |bencher| {
            bencher.iter(|| keys.iter().filter(|key| full.contains(key)).count());
        });
        group.bench_function(format!("contains_many/{kind}"), |bencher| {
            bencher.iter(|| full.contains_many(keys, &mut found));
        });
    }
}

fn benchmark_all(criterion: &mut Criterion) {
    for len in [50_000, 2_000_000] {
        let integers: Vec<u64> = (0..2 * len).collect();
        let strings: Vec<_> = integers.iter().map(|number| format!("user:{number}")).collect();
        benchmark_operations(criterion, "integers", false, &integers);
        benchmark_operations(criterion, "integers", true, &integers);
        benchmark_operations(criterion, "texts", false, &strings);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = benchmark_all
}
criterion_main!(benches);
