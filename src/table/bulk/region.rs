//! Inserting into a range of buckets, while other threads insert into other ranges.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::bucket::{BucketLayout, Codec, Decoded, SlotOperations};
use crate::geometry::Candidate;
use crate::memory::BucketMemory;
use crate::table::bucket_pair::{create_update, decode};
use crate::table::dispatch::{Build, Builds, Operation, dispatch};
use crate::table::geometry::TableGeometry;
use crate::table::locator::Locator;
use crate::table::view::Table;

const PREFETCH_DISTANCE: usize = 64;
const MIN_REGION_BYTES: usize = 64 << 10;
const MAX_REGION_COUNT: usize = 64;
/// The fraction bits of [`RegionMap::scale`], which keep its product with a bucket index in 64 bits.
const SCALE_BITS: u32 = 63 - MAX_REGION_COUNT.ilog2();

/// A [`Candidate`] of a flat table, whose tags have at most 32 bits.
#[derive(Clone, Copy, Default)]
pub struct FlatCandidate {
    pub bucket_index: u32,
    tag: u32,
}

impl From<Candidate> for FlatCandidate {
    #[inline(always)]
    fn from(Candidate { bucket_index, tag }: Candidate) -> Self {
        Self { bucket_index, tag: tag as u32 }
    }
}

impl From<FlatCandidate> for Candidate {
    #[inline(always)]
    fn from(FlatCandidate { bucket_index, tag }: FlatCandidate) -> Self {
        Self { bucket_index, tag: tag.into() }
    }
}

/// The division of a table into regions of equal size. It depends only on the table's dimensions.
#[derive(Clone, Copy)]
pub struct RegionMap {
    /// A power of two.
    pub region_count: usize,
    /// The number of regions per bucket, in fixed point.
    scale: u64,
}

impl RegionMap {
    pub fn new(table: &Table) -> Self {
        let region_count = 1
            << (table.memory.get_segment(None).len() / MIN_REGION_BYTES)
                .clamp(1, MAX_REGION_COUNT)
                .ilog2();
        let scale =
            ((region_count as u64) << SCALE_BITS) / u64::from(table.as_ref().get_bucket_count());
        Self { region_count, scale }
    }

    /// A bucket at a boundary can be assigned to the adjacent region, which evicts its candidates.
    #[inline(always)]
    pub fn get_region_index(self, bucket_index: u32) -> usize {
        ((u64::from(bucket_index) * self.scale) >> SCALE_BITS) as usize
    }

    pub fn split_table(self, table: &mut Table) -> impl Iterator<Item = Region<'_>> {
        let (geometry, mut bytes) = (&table.geometry, table.memory.get_segment_mut(None));
        // A bucket has an even number of bits, so every fourth one starts at a byte boundary.
        let get_first_bucket = move |index: usize| {
            (u64::from(geometry.segments.get_bucket_counts()[0]) * index as u64
                / self.region_count as u64)
                & !3
        };
        (0..self.region_count).map(move |index| {
            let [start, end] = [index, index + 1].map(get_first_bucket);
            let len = (end - start) * u64::from(geometry.layout.bucket_bits) / 8;
            let bytes = bytes.split_off_mut(..len as usize).expect("regions are within the table");
            Region { index, geometry, first_bucket: start as u32, bytes }
        })
    }
}

/// The bytes of consecutive buckets of a flat table without stamps.
pub struct Region<'a> {
    pub index: usize,
    geometry: &'a TableGeometry,
    first_bucket: u32,
    bytes: &'a mut [u8],
}

impl Region<'_> {
    /// Stores each of `candidates[start..]` in its bucket, which evicts a tag if that is full. A
    /// candidate outside the region is itself evicted. The alternate candidates of the evicted tags
    /// then replace `candidates[start..]`.
    pub fn insert_candidates(&mut self, candidates: &mut Vec<FlatCandidate>, start: usize) {
        let operation =
            InsertOrEvict { buckets: self.get_buckets(), candidates: &mut candidates[start..] };
        let evicted_count = dispatch::<_, [u8]>(self.geometry, &mut *self.bytes, operation);
        candidates.truncate(start + evicted_count);
    }

    /// Returns the buckets that the widest word can access without reaching the next region.
    fn get_buckets(&self) -> Range<u32> {
        let bits = self.bytes.len().saturating_sub(size_of::<u128>()) as u64 * 8;
        let bucket_count = (bits / u64::from(self.geometry.layout.bucket_bits)) as u32;
        self.first_bucket..self.first_bucket.saturating_add(bucket_count)
    }
}

/// Overwrites a prefix of `candidates` with the evicted ones, and returns its length.
struct InsertOrEvict<'b> {
    buckets: Range<u32>,
    candidates: &'b mut [FlatCandidate],
}

impl<'a> Operation<'a, [u8]> for InsertOrEvict<'_> {
    type Memory = &'a mut [u8];
    type Output = usize;

    const BUILDS: Builds = Builds::Flat;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: &'a mut [u8]) -> usize {
        let layout = *locator.layout;
        let locator = locator.with_layout(&layout).specialize(false);
        let is_plain = layout.bucket_bits == layout.swar.slot_bits * layout.swar.slot_count;
        let evicted = match is_plain {
            true => self.insert_each::<B::Codec>(&locator, memory, evict_oldest::<B::Codec>),
            false => self.insert_each::<B::Codec>(&locator, memory, evict_any::<B::Codec>),
        };
        for candidate in &mut *evicted {
            *candidate = locator.addressing.get_alternate_candidate((*candidate).into()).into();
        }
        evicted.len()
    }
}

impl<'b> InsertOrEvict<'b> {
    /// Returns the candidates that lost their slots. `free_slot` gets a bucket and an arbitrary
    /// number. It returns the bucket with an empty slot, and the tag that it removed or else 0.
    #[inline(always)]
    fn insert_each<C: Codec>(
        self,
        locator: &Locator<'_>,
        mut memory: &mut [u8],
        free_slot: impl Fn(&BucketLayout, Decoded<C::Bucket>, u32) -> (Decoded<C::Bucket>, u64),
    ) -> &'b mut [FlatCandidate] {
        let Self { buckets, candidates } = self;
        let get_relative_index =
            |candidate: FlatCandidate| candidate.bucket_index.wrapping_sub(buckets.start);
        let bucket_count = buckets.len() as u32;
        for index in 0..candidates.len() {
            if let Some(&later) = candidates.get(index + PREFETCH_DISTANCE) {
                locator.prefetch_bucket::<C, [u8]>(memory, get_relative_index(later));
            }
            let candidate = candidates[index];
            if get_relative_index(candidate) < bucket_count {
                let location = locator.locate_bucket::<[u8]>(get_relative_index(candidate));
                let ([snapshot, _], layout) = (memory.load([location; 2]), location.layout);
                let (others, evicted_tag) =
                    free_slot(layout, decode::<C, _>(snapshot), index as u32);
                let bucket = C::insert_tag(layout, others, candidate.tag.into());
                <[u8]>::try_commit(&mut memory, create_update::<C, _>(snapshot, bucket));
                candidates[index].tag = evicted_tag as u32;
            }
        }
        // This loop is separate, so that no store address above depends on the load of a bucket.
        let mut evicted_count = 0;
        for index in 0..candidates.len() {
            let candidate = candidates[index];
            candidates[evicted_count] = candidate;
            evicted_count += usize::from(candidate.tag != 0);
        }
        &mut candidates[..evicted_count]
    }
}

/// The last slot of a plain bucket is empty or has its oldest tag. That tag is the least likely to
/// have been evicted from its other bucket already.
#[inline(always)]
fn evict_oldest<C: Codec>(
    layout: &BucketLayout,
    bucket: Decoded<C::Bucket>,
    _: u32,
) -> (Decoded<C::Bucket>, u64) {
    C::get_operations(layout).take_last_tag(bucket)
}

/// A semi-sorted bucket does not record the age of its tags.
#[inline(always)]
fn evict_any<C: Codec>(
    layout: &BucketLayout,
    bucket: Decoded<C::Bucket>,
    number: u32,
) -> (Decoded<C::Bucket>, u64) {
    let operations = C::get_operations(layout);
    let tag = operations.get_tag(bucket, number & (layout.swar.slot_count - 1));
    // Removing the tag 0 of an empty slot changes nothing.
    let tag = select_unpredictable(operations.has_empty_slot(bucket), 0, tag);
    (operations.remove_match(bucket, operations.match_tag(bucket, tag)), tag)
}
