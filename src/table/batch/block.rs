//! A block of a batch's keys, hashed and located with vector instructions.

use std::marker::PhantomData;
use std::ops::Range;

use crate::arch::{Column, EntryPoints, KEYS_PER_BLOCK, Kernel, Simd};
use crate::bucket::Codec;
use crate::geometry::{Candidate, SegmentMap};
use crate::key::{BatchSource, Entry, KeyBatch};
use crate::memory::{BucketMemory, Location};
use crate::table::bucket_pair::BucketPair;
use crate::table::dispatch::Build;
use crate::table::geometry::{CacheLevel, TableGeometry};
use crate::table::locator::{Locator, prefetch_word, split_bit_index};

/// In any table, fewer keys than this are processed faster one at a time.
pub const MIN_BATCH_SIZE: usize = 8;

impl TableGeometry {
    /// Returns how many of `key_count` keys should be processed in blocks. A partial block costs
    /// nearly as much as a whole one, so a short tail is faster one key at a time.
    #[inline]
    pub fn get_batched_key_count(&self, key_count: usize) -> usize {
        let min_tail_len = match self.cache_level {
            CacheLevel::L2 => 20,
            CacheLevel::L3 => 14,
            CacheLevel::Dram => MIN_BATCH_SIZE,
        };
        let tail_len = key_count % KEYS_PER_BLOCK;
        if tail_len < min_tail_len { key_count - tail_len } else { key_count }
    }
}

/// The candidates of some keys, as a structure of arrays. Each pair of columns holds the first and
/// the second candidates. Rows from `len` on hold valid candidates of no key.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Block {
    word_indices: [Column<usize>; 2],
    /// The bit offset in the low half, and the segment index in the high half.
    details: [Column<u64>; 2],
    bucket_indices: [Column<u32>; 2],
    /// The low half of each tag.
    pub tags: [Column<u32>; 2],
    /// The keys' fingerprints, which restore the high halves of wide tags. A flat table omits them.
    fingerprints: Column<u32>,
    /// The index of the first key in its batch.
    pub start: usize,
    len: usize,
}

impl Block {
    /// Locates the keys of `keys` from index `start`, and runs `prefetcher` meanwhile.
    #[inline(always)]
    pub fn fill<B: Build, M: BucketMemory + ?Sized>(
        &mut self,
        locator: &Locator<'_>,
        memory: &M,
        keys: &KeyBatch<'_>,
        start: usize,
        prefetcher: Option<Prefetcher<'_>>,
    ) {
        (self.start, self.len) = (start, (keys.len() - start).min(KEYS_PER_BLOCK));
        let entry_points = &const {
            match B::IS_FLAT {
                true => EntryPoints::new::<LocateKeys<'_, M, true>>(),
                false => EntryPoints::new::<LocateKeys<'_, M, false>>(),
            }
        };
        let geometry = locator.geometry;
        entry_points.call(geometry.instruction_set, geometry, self, &(keys, memory, prefetcher));
    }

    /// Each step is a loop of its own. The short dependency chains then overlap, and each loop is
    /// vectorized for its own element width.
    #[inline(always)]
    fn locate_entries<M: BucketMemory + ?Sized>(
        &mut self,
        locator: &Locator<'_>,
        [virtual_buckets, fingerprints]: [Column<u32>; 2],
        stamp: u32,
    ) {
        let (addressing, bucket_bits) = (locator.addressing, locator.layout.bucket_bits);
        let ([first_indices, second_indices], [first_tags, second_tags]) =
            (&mut self.bucket_indices, &mut self.tags);
        (*first_indices, *first_tags) = (virtual_buckets, fingerprints);
        for key in 0..KEYS_PER_BLOCK {
            second_indices[key] =
                addressing.compute_alternate_index(first_indices[key], first_tags[key]);
        }
        if stamp != 0 {
            let stamp_bits = addressing.add_stamp(Entry::default(), stamp).fingerprint;
            first_tags.iter_mut().for_each(|tag| *tag |= stamp_bits);
        }
        *second_tags = *first_tags;
        let (indices, word_indices, details) = (
            self.bucket_indices.as_flattened_mut(),
            self.word_indices.as_flattened_mut(),
            self.details.as_flattened_mut(),
        );
        let mut store_location = |row: usize, segment_index: u32, bit: u64| {
            let (word_index, bit_offset) = split_bit_index::<M>(bit);
            word_indices[row] = word_index;
            details[row] = u64::from(segment_index) << 32 | u64::from(bit_offset);
        };
        if locator.is_flat {
            for (row, &index) in indices.iter().enumerate() {
                store_location(row, 0, u64::from(index) * u64::from(bucket_bits));
            }
            return;
        }
        self.fingerprints = self.tags[0];
        let segments = locator.geometry.segments;
        for (row, (index, tag)) in indices.iter_mut().zip(self.tags.as_flattened_mut()).enumerate()
        {
            let entry = Entry { virtual_bucket: *index, fingerprint: *tag };
            let (is_split, level_index, whole_tag) = addressing.fold_into_level(entry);
            (*index, *tag) = (addressing.get_bucket_index(is_split, level_index), whole_tag as u32);
            let (segment_index, bit) = segments.select_level(is_split).locate(level_index);
            store_location(row, segment_index, bit);
        }
    }

    #[inline(always)]
    pub fn get_key_indices(&self) -> Range<usize> {
        0..self.len.min(KEYS_PER_BLOCK)
    }

    #[inline(always)]
    pub fn is_split(&self, segments: &SegmentMap, side: usize, key: usize) -> bool {
        segments.is_split_segment((self.details[side][key] >> 32) as u32)
    }

    #[inline(always)]
    fn get_candidate<'a, B: Build>(
        &self,
        locator: &Locator<'a>,
        side: usize,
        key: usize,
    ) -> (Location<'a>, u64) {
        let details = self.details[side][key];
        let is_split = self.is_split(&locator.geometry.segments, side, key);
        let location = Location {
            layout: locator.get_layout(is_split),
            bucket_index: self.bucket_indices[side][key],
            segment_index: get_segment_index(details, B::IS_FLAT),
            word_index: self.word_indices[side][key],
            bit_offset: details as u32,
        };
        let high_bits = match B::Codec::IS_PACKED {
            true => 0,
            false => locator.addressing.shift_into_tag(is_split, self.fingerprints[key]),
        };
        (location, high_bits | u64::from(self.tags[side][key]))
    }

    #[inline(always)]
    pub fn get_buckets<'a, B: Build>(&self, locator: &Locator<'a>, key: usize) -> BucketPair<'a> {
        let (first, first_tag) = self.get_candidate::<B>(locator, 0, key);
        let (second, second_tag) = self.get_candidate::<B>(locator, 1, key);
        BucketPair { locations: [first, second], tags: [first_tag, second_tag] }
    }

    #[inline(always)]
    pub fn get_entry<B: Build>(&self, locator: &Locator<'_>, key: usize) -> Entry {
        let (Location { bucket_index, .. }, tag) = self.get_candidate::<B>(locator, 0, key);
        locator.addressing.unfold_candidate(Candidate { bucket_index, tag })
    }

    /// Copies this block's results into those of its batch, which may be empty. Elements past the
    /// batch's last key can be overwritten too.
    #[inline(always)]
    pub fn copy_results(&self, block_results: &Column<bool>, batch_results: &mut [bool]) {
        #[cold]
        #[inline(never)]
        fn copy_prefix(source: &[bool], destination: &mut [bool]) {
            destination.iter_mut().zip(source).for_each(|(output, &result)| *output = result);
        }
        let Some(destination @ [_, ..]) = batch_results.get_mut(self.start..) else { return };
        match destination.first_chunk_mut() {
            Some(whole_block) => *whole_block = *block_results,
            None => copy_prefix(block_results, destination),
        }
    }
}

#[inline(always)]
fn get_segment_index(details: u64, is_flat: bool) -> Option<u32> {
    (!is_flat).then_some((details >> 32) as u32)
}

/// Prefetches one of the two buckets of each key in a block.
#[derive(Clone, Copy)]
pub struct Prefetcher<'a> {
    word_indices: &'a Column<usize>,
    details: &'a Column<u64>,
    /// The distance to the last byte that a read touches, if that must be prefetched too.
    last_byte_offset: Option<usize>,
    is_flat: bool,
}

impl<'a> Prefetcher<'a> {
    /// A bucket seldom crosses into a second cache line, so prefetching that line too pays only if
    /// the table exceeds the cache.
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn new<B: Build, M: BucketMemory + ?Sized>(
        geometry: &TableGeometry,
        block: &'a Block,
        side: usize,
    ) -> Self {
        Self {
            word_indices: &block.word_indices[side],
            details: &block.details[side],
            last_byte_offset: (geometry.cache_level == CacheLevel::Dram)
                .then_some(M::get_read_len::<<B::Codec as Codec>::Bucket>() - 1),
            is_flat: B::IS_FLAT,
        }
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch_key<M: BucketMemory + ?Sized>(self, memory: &M, key: usize) {
        let segment_index = get_segment_index(self.details[key], self.is_flat);
        prefetch_word(memory, segment_index, self.word_indices[key], self.last_byte_offset);
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch_block<M: BucketMemory + ?Sized>(self, memory: &M) {
        for key in 0..KEYS_PER_BLOCK {
            self.prefetch_key(memory, key);
        }
    }

    /// Calls `work` with each group of `GROUP_LEN` keys, after it has prefetched for them.
    #[inline(always)]
    fn interleave<M: BucketMemory + ?Sized, const GROUP_LEN: usize>(
        self,
        memory: &M,
        mut work: impl FnMut(Range<usize>),
    ) {
        for group in 0..KEYS_PER_BLOCK / GROUP_LEN {
            let keys = group * GROUP_LEN..(group + 1) * GROUP_LEN;
            for key in keys.clone() {
                self.prefetch_key(memory, key);
            }
            work(keys);
        }
    }
}

/// Addressing does not depend on the codec, so all codecs share this kernel.
struct LocateKeys<'a, M: ?Sized, const IS_FLAT: bool>(PhantomData<&'a M>);

impl<'a, M: BucketMemory + ?Sized, const IS_FLAT: bool> Kernel for LocateKeys<'a, M, IS_FLAT> {
    type Context = &'a TableGeometry;
    type Memory = &'a mut Block;
    type Arguments = &'a (&'a KeyBatch<'a>, &'a M, Option<Prefetcher<'a>>);
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<S: Simd>(
        simd: S,
        geometry: &'a TableGeometry,
        block: &'a mut Block,
        &(keys, memory, prefetcher): Self::Arguments,
    ) {
        let locator = Locator::new(geometry, memory, IS_FLAT);
        let prefetcher = prefetcher.map(|it| Prefetcher { is_flat: IS_FLAT, ..it });
        let (start, len, mut hashes) = (keys.start + block.start, block.len, [0; KEYS_PER_BLOCK]);
        prefetcher.filter(|_| len < KEYS_PER_BLOCK).inspect(|it| it.prefetch_block(memory));
        match (keys.source, prefetcher.filter(|_| len == KEYS_PER_BLOCK)) {
            // A length that is known at compile time gives straight-line vector code.
            (BatchSource::Integers(source), None) if len == KEYS_PER_BLOCK => {
                source.fill(start, &mut hashes);
            }
            (BatchSource::Integers(source), None) => source.fill(start, &mut hashes[..len]),
            (BatchSource::Integers(source), Some(prefetcher)) => prefetcher.interleave::<M, 8>(
                memory,
                #[inline(always)]
                |group| source.fill(start + group.start, &mut hashes[group]),
            ),
            (BatchSource::Other(source), None) => source.fill(start, &mut hashes[..len]),
            (BatchSource::Other(source), Some(prefetcher)) => prefetcher
                .interleave::<M, 16>(memory, |group| {
                    source.fill(start + group.start, &mut hashes[group])
                }),
            (BatchSource::Entries(source), prefetcher) => {
                prefetcher.inspect(|it| it.prefetch_block(memory));
                let [mut buckets, mut fingerprints] = [[0; KEYS_PER_BLOCK]; 2];
                for (key, &entry) in source[start..][..len.min(KEYS_PER_BLOCK)].iter().enumerate() {
                    Entry { virtual_bucket: buckets[key], fingerprint: fingerprints[key] } = entry;
                }
                return block.locate_entries::<M>(&locator, [buckets, fingerprints], keys.stamp);
            }
        }
        block.locate_entries::<M>(
            &locator,
            simd.split_hashes(&geometry.entry_space, &hashes),
            keys.stamp,
        );
    }
}
