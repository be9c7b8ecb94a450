//! The constants of a table during one round of splits, computed once.

use crate::arch::{BuildIndex, InstructionSet};
use crate::bucket::{BucketLayout, CodecKind};
use crate::geometry::{Addressing, FilterParameters, SegmentMap, TableSize};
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
    /// Its split index is 0. The table's memory has the current one.
    pub addressing: Addressing,
    pub segments: SegmentMap,
    /// The layout of the unsplit buckets.
    pub layout: &'static BucketLayout,
    /// The layout of the buckets that splits make.
    pub(super) split_layout: &'static BucketLayout,
    /// Whether slots have stamps. Such a table holds each entry once.
    pub has_stamps: bool,
    /// Whether the table is one unfolded array of packed buckets, which has faster builds.
    pub is_flat: bool,
    pub(super) cache_level: CacheLevel,
    pub(super) instruction_set: InstructionSet,
    /// Selects the build of an operation for the codec, the flatness and the instruction set.
    pub(super) build_index: BuildIndex,
}

impl TableGeometry {
    pub fn new(parameters: &FilterParameters, fold: u32) -> Self {
        Self::with_instruction_set(parameters, fold, InstructionSet::detect_fastest())
    }

    pub(super) fn with_instruction_set(
        parameters: &FilterParameters,
        fold: u32,
        instruction_set: InstructionSet,
    ) -> Self {
        let [layout, split_layout] = [fold, fold.saturating_sub(1).max(parameters.min_fold)]
            .map(|fold| BucketLayout::get(parameters, fold));
        let codec = layout.codec.max(split_layout.codec);
        let is_flat = parameters.max_fold == 0 && codec < CodecKind::Wide4;
        // The flat variants come first.
        let variant_index = codec as usize + if is_flat { 0 } else { CodecKind::Wide4 as usize };
        Self {
            entry_space: parameters.get_entry_space(),
            addressing: Addressing::new(parameters, fold),
            segments: SegmentMap::new(parameters, fold),
            layout,
            split_layout,
            has_stamps: parameters.get_stamp_bits() > 0,
            is_flat,
            cache_level: match parameters.get_table_bytes(TableSize::unsplit(fold)) >> 10 {
                0..384 => CacheLevel::L2,
                384..16_384 => CacheLevel::L3,
                _ => CacheLevel::Dram,
            },
            instruction_set,
            build_index: BuildIndex::new(variant_index, instruction_set),
        }
    }

    /// A table with wide slots has them if it splits into packed buckets.
    #[inline(always)]
    pub(super) fn has_semi_sorted_buckets(&self) -> bool {
        matches!(self.split_layout.codec, CodecKind::SemiSortedWord | CodecKind::SemiSorted)
    }

    #[inline(always)]
    pub fn get_fold(&self) -> u32 {
        self.addressing.get_fold()
    }
}
