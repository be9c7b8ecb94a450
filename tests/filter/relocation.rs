//! The allocations of a filter, as a host that accounts for them or moves them sees them.

use cuckoo::Relocator;

use crate::{create_filled_filter, create_growing_options};

/// Copies each allocation, and sums their sizes.
#[derive(Default)]
struct CopyingRelocator {
    relocated_bytes: usize,
}

impl Relocator for CopyingRelocator {
    fn relocate_vec<T>(&mut self, items: &mut Vec<T>) {
        self.relocated_bytes += items.capacity() * size_of::<T>();
        let mut copy = Vec::with_capacity(items.capacity());
        copy.append(items);
        *items = copy;
    }

    fn relocate_box<T>(&mut self, value: Box<T>) -> Box<T> {
        self.relocated_bytes += size_of::<T>();
        Box::new(*value)
    }
}

#[test]
fn relocation_visits_every_allocation_and_keeps_the_contents() {
    let mut filter = create_filled_filter(&create_growing_options(1000, 1_000_000), 40_000);
    (0..50_000u64).for_each(|index| filter.add(index % 5000).unwrap());
    let (expected, usage) = (filter.to_bytes().unwrap(), filter.get_heap_usage());
    let mut relocator = CopyingRelocator::default();
    filter.relocate(&mut relocator);
    assert!(usage.counter_bytes > 0);
    assert_eq!(relocator.relocated_bytes as u64, usage.table_bytes + usage.counter_bytes);
    assert!(filter.to_bytes().unwrap() == expected);
}
