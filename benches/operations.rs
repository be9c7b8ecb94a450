//! Criterion benchmarks of each operation, to compare one commit with another.
#![allow(missing_docs)]

use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use cuckoo::{Filter, Key, Options};

fn operations<K: Key>(criterion: &mut Criterion, name: &str, semi_sorted: bool, keys: &[K]) {
    let (stored, absent) = keys.split_at(keys.len() / 2);
    let options = Options { capacity: stored.len() as u64, semi_sorted, ..Options::default() };
    let empty = Filter::with_options(&options).unwrap();
    let mut full = empty.clone();
    full.add_many(stored, None).unwrap();

    let encoding = if semi_sorted { "semi-sorted" } else { "plain" };
    let mut group = criterion.benchmark_group(format!("{name}/{}/{encoding}", stored.len()));
    group.throughput(Throughput::Elements(stored.len() as u64));
    let mut changing = |name: &str, start: &Filter, change: &dyn Fn(&mut Filter) -> bool| {
        group.bench_function(name, |bencher| {
            bencher.iter_batched_ref(
                || start.clone(),
                |filter| assert!(change(filter)),
                BatchSize::LargeInput,
            );
        });
    };
    changing("add", &empty, &|filter| stored.iter().all(|key| filter.add(key).is_ok()));
    changing("add_many", &empty, &|filter| filter.add_many(stored, None).is_ok());
    changing("remove", &full, &|filter| stored.iter().all(|key| filter.remove(key)));
    changing("remove_many", &full, &|filter| filter.remove_many(stored, None) == stored.len());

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

fn all(criterion: &mut Criterion) {
    for len in [50_000, 2_000_000] {
        let integers: Vec<u64> = (0..2 * len).collect();
        let texts: Vec<_> = integers.iter().map(|number| format!("user:{number}")).collect();
        operations(criterion, "integers", false, &integers);
        operations(criterion, "integers", true, &integers);
        operations(criterion, "texts", false, &texts);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = all
}
criterion_main!(benches);
