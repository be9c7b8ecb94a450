//! The saved filters in `tests/golden/`, which every release must read.

use std::fs;
use std::time::Duration;

use cuckoo::{Clock, Filter, FilterView, KeyFormat, Options, Verify};

use crate::reader::Reader;
use crate::{assert_contains_all, collect_keys, create_growing_options, create_options};

pub const GOLDEN_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");

fn read_golden_keys() -> Vec<Vec<u8>> {
    let parse_byte =
        |line: &str, offset: usize| u8::from_str_radix(&line[offset..offset + 2], 16).unwrap();
    let lines = include_str!("../golden/keys.txt").lines();
    lines
        .map(|line| (2..line.len()).step_by(2).map(|offset| parse_byte(line, offset)).collect())
        .collect()
}

fn read_golden_file(name: &str) -> Vec<u8> {
    fs::read(format!("{GOLDEN_DIRECTORY}/{name}.cuckoo")).unwrap()
}

/// Opens a file of version 1 or 2, and checks that saving it converts nothing but its header.
fn load_and_convert(bytes: &[u8]) -> Filter {
    let filter = Filter::from_bytes(bytes).unwrap().with_clock(Clock::Manual);
    let view = FilterView::view(bytes, Verify::All).unwrap().with_clock(Clock::Manual);
    let (converted, stats) = (filter.to_bytes().unwrap(), filter.stats());
    assert!(converted[8] == 3 && converted[256..] == bytes[128..]);
    assert!(view.to_bytes().unwrap() == converted);
    assert_eq!(Filter::serialized_size_of(&bytes[..128]).unwrap(), bytes.len() as u64);
    assert_eq!(Filter::read_from(&converted[..]).unwrap().stats().len, stats.len);
    assert_eq!((stats.seed, stats.user_data), (20_270_104, 7));
    assert_eq!((stats.key_format, stats.is_removal_unsafe), (KeyFormat::Unknown, false));
    filter
}

#[test]
fn golden_files_load_without_loss() {
    let paths = fs::read_dir(GOLDEN_DIRECTORY).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "cuckoo")).collect();
    assert_eq!(paths.len(), 7);
    let released = ["release-1.0.0/fixed", "release-1.0.0/grown", "release-1.1.0/built"];
    let released = released.map(|name| format!("{GOLDEN_DIRECTORY}/{name}.cuckoo").into());
    for path in paths.into_iter().chain(released) {
        let (mut filter, bytes) = (Filter::load(&path).unwrap(), fs::read(&path).unwrap());
        assert!(filter == load_and_convert(&bytes));
        let reader = Reader::new(&bytes);
        assert!(read_golden_keys().iter().all(|key| reader.count(key) > 0 && filter.remove(key)));
        assert!(filter.is_empty());
    }
}

#[test]
fn golden_files_with_counters_load_without_loss() {
    for name in
        ["version-2/counters", "version-2/counters-grown-semi-sorted", "release-1.1.0/counters"]
    {
        let bytes = read_golden_file(name);
        let (mut filter, reader) = (load_and_convert(&bytes), Reader::new(&bytes));
        let view = FilterView::view(&bytes, Verify::All).unwrap();
        for (index, key) in read_golden_keys().iter().enumerate() {
            let expected = if index == 0 { 70_000 } else { 1 + index % 5 };
            assert_eq!((reader.count(key), view.count(key) as usize), (expected, expected));
            assert_eq!(filter.remove_many(&vec![key; expected], None), expected);
        }
        assert!(filter.is_empty());
    }
}

#[test]
fn expiring_golden_files_load_without_loss() {
    const START_MS: u64 = 1_800_000_000_000;
    const TICK_MS: u64 = 240_000;
    for name in ["expiring", "expiring-grown-semi-sorted"] {
        let bytes = read_golden_file(&format!("version-2/{name}"));
        let (filter, reader) = (load_and_convert(&bytes), Reader::new(&bytes));
        assert_eq!(filter.stats().time_ms, START_MS + 21 * TICK_MS);
        for (index, key) in read_golden_keys().iter().enumerate() {
            let deadline_ms = START_MS + (index as u64 / 60 + 16) * TICK_MS;
            assert_eq!(reader.find_deadline_ms(key), (index >= 240).then_some(deadline_ms));
            assert_eq!(filter.contains_at(key, deadline_ms - 1), index >= 360);
            assert!(!filter.contains_at(key, deadline_ms));
        }
    }
}

#[test]
fn an_old_file_of_a_manual_clock_needs_that_clock_only_once() {
    let (bytes, keys) = (read_golden_file("release-1.1.0/manual-clock"), read_golden_keys());
    let by_default = Filter::from_bytes(&bytes).unwrap();
    assert!(by_default.stats().clock == Clock::System && !by_default.contains(&keys[0]));
    let converted = Filter::from_bytes(&load_and_convert(&bytes).to_bytes().unwrap()).unwrap();
    assert_eq!(converted.stats().time_ms, 1_600_000_000_000);
    assert!(keys.iter().all(|key| converted.contains(key)));
}

#[test]
fn a_later_add_does_not_decide_the_key_format_of_an_old_file() {
    let mut filter = load_and_convert(&read_golden_file("grown"));
    filter.add(1).unwrap();
    assert_eq!(filter.stats().key_format, KeyFormat::Unknown);
}

#[test]
fn an_old_file_just_below_its_doubling_continues_to_grow() {
    const KEY_COUNT: u64 = 18_570;
    let mut filter = load_and_convert(&read_golden_file("release-1.1.0/almost-doubled"));
    assert!(filter.stats().current_load_factor >= 0.96 && filter.stats().slots > 4 * 4096);
    let mut batched = filter.clone();
    for key in KEY_COUNT..600_000 {
        let slot_count = filter.stats().slots;
        filter.add(key).unwrap();
        assert!(filter.stats().slots <= slot_count + 4 * 2048);
    }
    batched.add_many(&collect_keys(KEY_COUNT..600_000), None).unwrap();
    assert!(batched == filter);
    assert_contains_all(&filter, &collect_keys(0..600_000));
    let copies = [collect_keys(0..600_000), collect_keys(0..100).repeat(2)].concat();
    assert!(filter.remove_many(&copies, None) == copies.len() && filter.is_empty());
}

#[test]
fn every_old_growing_file_reaches_its_maximum() {
    let names = [
        "grown",
        "grown-semi-sorted",
        "version-2/counters-grown-semi-sorted",
        "version-2/expiring-grown-semi-sorted",
        "release-1.1.0/counters",
        "release-1.1.0/manual-clock",
    ];
    for name in names {
        let mut filter = load_and_convert(&read_golden_file(name));
        let old_keys: Vec<_> =
            read_golden_keys().into_iter().filter(|key| filter.contains(key)).collect();
        let new_keys = collect_keys(1200..filter.stats().max_capacity);
        filter.add_many(&new_keys, None).unwrap();
        assert_contains_all(&filter, &new_keys);
        assert!(old_keys.len() >= 840 && old_keys.iter().all(|key| filter.contains(key)), "{name}");
    }
}

/// Opens a file of version 3, and checks the keys of `keys.txt` with both readers.
fn load_version_3(
    name: &str,
    expected_size: (u64, u64),
    get_count: impl Fn(usize) -> usize,
) -> Filter {
    let bytes = read_golden_file(&format!("version-3/{name}"));
    let (filter, reader) = (Filter::from_bytes(&bytes).unwrap(), Reader::new(&bytes));
    let view = FilterView::view(&bytes, Verify::All).unwrap();
    assert!(filter.to_bytes().unwrap() == bytes && filter.stats().user_data == 7);
    assert_eq!(reader.get_table_size(), expected_size, "{name}");
    for (index, key) in read_golden_keys().iter().enumerate() {
        let counts = [reader.count(key), filter.count(key) as usize, view.count(key) as usize];
        assert_eq!(counts, [get_count(index); 3], "{name}");
    }
    filter
}

#[test]
fn version_3_files_load_without_loss() {
    for name in ["partly-split", "partly-split-wide-semi-sorted"] {
        assert_contains_all(&load_version_3(name, (5, 2048), |_| 1), &collect_keys(1000..9000));
    }
    let wide = load_version_3("wide-slots", (23, 0), |_| 1);
    assert_eq!((wide.stats().fingerprint_bits, wide.stats().key_format), (32, KeyFormat::Bytes));
    assert!(load_version_3("final-fold", (11, 0), |_| 1).stats().max_false_positive_rate <= 1e-12);
    load_version_3("counters", (4, 0), |index| if index == 0 { 70_000 } else { 1 + index % 5 });

    let stats = load_version_3("keyed-hash", (0, 0), |_| 1).stats();
    assert!(stats.keyed_hash && stats.is_removal_unsafe && stats.allow_unsafe_removal);
    assert!(stats.key_format == KeyFormat::Hex && stats.normalization.unwrap().is_trimmed);

    let mut expiring = load_version_3("manual-clock", (4, 0), |_| 1);
    assert_eq!(
        (expiring.stats().clock, expiring.stats().time_ms),
        (Clock::Manual, 1_600_000_240_000)
    );
    let key = &read_golden_keys()[0];
    assert!(
        expiring.contains_at(key, 1_600_003_600_000)
            && !expiring.contains_at(key, 1_600_003_840_000)
    );
    expiring.clear();
    assert_eq!(expiring.stats().time_ms, 1_600_000_000_000);
}

#[test]
fn old_files_merge_with_new_filters_of_equal_options() {
    let with_bits = |bits, options| Options { fingerprint_bits: Some(bits), ..options };
    let with_ttl =
        |options| Options { ttl: Some(Duration::from_hours(1)), clock: Clock::Manual, ..options };
    let (fixed, growing) = (create_options(1200), create_growing_options(100, 30_000));
    let cases = [
        ("release-1.0.0/fixed", fixed),
        ("release-1.0.0/grown", growing),
        ("grown", with_bits(10, create_growing_options(100, 100_000))),
        ("grown-semi-sorted", with_bits(10, Options { semi_sorted: true, ..growing })),
        ("version-2/counters", fixed),
        ("version-2/counters-grown-semi-sorted", growing),
        ("version-2/expiring", with_bits(17, with_ttl(fixed))),
        ("version-2/expiring-grown-semi-sorted", with_bits(17, with_ttl(growing))),
        ("release-1.1.0/built", create_options(2000)),
        ("release-1.1.0/counters", growing),
        ("release-1.1.0/manual-clock", with_ttl(growing)),
        ("release-1.1.0/almost-doubled", create_growing_options(1000, 600_000)),
    ];
    for (name, options) in cases {
        let mut old = load_and_convert(&read_golden_file(name));
        let (seed, time_ms) = (20_270_104.try_into().ok(), old.stats().time_ms);
        let mut new = Filter::with_options(&Options { seed, time_ms, ..options }).unwrap();
        new.add("a new key").unwrap();
        let source = new.clone();
        new.merge(&old).and(old.merge(&source)).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(new == old && old.contains("a new key"), "{name}");
    }
}
