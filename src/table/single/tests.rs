//! The eviction search, including the states that other threads can leave it in.

use std::ops::Deref;

use super::eviction::InsertWithEviction;
use super::search_queue::{BoundedQueue, SearchNode, SearchQueue};
use crate::geometry::{Candidate, TableSize};
use crate::memory::TableBytes;
use crate::table::tests::{collect_bytes, hash_to_entry, list_entries};
use crate::table::*;
use crate::testing::create_parameters;

/// Returns a table with 200 buckets of 4 slots.
fn create_table(fold: u32) -> Table {
    Table::allocate(&create_parameters((12, 4, false), 200 << fold, fold), TableSize::unsplit(fold))
        .unwrap()
}

fn insert_key(table: &mut Table, key: u64, queue: &mut impl SearchQueue) -> InsertOutcome {
    let entry = hash_to_entry(&table.geometry, key);
    let operation = InsertWithEviction { entry, rule: DuplicateRule::Store, queue };
    dispatch::dispatch::<_, TableBytes>(&table.geometry, &mut table.memory, operation)
}

/// Counts enqueue attempts, and must not be cleared.
#[derive(Default)]
struct CountingQueue {
    nodes: BoundedQueue,
    attempt_count: usize,
}

impl Deref for CountingQueue {
    type Target = [SearchNode];

    fn deref(&self) -> &[SearchNode] {
        &self.nodes
    }
}

impl SearchQueue for CountingQueue {
    const MAX_PROBE_COUNT: usize = BoundedQueue::MAX_PROBE_COUNT;

    fn try_enqueue(&mut self, node: SearchNode) {
        self.nodes.try_enqueue(node);
        self.attempt_count += 1;
    }

    fn clear(&mut self) {
        panic!("the search restarted without a concurrent write");
    }
}

#[test]
fn one_search_inserts_a_key_or_fails_at_the_probe_limit() {
    let mut table = create_table(0);
    for key in 0..900 {
        let mut queue = CountingQueue::default();
        if insert_key(&mut table, key, &mut queue) != InsertOutcome::Inserted {
            assert!(
                key > 740 && queue.attempt_count == 2 + CountingQueue::MAX_PROBE_COUNT,
                "key {key}"
            );
        }
    }
}

/// A queue that still holds another key's nodes leads to the wrong bucket, as a race would.
#[test]
fn a_search_restarts_if_its_path_freed_no_slot() {
    let (mut first, mut second) = (create_table(0), create_table(0));
    let (mut bounded, mut extended) =
        (BoundedQueue::new(), ExtendedQueue::new(second.as_ref()).unwrap());
    for key in 0..700 {
        assert_eq!(insert_key(&mut first, key, &mut bounded), InsertOutcome::Inserted);
        assert_eq!(insert_key(&mut second, key, &mut extended), InsertOutcome::Inserted);
    }
}

/// Another thread can free a slot just after an insert found both buckets full.
#[test]
fn a_search_from_a_bucket_with_an_empty_slot_does_not_move_that_slot() {
    for mut table in [create_table(0), create_table(2)] {
        for key in 0..760 {
            let mut queue = ExtendedQueue::new(table.as_ref()).unwrap();
            assert_eq!(insert_key(&mut table, key, &mut queue), InsertOutcome::Inserted);
        }
        assert!(list_entries(table.as_ref()).into_iter().all(|entry| table.as_mut().remove(entry)));
        assert!(collect_bytes(table.as_ref()).iter().all(|&byte| byte == 0));
    }
}

#[test]
fn an_extended_queue_keeps_each_bucket_once_up_to_its_limit() {
    for (bucket_count, expected_len) in [(200, 200), (1 << 20, ExtendedQueue::MAX_PROBE_COUNT / 4)]
    {
        let table = Table::allocate(
            &create_parameters((12, 4, false), bucket_count, 0),
            TableSize::unsplit(0),
        )
        .unwrap();
        let mut queue = ExtendedQueue::new(table.as_ref()).unwrap();
        for bucket_index in (0..bucket_count).rev().take(20_000).flat_map(|index| [index; 2]) {
            queue.try_enqueue(SearchNode::new(Candidate { bucket_index, tag: 1 }, 0));
        }
        let bucket_indices = queue.iter().map(|node| node.bucket_index);
        assert!(bucket_indices.eq((0..bucket_count).rev().take(expected_len)));
    }
}
