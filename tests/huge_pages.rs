//! The resident memory of a sparse table. This is a separate test binary, because it measures the
//! whole process.
#![cfg(target_os = "linux")]

use cuckoo::{Filter, Options};

fn read_kib(field: &str) -> u64 {
    let totals = std::fs::read_to_string("/proc/self/smaps_rollup").unwrap();
    let line = totals.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

fn count_advised_mappings() -> usize {
    let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap();
    mappings.lines().filter(|line| line.starts_with("VmFlags") && line.contains(" hg")).count()
}

#[test]
fn a_table_gets_huge_pages_only_when_it_is_dense() {
    let probe = memmap2::MmapMut::map_anon(4 << 20).unwrap();
    let _ = probe.advise(memmap2::Advice::HugePage);
    if count_advised_mappings() == 0 {
        let notice = b"SKIPPED: this system does not report requests for huge pages\n";
        return std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
    }
    drop(probe);

    let options = Options { capacity: 40_000_000, seed: 1.try_into().ok(), ..Options::default() };
    let keys: Vec<u64> = (0..20_000).collect();
    macro_rules! check_filter {
        ($filter:expr, $keys_per_call:expr) => {
            let initial_kib = read_kib("Anonymous:");
            #[allow(unused_mut, reason = "only the unshared filter needs it")]
            let mut filter = $filter;
            keys[..200]
                .chunks($keys_per_call)
                .for_each(|keys| filter.add_many(keys, None).unwrap());
            assert!(read_kib("Anonymous:") < initial_kib + filter.stats().memory_bytes / 1024 / 4);
            assert_eq!(count_advised_mappings(), 0);
            keys[200..]
                .chunks($keys_per_call)
                .for_each(|keys| filter.add_many(keys, None).unwrap());
            assert_eq!(count_advised_mappings(), 1);
            assert!(filter.len() == 20_000 && keys.iter().all(|key| filter.contains(key)));
            drop(filter);
        };
    }
    for keys_per_call in [1, 1000] {
        check_filter!(Filter::with_options(&options).unwrap(), keys_per_call);
        check_filter!(Filter::with_options(&options).unwrap().into_sync().unwrap(), keys_per_call);
    }

    cuckoo::set_huge_pages_enabled(false);
    let mut filter = Filter::with_options(&options).unwrap();
    filter.add_many(&keys, None).unwrap();
    let copy = filter.clone();
    assert_eq!((count_advised_mappings(), copy.len()), (0, 20_000));
}
