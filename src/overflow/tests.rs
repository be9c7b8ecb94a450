//! Compares the counters with a map.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::error::InsertError;
use crate::key::HashFunction;
use crate::testing::create_seeded_config;

fn list_counters(view: CounterView<'_>, start: usize) -> Vec<(u64, u32)> {
    let mut counters = Vec::new();
    let Ok(()) = view.try_for_each::<!>(start, |id, count| {
        counters.push((id, count));
        Ok(())
    });
    counters
}

fn assert_matches_model(counters: &Counters, model: &BTreeMap<u64, u32>) {
    let (view, expected) = (counters.as_view(), Vec::from_iter(model.clone()));
    assert_eq!(list_counters(view, 0), expected);
    assert_eq!(list_counters(view, expected.len() / 3), expected[expected.len() / 3..]);
    assert!(model.iter().all(|(&id, &count)| view.get_count(id) == count));
    let expected_summary = CounterSummary {
        counter_count: model.len() as u64,
        copy_count: model.values().map(|&count| u64::from(count)).sum(),
        count_bytes: model.values().max().map_or(0, |count| count.bit_width().div_ceil(8)),
    };
    assert_eq!(
        (view.summarize(), counters.get_copy_count()),
        (expected_summary, expected_summary.copy_count)
    );
}

proptest! {
    #![proptest_config(create_seeded_config(40))]

    #[test]
    fn counters_match_a_map(id_bits in 4..=63u32, skew_bits in 0..12u32, max_count_bits in 1..=32u32, seed: u64) {
        let (mut counters, mut model) = (Counters::new(id_bits).unwrap(), BTreeMap::<u64, u32>::new());
        for step in 0..12_000u64 {
            let random = HashFunction::Xxh3 { seed }.hash_key(&step);
            let id = HashFunction::Xxh3 { seed }.hash_key(&(random % 6000)) >> (64 - id_bits) >> skew_bits;
            let amount = ((random >> 32) as u32 >> (32 - max_count_bits) >> (random >> 16 & 31)).max(1);
            let count = model.remove(&id).unwrap_or(0);
            let shard = counters.get_shard_mut(id);
            assert_eq!(shard.get_count(id), count);
            let expected = if random >> 24 & 3 == 0 {
                assert_eq!(shard.decrease(id, amount), count.min(amount));
                count.saturating_sub(amount)
            } else {
                let sum = count.checked_add(amount).filter(|&sum| sum <= u32::MAX - 2);
                assert_eq!(shard.increase(id, amount, || 2), sum.map(drop).ok_or(InsertError::TOO_MANY_COPIES));
                sum.unwrap_or(count)
            };
            model.extend((expected > 0).then_some((id, expected)));
        }
        assert_matches_model(&counters, &model);
        assert_matches_model(&Counters::copy_from(counters.as_view(), id_bits).unwrap().unwrap(), &model);

        for (id, count) in std::mem::take(&mut model) {
            assert_eq!(counters.get_shard_mut(id).decrease(id, u32::MAX), count);
        }
        assert_matches_model(&counters, &model);
        assert!(counters.is_empty() && counters.get_heap_bytes() == size_of::<Counters>());
    }
}

#[test]
fn a_count_may_reach_the_limit_together_with_the_copies_in_the_table() {
    let mut shard = CounterShard::new(20);
    shard.increase(7, u32::MAX - 17, || unreachable!("the count is far from the limit")).unwrap();
    shard.increase(7, 1, || 16).unwrap();
    assert_eq!(shard.increase(7, 1, || 16), Err(InsertError::TOO_MANY_COPIES));
    shard.increase(7, 15, || 1).unwrap();
    assert_eq!(shard.increase(7, 1, || 1), Err(InsertError::TOO_MANY_COPIES));
    assert_eq!(shard.get_count(7), u32::MAX - 1);
}
