//! Merging many filters, as a sum or as a union.

use cuckoo::{Error, FilterView, MergeMode, Options, Refusal, Verify};

use crate::{
    assert_contains_all, collect_keys, create_filled_filter, create_filter_with,
    create_growing_options, create_options,
};

#[test]
fn any_number_of_shards_can_share_a_key() {
    let options = create_growing_options(100, 10_001);
    let shards: Vec<_> = (0..100)
        .map(|index| {
            create_filter_with(
                &options,
                &[collect_keys(100 * index..100 * index + 100), vec![10_000]].concat(),
            )
        })
        .collect();
    let [mut sequential, mut sum, mut union] = [(); 3].map(|()| create_filled_filter(&options, 0));
    shards.iter().for_each(|shard| sequential.merge(shard).unwrap());
    sum.merge_many(&shards, MergeMode::Sum).unwrap();
    union.merge_many(&shards, MergeMode::Union).unwrap();
    assert!(sequential == sum);
    assert_eq!((sum.count(10_000), sum.len(), union.count(10_000)), (100, 10_100, 1));
    assert_contains_all(&union, &collect_keys(0..10_001));
}

#[test]
fn overlapping_shards_do_not_grow_the_target() {
    let options = create_growing_options(1000, 10_000_000);
    let shard = create_filled_filter(&options, 30_000);
    for (mode, expected_count) in [(MergeMode::Sum, 20), (MergeMode::Union, 1)] {
        let mut merged = create_filled_filter(&options, 0);
        merged.merge_many([&shard; 20], mode).unwrap();
        assert_eq!(
            (merged.stats().slots, merged.len()),
            (shard.stats().slots, 30_000 * expected_count)
        );
    }
}

#[test]
fn merging_distinct_keys_into_a_fixed_filter_creates_no_counter() {
    let options = Options { false_positive_rate: Some(0.03), ..create_options(100_000) };
    let shards =
        [0, 50_000].map(|start| create_filter_with(&options, &collect_keys(start..start + 50_000)));
    for mode in [MergeMode::Sum, MergeMode::Union] {
        let mut merged = create_filled_filter(&options, 0);
        merged.merge_many(&shards, mode).unwrap();
        assert_eq!(merged.stats().used_slots, merged.len());
        assert_eq!(merged.len() == 100_000, mode == MergeMode::Sum);
    }
}

#[test]
fn a_union_with_itself_changes_no_count() {
    let original = create_filter_with(
        &create_options(2000),
        &[collect_keys(0..1000), collect_keys(0..300), vec![7; 100]].concat(),
    );
    let shared = original.clone().into_sync().unwrap();
    shared.merge_many([&shared, &shared], MergeMode::Union).unwrap();
    assert!(shared == original);
    shared.merge_many([&shared, &shared], MergeMode::Sum).unwrap();
    assert_eq!((shared.len(), shared.count(7)), (3 * original.len(), 3 * original.count(7)));
}

#[test]
fn one_invalid_source_prevents_the_whole_merge() {
    let mut target = create_filled_filter(&create_options(10_000), 9000);
    let original_bytes = target.to_bytes().unwrap();
    let valid = create_filter_with(&create_options(10_000), &collect_keys(9000..9010));
    let incompatible = create_filled_filter(&create_options(20_000), 10);
    let too_large = create_filter_with(&create_options(10_000), &collect_keys(20_000..22_000));
    let result = target.merge_many([&valid, &incompatible], MergeMode::Sum);
    assert!(matches!(result, Err(Error::Incompatible { .. })));
    let result = target.merge_many([&valid, &too_large], MergeMode::Union);
    assert!(matches!(result, Err(Error::Refused(Refusal::Full))));

    let mut source_bytes = [valid.to_bytes().unwrap(), valid.to_bytes().unwrap()];
    source_bytes[1][300] ^= 1;
    let views =
        source_bytes.each_ref().map(|bytes| FilterView::view(bytes, Verify::HeaderOnly).unwrap());
    assert!(matches!(target.merge_many(&views, MergeMode::Sum), Err(Error::Corrupt(_))));
    assert!(target.to_bytes().unwrap() == original_bytes);
}

#[test]
fn an_incompatibility_does_not_reveal_the_seeds() {
    let create_filter = |seed: u64| {
        create_filled_filter(&Options { seed: seed.try_into().ok(), ..create_options(10) }, 0)
    };
    let error = create_filter(111_111).merge(&create_filter(222_222)).unwrap_err();
    assert!(!format!("{error} {error:?}").contains(['1', '2']));
}
