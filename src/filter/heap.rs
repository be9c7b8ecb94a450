//! The allocations of an unshared filter, for a host that accounts for them or moves them.

use super::types::Filter;
use crate::alloc::Relocator;

/// The heap memory of a [`Filter`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapUsage {
    /// The size of the table's segments and of their directory.
    pub table_bytes: u64,
    /// The size of the overflow counters.
    pub counter_bytes: u64,
}

impl Filter {
    /// Returns the sizes of the filter's allocations.
    pub fn get_heap_usage(&self) -> HeapUsage {
        let table_bytes = self.storage.get_table_heap_bytes() as u64;
        HeapUsage { table_bytes, counter_bytes: self.storage.get_counter_heap_bytes() as u64 }
    }

    /// Passes each allocation of the table and the counters to `relocator`, in a fixed order.
    pub fn relocate(&mut self, relocator: &mut impl Relocator) {
        self.storage.relocate(relocator);
    }
}
