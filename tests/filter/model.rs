//! Random sequences of calls against a multiset, on an unshared and a shared filter side by side.

use std::collections::BTreeMap;

use cuckoo::{Error, Filter, FilterView, Options, Refusal, Verify};
use proptest::prelude::*;

use crate::reader::Reader;
use crate::{create_growing_options, create_proptest_config};

#[derive(Clone, Debug)]
enum Call {
    Add(Vec<u64>),
    /// Removes one copy of each stored key with this remainder modulo 4, or of all of them.
    Remove(u64),
    Merge(Vec<u64>, bool),
    Shrink,
    Reload,
    Clear,
}

fn generate_calls() -> impl Strategy<Value = Vec<Call>> {
    let key_range = (0..30_000u64, 0..3000u64)
        .prop_map(|(start, len)| (start..start + len).collect::<Vec<_>>());
    let repeats = prop::collection::vec(0..6u64, 0..30);
    let call = prop_oneof![
        6 => key_range.clone().prop_map(Call::Add),
        2 => repeats.clone().prop_map(Call::Add),
        5 => (0..7u64).prop_map(Call::Remove),
        3 => (prop_oneof![3 => key_range, 1 => repeats], any::<bool>()).prop_map(|(keys, sorted)| Call::Merge(keys, sorted)),
        3 => Just(Call::Shrink),
        2 => Just(Call::Reload),
        1 => Just(Call::Clear),
    ];
    prop::collection::vec(call, 1..16)
}

fn generate_options() -> impl Strategy<Value = Options> {
    let encodings = prop::sample::select(&[(2, false), (4, false), (4, true), (8, false)]);
    (encodings, 4..=32u32, 1..3000u64, prop_oneof![3 => 0..7u32, 1 => 7..21u32], 1..u64::MAX)
        .prop_map(|(encoding, bits, capacity, doublings, seed)| {
            let (bucket_size, semi_sorted) = encoding;
            Options {
                fingerprint_bits: Some(bits),
                bucket_size: Some(bucket_size),
                seed: seed.try_into().ok(),
                semi_sorted,
                ..create_growing_options(capacity, capacity << doublings)
            }
        })
}

type Model = BTreeMap<u64, u32>;

/// Adds `keys` as a batch, and records the accepted keys in `model`.
fn add_and_record(filter: &mut Filter, model: &mut Model, keys: &[u64]) -> Result<(), Refusal> {
    let mut added = vec![false; keys.len()];
    let result = filter.add_many(keys, Some(&mut added));
    assert_eq!(result.is_ok(), !added.contains(&false));
    keys.iter()
        .zip(added)
        .filter(|(_, added)| *added)
        .for_each(|(&key, _)| *model.entry(key).or_default() += 1);
    result
}

fn run_calls(options: &Options, calls: &[Call]) {
    let mut filter = Filter::with_options(options).unwrap();
    // The reference filter is shared, removes keys individually, and is never reloaded.
    let reference_filter = filter.new_like().unwrap().into_sync().unwrap();
    let mut model = Model::new();
    for call in calls {
        match call {
            Call::Add(keys) if keys.len() % 2 == 0 => {
                assert_eq!(
                    add_and_record(&mut filter, &mut model, keys),
                    reference_filter.add_many(keys, None)
                );
            }
            Call::Add(keys) => {
                for &key in keys {
                    assert_eq!(
                        add_and_record(&mut filter, &mut model, &[key]),
                        reference_filter.add(key)
                    );
                }
            }
            Call::Remove(remainder) => {
                let keys: Vec<_> = model
                    .keys()
                    .copied()
                    .filter(|key| *remainder > 3 || key % 4 == *remainder)
                    .collect();
                assert_eq!(filter.remove_many(&keys, None), keys.len());
                assert!(keys.iter().all(|key| reference_filter.remove(key)));
                keys.iter().for_each(|key| *model.get_mut(key).unwrap() -= 1);
                model.retain(|_, copies| *copies > 0);
            }
            Call::Merge(keys, sorted) => {
                let semi_sorted = *sorted && options.bucket_size == Some(4);
                let mut other = Filter::with_options(&Options { semi_sorted, ..*options }).unwrap();
                let (mut sum, before) = (model.clone(), filter.to_bytes().unwrap());
                let _ = add_and_record(&mut other, &mut sum, keys);
                match (filter.merge(&other), reference_filter.merge(&other)) {
                    (Ok(()), Ok(())) => model = sum,
                    (Err(Error::Refused(_)), Err(_)) => {
                        assert!(filter.to_bytes().unwrap() == before)
                    }
                    results => panic!("{results:?}"),
                }
            }
            Call::Shrink => {
                let before = filter.clone();
                filter.shrink_to_fit().and(reference_filter.shrink_to_fit()).unwrap();
                assert!(filter == before && filter.stats().slots <= before.stats().slots);
            }
            Call::Reload => filter = Filter::read_from(&filter.to_bytes().unwrap()[..]).unwrap(),
            Call::Clear => {
                filter.clear();
                reference_filter.clear();
                model.clear();
            }
        }
        assert_eq!(filter.len(), u64::from(model.values().sum::<u32>()));
        assert!(model.iter().all(|(key, &copies)| filter.count(key) >= copies));
        assert!(filter.to_bytes().unwrap() == reference_filter.to_bytes().unwrap());
    }
    let bytes = filter.to_bytes().unwrap();
    let (reader, view) = (Reader::new(&bytes), FilterView::view(&bytes, Verify::All).unwrap());
    for key in (0..33_000u64).step_by(101) {
        assert_eq!(reader.count(&key.to_le_bytes()), filter.count(key) as usize);
        assert_eq!(view.count(key), filter.count(key));
    }
}

proptest! {
    #![proptest_config(create_proptest_config(120))]

    #[test]
    fn no_sequence_of_calls_loses_a_key(options in generate_options(), calls in generate_calls()) {
        run_calls(&options, &calls);
    }
}
