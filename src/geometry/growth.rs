//! The occupancy thresholds of a table. `filter::write::policy` is the policy that acts on them.

use super::parameters::FilterParameters;

/// Failed searches can double a sparse table only up to this size, so that keys that are aimed at
/// a few buckets cannot inflate it.
const MAX_SPARSE_TABLE_BYTES: u64 = 1 << 20;

/// The threshold of a full-size table. It fits an `i64`, which is the type of slot counters.
const NO_GROWTH_THRESHOLD: u64 = i64::MAX as u64;

/// A table up to this size is scanned so quickly that every insert past its threshold can do so.
const MAX_SLOTS_WITHOUT_MARGIN: u64 = 4096;

impl FilterParameters {
    /// Returns how many distinct keys the table at `fold` holds before it doubles.
    pub fn get_growth_threshold(&self, fold: u32) -> u64 {
        if fold == 0 {
            return NO_GROWTH_THRESHOLD;
        }
        let at_load_factor = (self.get_slot_count(fold) as f64 * self.load_factor).ceil() as u64;
        at_load_factor.max(self.get_min_len_for_growth(fold))
    }

    /// Returns the number of used slots at which an insert must consider doubling. The margin over
    /// the threshold makes a sample conclusive: it proves either repeats or enough distinct keys.
    pub fn get_growth_trigger(&self, fold: u32) -> u64 {
        let threshold = self.get_growth_threshold(fold);
        let has_margin = fold > 0 && self.get_slot_count(fold) > MAX_SLOTS_WITHOUT_MARGIN;
        threshold + if has_margin { self.get_max_undetected_repeats(fold, threshold) } else { 0 }
    }

    /// Returns the number of used slots up to which the filter can hold at most `max_capacity`
    /// distinct keys without a sample proving that keys repeat.
    pub fn get_capacity_limit(&self, fold: u32) -> u64 {
        let key_count = self.get_max_live_capacity();
        key_count + self.get_max_undetected_repeats(fold, key_count)
    }

    /// Whether the table at `fold` may double after a failed eviction search.
    pub fn may_grow(&self, fold: u32, used_slot_count: u64) -> bool {
        fold > 0 && used_slot_count >= self.get_min_len_for_growth(fold)
    }

    fn get_min_len_for_growth(&self, fold: u32) -> u64 {
        let is_large = self.get_table_bytes(fold) > MAX_SPARSE_TABLE_BYTES;
        if is_large { self.get_slot_count(fold).div_ceil(8) } else { 0 }
    }

    /// Returns the fold of the smallest table that holds `entry_count` entries without doubling.
    pub fn get_fold_for(&self, entry_count: u64) -> u32 {
        (1..=self.max_fold).rfind(|&fold| entry_count <= self.get_growth_trigger(fold)).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::create_parameters;

    #[test]
    fn a_table_over_one_mebibyte_grows_only_when_an_eighth_full() {
        let [at_limit, over_limit] = [262_140, 262_142]
            .map(|bucket_count| create_parameters((15, 4, false), bucket_count, 1));
        assert_eq!(at_limit.get_table_bytes(1), 1 << 20);
        assert!(at_limit.may_grow(1, 0) && !at_limit.may_grow(0, u64::MAX));
        assert!(over_limit.may_grow(1, 65_536) && !over_limit.may_grow(1, 65_535));
    }
}
