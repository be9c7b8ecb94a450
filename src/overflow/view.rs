//! Read access to counters, whether they are in memory or in a serialized filter.

use super::records::Records;
use super::shard::{CounterShard, SHARD_COUNT, get_shard_index};

#[derive(Clone, Copy)]
pub enum CounterView<'a> {
    Shards([&'a CounterShard; SHARD_COUNT]),
    /// One array, whose keys are whole ids.
    Serialized(Records<'a>, CounterSummary),
}

/// The totals that a serialized filter's header records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CounterSummary {
    pub counter_count: u64,
    /// The sum of the counts.
    pub copy_count: u64,
    /// The number of bytes that the largest count needs, or 0 if there is none.
    pub count_bytes: u32,
}

impl CounterSummary {
    pub(super) fn add_shard(self, shard: &CounterShard) -> Self {
        Self {
            counter_count: self.counter_count + shard.get_counter_count() as u64,
            copy_count: self.copy_count.wrapping_add(shard.get_copy_count()),
            count_bytes: self.count_bytes.max(shard.get_count_bytes()),
        }
    }
}

impl Default for CounterView<'_> {
    fn default() -> Self {
        Self::Serialized(Records::default(), CounterSummary::default())
    }
}

impl CounterView<'_> {
    pub fn is_empty(&self) -> bool {
        self.summarize().counter_count == 0
    }

    pub fn summarize(&self) -> CounterSummary {
        match self {
            Self::Serialized(_, summary) => *summary,
            Self::Shards(shards) => {
                shards.iter().fold(CounterSummary::default(), |sum, shard| sum.add_shard(shard))
            }
        }
    }

    pub fn get_count(&self, id: u64) -> u32 {
        match self {
            Self::Serialized(records, _) => records.find_count(id),
            Self::Shards(shards) => {
                shards[get_shard_index(shards[0].get_id_bits(), id)].get_count(id)
            }
        }
    }

    /// Calls `visit` with each id and count in ascending order of id, from the counter with index
    /// `start`, until it fails.
    pub fn try_for_each<E>(
        &self,
        mut start: usize,
        mut visit: impl FnMut(u64, u32) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut visit_records = |(first_id, records): (u64, Records<'_>)| {
            let skipped_count = start.min(records.len);
            start -= skipped_count;
            records
                .iterate_from(skipped_count)
                .try_for_each(|(key, count)| visit(first_id + key, count))
        };
        match self {
            Self::Serialized(records, _) => visit_records((0, *records)),
            Self::Shards(shards) => shards
                .iter()
                .enumerate()
                .flat_map(|(index, shard)| shard.iterate_partitions(index))
                .try_for_each(visit_records),
        }
    }
}
