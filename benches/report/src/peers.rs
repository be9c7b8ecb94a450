//! This filter compared with other Rust crates.

use std::hash::Hash;

use cuckoo::{Key, Options};

use crate::keys::{self, Workload};
use crate::page::{Table, format_cells, format_count};
use crate::plot::{Plot, format_power_of_ten};
use crate::subjects::*;
use crate::timing::{OPERATIONS, Profile, measure_profile};

/// 93% of a power of two, which is the best case for filters that round their size up.
const SIZES: [usize; 3] = [(1 << 16) * 93 / 100, (1 << 22) * 93 / 100, (1 << 25) * 93 / 100];

fn compare_filters<K: Key + Hash>(workload: &Workload<K>) -> [(&'static str, Profile); 7] {
    let len = workload.stored.len();
    let semi_sorted = Options { semi_sorted: true, ..create_options(len) };
    [
        (
            "cuckoo, batch",
            measure_profile(workload, || create_cuckoo_subject(&create_options(len), BATCH_SIZE)),
        ),
        (
            "cuckoo, single",
            measure_profile(workload, || create_cuckoo_subject(&create_options(len), SINGLE_KEY)),
        ),
        (
            "cuckoo, semi-sorted batch",
            measure_profile(workload, || create_cuckoo_subject(&semi_sorted, BATCH_SIZE)),
        ),
        ("cuckoofilter", measure_profile(workload, || create_cuckoofilter(len))),
        ("fastbloom", measure_profile(workload, || create_bloom_filter(len, FALSE_POSITIVE_RATE))),
        ("qfilter", measure_profile(workload, || create_quotient_filter(len))),
        ("scalable_cuckoo_filter", measure_profile(workload, || create_scalable_filter(len))),
    ]
}

pub fn measure_peers() -> String {
    let mut plot = Plot {
        file: "peers",
        title: "Mean of add, present lookup and absent lookup, with integer keys",
        axes: ["keys", "ns per key (lower is better)"],
        label: format_power_of_ten,
        lines: Vec::new(),
    };
    let mut ratios = Table::new(&format!("Speed as a multiple of the best other's | {OPERATIONS}"));
    let mut details = String::new();
    for (kind, len) in
        ["integers", "texts"].into_iter().flat_map(|kind| SIZES.map(|len| (kind, len)))
    {
        let case = format!("{} {kind}", format_count(len));
        let mut table = Table::new(&format!(
            "{case} | {OPERATIONS} | bits per key | rate, % | refused or lost"
        ));
        let results = match kind {
            "integers" => compare_filters(&keys::generate_integers(len)),
            _ => compare_filters(&keys::generate_texts(len, keys::get_random_length)),
        };
        for (name, Profile { times, bits_per_key, rate, missing }) in &results {
            table.add_row(format!(
                "{name} | {} | {bits_per_key:.1} | {:.2} | {missing}",
                format_cells(times),
                rate * 100.0
            ));
            if kind == "integers" && !name.contains("semi") {
                plot.add_point(name, (len as f64).log10(), times[..3].iter().sum::<f64>() / 3.0);
            }
        }
        let get_best_peer_time = |operation: usize| {
            results[3..].iter().map(|(_, it)| it.times[operation]).fold(f64::MAX, f64::min)
        };
        for (name, profile) in &results[..2] {
            let speedups = [0, 1, 2, 3]
                .map(|operation| get_best_peer_time(operation) / profile.times[operation]);
            ratios.add_row(format!(
                "{case}{} | {}",
                name.trim_start_matches("cuckoo"),
                format_cells(&speedups)
            ));
        }
        details += &table.finish();
    }
    plot.draw() + &ratios.finish() + &details
}
