//! Copying a table into one of the same or a larger size.

use std::ops::Range;

use crate::arch::Simd;
use crate::bucket::{Codec, Decoded, Word};
use crate::error::AllocationError;
use crate::geometry::FilterParameters;
use crate::memory::{TableBuffer, write_buckets};
use crate::table::bucket_pair::read_bucket;
use crate::table::dispatch::Operation;
use crate::table::geometry::TableGeometry;
use crate::table::view::{Table, TableRef};

const BUCKETS_PER_CHUNK: usize = 64;

/// Decoded buckets in two words each, because vector lanes have at most 64 bits.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Buckets {
    lows: [u64; BUCKETS_PER_CHUNK],
    highs: [u64; BUCKETS_PER_CHUNK],
}

impl Default for Buckets {
    fn default() -> Self {
        Self { lows: [0; _], highs: [0; _] }
    }
}

impl TableRef<'_, [u8]> {
    /// Returns a table with the same entries at `fold`, which must not exceed this table's fold.
    pub fn copy_at_fold(
        self,
        parameters: &FilterParameters,
        fold: u32,
    ) -> Result<Table, AllocationError> {
        debug_assert!(fold <= self.geometry.get_fold());
        if fold == self.geometry.get_fold() {
            return Ok(Table {
                geometry: *self.geometry,
                bytes: TableBuffer::from_bytes(self.memory)?,
            });
        }
        let mut table = self.double(parameters)?;
        while table.geometry.get_fold() > fold {
            table = table.as_ref().double(parameters)?;
        }
        Ok(table)
    }

    fn double(self, parameters: &FilterParameters) -> Result<Table, AllocationError> {
        Ok(Doubling::new(parameters, self.geometry)?.finish(self))
    }
}

/// A doubled table that is built from its source in steps, each of one chunk of buckets.
///
/// Each bucket is split in two by one bit of its tags, so no bucket can overflow.
pub struct Doubling {
    table: Table,
    /// The source's chunks that have not been split.
    remaining_chunks: Range<u32>,
}

impl Doubling {
    pub fn new(
        parameters: &FilterParameters,
        source: &TableGeometry,
    ) -> Result<Self, AllocationError> {
        let table = Table::allocate(parameters, source.get_fold() - 1)?;
        Ok(Self { table, remaining_chunks: 0..Self::count_steps(source) })
    }

    #[inline(always)]
    pub fn count_steps(source: &TableGeometry) -> u32 {
        source.bucket_count.div_ceil(BUCKETS_PER_CHUNK as u32)
    }

    pub fn count_remaining_steps(&self) -> u32 {
        self.remaining_chunks.len() as u32
    }

    pub fn get_table_bytes(&self) -> u64 {
        self.table.bytes.len() as u64
    }

    /// Takes at most `step_count` steps.
    pub fn advance(&mut self, source: TableRef<'_, [u8]>, step_count: u32) {
        let chunks = self.remaining_chunks.by_ref().take(step_count as usize);
        split_chunks(source, &mut self.table, chunks);
    }

    /// Splits the chunks of `bucket_indices` again, after those buckets of `source` have changed.
    pub fn update_buckets(&mut self, source: TableRef<'_, [u8]>, bucket_indices: &[u32]) {
        let chunk_bytes =
            2 * BUCKETS_PER_CHUNK * self.table.geometry.layout.bucket_bits as usize / 8;
        for chunk in bucket_indices.iter().map(|index| index / BUCKETS_PER_CHUNK as u32) {
            if chunk < self.remaining_chunks.start {
                // Writing a chunk zeroes up to one word of the next one.
                let end = self.table.bytes.len().min((chunk as usize + 1) * chunk_bytes);
                let next_word = self.table.bytes[end..].first_chunk::<{ u128::BYTES }>().copied();
                split_chunks(source, &mut self.table, [chunk]);
                if let Some(word) = next_word {
                    self.table.bytes[end..][..word.len()].copy_from_slice(&word);
                }
            }
        }
    }

    pub fn finish(mut self, source: TableRef<'_, [u8]>) -> Table {
        self.advance(source, u32::MAX);
        self.table
    }
}

fn split_chunks(
    table: TableRef<'_, [u8]>,
    doubled: &mut Table,
    chunks: impl IntoIterator<Item = u32>,
) {
    let (mut source, mut halves) = (Buckets::default(), [Buckets::default(); 2]);
    for first_bucket in chunks.into_iter().map(|chunk| chunk * BUCKETS_PER_CHUNK as u32) {
        table.run(SplitBuckets { first_bucket, source: &mut source, halves: &mut halves });
        // The two tables can have different codecs, so this is a second operation.
        doubled.as_mut().run(PackBuckets { first_bucket: 2 * first_bucket, halves: &halves });
    }
}

/// Divides the tags of each bucket between its two successors, and keeps their order.
struct SplitBuckets<'b> {
    first_bucket: u32,
    source: &'b mut Buckets,
    halves: &'b mut [Buckets; 2],
}

impl<'a> Operation<'a, [u8]> for SplitBuckets<'_> {
    type Memory = &'a [u8];
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<S: Simd, C: Codec>(self, _: S, geometry: &'a TableGeometry, memory: &'a [u8]) {
        let (layout, addressing, is_wide) =
            (*geometry.layout, geometry.addressing, C::Word::BYTES > 8);
        let Self { first_bucket, source, halves } = self;
        for (row, bucket_index) in (0..BUCKETS_PER_CHUNK).zip(first_bucket..geometry.bucket_count) {
            let [low, high] = read_bucket::<C, _>(&layout, memory, bucket_index).to_words();
            source.lows[row] = low;
            if is_wide {
                source.highs[row] = high;
            }
        }
        *halves = [Buckets::default(); 2];
        let (slot_bits, new_bits) = (layout.swar.slot_bits, layout.swar.slot_bits - 1);
        // The empty slots come first, and leave the first half empty.
        for position in (0..layout.swar.slot_count).rev().map(|slot| slot * slot_bits) {
            let mask = u128::from(u32::MAX >> (32 - slot_bits)) << position;
            for row in 0..BUCKETS_PER_CHUNK {
                let high_bits = if is_wide { source.highs[row] & (mask >> 64) as u64 } else { 0 };
                let bits = source.lows[row] & mask as u64 | high_bits;
                let (is_second, tag) = addressing.split_tag(bits.rotate_right(position));
                // Selecting between buckets would compile to masked stores, which are slow on AMD.
                let second_mask = u64::from(is_second).wrapping_neg();
                for (half, mask) in halves.iter_mut().zip([!second_mask, second_mask]) {
                    let (low, shift) = (half.lows[row], u64::from(new_bits % 64) & mask);
                    half.lows[row] = low << shift | tag & mask;
                    if is_wide {
                        half.highs[row] = half.highs[row] << shift | low >> 1 >> (63 - shift);
                    }
                }
            }
        }
    }
}

struct PackBuckets<'b> {
    first_bucket: u32,
    halves: &'b [Buckets; 2],
}

impl<'a> Operation<'a, [u8]> for PackBuckets<'_> {
    type Memory = &'a mut [u8];
    type Output = ();

    #[inline(always)]
    fn run<S: Simd, C: Codec>(self, _: S, geometry: &'a TableGeometry, memory: &'a mut [u8]) {
        let (layout, len) =
            (*geometry.layout, (geometry.bucket_count - self.first_bucket) as usize);
        let buckets = (0..len.min(2 * BUCKETS_PER_CHUNK)).map(
            #[inline(always)]
            |index| {
                let (half, row) = (&self.halves[index % 2], index / 2);
                C::encode(&layout, Decoded::from_words([half.lows[row], half.highs[row]]))
            },
        );
        write_buckets(memory, &layout, self.first_bucket, buckets);
    }
}
