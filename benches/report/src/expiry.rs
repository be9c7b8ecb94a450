//! Expiring filters: time and memory compared with a plain filter and rotating Bloom filters, and sweeps.

use std::time::{Duration, SystemTime};

use cuckoo::{Clock, Filter, Options};

use crate::keys::hash_index;
use crate::page::{Table, format_cells, format_count};
use crate::subjects::{
    BATCH_SIZE, FALSE_POSITIVE_RATE, SINGLE_KEY, count_found, count_matches, create_bloom_filter,
    create_options,
};
use crate::timing::{Subject, measure_ns};

const TICK_MS: u64 = 86_400_000;
const LIVE_TICK_COUNT: usize = 16;
const MAX_PROBE_COUNT: usize = 1_000_000;
const ROUND_COUNT: usize = 7;

fn generate_keys(indices: impl Iterator<Item = usize>) -> Vec<u64> {
    indices.map(hash_index).collect()
}

/// Adds a fifteenth of the capacity in each of the 16 ticks that end at `end_ms`.
fn create_steady_filter(options: &Options, end_ms: u64) -> Filter {
    let ttl = Some(Duration::from_millis(15 * TICK_MS));
    let mut filter =
        Filter::with_options(&Options { ttl, clock: Clock::Manual, ..*options }).unwrap();
    let keys_per_tick = options.capacity as usize / 15;
    for tick in 0..LIVE_TICK_COUNT {
        filter.set_time(end_ms - (LIVE_TICK_COUNT - 1 - tick) as u64 * TICK_MS).unwrap();
        filter
            .add_many(&generate_keys(tick * keys_per_tick..(tick + 1) * keys_per_tick), None)
            .unwrap();
    }
    filter
}

/// Returns a filter without a TTL that has the slot width, the size and the keys of `expiring`.
fn create_plain_filter(expiring: &Filter) -> Filter {
    let stats = expiring.stats();
    let key_count = stats.capacity as usize / 15 * LIVE_TICK_COUNT;
    let options = Options {
        fingerprint_bits: Some(stats.fingerprint_bits + 4),
        semi_sorted: stats.semi_sorted,
        ..create_options(key_count)
    };
    Filter::from_keys(&options, &generate_keys(0..key_count)).unwrap()
}

/// A name, a size in bytes, and a function that counts the found keys with some batch size.
type Lookup<'a> = (&'a str, usize, Box<dyn Fn(&[u64], usize) -> usize + 'a>);

fn create_lookup<'a>(name: &'a str, filter: Filter) -> Lookup<'a> {
    (
        name,
        filter.stats().memory_bytes as usize,
        Box::new(move |keys, batch_size| count_found(&filter, keys, batch_size)),
    )
}

pub fn measure_speed() -> String {
    let now_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let measure_capacity = |capacity: usize| {
        let create_expiring = |semi_sorted, end_ms| {
            create_steady_filter(&Options { semi_sorted, ..create_options(capacity) }, end_ms)
                .with_clock(Clock::System)
        };
        let [expiring, semi_sorted] =
            [false, true].map(|semi_sorted| create_expiring(semi_sorted, now_ms));
        let [newer, older] = [capacity / 2..capacity * 3 / 2, 0..capacity / 2].map(|indices| {
            let mut filter = create_bloom_filter(capacity, FALSE_POSITIVE_RATE / 2.0);
            // Both are full, as they are just before a rotation, and each has half of the probes.
            let other_keys = generate_keys(4 * capacity..5 * capacity - indices.len());
            filter.add_all(&[generate_keys(indices), other_keys].concat());
            filter
        });
        let lookups = [
            create_lookup("plain", create_plain_filter(&expiring)),
            create_lookup("expiring", expiring),
            create_lookup("expiring, idle", create_expiring(false, now_ms - TICK_MS)),
            create_lookup("plain, semi-sorted", create_plain_filter(&semi_sorted)),
            create_lookup("expiring, semi-sorted", semi_sorted),
            (
                "two `fastbloom`",
                (newer.num_bits() + older.num_bits()) / 8,
                Box::new(|keys, _| {
                    count_matches(keys, |key| newer.contains(key) || older.contains(key))
                }),
            ),
        ];
        // The keys of the first tick have expired in the idle filter.
        let (first_index, probe_count) = (capacity / 15, capacity.min(MAX_PROBE_COUNT));
        let present = generate_keys(
            (0..probe_count)
                .map(|index| first_index + index * 1_000_003 % (capacity - first_index)),
        );
        let absent = generate_keys(2 * capacity..2 * capacity + probe_count);
        let cases = [
            (BATCH_SIZE, &present),
            (BATCH_SIZE, &absent),
            (SINGLE_KEY, &present),
            (SINGLE_KEY, &absent),
        ];

        let mut times = [[f64::MAX; 4]; 6];
        for _ in 0..ROUND_COUNT * MAX_PROBE_COUNT / probe_count {
            for ((.., look_up), times) in lookups.iter().zip(&mut times) {
                for (time, (batch_size, keys)) in times.iter_mut().zip(cases) {
                    *time =
                        time.min(measure_ns(|| look_up(keys, batch_size)).0 / probe_count as f64);
                }
            }
        }
        let mut table = Table::new(&format!(
            "Capacity {} | batch: present | absent | single: present | absent | bits | rate, %",
            format_count(capacity)
        ));
        for ((name, bytes, look_up), times) in lookups.iter().zip(times) {
            assert_eq!(look_up(&present, BATCH_SIZE), probe_count);
            let (bits, rate) = (
                *bytes as f64 * 8.0 / capacity as f64,
                look_up(&absent, BATCH_SIZE) as f64 / probe_count as f64,
            );
            table.add_row(format!(
                "{name} | {} | {bits:.1} | {:.2}",
                format_cells(&times),
                rate * 100.0
            ));
        }
        table.finish()
    };
    [60_000, 1_500_000, 30_000_000].map(measure_capacity).concat()
}

pub fn measure_sweeps() -> String {
    let mut table = Table::new(
        "Capacity | pause, ms | per key: sweep | batch lookup | steady add: batch | single",
    );
    for (capacity, semi_sorted) in [(1_000_000, false), (1_000_000, true), (100_000_000, false)] {
        let mut time_ms = LIVE_TICK_COUNT as u64 * TICK_MS;
        let mut filter =
            create_steady_filter(&Options { semi_sorted, ..create_options(capacity) }, time_ms);
        let (keys_per_tick, mut best) = (capacity / 15, [f64::MAX; 4]);
        for tick in
            LIVE_TICK_COUNT..LIVE_TICK_COUNT + if capacity > MAX_PROBE_COUNT { 4 } else { 32 }
        {
            let keys = generate_keys(tick * keys_per_tick..(tick + 1) * keys_per_tick);
            time_ms += TICK_MS;
            filter.set_time(time_ms).unwrap();
            let lookup_time = measure_ns(|| count_found(&filter, &keys, BATCH_SIZE)).0;
            let sweep_time = measure_ns(|| filter.sweep_expired().unwrap()).0;
            let (add_time, ()) = measure_ns(|| match tick % 2 {
                0 => filter.add_many(&keys, None).unwrap(),
                _ => keys.iter().for_each(|key| filter.add(key).unwrap()),
            });
            for (index, time) in [
                (0, sweep_time),
                (1, lookup_time / keys.len() as f64),
                (2 + tick % 2, add_time / keys.len() as f64),
            ] {
                best[index] = best[index].min(time);
            }
        }
        let [sweep_time, lookup, batch_add, single_add] = best;
        let encoding = if semi_sorted { ", semi-sorted" } else { "" };
        let times =
            [sweep_time / 1e6, sweep_time / filter.len() as f64, lookup, batch_add, single_add];
        table.add_row(format!("{}{encoding} | {}", format_count(capacity), format_cells(&times)));
    }
    table.finish()
}
