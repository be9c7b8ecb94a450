//! Parameter sweeps, each of which varies one setting.

use cuckoo::{FilterView, Options, Verify};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::keys::{self, Workload};
use crate::page::{Table, format_cells, format_count};
use crate::plot::Plot;
use crate::subjects::*;
use crate::timing::{OPERATIONS, Subject, measure_best_ns_per_key, measure_profile};

pub const SMALL_KEY_COUNT: usize = 50_000;
pub const LARGE_KEY_COUNT: usize = 20_000_000;

/// Returns the times of batch calls, followed by those of single-key calls.
fn measure_batch_and_single<K, C: Subject<K>>(
    workload: &Workload<K>,
    create: impl Fn(usize) -> C,
) -> Vec<f64> {
    [BATCH_SIZE, SINGLE_KEY]
        .iter()
        .flat_map(|&batch_size| measure_profile(workload, || create(batch_size)).times)
        .collect()
}

fn create_batch_and_single_table(first_heading: &str) -> Table {
    Table::new(&format!("{first_heading} | batch: {OPERATIONS} | single: {OPERATIONS}"))
}

/// Returns the times of batches of integers, in a filter with the default options.
pub fn measure_default_batches(len: usize) -> [f64; 4] {
    measure_profile(&keys::generate_integers(len), || {
        create_cuckoo_subject(&create_options(len), BATCH_SIZE)
    })
    .times
}

pub fn measure_table_sizes() -> String {
    let mut table = Table::new(&format!("Keys | {OPERATIONS}"));
    for len in [1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 500_000_000] {
        table.add_row(format!(
            "{} | {}",
            format_count(len),
            format_cells(&measure_default_batches(len))
        ));
    }
    table.finish()
}

pub fn measure_widths() -> String {
    let mut plot = Plot {
        file: "widths",
        title: "Batches of 50,000 integers, 80% full",
        axes: ["fingerprint bits", "ns per key"],
        label: |bits| format!("{bits:.0}"),
        lines: Vec::new(),
    };
    let workload = keys::generate_integers(SMALL_KEY_COUNT);
    for (encoding, semi_sorted) in [("plain", false), ("semi-sorted", true)] {
        for bits in 4..=32 {
            let (fingerprint_bits, load_factor) = (Some(bits), Some(0.8));
            let options = Options {
                fingerprint_bits,
                load_factor,
                semi_sorted,
                ..create_options(SMALL_KEY_COUNT)
            };
            let [add, present, _, remove] =
                measure_profile(&workload, || create_cuckoo_subject(&options, BATCH_SIZE)).times;
            println!("  {encoding}, {bits} bits: {}", format_cells(&[add, present, remove]));
            for (operation, time) in [("add", add), ("lookup", present), ("remove", remove)] {
                plot.add_point(&format!("{encoding} {operation}"), bits.into(), time);
            }
        }
    }
    plot.draw()
}

pub fn measure_kinds() -> String {
    let tables = [SMALL_KEY_COUNT, LARGE_KEY_COUNT].map(|len| {
        let (workload, mut table) = (
            keys::generate_integers(len),
            create_batch_and_single_table(&format!("{} keys", format_count(len))),
        );
        let base = create_options(len);
        let kinds = [
            ("default", base),
            ("2 slots", Options { bucket_size: Some(2), ..base }),
            ("8 slots", Options { bucket_size: Some(8), ..base }),
            ("semi-sorted", Options { semi_sorted: true, ..base }),
            ("can grow 8 times", Options { max_capacity: Some(8 * base.capacity), ..base }),
        ];
        for (name, options) in kinds {
            table.add_row(format!(
                "{name} | {}",
                format_cells(&measure_batch_and_single(&workload, |batch_size| {
                    create_cuckoo_subject(&options, batch_size)
                }))
            ));
        }
        table.add_row(format!(
            "thread-safe | {}",
            format_cells(&measure_batch_and_single(&workload, |batch_size| create_shared_subject(
                &base, batch_size
            )))
        ));

        let (mut full, file) =
            (create_cuckoo_subject(&base, BATCH_SIZE), tempfile::NamedTempFile::new().unwrap());
        full.add_all(&workload.stored);
        full.filter.save(&file).unwrap();
        // SAFETY: nothing else writes to the file.
        let mapped = unsafe { FilterView::map(&file, Verify::All) }.unwrap();
        let time = |keys: &[u64], batch_size| {
            measure_best_ns_per_key(keys.len(), || count_found(&mapped, keys, batch_size))
        };
        let times = [BATCH_SIZE, SINGLE_KEY].map(|batch_size| {
            [
                f64::NAN,
                time(&workload.present, batch_size),
                time(&workload.absent, batch_size),
                f64::NAN,
            ]
        });
        table.add_row(format!("mapped | {}", format_cells(times.as_flattened())));
        table.finish()
    });
    tables.concat()
}

pub fn measure_batch_sizes() -> String {
    let mut table =
        Table::new(&format!("Keys per call | 50 k keys: {OPERATIONS} | 5 M keys: {OPERATIONS}"));
    let workloads = [SMALL_KEY_COUNT, 5_000_000].map(keys::generate_integers);
    for batch_size in [SINGLE_KEY, 1, 2, 4, 8, 16, 20, 33, 64, 256, 4096, 100_000] {
        let times = workloads.each_ref().map(|workload| {
            measure_profile(workload, || {
                create_cuckoo_subject(&create_options(workload.stored.len()), batch_size)
            })
            .times
        });
        let name =
            if batch_size == SINGLE_KEY { "single calls".into() } else { batch_size.to_string() };
        table.add_row(format!("{name} | {}", format_cells(times.as_flattened())));
    }
    table.finish()
}

pub fn measure_key_lengths() -> String {
    let mut table = create_batch_and_single_table("Bytes per key | its hash alone");
    for length in [Some(4), Some(8), Some(16), Some(32), Some(128), Some(240), Some(1000), None] {
        let workload = keys::generate_texts(SMALL_KEY_COUNT / 5, |index| {
            length.unwrap_or(keys::get_random_length(index))
        });
        let seed = std::hint::black_box(1);
        let hash = |sum, key: &&str| sum ^ xxh3_64_with_seed(key.as_bytes(), seed);
        let mut times = measure_batch_and_single(&workload, |batch_size| {
            create_cuckoo_subject(&create_options(SMALL_KEY_COUNT / 5), batch_size)
        });
        times.insert(
            0,
            measure_best_ns_per_key(workload.present.len(), || {
                workload.present.iter().fold(0, hash)
            }),
        );
        table.add_row(format!(
            "{} | {}",
            length.map_or("8 to 40".into(), |it| it.to_string()),
            format_cells(&times)
        ));
    }
    table.finish()
}

pub fn measure_hit_rates() -> String {
    let mut table = Table::new("Keys | batch: 0% present | 50% | 100% | single: 0% | 50% | 100%");
    for len in [SMALL_KEY_COUNT, LARGE_KEY_COUNT] {
        let (workload, mut full) =
            (keys::generate_integers(len), create_cuckoo_subject(&create_options(len), BATCH_SIZE));
        full.add_all(&workload.stored);
        let select_key = |index: usize| {
            [&workload.present, &workload.absent][keys::hash_index(index) as usize % 2][index]
        };
        let mixed = (0..workload.absent.len()).map(select_key).collect();
        let times = [BATCH_SIZE, SINGLE_KEY].map(|batch_size| {
            [&workload.absent, &mixed, &workload.present].map(|keys| {
                measure_best_ns_per_key(keys.len(), || count_found(&full.filter, keys, batch_size))
            })
        });
        table.add_row(format!("{} | {}", format_count(len), format_cells(times.as_flattened())));
    }
    table.finish()
}
