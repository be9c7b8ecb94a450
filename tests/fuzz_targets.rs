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
        include_bytes!("golden/version-3/counters.cuckoo"),
        include_bytes!("golden/version-3/manual-clock.cuckoo"),
        include_bytes!("golden/version-3/keyed-hash.cuckoo"),
        include_bytes!("golden/version-3/wide-slots.cuckoo"),
        include_bytes!("golden/version-3/final-fold.cuckoo"),
        include_bytes!("golden/version-3/partly-split-wide-semi-sorted.cuckoo"),
    ];
    for seed in 0..200 * files.len() {
        let (mut bytes, round) = (files[seed % files.len()].to_vec(), seed / files.len());
        let (is_legacy, len) = (bytes[8] < 3, bytes.len());
        let (has_ttl, ttl_offset) =
            if is_legacy { (bytes[21] == 2, 88) } else { (bytes[104] & 2 != 0, 152) };
        let (extension, header_offset) =
            if is_legacy { (88..120, 12 + round % 60) } else { (128..184, 12 + round % 100) };
        let offsets =
            extension.chain([header_offset]).chain(300..300 + 6 * round).chain(len - 32..len);
        for (offset, byte) in offsets.zip(generate_random_bytes(seed as u64)) {
            bytes[offset] = byte >> (seed % 7);
        }
        if has_ttl {
            // Keep a short TTL, and a sweep tick that is not later than the time.
            bytes[ttl_offset..][2..8].fill(0);
            bytes[ttl_offset..][15..24].fill(0);
        }
        load::run(&bytes);
    }
}
