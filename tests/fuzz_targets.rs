//! Runs the fuzz targets on seeded random input. `make fuzz` runs them under libFuzzer.
#![cfg(feature = "capi")]

#[path = "../fuzz/src/batch.rs"]
mod batch;
#[path = "../fuzz/src/calls.rs"]
mod calls;
#[path = "../fuzz/src/load.rs"]
mod load;

use twox_hash::XxHash3_64;

fn generate_random_bytes(seed: u64) -> impl Iterator<Item = u8> {
    (0u64..).flat_map(move |index| {
        XxHash3_64::oneshot_with_seed(seed, &index.to_le_bytes()).to_le_bytes()
    })
}

#[test]
fn calls_match_the_model() {
    (0..200)
        .for_each(|seed| calls::run(&generate_random_bytes(seed).take(150).collect::<Vec<_>>()));
}

#[test]
fn batch_descriptors_match_single_calls() {
    (0..2000)
        .for_each(|seed| batch::run(&generate_random_bytes(seed).take(80).collect::<Vec<_>>()));
}

/// With such short fingerprints, some entries have two slots with different stamps.
#[test]
fn a_forged_expiring_filter_equals_its_copy() {
    let mut bytes = include_bytes!("golden/version-2/expiring-grown-semi-sorted.cuckoo").to_vec();
    bytes[17] = 4;
    load::run(&bytes);
}

#[test]
fn mutated_golden_files_are_safe_to_use() {
    let files: &[&[u8]] = &[
        include_bytes!("golden/grown-semi-sorted.cuckoo"),
        include_bytes!("golden/wide.cuckoo"),
        include_bytes!("golden/version-2/counters.cuckoo"),
        include_bytes!("golden/version-2/counters-grown-semi-sorted.cuckoo"),
        include_bytes!("golden/version-2/expiring.cuckoo"),
        include_bytes!("golden/version-2/expiring-grown-semi-sorted.cuckoo"),
    ];
    for seed in 0..300 * files.len() as u64 {
        let (mut bytes, mut random_bytes) =
            (files[seed as usize % files.len()].to_vec(), generate_random_bytes(seed));
        let header_offset = 12 + seed as usize / files.len() % 60;
        for index in (88..120).chain([header_offset]).chain(200..200 + seed as usize) {
            bytes[index] = random_bytes.next().unwrap() >> (seed % 7);
        }
        if bytes[21] == 2 {
            // Keep a short TTL, and a sweep tick that is not later than the time.
            bytes[90..96].fill(0);
            bytes[103..112].fill(0);
        }
        load::run(&bytes);
    }
}
