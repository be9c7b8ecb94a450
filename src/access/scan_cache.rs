//! The results of table scans, which a series of rejected adds would otherwise repeat.
//!
//! They change no decision, and are not saved. Only a writer with exclusive access stores them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct ScanCache {
    /// A lower bound on the number of distinct keys beyond the capacity. Removals use it up.
    excess_key_count: AtomicU64,
    /// The number of used slots for which `surplus_count` is valid, or 0. A removal resets it.
    scanned_slot_count: AtomicU64,
    /// The number of surplus copies in the table's sample.
    surplus_count: AtomicU64,
}

impl ScanCache {
    /// Whether the filter is known to hold more distinct keys than its capacity.
    #[inline(always)]
    pub fn proves_overload(&self) -> bool {
        self.excess_key_count.load(Relaxed) > 0
    }

    pub fn set_excess_key_count(&self, count: u64) {
        self.excess_key_count.store(count, Relaxed);
    }

    pub fn get_surplus_count(&self, used_slot_count: u64) -> Option<u64> {
        let is_valid =
            used_slot_count > 0 && self.scanned_slot_count.load(Relaxed) == used_slot_count;
        is_valid.then(|| self.surplus_count.load(Relaxed))
    }

    pub fn set_surplus_count(&self, used_slot_count: u64, surplus_count: u64) {
        self.surplus_count.store(surplus_count, Relaxed);
        self.scanned_slot_count.store(used_slot_count, Relaxed);
    }

    #[inline(always)]
    pub fn record_removals(&self, count: u64) {
        if self.excess_key_count.load(Relaxed) | self.scanned_slot_count.load(Relaxed) != 0 {
            std::hint::cold_path();
            self.excess_key_count.update(Relaxed, Relaxed, |excess| excess.saturating_sub(count));
            self.scanned_slot_count.store(0, Relaxed);
        }
    }

    pub fn clear(&self) {
        self.record_removals(u64::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surplus_count_is_valid_until_the_table_changes() {
        let cache = ScanCache::default();
        cache.set_surplus_count(100, 7);
        assert_eq!([100, 101].map(|count| cache.get_surplus_count(count)), [Some(7), None]);
        cache.record_removals(1);
        assert_eq!(cache.get_surplus_count(100), None);
    }
}
