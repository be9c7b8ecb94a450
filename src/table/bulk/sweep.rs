//! Removing the expired entries of a table.

use crate::bucket::SlotOperations;
use crate::geometry::StampWindow;
use crate::memory::TableMemory;
use crate::table::bucket_pair::create_update;
use crate::table::dispatch::{Build, Operation, run};
use crate::table::locator::Locator;
use crate::table::view::{TableMut, TableRef};

impl<M: TableMemory> TableMut<'_, M> {
    /// Removes the entries that have expired, and returns their number. No other thread may write.
    pub fn remove_expired(&mut self, window: StampWindow) -> u64 {
        run!(mut self, RemoveExpired(window), fn(RemoveExpired) -> u64)
    }
}

struct RemoveExpired(StampWindow);

impl<'a, M: TableMemory> Operation<'a, M> for RemoveExpired {
    type Memory = M::Mut<'a>;
    type Output = u64;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, mut memory: M::Mut<'a>) -> u64 {
        let (layout, window, mut removed_count) = (*locator.layout, self.0, 0);
        let locator = locator.with_layout(&layout);
        let table = TableRef { geometry: locator.geometry, memory: &*memory };
        for bucket_index in 0..table.get_bucket_count() {
            let (mut bucket, operations) =
                locator.read_bucket::<B::Codec, M>(&memory, bucket_index);
            let mut expired = operations.match_expired(bucket, window);
            if !expired.has_match() {
                continue;
            }
            while expired.has_match() {
                bucket = operations.remove_match(bucket, expired);
                expired = operations.match_expired(bucket, window);
                removed_count += 1;
            }
            let [snapshot, _] = memory.load([locator.locate_bucket::<M>(bucket_index); 2]);
            let is_committed =
                M::try_commit(&mut memory, create_update::<B::Codec, _>(snapshot, bucket));
            debug_assert!(is_committed);
        }
        removed_count
    }
}
