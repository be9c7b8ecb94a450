//! Fails each allocation of a call in turn, and measures the allocations of growth and of forged input.
#![allow(unsafe_code)]

#[path = "filter/collisions.rs"]
mod collisions;
#[path = "allocation/growth.rs"]
mod growth;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use cuckoo::{Builder, Error, Filter, Options, Refusal};
use twox_hash::XxHash3_64;

thread_local! {
    static REMAINING_ALLOCATIONS: Cell<usize> = const { Cell::new(usize::MAX) };
    static MAX_ALLOCATION_SIZE: Cell<usize> = const { Cell::new(0) };
    /// The bytes that this thread has allocated, less those that it has freed.
    static LIVE_BYTES: Cell<isize> = const { Cell::new(0) };
    static PEAK_BYTES: Cell<isize> = const { Cell::new(0) };
}

struct FailingAllocator;

// SAFETY: it forwards to the system's allocator, or reports failure.
unsafe impl GlobalAlloc for FailingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        MAX_ALLOCATION_SIZE.set(MAX_ALLOCATION_SIZE.get().max(layout.size()));
        match REMAINING_ALLOCATIONS.replace(REMAINING_ALLOCATIONS.get().saturating_sub(1)) {
            0 => std::ptr::null_mut(),
            _ => {
                LIVE_BYTES.update(|bytes| bytes + layout.size() as isize);
                PEAK_BYTES.set(PEAK_BYTES.get().max(LIVE_BYTES.get()));
                // SAFETY: the caller's layout.
                unsafe { System.alloc(layout) }
            }
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.update(|bytes| bytes - layout.size() as isize);
        // SAFETY: `alloc` obtained `pointer` from the system allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: FailingAllocator = FailingAllocator;

/// Runs `call` with an allocation limit of 0, 1, 2 and so on, until it succeeds.
fn count_failed_attempts<S>(
    state: &mut S,
    call: impl Fn(&mut S) -> Result<(), Error>,
    is_unchanged: impl Fn(&S) -> bool,
) -> usize {
    let fails_with_limit = |&allocation_limit: &usize| {
        REMAINING_ALLOCATIONS.set(allocation_limit);
        let result = call(state);
        REMAINING_ALLOCATIONS.set(usize::MAX);
        match &result {
            Ok(()) => {}
            Err(Error::OutOfMemory { .. }) => assert!(is_unchanged(state)),
            Err(other) => panic!("{other}"),
        }
        result.is_err()
    };
    (0..).take_while(fails_with_limit).count()
}

/// Like [`count_failed_attempts`], for a call that must allocate.
fn fail_each_allocation<S>(
    state: &mut S,
    call: impl Fn(&mut S) -> Result<(), Error>,
    is_unchanged: impl Fn(&S) -> bool,
) {
    assert!(count_failed_attempts(state, call, is_unchanged) > 0);
}

fn create_options() -> Options {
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
    let mut filter = Filter::with_options(&create_options()).unwrap();
    filter.add_many(&(0..960).collect::<Vec<u64>>(), None).unwrap();
    filter
}

fn create_counting_filter() -> Filter {
    let mut filter = create_full_filter();
    filter.add_many(&(0..6000).map(|index| index % 600).collect::<Vec<u64>>(), None).unwrap();
    filter
}

#[test]
fn each_constructor_reports_each_failed_allocation() {
    let (filter, keys) = (create_counting_filter(), (0..960).collect::<Vec<u64>>());
    let bytes = filter.to_bytes().unwrap();
    let constructors: [&dyn Fn() -> Result<Filter, Error>; _] = [
        &|| Filter::with_options(&create_options()),
        &|| Filter::from_keys(&create_options(), &keys),
        &|| filter.try_clone(),
        &|| filter.new_like(),
        &|| Filter::from_bytes(&filter.to_bytes()?),
        &|| Filter::read_from(&bytes[..]),
        // On Windows, the standard library allocates the path and aborts if it cannot.
        #[cfg(unix)]
        &|| Filter::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/grown.cuckoo")),
    ];
    for construct in constructors {
        fail_each_allocation(&mut (), |()| construct()?.into_sync().map(drop), |()| true);
    }
}

#[test]
fn a_failed_conversion_returns_the_unchanged_filter() {
    macro_rules! convert {
        ($filter:expr, $method:ident) => {{
            let (mut filter, mut allocation_limit) = ($filter, 0);
            let expected_bytes = filter.to_bytes().unwrap();
            loop {
                REMAINING_ALLOCATIONS.set(allocation_limit);
                let result = filter.$method();
                REMAINING_ALLOCATIONS.set(usize::MAX);
                match result {
                    Ok(converted) => {
                        assert!(allocation_limit > 0);
                        assert!(converted.to_bytes().unwrap() == expected_bytes);
                        break converted;
                    }
                    Err(failure) => {
                        assert!(matches!(failure.error, Error::OutOfMemory { .. }));
                        assert!(failure.filter.to_bytes().unwrap() == expected_bytes);
                        (filter, allocation_limit) = (failure.filter, allocation_limit + 1);
                    }
                }
            }
        }};
    }
    let shared = convert!(create_counting_filter(), try_into_sync);
    assert_eq!(convert!(shared, try_into_unshared).count(0), 11);
}

#[test]
fn a_partitioned_build_reports_each_failed_allocation() {
    // Few distinct keys keep each attempt short, and make the builder compact its segments.
    let keys: Vec<u64> = (0..1_100_000).map(|index| index % 500).collect();
    let options = Options { thread_count: 2.try_into().ok(), ..create_options() };
    let expected = Filter::from_keys(&options, &keys).unwrap().to_bytes().unwrap();
    // Every partition allocates, so this samples the allocations after the first ones.
    for allocation_limit in (0..16).chain((16..).step_by(61)) {
        let mut builder = Builder::new(&options).unwrap();
        REMAINING_ALLOCATIONS.set(allocation_limit);
        let add_result = builder.add_many(&keys);
        let remaining = REMAINING_ALLOCATIONS.replace(usize::MAX);
        if let Err(error) = &add_result {
            assert!(matches!(error, Error::OutOfMemory { .. }));
            builder.add_many(&keys).unwrap();
        } else {
            REMAINING_ALLOCATIONS.set(remaining);
        }
        let build_result = builder.build();
        REMAINING_ALLOCATIONS.set(usize::MAX);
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
fn paths_of_any_length_need_no_allocation() {
    // The map of a growing filter would allocate its segment directory.
    let options = Options { max_capacity: None, ..create_options() };
    let (directory, mut filter) =
        (tempfile::tempdir().unwrap(), Filter::with_options(&options).unwrap());
    filter.add_many(&[0; 20], None).unwrap();
    let link = directory.path().join("./".repeat(1000)).join("link");
    std::os::unix::fs::symlink("real", &link).unwrap();
    let (too_long, socket) = (link.join("./".repeat(2000)), directory.path().join("socket"));
    std::os::unix::net::UnixListener::bind(&socket).unwrap();
    REMAINING_ALLOCATIONS.set(0);
    let saves = [filter.save(&link), filter.save(&link)];
    // SAFETY: nothing else writes to the file.
    let mapped = unsafe { cuckoo::FilterView::map(&link, cuckoo::Verify::All) };
    let failures = (filter.save(&too_long), filter.save(&socket), Filter::load(&link));
    REMAINING_ALLOCATIONS.set(usize::MAX);
    assert!(saves.iter().all(Result::is_ok) && mapped.unwrap() == filter);
    assert!(matches!(
        failures,
        (Err(Error::Io(_)), Err(Error::NotRegularFile), Err(Error::OutOfMemory { .. }))
    ));
}

#[test]
fn a_write_that_runs_out_of_memory_leaves_the_filter_unchanged() {
    macro_rules! check {
        ($filter:expr) => {
            let (mut filter, other) = ($filter, create_full_filter());
            for step in 0..3 {
                let original_bytes = filter.to_bytes().unwrap();
                fail_each_allocation(
                    &mut filter,
                    |filter| match step {
                        0 => Ok(filter.add("one more")?),
                        1 => filter.merge(&other),
                        _ => filter.shrink_to_fit(),
                    },
                    |filter| filter.to_bytes().unwrap() == original_bytes,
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
                for allocation_limit in 0.. {
                    REMAINING_ALLOCATIONS.set(allocation_limit);
                    let result = filter.add(key as u64);
                    REMAINING_ALLOCATIONS.set(usize::MAX);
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
            REMAINING_ALLOCATIONS.set(0);
            let removed_counts = [filter.remove_many(&keys, None), filter.remove_many(&keys, None)];
            REMAINING_ALLOCATIONS.set(usize::MAX);
            assert_eq!(removed_counts, [960; 2]);
        };
    }
    check!(Filter::with_options(&create_options()).unwrap());
    check!(Filter::with_options(&create_options()).unwrap().into_sync().unwrap());
}

#[test]
fn a_small_merge_does_not_copy_the_target_and_rolls_back_on_failure() {
    let options = Options { capacity: 1_000_000, max_capacity: None, ..create_options() };
    let [mut target, mut source] = [(); 2].map(|()| Filter::with_options(&options).unwrap());
    target.add_many(&(0..1000).collect::<Vec<u64>>(), None).unwrap();
    source.add_many(&(0..3000).map(|index| 990 + index % 30).collect::<Vec<u64>>(), None).unwrap();
    let original = target.clone();
    MAX_ALLOCATION_SIZE.set(0);
    fail_each_allocation(&mut target, |target| target.merge(&source), |target| *target == original);
    assert!(MAX_ALLOCATION_SIZE.get() < 10_000 && target.len() == 4000 && target.count(999) == 101);
}

#[test]
fn an_extended_search_without_memory_reports_out_of_memory() {
    let options = Options {
        max_capacity: None,
        load_factor: Some(0.97),
        capacity: 100_000,
        ..create_options()
    };
    let (mut filter, keys) =
        (Filter::with_options(&options).unwrap(), (0..100_000).collect::<Vec<u64>>());
    REMAINING_ALLOCATIONS.set(0);
    let result = filter.add_many(&keys, None);
    REMAINING_ALLOCATIONS.set(usize::MAX);
    assert_eq!(result, Err(Refusal::OutOfMemory));
}

#[test]
fn a_rejection_past_capacity_makes_no_extended_search() {
    // At this load, the bounded eviction search soon fails in most of the filters.
    let rejecting_seeds = (1..40).filter(|&seed| {
        let (capacity, load_factor, seed) = (20_000, Some(0.97), seed.try_into().ok());
        let options = Options { capacity, load_factor, seed, ..Options::default() };
        let keys: Vec<u64> = (0..capacity + 90).collect();
        let (initial_keys, extra_keys) = keys.split_at(capacity as usize + 50);
        let mut filter = Filter::with_options(&options).unwrap();
        filter.add_many(initial_keys, None).unwrap();
        let mut reference_filter = filter.clone();
        REMAINING_ALLOCATIONS.set(0);
        let results = [
            filter.add_many(extra_keys, None),
            extra_keys.iter().try_for_each(|key| reference_filter.add(key)),
        ];
        REMAINING_ALLOCATIONS.set(usize::MAX);
        assert!(results == [Ok(()); 2] || results == [Err(Refusal::Full); 2]);
        results[0].is_err()
    });
    assert!(rejecting_seeds.count() > 10);
}

#[test]
fn a_forged_size_allocates_at_most_twice_the_input_size() {
    let mut bytes = create_full_filter().to_bytes().unwrap();
    let bucket_count = 1u32 << 31;
    bytes[12..16].copy_from_slice(&bucket_count.to_le_bytes());
    let table_bytes =
        u64::from(bucket_count >> bytes[19]) * u64::from(bytes[17] + bytes[19]) / 2 + 16;
    bytes[72..80].copy_from_slice(&table_bytes.to_le_bytes());
    bytes[88..96].copy_from_slice(&(256 + table_bytes).to_le_bytes());
    let checksum = XxHash3_64::oneshot(&bytes[..120]);
    bytes[120..128].copy_from_slice(&checksum.to_le_bytes());

    MAX_ALLOCATION_SIZE.set(0);
    assert!(Filter::from_bytes(&bytes).unwrap_err().to_string().contains("truncated"));
    assert!(MAX_ALLOCATION_SIZE.get() < 1000);
    assert!(Filter::read_from(&bytes[..]).unwrap_err().to_string().contains("truncated"));
    assert!(MAX_ALLOCATION_SIZE.get() <= 2 * bytes.len());
}
