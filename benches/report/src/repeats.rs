//! Repeated keys: time compared with distinct keys and `qfilter`, counter memory, and merges.

use cuckoo::{Filter, MergeMode, Options};

use crate::keys::hash_index;
use crate::page::{Table, format_cells, format_count};
use crate::subjects::{
    BATCH_SIZE, SINGLE_KEY, create_cuckoo_subject, create_options, create_quotient_filter,
};
use crate::timing::{Subject, measure_ns};

const ROUND_COUNT: usize = 3;

/// Draws `len` of `key_count` keys by a Zipf distribution with the exponent 0.99.
fn generate_zipf_keys(key_count: usize, len: usize) -> Vec<u64> {
    let mut total = 0.0;
    let accumulate = |rank: usize| {
        total += (rank as f64).powf(-0.99);
        total
    };
    let cumulative: Vec<f64> = (1..=key_count).map(accumulate).collect();
    let draw = |index: usize| {
        let target = hash_index(!index) as f64 / u64::MAX as f64 * total;
        hash_index(cumulative.partition_point(|&sum| sum < target))
    };
    (0..len).map(draw).collect()
}

fn generate_keys(indices: impl IntoIterator<Item = usize>) -> Vec<u64> {
    indices.into_iter().map(hash_index).collect()
}

/// Returns the best times per key to add all of `keys`, and then to remove them.
fn time_stream<C: Subject<u64>>(keys: &[u64], create: impl Fn() -> C) -> [f64; 2] {
    (0..ROUND_COUNT).fold([f64::MAX; 2], |best, _| {
        let mut filter = create();
        let (add_time, added_count) = measure_ns(|| filter.add_all(keys));
        let (remove_time, removed_count) = measure_ns(|| filter.remove_all(keys));
        assert_eq!((added_count, removed_count), (keys.len(), Some(keys.len())));
        [best[0].min(add_time / keys.len() as f64), best[1].min(remove_time / keys.len() as f64)]
    })
}

pub fn measure_speed() -> String {
    let eight_copies = generate_keys((0..16_000).map(|index| index / 8).chain(2000..1_000_000));
    let growing = Options { max_capacity: Some(1_000_000_000), ..create_options(1_000_000) };
    let short_zipf = generate_zipf_keys(500_000, 100_000);
    let workloads = [
        ("1 M distinct keys", create_options(1_000_000), generate_keys(0..1_000_000)),
        (
            "2,000 keys 8 times each, then distinct keys to 1 M",
            create_options(1_000_000),
            eight_copies.clone(),
        ),
        ("the same with `max_capacity` 1 billion", growing, eight_copies),
        (
            "1 M keys twice, capacity 2 M",
            create_options(2_000_000),
            generate_keys(0..1_000_000).repeat(2),
        ),
        (
            "1 M keys 4 times, capacity 1 M",
            create_options(1_000_000),
            generate_keys(0..1_000_000).repeat(4),
        ),
        ("one key, 1 M times", create_options(1_000_000), vec![7; 1_000_000]),
        ("Zipf, 5 M adds", create_options(500_000), generate_zipf_keys(500_000, 5_000_000)),
        ("Zipf, 100 k adds", create_options(500_000), short_zipf.clone()),
    ];
    let mut table = Table::new("Workload | batch: add | remove | single: add | remove");
    for (name, options, keys) in workloads {
        let times = [BATCH_SIZE, SINGLE_KEY]
            .map(|batch_size| time_stream(&keys, || create_cuckoo_subject(&options, batch_size)));
        table.add_row(format!("{name} | {}", format_cells(times.as_flattened())));
    }
    let times = time_stream(&short_zipf, || create_quotient_filter(500_000));
    table.add_row(format!("Zipf, 100 k adds, in `qfilter` | - | - | {}", format_cells(&times)));
    table.finish()
}

/// Returns the bytes that glibc's `malloc` has allocated, including its headers and rounding.
fn get_allocated_bytes() -> usize {
    // SAFETY: `mallinfo2` has no preconditions.
    let info = unsafe { libc::mallinfo2() };
    info.uordblks + info.hblkhd
}

pub fn measure_memory() -> String {
    let mut table = Table::new(
        "Keys | repeated | bits per repeated key: fixed | `max_capacity` 1 billion | in a file",
    );
    for (key_count, repeated_count) in [
        (200_000, 2000),
        (1_000_000, 10_000),
        (1_000_000, 1_000_000),
        (20_000_000, 200_000),
        (20_000_000, 4_000_000),
    ] {
        let distinct_keys = generate_keys(0..key_count);
        let to_bits = |bytes: usize| bytes as f64 * 8.0 / repeated_count as f64;
        let [fixed, growing] = [None, Some(1_000_000_000)].map(|max_capacity| {
            let mut filter =
                Filter::with_options(&Options { max_capacity, ..create_options(key_count) })
                    .unwrap();
            // A thread returns its cache of free chunks when it ends, which makes the totals exact.
            let add_in_thread = |filter: &mut Filter, keys: &[u64]| {
                std::thread::scope(|scope| scope.spawn(|| filter.add_many(keys, None)).join())
                    .unwrap()
                    .unwrap();
            };
            add_in_thread(&mut filter, &distinct_keys);
            let (initial_bytes, initial_file_size) =
                (get_allocated_bytes(), filter.serialized_size());
            add_in_thread(&mut filter, &distinct_keys[..repeated_count].repeat(9));
            [get_allocated_bytes() - initial_bytes, filter.serialized_size() - initial_file_size]
                .map(to_bits)
        });
        table.add_row(format!(
            "{} | {} | {}",
            format_count(key_count),
            format_count(repeated_count),
            format_cells(&[fixed[0], growing[0], fixed[1]])
        ));
    }
    table.finish()
}

pub fn measure_merges() -> String {
    let mut table = Table::new("Keys | shards | direct build | sum | union | one at a time");
    for (key_count, shard_count) in
        [(1_000_000, 64), (1_000_000, 1000), (20_000_000, 64), (20_000_000, 1000)]
    {
        let (keys, shard_len) = (generate_keys(0..key_count), key_count / shard_count);
        let fixed = Options { seed: 1.try_into().ok(), ..create_options(key_count) };
        let shard_options =
            Options { capacity: shard_len as u64, max_capacity: Some(fixed.capacity), ..fixed };
        let shards: Vec<_> = keys
            .chunks(shard_len)
            .map(|keys| Filter::from_keys(&shard_options, keys).unwrap())
            .collect();
        let builders: [&dyn Fn(&mut Filter); 4] = [
            &|filter| filter.add_many(&keys, None).unwrap(),
            &|filter| filter.merge_many(&shards, MergeMode::Sum).unwrap(),
            &|filter| filter.merge_many(&shards, MergeMode::Union).unwrap(),
            &|filter| shards.iter().for_each(|shard| filter.merge(shard).unwrap()),
        ];
        let times = builders.map(|build| {
            let time = |_| measure_ns(|| build(&mut Filter::with_options(&fixed).unwrap())).0;
            (0..ROUND_COUNT).map(time).fold(f64::MAX, f64::min) / key_count as f64
        });
        table.add_row(format!(
            "{} | {shard_count} | {}",
            format_count(key_count),
            format_cells(&times)
        ));
    }
    table.finish()
}
