//! The constants of one table, computed once.

use crate::arch::{BuildIndex, InstructionSet};
use crate::bucket::BucketLayout;
use crate::geometry::{Addressing, FilterParameters};
use crate::key::EntrySpace;

/// The level of the memory hierarchy that is likely to hold a table. It decides how far ahead a
/// batch prefetches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheLevel {
    L2,
    L3,
    Dram,
}

#[derive(Clone, Copy)]
pub struct TableGeometry {
    pub entry_space: EntrySpace,
    pub addressing: Addressing,
    pub layout: &'static BucketLayout,
    /// The number of used slots at which an insert must consider doubling the table.
    pub growth_trigger: u64,
    pub bucket_count: u32,
    /// Whether slots have stamps. Such a table holds each entry once.
    pub has_stamps: bool,
    pub(super) cache_level: CacheLevel,
    pub(super) instruction_set: InstructionSet,
    /// Selects the build of an operation for the codec and the instruction set.
    pub(super) build_index: BuildIndex,
}

impl TableGeometry {
    pub fn new(parameters: &FilterParameters, fold: u32) -> Self {
        let instruction_set = InstructionSet::detect_fastest();
        let layout = BucketLayout::get(parameters, fold);
        Self {
            entry_space: parameters.get_entry_space(),
            addressing: Addressing::new(parameters, fold),
            layout,
            growth_trigger: parameters.get_growth_trigger(fold),
            bucket_count: parameters.get_bucket_count(fold),
            has_stamps: parameters.get_stamp_bits() > 0,
            cache_level: match parameters.get_table_bytes(fold) >> 10 {
                0..384 => CacheLevel::L2,
                384..16_384 => CacheLevel::L3,
                _ => CacheLevel::Dram,
            },
            instruction_set,
            build_index: BuildIndex::new(layout.codec as usize, instruction_set),
        }
    }

    #[inline(always)]
    pub fn get_fold(&self) -> u32 {
        self.addressing.get_fold()
    }
}
