//! One sixteenth of a filter's counters, which is also the unit of locking.

use super::partition::Partition;
use super::records::Records;
use crate::alloc;
use crate::error::{AllocationError, InsertError};
use crate::sys::prefetch;

pub const SHARD_INDEX_BITS: u32 = 4;
pub const SHARD_COUNT: usize = 1 << SHARD_INDEX_BITS;

/// Longer partitions are slower to search, and shorter ones spend more bits per counter on headers.
const MAX_AVERAGE_PARTITION_LEN: usize = 128;

#[inline(always)]
pub fn get_shard_index(id_bits: u32, id: u64) -> usize {
    (id >> (id_bits - SHARD_INDEX_BITS)) as usize % SHARD_COUNT
}

pub struct CounterShard {
    /// Empty, or a power of two of partitions, indexed by the id bits above `key_bits`.
    partitions: Box<[Partition]>,
    /// The number of low id bits that a record stores.
    key_bits: u32,
    counter_count: usize,
    /// The sum of the counts.
    copy_count: u64,
    heap_bytes: usize,
    /// Element `i` is the number of counts that need more than `i + 1` bytes.
    wide_counter_counts: [u32; 3],
}

impl CounterShard {
    pub fn new(id_bits: u32) -> Self {
        Self {
            partitions: Box::default(),
            key_bits: id_bits - SHARD_INDEX_BITS,
            counter_count: 0,
            copy_count: 0,
            heap_bytes: 0,
            wide_counter_counts: [0; 3],
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.get_id_bits());
    }

    pub fn relocate(&mut self, relocator: &mut impl alloc::Relocator) {
        let mut partitions = std::mem::take(&mut self.partitions).into_vec();
        relocator.relocate_vec(&mut partitions);
        partitions.iter_mut().for_each(|partition| partition.relocate(relocator));
        self.partitions = partitions.into_boxed_slice();
    }

    pub fn get_id_bits(&self) -> u32 {
        SHARD_INDEX_BITS + self.partitions.len().max(1).ilog2() + self.key_bits
    }

    #[inline(always)]
    pub fn get_counter_count(&self) -> usize {
        self.counter_count
    }

    #[inline(always)]
    pub fn get_copy_count(&self) -> u64 {
        self.copy_count
    }

    #[inline(always)]
    pub fn get_heap_bytes(&self) -> usize {
        self.heap_bytes
    }

    /// Returns the number of bytes that the largest count needs, or 0 if there is none.
    pub fn get_count_bytes(&self) -> u32 {
        u32::from(self.counter_count > 0)
            + self.wide_counter_counts.iter().filter(|&&count| count > 0).count() as u32
    }

    /// Returns the index of the partition of `id`, and its key there.
    #[inline(always)]
    fn split_id(&self, id: u64) -> (usize, u64) {
        let index = (id >> self.key_bits) as usize & self.partitions.len().wrapping_sub(1);
        (index, id % (1 << self.key_bits))
    }

    #[inline(always)]
    fn get_records(&self, index: usize) -> Records<'_> {
        self.partitions.get(index).map(Partition::as_records).unwrap_or_default()
    }

    pub fn get_count(&self, id: u64) -> u32 {
        let (index, key) = self.split_id(id);
        self.get_records(index).find_count(key)
    }

    /// Prefetches the cache lines that a search for `id` is likely to read.
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch(&self, id: u64) {
        // All shards together fit in L2 up to this size.
        if self.heap_bytes > 16 << 10 {
            let (index, key) = self.split_id(id);
            let bytes = self.get_records(index).bytes;
            let address = bytes
                .as_ptr()
                .wrapping_add(((u128::from(key) * bytes.len() as u128) >> self.key_bits) as usize);
            prefetch(address.wrapping_sub(32));
            prefetch(address.wrapping_add(32));
        }
    }

    /// Adds `copy_count`, which is not 0, to the counter of `id`. A failure changes no count.
    /// The total with the copies in the table, which `count_table_copies` returns, must fit a `u32`.
    #[inline(always)]
    pub fn increase(
        &mut self,
        id: u64,
        copy_count: u32,
        count_table_copies: impl FnOnce() -> u32,
    ) -> Result<(), InsertError> {
        const MAX_TABLE_COPIES: u32 = 16;
        if self.counter_count >= self.partitions.len() * MAX_AVERAGE_PARTITION_LEN {
            self.double_partitions()?;
        }
        let (partition_index, key) = self.split_id(id);
        let partition = &mut self.partitions[partition_index];
        let position = partition.as_records().search(key);
        let old_count = position.map_or(0, |index| partition.as_records().get_count(index));
        let new_count = old_count.checked_add(copy_count).ok_or(InsertError::TOO_MANY_COPIES)?;
        if new_count > u32::MAX - MAX_TABLE_COPIES {
            new_count.checked_add(count_table_copies()).ok_or(InsertError::TOO_MANY_COPIES)?;
        }
        if !partition.has_capacity_for(new_count, position.is_err()) {
            std::hint::cold_path();
            let old_heap_bytes = partition.get_heap_bytes();
            partition.reserve(self.key_bits, new_count)?;
            self.heap_bytes = self.heap_bytes - old_heap_bytes + partition.get_heap_bytes();
        }
        match position {
            Ok(index) => partition.replace_count(index, old_count, new_count),
            Err(index) => {
                partition.insert(index, key, new_count);
                self.counter_count += 1;
            }
        }
        self.update_totals(old_count, new_count);
        Ok(())
    }

    /// Subtracts at most `copy_count` from the counter of `id`, and returns how much that was.
    /// It never allocates.
    #[inline(always)]
    pub fn decrease(&mut self, id: u64, copy_count: u32) -> u32 {
        let (partition_index, key) = self.split_id(id);
        let Some(partition) = self.partitions.get_mut(partition_index) else { return 0 };
        let Ok(index) = partition.as_records().search(key) else { return 0 };
        let old_count = partition.as_records().get_count(index);
        let new_count = old_count.saturating_sub(copy_count);
        if new_count > 0 {
            partition.replace_count(index, old_count, new_count);
        } else {
            self.heap_bytes -= partition.get_heap_bytes();
            partition.remove(index);
            self.heap_bytes += partition.get_heap_bytes();
            self.counter_count -= 1;
        }
        self.update_totals(old_count, new_count);
        if self.counter_count == 0 {
            self.clear();
        }
        old_count - new_count
    }

    #[inline(always)]
    fn update_totals(&mut self, old_count: u32, new_count: u32) {
        self.copy_count =
            self.copy_count.wrapping_sub(old_count.into()).wrapping_add(new_count.into());
        if old_count >> 8 != new_count >> 8 {
            for (wide_count, shift) in self.wide_counter_counts.iter_mut().zip([8, 16, 24]) {
                *wide_count = *wide_count + u32::from(new_count >> shift > 0)
                    - u32::from(old_count >> shift > 0);
            }
        }
    }

    /// Splits each partition by the top bit of its keys, or creates the first partition.
    #[cold]
    #[inline(never)]
    fn double_partitions(&mut self) -> Result<(), AllocationError> {
        let mut partitions = alloc::allocate_vec((2 * self.partitions.len()).max(1))?;
        if self.partitions.is_empty() {
            partitions.push(Partition::default());
        } else {
            // A partition with 128 different keys has at least 7 key bits, so this cannot underflow.
            let key_bits = self.key_bits - 1;
            for (partition, half) in self.partitions.iter().flat_map(|it| [(it, 0), (it, 1)]) {
                let records = partition
                    .as_records()
                    .iterate_from(0)
                    .filter(|(key, _)| key >> key_bits == half);
                let records = records.map(|(key, count)| (key % (1 << key_bits), count));
                partitions.push(Partition::from_records(records, key_bits, 0)?);
            }
            self.key_bits = key_bits;
        }
        self.heap_bytes = size_of_val(&*partitions)
            + partitions.iter().map(Partition::get_heap_bytes).sum::<usize>();
        self.partitions = partitions.into_boxed_slice();
        Ok(())
    }

    /// Yields each partition's records, with the id that its key 0 stands for.
    pub fn iterate_partitions(
        &self,
        shard_index: usize,
    ) -> impl Iterator<Item = (u64, Records<'_>)> {
        let first_index = shard_index * self.partitions.len();
        (first_index as u64..)
            .zip(&self.partitions)
            .map(|(index, partition)| (index << self.key_bits, partition.as_records()))
    }
}
