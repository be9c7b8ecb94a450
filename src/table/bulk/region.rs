//! Inserting into a range of buckets, while other threads insert into other ranges.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::arch::Simd;
use crate::bucket::{BucketLayout, Codec, Decoded, Matchable, SwarMasks, Word};
use crate::geometry::Candidate;
use crate::memory::BucketMemory;
use crate::table::bucket_pair::create_update;
use crate::table::dispatch::{Operation, dispatch};
use crate::table::geometry::TableGeometry;
use crate::table::view::Table;

const PREFETCH_DISTANCE: usize = 64;
const MIN_REGION_BYTES: usize = 64 << 10;
const MAX_REGION_COUNT: usize = 64;
/// The fraction bits of [`RegionMap::scale`], which keep its product with a bucket index in 64 bits.
const SCALE_BITS: u32 = 63 - MAX_REGION_COUNT.ilog2();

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
        let region_count =
            1 << (table.bytes.len() / MIN_REGION_BYTES).clamp(1, MAX_REGION_COUNT).ilog2();
        let scale = ((region_count as u64) << SCALE_BITS) / u64::from(table.geometry.bucket_count);
        Self { region_count, scale }
    }

    /// A bucket at a boundary can be assigned to the adjacent region, which evicts its candidates.
    #[inline(always)]
    pub fn get_region_index(self, bucket_index: u32) -> usize {
        ((u64::from(bucket_index) * self.scale) >> SCALE_BITS) as usize
    }

    pub fn split_table(self, table: &mut Table) -> impl Iterator<Item = Region<'_>> {
        let (geometry, mut bytes) = (&table.geometry, &mut *table.bytes);
        // A bucket has an even number of bits, so every fourth one starts at a byte boundary.
        let get_first_bucket = move |index: usize| {
            (u64::from(geometry.bucket_count) * index as u64 / self.region_count as u64) & !3
        };
        (0..self.region_count).map(move |index| {
            let [start, end] = [index, index + 1].map(get_first_bucket);
            let len = (end - start) * u64::from(geometry.layout.bucket_bits) / 8;
            let bytes = bytes.split_off_mut(..len as usize).expect("regions are within the table");
            Region { index, geometry, first_bucket: start as u32, bytes }
        })
    }
}

/// The bytes of consecutive buckets of a table without stamps.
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
    pub fn insert_candidates(&mut self, candidates: &mut Vec<Candidate>, start: usize) {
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
    candidates: &'b mut [Candidate],
}

impl<'a> Operation<'a, [u8]> for InsertOrEvict<'_> {
    type Memory = &'a mut [u8];
    type Output = usize;

    #[inline(always)]
    fn run<S: Simd, C: Codec>(
        self,
        _: S,
        geometry: &'a TableGeometry,
        memory: &'a mut [u8],
    ) -> usize {
        // Local copies let the compiler keep the masks in registers across the writes.
        let (layout, addressing) = (*geometry.layout, geometry.addressing.specialize(false));
        let is_plain = layout.bucket_bits == layout.swar.slot_bits * layout.swar.slot_count;
        let evicted = match is_plain {
            true => self.insert_each::<C>(&layout, memory, evict_oldest::<C>),
            false => self.insert_each::<C>(&layout, memory, evict_any::<C>),
        };
        for candidate in &mut *evicted {
            *candidate = addressing.get_alternate_candidate(*candidate);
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
        layout: &BucketLayout,
        mut memory: &mut [u8],
        free_slot: impl Fn(&SwarMasks, Decoded<C::Word>, u32) -> (Decoded<C::Word>, u32),
    ) -> &'b mut [Candidate] {
        let Self { buckets, candidates } = self;
        let get_relative_index =
            |candidate: Candidate| candidate.bucket_index.wrapping_sub(buckets.start);
        let bucket_count = buckets.len() as u32;
        for index in 0..candidates.len() {
            if let Some(&later) = candidates.get(index + PREFETCH_DISTANCE) {
                memory.prefetch_bucket::<C::Word>(<[u8]>::get_offset(
                    layout,
                    get_relative_index(later),
                ));
            }
            let candidate = candidates[index];
            if get_relative_index(candidate) < bucket_count {
                let offset = <[u8]>::get_offset(layout, get_relative_index(candidate));
                let [snapshot, _] = memory.load::<C::Word>([offset; 2]);
                let (others, evicted_tag) =
                    free_slot(&layout.swar, C::decode(layout, snapshot.encoded), index as u32);
                let bucket = C::insert_tag(layout, others, candidate.tag);
                <[u8]>::try_commit(
                    &mut memory,
                    layout,
                    create_update::<C, _>(layout, snapshot, bucket),
                );
                candidates[index].tag = evicted_tag;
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
    swar: &SwarMasks,
    bucket: Decoded<C::Word>,
    _: u32,
) -> (Decoded<C::Word>, u32) {
    let others = swar.clear_excess_bits(swar.push_tag(bucket, 0).into());
    let others = Matchable(Matchable::from(others).0.shift_right(swar.slot_bits));
    (swar.clear_excess_bits(others), get_tag(swar, bucket, swar.slot_count - 1))
}

/// A semi-sorted bucket does not record the age of its tags.
#[inline(always)]
fn evict_any<C: Codec>(
    swar: &SwarMasks,
    bucket: Decoded<C::Word>,
    number: u32,
) -> (Decoded<C::Word>, u32) {
    let tag = get_tag(swar, bucket, number & (swar.slot_count - 1));
    // Removing the tag 0 of an empty slot changes nothing.
    let tag = select_unpredictable(swar.has_empty_slot(bucket), 0, tag);
    (swar.remove_match(bucket, swar.match_tag(bucket, tag)), tag)
}

#[inline(always)]
fn get_tag<W: Word>(swar: &SwarMasks, bucket: Decoded<W>, slot_index: u32) -> u32 {
    let bits: u128 = Matchable::from(bucket).0.into();
    let shift = slot_index * swar.slot_bits;
    let lanes = if W::BYTES == 8 { bits as u64 >> shift } else { (bits >> shift) as u64 };
    lanes as u32 & u32::MAX >> (32 - swar.slot_bits)
}
