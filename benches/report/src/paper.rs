//! The space results of Fan, Andersen, Kaminsky and Mitzenmacher (CoNEXT 2014).

use cuckoo::{Filter, Options};

use crate::page::{Table, format_count};
use crate::plot::Plot;
use crate::subjects::*;
use crate::timing::Subject;

/// Adds the integers from 0 until a batch has a rejection, or until there are `max_key_count`.
fn fill_filter(options: &Options, max_key_count: u64) -> Filter {
    let mut filter = Filter::with_options(options).unwrap();
    while filter.len() < max_key_count {
        let next: Vec<u64> = (filter.len()..max_key_count).take(256).collect();
        if filter.add_many(&next, None).is_err() {
            break;
        }
    }
    filter
}

pub fn reproduce_results() -> String {
    let mut space = Table::new("192 MiB | keys | bits per key | rate, %");
    let absent: Vec<u64> = (1 << 40..).take(20_000_000).collect();
    for (name, bits, semi_sorted) in
        [("plain, 12 bits", 12, false), ("semi-sorted, 13 bits", 13, true)]
    {
        let capacity = (1 << 27) * 97 / 100;
        let options = Options {
            fingerprint_bits: Some(bits),
            load_factor: Some(0.97),
            semi_sorted,
            ..create_options(capacity)
        };
        let filter = fill_filter(&options, u64::MAX);
        let bits = filter.stats().memory_bytes as f64 * 8.0 / filter.len() as f64;
        let rate = count_found(&filter, &absent, BATCH_SIZE) as f64 / absent.len() as f64 * 100.0;
        space.add_row(format!(
            "{name} | {} | {bits:.2} | {rate:.3}",
            format_count(filter.len() as usize)
        ));
    }

    let mut loads = Table::new("Slots per bucket | load at the first refusal, %");
    for (size, load) in [(2, 0.87), (4, 0.97), (8, 0.99)] {
        let (bucket_size, load_factor) = (Some(size), Some(load));
        let options = Options {
            fingerprint_bits: Some(16),
            bucket_size,
            load_factor,
            ..create_options(8_000_000)
        };
        loads.add_row(format!(
            "{size} | {:.1}",
            fill_filter(&options, u64::MAX).stats().current_load_factor * 100.0
        ));
    }
    space.finish() + &loads.finish()
}

pub fn plot_space() -> String {
    const KEY_COUNT: usize = 1_000_000;
    let mut plot = Plot {
        file: "space",
        title: "Memory for a million keys",
        axes: ["one wrong \"maybe\" in", "bits per key (lower is better)"],
        label: crate::plot::format_power_of_ten,
        lines: Vec::new(),
    };
    for exponent in (20..=120).map(|step| f64::from(step) / 20.0) {
        let rate = 10f64.powf(-exponent);
        let mut add_point = |name, filter: &dyn Subject<u64>| {
            plot.add_point(
                name,
                exponent,
                filter.get_memory_bytes() as f64 * 8.0 / KEY_COUNT as f64,
            );
        };
        for (name, semi_sorted) in [("cuckoo", false), ("cuckoo, semi-sorted", true)] {
            add_point(
                name,
                &create_cuckoo_subject(
                    &Options {
                        false_positive_rate: Some(rate),
                        semi_sorted,
                        ..create_options(KEY_COUNT)
                    },
                    BATCH_SIZE,
                ),
            );
        }
        add_point("Bloom filter (fastbloom)", &create_bloom_filter(KEY_COUNT, rate));
        plot.add_point("lower bound", exponent, -rate.log2());
    }
    plot.draw()
}
