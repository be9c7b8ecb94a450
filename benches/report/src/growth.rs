//! The memory, pauses and speed of a filter that grows from a small capacity.

use cuckoo::{Filter, Options};

use crate::keys::{self, hash_index};
use crate::page::{Table, format_cells, format_count};
use crate::plot::{Plot, format_power_of_ten};
use crate::subjects::*;
use crate::timing::{Subject, measure_ns};

const BILLION: u64 = 1_000_000_000;

fn create_growing_options(max_capacity: u64) -> Options {
    Options { max_capacity: Some(max_capacity), ..create_options(1000) }
}

fn read_thread_time_ms() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

pub fn measure_memory() -> String {
    const KEY_COUNT: usize = 64_000_000;
    const ADDS_PER_READING: usize = 16;
    let mut plot = Plot {
        file: "growth",
        title: "Memory at a rate of 0.1%",
        axes: ["keys", "bits per key"],
        label: format_power_of_ten,
        lines: Vec::new(),
    };
    let mut table =
        Table::new("1 M to 64 M keys | bits per key: mean | worst | longest 16 adds, ms");
    for (name, max_capacity) in [("unlimited", Options::UNLIMITED), ("at most 1 billion", BILLION)]
    {
        let mut filter = Filter::with_options(&create_growing_options(max_capacity)).unwrap();
        let (mut next_sample, mut samples, mut longest_ms) = (10_000, Vec::new(), 0.0f64);
        for start in (0..KEY_COUNT).step_by(ADDS_PER_READING) {
            let (len, start_ms) = (start + ADDS_PER_READING, read_thread_time_ms());
            (start..len).for_each(|index| filter.add(hash_index(index)).unwrap());
            longest_ms = longest_ms.max(read_thread_time_ms() - start_ms);
            if len >= next_sample {
                let bits_per_key = filter.stats().memory_bytes as f64 * 8.0 / len as f64;
                plot.add_point(name, (len as f64).log10(), bits_per_key);
                samples.extend((len >= 1_000_000).then_some(bits_per_key));
                next_sample += next_sample / 100;
            }
        }
        let mean = samples.iter().sum::<f64>() / samples.len() as f64;
        let worst = samples.into_iter().fold(0.0, f64::max);
        table.add_row(format!("{name} | {}", format_cells(&[mean, worst, longest_ms])));
    }
    for len in [10_000, 100_000, 1_000_000, KEY_COUNT] {
        let bytes = Filter::with_options(&create_options(len)).unwrap().stats().memory_bytes;
        plot.add_point(
            "fixed at that count",
            (len as f64).log10(),
            bytes as f64 * 8.0 / len as f64,
        );
    }
    plot.draw() + &table.finish()
}

/// Returns the width of the widest slots of a filter that holds 96% of its slots at its maximum.
fn get_slot_bits(filter: &Filter) -> u32 {
    let stats = filter.stats();
    let fold = (stats.max_capacity as f64 / 0.96 / stats.slots as f64).log2().ceil();
    stats.fingerprint_bits + fold as u32
}

pub fn measure_speed() -> String {
    let mut table =
        Table::new("Keys | table | batch add | single add | batch lookup | single lookup");
    // A factor of 1.26 is a third of a round of splits.
    for len in [1_000_000, 1_260_000, 1_590_000, 50_000_000] {
        let workload = keys::generate_integers(len);
        let fill = |options: &Options| {
            let mut filter = None;
            let times = [BATCH_SIZE, SINGLE_KEY].map(|batch_size| {
                let mut subject = create_cuckoo_subject(options, batch_size);
                let (time, _) = measure_ns(|| subject.add_all(&workload.stored));
                filter = Some(subject.filter);
                time / len as f64
            });
            (filter.unwrap(), [times[0], times[1], f64::MAX, f64::MAX])
        };
        let growing = fill(&create_growing_options(BILLION));
        let fixed = fill(&Options {
            fingerprint_bits: Some(get_slot_bits(&growing.0)),
            ..create_options(len)
        });
        let mut rows = [("fixed", fixed), ("growing", growing)];
        // The rounds are interleaved, because other processes contend for the last-level cache.
        for _ in 0..5 {
            for (_, (filter, times)) in &mut rows {
                for (best, batch_size) in times[2..].iter_mut().zip([BATCH_SIZE, SINGLE_KEY]) {
                    let (time, _) =
                        measure_ns(|| count_found(filter, &workload.absent, batch_size));
                    *best = best.min(time / workload.absent.len() as f64);
                }
            }
        }
        for (name, (_, times)) in rows {
            table.add_row(format!("{} | {name} | {}", format_count(len), format_cells(&times)));
        }
    }
    table.finish()
}
