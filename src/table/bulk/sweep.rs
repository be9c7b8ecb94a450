//! Removing the expired entries of a table.

use crate::arch::Simd;
use crate::bucket::Codec;
use crate::geometry::StampWindow;
use crate::memory::BucketMemory;
use crate::table::bucket_pair::create_update;
use crate::table::dispatch::Operation;
use crate::table::geometry::TableGeometry;
use crate::table::view::TableMut;

impl<M: BucketMemory + ?Sized> TableMut<'_, M> {
    /// Removes the entries that have expired, and returns their number. No other thread may write.
    pub fn remove_expired(&mut self, window: StampWindow) -> u64 {
        self.run(RemoveExpired(window))
    }
}

struct RemoveExpired(StampWindow);

impl<'a, M: BucketMemory + ?Sized> Operation<'a, M> for RemoveExpired {
    type Memory = M::Mut<'a>;
    type Output = u64;

    #[inline(always)]
    fn run<S: Simd, C: Codec>(
        self,
        _: S,
        geometry: &'a TableGeometry,
        mut memory: M::Mut<'a>,
    ) -> u64 {
        // A local copy lets the compiler keep the masks in registers across the writes.
        let (layout, window, mut removed_count) = (*geometry.layout, self.0, 0);
        for bucket_index in 0..geometry.bucket_count {
            let offset = M::get_offset(&layout, bucket_index);
            let mut bucket = C::decode(&layout, memory.read_unvalidated(offset));
            let mut expired = layout.swar.match_expired(bucket, window);
            if !expired.has_match() {
                continue;
            }
            while expired.has_match() {
                bucket = layout.swar.remove_match(bucket, expired);
                expired = layout.swar.match_expired(bucket, window);
                removed_count += 1;
            }
            let [snapshot, _] = memory.load([offset; 2]);
            let is_committed = M::try_commit(
                &mut memory,
                &layout,
                create_update::<C, _>(&layout, snapshot, bucket),
            );
            debug_assert!(is_committed);
        }
        removed_count
    }
}
