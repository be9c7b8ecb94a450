//! The refusal of removals after add-if-absent or a union.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use cuckoo::{Error, Filter, FilterView, Key, KeyFormat, MergeMode, Options, PackedKeys, Verify};

use crate::{
    assert_contains_all, collect_keys, count_found, create_filled_filter, create_filter_with,
    create_options,
};

fn create_marked_filter(options: &Options) -> Filter {
    let mut filter = create_filled_filter(options, 10);
    assert_eq!(filter.add_if_absent(10), Ok(true));
    filter
}

fn capture_panic_message<R>(call: impl FnOnce() -> R) -> String {
    *catch_unwind(AssertUnwindSafe(call)).err().unwrap().downcast().unwrap()
}

#[test]
fn removing_half_of_a_union_is_refused_because_it_would_lose_keys() {
    let options = Options { false_positive_rate: Some(0.01), ..create_options(40_000) };
    let [first, second] = [0..20_000, 20_000..40_000].map(collect_keys);
    let mut union = create_filter_with(&options, &first);
    union.merge_many([&create_filter_with(&options, &second)], MergeMode::Union).unwrap();
    assert!(matches!(union.try_remove_many(&first, None), Err(Error::UnsafeRemoval)));
    assert_contains_all(&union, &collect_keys(0..40_000));

    union.set_allow_unsafe_removal(true);
    union.remove_many(&first, None);
    assert!(count_found(&union, &second) < second.len());
}

#[test]
fn every_add_if_absent_and_union_marks_the_filter() {
    let packed = PackedKeys::from_fixed_width(b"new", 3, 1).unwrap();
    let empty = create_filled_filter(&create_options(100), 0);
    macro_rules! check_calls {
        ($create:expr) => {
            for call_index in 0..6 {
                #[allow(unused_mut, reason = "only the unshared filter needs it")]
                let mut filter = $create;
                assert!(!filter.stats().is_removal_unsafe);
                match call_index {
                    0 => assert_eq!(filter.add_if_absent(0), Ok(false)),
                    1 => assert_eq!(filter.add_if_absent("new"), Ok(true)),
                    2 => assert_eq!(filter.add_many_if_absent(&["new"], None), Ok(1)),
                    3 => assert_eq!(filter.add_packed_if_absent(&packed, None), Ok(1)),
                    4 => filter.merge_many([&empty], MergeMode::Union).unwrap(),
                    _ => filter.merge(&create_marked_filter(&create_options(100))).unwrap(),
                }
                let (original_bytes, mut removed) = (filter.to_bytes().unwrap(), [true]);
                let errors = [
                    filter.try_remove(0).unwrap_err(),
                    filter.try_remove_many(&[0], Some(&mut removed)).unwrap_err(),
                    filter.remove_packed(&packed, None).unwrap_err(),
                ];
                assert!(errors.iter().all(|error| matches!(error, Error::UnsafeRemoval)));
                assert!(filter.stats().is_removal_unsafe && removed == [false]);
                assert!(filter.to_bytes().unwrap() == original_bytes);
                filter.clear();
                assert!(filter.add(0).is_ok() && filter.remove(0));
            }
        };
    }
    check_calls!(create_filled_filter(&create_options(100), 10));
    check_calls!(create_filled_filter(&create_options(100), 10).into_sync().unwrap());
}

#[test]
fn builds_sums_and_failed_unions_leave_removal_safe() {
    let mut filter = Filter::from_keys(&create_options(100), &[1, 1, 2]).unwrap();
    filter.merge(&filter.clone()).unwrap();
    let incompatible = create_marked_filter(&create_options(200));
    assert!(filter.merge_many([&incompatible], MergeMode::Union).is_err());
    assert_eq!(filter.remove_many(&[1, 1, 2, 2], None), 4);
}

#[test]
fn copies_keep_the_mark_and_the_permission() {
    for allow_unsafe_removal in [false, true] {
        let filter = create_marked_filter(&Options { allow_unsafe_removal, ..create_options(100) });
        let bytes = filter.to_bytes().unwrap();
        let copies = [
            filter.clone(),
            filter.clone().into_sync().unwrap().into_unshared().unwrap(),
            Filter::from_bytes(&bytes).unwrap(),
            FilterView::view(&bytes, Verify::All).unwrap().try_clone().unwrap(),
        ];
        for mut copy in copies {
            assert!(copy.stats().is_removal_unsafe);
            assert_eq!(copy.try_remove(0).ok(), allow_unsafe_removal.then_some(true));
            copy.clear();
            assert_eq!(copy.stats().allow_unsafe_removal, allow_unsafe_removal);
        }
        let stats = filter.new_like().unwrap().stats();
        assert_eq!(
            (stats.is_removal_unsafe, stats.allow_unsafe_removal),
            (false, allow_unsafe_removal)
        );
    }
}

#[test]
fn a_merge_passes_on_the_mark_but_not_the_permission() {
    let mut target = create_filled_filter(&create_options(100), 0);
    let options = Options { allow_unsafe_removal: true, ..create_options(100) };
    target.merge(&create_marked_filter(&options)).unwrap();
    assert!(matches!(target.try_remove(0), Err(Error::UnsafeRemoval)));
}

#[test]
fn remove_panics_with_the_message_of_try_remove() {
    let expiring = Options {
        ttl: Some(Duration::from_hours(1)),
        allow_unsafe_removal: true,
        ..create_options(100)
    };
    for (options, cause) in
        [(create_options(100), "after add-if-absent"), (expiring, "ttl_ms 3600000")]
    {
        let mut filter = create_marked_filter(&options);
        let expected = filter.try_remove(0).unwrap_err().to_string();
        assert!(expected.contains(cause), "{expected}");
        assert_eq!(capture_panic_message(|| filter.remove(0)), expected);
        assert_eq!(capture_panic_message(|| filter.remove_many(&[0], None)), expected);
        assert!(filter.contains(0));
    }
}

/// Runs its action while it is hashed, as another thread could. A short batch holds no lock then.
struct InterruptingKey<'a>(u64, &'a dyn Fn());

impl Key for InterruptingKey<'_> {
    fn key_bytes(&self) -> impl AsRef<[u8]> {
        (self.1)();
        self.0.to_le_bytes()
    }
}

#[test]
fn a_removal_in_progress_obeys_a_guard_that_another_thread_sets() {
    for is_batch in [false, true] {
        let filter = create_filled_filter(&create_options(100), 10).into_sync().unwrap();
        let skip_key = || assert_eq!(filter.add_if_absent(1u64), Ok(false));
        let key = InterruptingKey(1, &skip_key);
        let error = match is_batch {
            true => filter.try_remove_many(&[key], None).unwrap_err(),
            false => filter.try_remove(key).unwrap_err(),
        };
        assert!(matches!(error, Error::UnsafeRemoval) && filter.contains(1u64));
    }
}

#[test]
fn a_batch_keeps_its_marks_if_another_thread_clears_the_filter() {
    let filter = create_filled_filter(&create_options(100), 0).into_sync().unwrap();
    let clear = || filter.clear();
    let keys = [InterruptingKey(1, &|| {}), InterruptingKey(2, &clear)];
    filter.add_many_if_absent(&keys, None).unwrap();
    let stats = filter.stats();
    assert_eq!((stats.len, stats.is_removal_unsafe, stats.key_format), (1, true, KeyFormat::Bytes));
}
