//! Fails each allocation of a call in turn, and measures what hostile input can make it allocate.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use cuckoo::{Builder, Error, Filter, Options, Refusal};
use twox_hash::XxHash3_64;

thread_local! {
    static ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
    static LARGEST: Cell<usize> = const { Cell::new(0) };
}

struct FailingAllocator;

// SAFETY: it forwards to the system's allocator, or reports failure.
unsafe impl GlobalAlloc for FailingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        match ALLOWED.replace(ALLOWED.get().saturating_sub(1)) {
            0 => std::ptr::null_mut(),
            // SAFETY: the caller's layout.
            _ => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got this block from the system.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

/// Allows `call` no allocation, then one, and so on until it succeeds.
fn fail_each_allocation<S>(
    state: &mut S,
    call: impl Fn(&mut S) -> Result<(), Error>,
    is_unchanged: impl Fn(&S) -> bool,
) {
    for allowed in 0.. {
        ALLOWED.set(allowed);
        let outcome = call(state);
        ALLOWED.set(usize::MAX);
        match outcome {
            Ok(()) => return assert!(allowed > 0),
            Err(Error::OutOfMemory { .. }) => {
                assert!(is_unchanged(state))
            }
            Err(other) => panic!("{other}"),
        }
    }
}

fn options() -> Options {
    let seed = 1.try_into().ok();
    Options {
        capacity: 960,
        max_capacity: Some(61_440),
        seed,
        load_factor: Some(0.5),
        ..Options::default()
    }
}

/// Returns a filter that grows at its next add.
fn create_full_filter() -> Filter {
    let mut filter = Filter::with_options(&options()).unwrap();
    filter.add_many(&(0..960).collect::<Vec<u64>>(), None).unwrap();
    filter
}

fn create_counting_filter() -> Filter {
    let mut filter = create_full_filter();
    filter.add_many(&(0..6000).map(|index| index % 600).collect::<Vec<u64>>(), None).unwrap();
    filter
}

#[test]
fn making_a_filter_reports_each_failed_allocation() {
    let (filter, keys) = (create_counting_filter(), (0..960).collect::<Vec<u64>>());
    let bytes = filter.to_bytes().unwrap();
    let makers: [&dyn Fn() -> Result<Filter, Error>; _] = [
        &|| Filter::with_options(&options()),
        &|| Filter::from_keys(&options(), &keys),
        &|| filter.try_clone(),
        &|| filter.new_like(),
        &|| Filter::from_bytes(&filter.to_bytes()?),
        &|| Filter::read_from(&bytes[..]),
        // On Windows, the standard library allocates the path and aborts if it cannot.
        #[cfg(unix)]
        &|| Filter::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/grown.cuckoo")),
    ];
    for make in makers {
        fail_each_allocation(&mut (), |()| make()?.into_sync().map(drop), |()| true);
    }
}

#[test]
fn a_partitioned_build_reports_each_failed_allocation() {
    // Few distinct keys keep each attempt short, and make the builder compact its segments.
    let keys: Vec<u64> = (0..1_100_000).map(|index| index % 500).collect();
    let options = Options { thread_count: 2.try_into().ok(), ..options() };
    let expected = Filter::from_keys(&options, &keys).unwrap().to_bytes().unwrap();
    // Every partition allocates, so this samples the allocations after the first ones.
    for allowed in (0..16).chain((16..).step_by(61)) {
        let mut builder = Builder::new(&options).unwrap();
        ALLOWED.set(allowed);
        let add_result = builder.add_many(&keys);
        let remaining = ALLOWED.replace(usize::MAX);
        if let Err(error) = &add_result {
            assert!(matches!(error, Error::OutOfMemory { .. }));
            builder.add_many(&keys).unwrap();
        } else {
            ALLOWED.set(remaining);
        }
        let build_result = builder.build();
        ALLOWED.set(usize::MAX);
        match build_result {
            Ok(filter) => assert!(filter.to_bytes().unwrap() == expected),
            Err(Error::OutOfMemory { .. }) => continue,
            Err(other) => panic!("{other}"),
        }
        if add_result.is_ok() {
            break;
        }
    }
}

#[cfg(unix)]
#[test]
fn paths_of_any_length_need_no_memory() {
    let (directory, filter) = (tempfile::tempdir().unwrap(), create_counting_filter());
    let link = directory.path().join("./".repeat(1000)).join("link");
    std::os::unix::fs::symlink("real", &link).unwrap();
    let (too_long, socket) = (link.join("./".repeat(2000)), directory.path().join("socket"));
    std::os::unix::net::UnixListener::bind(&socket).unwrap();
    ALLOWED.set(0);
    let saves = [filter.save(&link), filter.save(&link)];
    // SAFETY: nothing else knows of the file.
    let mapped = unsafe { cuckoo::FilterView::map(&link, cuckoo::Verify::All) };
    let failures = (filter.save(&too_long), filter.save(&socket), Filter::load(&link));
    ALLOWED.set(usize::MAX);
    assert!(saves.iter().all(Result::is_ok) && mapped.unwrap() == filter);
    assert!(matches!(
        failures,
        (Err(Error::Io(_)), Err(Error::NotRegularFile), Err(Error::OutOfMemory { .. }))
    ));
}

#[test]
fn a_change_that_runs_out_of_memory_changes_nothing() {
    macro_rules! check {
        ($filter:expr) => {
            let (mut filter, other) = ($filter, create_full_filter());
            for step in 0..3 {
                let before = filter.to_bytes().unwrap();
                fail_each_allocation(
                    &mut filter,
                    |filter| match step {
                        0 => Ok(filter.add("one more")?),
                        1 => filter.merge(&other),
                        _ => filter.shrink_to_fit(),
                    },
                    |filter| filter.to_bytes().unwrap() == before,
                );
                if step == 1 {
                    filter.remove_many(&(0..960).collect::<Vec<u64>>().repeat(2), None);
                }
            }
            assert_eq!(filter.len(), 1);
        };
    }
    check!(create_full_filter());
    check!(create_full_filter().into_sync().unwrap());
}

#[test]
fn a_failed_counter_allocation_changes_nothing() {
    macro_rules! check {
        ($filter:expr) => {
            #[allow(unused_mut, reason = "only the unshared filter needs it")]
            let (mut filter, mut failure_count) = ($filter, 0);
            let hot_key = std::iter::repeat_n(0, 300);
            for key in
                (0..900).map(|index| index % 300).chain(300..960).chain(hot_key).chain(0..960)
            {
                let original_bytes = filter.to_bytes().unwrap();
                for allowed in 0.. {
                    ALLOWED.set(allowed);
                    let result = filter.add(key as u64);
                    ALLOWED.set(usize::MAX);
                    let Err(error) = result else { break };
                    assert!(
                        error == Refusal::OutOfMemory
                            && filter.to_bytes().unwrap() == original_bytes
                    );
                    failure_count += 1;
                }
            }
            assert!(failure_count > 50 && filter.count(0) >= 304);

            let keys: Vec<u64> = (0..960).collect();
            ALLOWED.set(0);
            let removed_counts = [filter.remove_many(&keys, None), filter.remove_many(&keys, None)];
            ALLOWED.set(usize::MAX);
            assert_eq!(removed_counts, [960; 2]);
        };
    }
    check!(Filter::with_options(&options()).unwrap());
    check!(Filter::with_options(&options()).unwrap().into_sync().unwrap());
}

#[test]
fn a_small_merge_does_not_copy_the_target_and_is_undone_on_failure() {
    let options = Options { capacity: 1_000_000, max_capacity: None, ..options() };
    let [mut target, mut source] = [(); 2].map(|()| Filter::with_options(&options).unwrap());
    target.add_many(&(0..1000).collect::<Vec<u64>>(), None).unwrap();
    source.add_many(&(0..3000).map(|index| 990 + index % 30).collect::<Vec<u64>>(), None).unwrap();
    let original = target.clone();
    LARGEST.set(0);
    fail_each_allocation(&mut target, |target| target.merge(&source), |target| *target == original);
    assert!(LARGEST.get() < 10_000 && target.len() == 4000 && target.count(999) == 101);
}

#[test]
fn a_long_search_without_memory_is_not_called_full() {
    let options =
        Options { max_capacity: None, load_factor: Some(0.97), capacity: 100_000, ..options() };
    let (mut filter, keys) =
        (Filter::with_options(&options).unwrap(), (0..100_000).collect::<Vec<u64>>());
    ALLOWED.set(0);
    let outcome = filter.add_many(&keys, None);
    ALLOWED.set(usize::MAX);
    assert_eq!(outcome, Err(Refusal::OutOfMemory));
}

#[test]
fn a_rejection_past_capacity_makes_no_extended_search() {
    // At this load, most of the filters soon meet a key for which a short search is not enough.
    let refused = (1..40).filter(|&seed| {
        let (capacity, load_factor, seed) = (20_000, Some(0.97), seed.try_into().ok());
        let options = Options { capacity, load_factor, seed, ..Options::default() };
        let keys: Vec<u64> = (0..capacity + 90).collect();
        let (promised, extra) = keys.split_at(capacity as usize + 50);
        let mut filter = Filter::with_options(&options).unwrap();
        filter.add_many(promised, None).unwrap();
        let mut twin = filter.clone();
        ALLOWED.set(0);
        let outcomes =
            [filter.add_many(extra, None), extra.iter().try_for_each(|key| twin.add(key))];
        ALLOWED.set(usize::MAX);
        assert!(outcomes == [Ok(()); 2] || outcomes == [Err(Refusal::Full); 2]);
        outcomes[0].is_err()
    });
    assert!(refused.count() > 10);
}

#[test]
fn a_forged_size_allocates_no_more_than_twice_what_arrived() {
    let mut bytes = create_full_filter().to_bytes().unwrap();
    let buckets = 1u32 << 31;
    bytes[12..16].copy_from_slice(&buckets.to_le_bytes());
    let table_bytes = u64::from(buckets >> bytes[19]) * u64::from(bytes[17] + bytes[19]) / 2 + 16;
    bytes[72..80].copy_from_slice(&table_bytes.to_le_bytes());
    let checksum = XxHash3_64::oneshot(&bytes[..120]);
    bytes[120..128].copy_from_slice(&checksum.to_le_bytes());

    LARGEST.set(0);
    assert!(Filter::from_bytes(&bytes).unwrap_err().to_string().contains("truncated"));
    assert!(LARGEST.get() < 1000);
    assert!(Filter::read_from(&bytes[..]).unwrap_err().to_string().contains("truncated"));
    assert!(LARGEST.get() <= 2 * bytes.len());
}
