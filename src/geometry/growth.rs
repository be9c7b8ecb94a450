//! The sizes through which a table grows, and the occupancy thresholds of each.
//! `filter::write::policy` acts on them.

use super::parameters::{FilterParameters, TableSize};
use super::sizing::{BucketClass, MIN_DERIVED_BITS};

/// The number of buckets that one step of growth splits. The model checker needs small tables.
pub const BUCKETS_PER_SPLIT: u32 = if cfg!(loom) { SPLIT_ALIGNMENT } else { 2048 };
/// A split index is a multiple of this, so that both parts of a table consist of whole words.
pub const SPLIT_ALIGNMENT: u32 = 32;

/// A table up to this size doubles so quickly, and costs so little, that any failed search may do it.
const MAX_SMALL_TABLE_BYTES: u64 = 1 << 20;
/// No larger table grows below this load, so that keys aimed at a few buckets cannot inflate it.
const MIN_GROWTH_LOAD: f64 = 0.125;

/// The trigger of a table at its final size. It fits an `i64`, which is the type of slot counters.
const NO_GROWTH_TRIGGER: u64 = i64::MAX as u64;

impl FilterParameters {
    fn get_growth_load(&self) -> f64 {
        let class = BucketClass::new(self.bucket_size).expect("a validated bucket size");
        self.load_factor.clamp(MIN_GROWTH_LOAD, class.growth_load)
    }

    /// Returns the number of used slots at which the next new entry makes the table grow.
    pub fn get_growth_trigger(&self, size: TableSize) -> u64 {
        match size.fold > self.min_fold {
            true => (self.get_slot_count(size) as f64 * self.get_growth_load()).ceil() as u64,
            false => NO_GROWTH_TRIGGER,
        }
    }

    /// Returns the size after one step of growth. `size` must not be the final one.
    pub fn get_next_size(&self, TableSize { fold, split_index }: TableSize) -> TableSize {
        let split_index = (split_index + 1).next_multiple_of(BUCKETS_PER_SPLIT);
        match split_index < self.get_bucket_count(TableSize::unsplit(fold)) {
            true => TableSize { fold, split_index },
            false => TableSize::unsplit(fold - 1),
        }
    }

    pub fn get_initial_size(&self) -> TableSize {
        self.get_size_for(0)
    }

    /// Returns the smallest size that holds both `entry_count` entries and the capacity.
    pub fn get_size_for(&self, entry_count: u64) -> TableSize {
        let entry_count = entry_count.max(self.get_live_capacity());
        let fits = |size: TableSize| entry_count <= self.get_growth_trigger(size);
        // This is the last round that can begin too small.
        let fold = (self.min_fold + 1..=self.max_fold).find(|&it| !fits(TableSize::unsplit(it)));
        let mut size = TableSize::unsplit(fold.unwrap_or(self.max_fold));
        while size.fold > self.min_fold && !fits(size) {
            size = self.get_next_size(size);
        }
        size
    }

    /// Returns the number of used slots up to which the filter can hold at most `max_capacity`
    /// distinct keys without a sample proving that keys repeat.
    pub fn get_capacity_limit(&self, bucket_count: u32) -> u64 {
        let key_count = self.get_max_live_capacity();
        key_count + self.get_max_undetected_repeats(bucket_count, key_count)
    }

    /// Whether a failed eviction search may complete the table's round of splits at once.
    ///
    /// In a large table that takes long, so it needs a cause other than hostile keys: another filter
    /// has accepted the entry (`is_transfer`), or the encoding lets searches fail by chance.
    pub fn may_double(&self, size: TableSize, used_slot_count: u64, is_transfer: bool) -> bool {
        let can_fail_by_chance = self.fingerprint_bits < MIN_DERIVED_BITS || self.bucket_size == 2;
        let is_dense = used_slot_count as f64 >= self.get_slot_count(size) as f64 * MIN_GROWTH_LOAD;
        size.fold > self.min_fold
            && (self.get_table_bytes(size) <= MAX_SMALL_TABLE_BYTES
                || is_dense && (is_transfer || can_fail_by_chance))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::create_parameters;

    #[test]
    fn a_table_over_one_mebibyte_doubles_only_for_a_transfer_when_an_eighth_full() {
        let [at_limit, over_limit] = [262_140, 262_142]
            .map(|bucket_count| create_parameters((15, 4, false), bucket_count, 1));
        let size = TableSize::unsplit(1);
        assert_eq!(at_limit.get_table_bytes(size), 1 << 20);
        assert!(at_limit.may_double(size, 0, false));
        assert!(!at_limit.may_double(TableSize::unsplit(0), u64::MAX, true));
        assert!(over_limit.may_double(size, 65_536, true));
        assert!(!over_limit.may_double(size, 65_535, true));
        assert!(!over_limit.may_double(size, 500_000, false));
    }

    #[test]
    fn the_size_for_a_count_is_the_first_one_that_holds_it() {
        let parameters = create_parameters((13, 4, false), 100_002, 9);
        let mut size = parameters.get_initial_size();
        assert_eq!(size, TableSize::unsplit(9));
        while size != parameters.get_final_size() {
            let (trigger, next) =
                (parameters.get_growth_trigger(size), parameters.get_next_size(size));
            assert_eq!([trigger, trigger + 1].map(|it| parameters.get_size_for(it)), [size, next]);
            assert!(next > size);
            size = next;
        }
    }
}
