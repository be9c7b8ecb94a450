//! A block of a batch's keys, hashed and located with vector instructions.

use std::marker::PhantomData;
use std::ops::Range;

use crate::arch::{Column, EntryPoints, KEYS_PER_BLOCK, Kernel, Simd};
use crate::bucket::{BitOffset, Word};
use crate::geometry::{Candidate, STAMP_BITS};
use crate::key::{BatchSource, Entry, KeyBatch};
use crate::memory::BucketMemory;
use crate::sys::prefetch;
use crate::table::bucket_pair::BucketPair;
use crate::table::geometry::{CacheLevel, TableGeometry};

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
    bit_offsets: [Column<u64>; 2],
    bucket_indices: [Column<u32>; 2],
    pub tags: [Column<u32>; 2],
    /// The index of the first key in its batch.
    pub start: usize,
    len: usize,
}

impl Block {
    /// Locates the keys of `keys` from index `start`, and runs `prefetcher` meanwhile.
    #[inline(always)]
    pub fn fill<M: BucketMemory + ?Sized>(
        &mut self,
        geometry: &TableGeometry,
        keys: &KeyBatch<'_>,
        start: usize,
        prefetcher: Option<Prefetcher<'_>>,
    ) {
        (self.start, self.len) = (start, (keys.len() - start).min(KEYS_PER_BLOCK));
        let entry_points = &const { EntryPoints::new::<LocateKeys<'_, M>>() };
        entry_points.call(geometry.instruction_set, geometry, self, &(keys, prefetcher));
        if keys.stamp != 0 {
            let stamp_bits = keys.stamp << (geometry.layout.swar.slot_bits - STAMP_BITS);
            self.tags.as_flattened_mut().iter_mut().for_each(|tag| *tag |= stamp_bits);
        }
    }

    /// Each step is a loop of its own. The short dependency chains then overlap, and each loop is
    /// vectorized for its own element width.
    #[inline(always)]
    fn locate_entries<M: BucketMemory + ?Sized>(
        &mut self,
        geometry: &TableGeometry,
        [virtual_buckets, fingerprints]: [Column<u32>; 2],
    ) {
        let (addressing, layout) = (geometry.addressing, *geometry.layout);
        let ([first_indices, second_indices], [first_tags, second_tags]) =
            (&mut self.bucket_indices, &mut self.tags);
        (*first_indices, *first_tags) = (virtual_buckets, fingerprints);
        for key in 0..KEYS_PER_BLOCK {
            second_indices[key] =
                addressing.compute_alternate_index(first_indices[key], first_tags[key]);
        }
        *second_tags = *first_tags;
        let indices = self.bucket_indices.as_flattened_mut();
        if addressing.get_fold() != 0 {
            for (index, tag) in indices.iter_mut().zip(self.tags.as_flattened_mut()) {
                Candidate { bucket_index: *index, tag: *tag } =
                    addressing.fold_entry(Entry { virtual_bucket: *index, fingerprint: *tag });
            }
        }
        for (row, &index) in indices.iter().enumerate() {
            let offset = M::get_offset(&layout, index);
            self.word_indices.as_flattened_mut()[row] = offset.word_index;
            self.bit_offsets.as_flattened_mut()[row] = offset.bit_offset.into();
        }
    }

    #[inline(always)]
    pub fn get_key_indices(&self) -> Range<usize> {
        0..self.len.min(KEYS_PER_BLOCK)
    }

    #[inline(always)]
    fn get_offset(&self, side: usize, key: usize) -> BitOffset {
        BitOffset {
            bucket_index: self.bucket_indices[side][key],
            word_index: self.word_indices[side][key],
            bit_offset: self.bit_offsets[side][key] as u32,
        }
    }

    #[inline(always)]
    pub fn get_buckets(&self, key: usize) -> BucketPair {
        let offsets = [self.get_offset(0, key), self.get_offset(1, key)];
        BucketPair { offsets, tags: [self.tags[0][key], self.tags[1][key]] }
    }

    #[inline(always)]
    pub fn get_entry(&self, geometry: &TableGeometry, key: usize) -> Entry {
        let candidate =
            Candidate { bucket_index: self.bucket_indices[0][key], tag: self.tags[0][key] };
        geometry.addressing.unfold_candidate(candidate)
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

/// Prefetches one of the two buckets of each key in a block.
#[derive(Clone, Copy)]
pub struct Prefetcher<'a> {
    word_indices: &'a Column<usize>,
    first_word: *const u8,
    /// The distance to the last byte that a read touches, if that must be prefetched too.
    last_byte_offset: Option<usize>,
}

impl<'a> Prefetcher<'a> {
    /// A bucket seldom crosses into a second cache line, so prefetching that line too pays only if
    /// the table exceeds the cache.
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn new<W: Word, M: BucketMemory + ?Sized>(
        geometry: &TableGeometry,
        memory: &M,
        block: &'a Block,
        side: usize,
    ) -> Self {
        Self {
            word_indices: &block.word_indices[side],
            first_word: memory.get_address_range().start,
            last_byte_offset: (geometry.cache_level == CacheLevel::Dram)
                .then_some(M::get_read_len::<W>() - 1),
        }
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch_key<M: BucketMemory + ?Sized>(self, key: usize) {
        let address =
            self.first_word.wrapping_add(self.word_indices[key] << (M::WORD_BITS_LOG2 - 3));
        prefetch(address);
        if let Some(offset) = self.last_byte_offset {
            prefetch(address.wrapping_add(offset));
        }
    }

    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only speed.
    pub fn prefetch_block<M: BucketMemory + ?Sized>(self) {
        (0..KEYS_PER_BLOCK).for_each(|key| self.prefetch_key::<M>(key));
    }

    /// Calls `work` with each group of `GROUP_LEN` keys, after it has prefetched for them.
    #[inline(always)]
    fn interleave<M: BucketMemory + ?Sized, const GROUP_LEN: usize>(
        self,
        mut work: impl FnMut(Range<usize>),
    ) {
        for group in 0..KEYS_PER_BLOCK / GROUP_LEN {
            let keys = group * GROUP_LEN..(group + 1) * GROUP_LEN;
            keys.clone().for_each(|key| self.prefetch_key::<M>(key));
            work(keys);
        }
    }
}

/// Addressing does not depend on the codec, so all codecs share this kernel.
struct LocateKeys<'a, M: ?Sized>(PhantomData<&'a M>);

impl<'a, M: BucketMemory + ?Sized> Kernel for LocateKeys<'a, M> {
    type Context = &'a TableGeometry;
    type Memory = &'a mut Block;
    type Arguments = &'a (&'a KeyBatch<'a>, Option<Prefetcher<'a>>);
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<S: Simd>(
        simd: S,
        geometry: &'a TableGeometry,
        block: &'a mut Block,
        &(keys, prefetcher): Self::Arguments,
    ) {
        let (start, len, mut hashes) = (keys.start + block.start, block.len, [0; KEYS_PER_BLOCK]);
        prefetcher.filter(|_| len < KEYS_PER_BLOCK).inspect(|it| it.prefetch_block::<M>());
        match (keys.source, prefetcher.filter(|_| len == KEYS_PER_BLOCK)) {
            // A length that is known at compile time gives straight-line vector code.
            (BatchSource::Integers(source), None) if len == KEYS_PER_BLOCK => {
                source.fill(start, &mut hashes);
            }
            (BatchSource::Integers(source), None) => source.fill(start, &mut hashes[..len]),
            (BatchSource::Integers(source), Some(prefetcher)) => prefetcher.interleave::<M, 8>(
                #[inline(always)]
                |group| source.fill(start + group.start, &mut hashes[group]),
            ),
            (BatchSource::Other(source), None) => source.fill(start, &mut hashes[..len]),
            (BatchSource::Other(source), Some(prefetcher)) => prefetcher
                .interleave::<M, 16>(|group| source.fill(start + group.start, &mut hashes[group])),
            (BatchSource::Entries(source), prefetcher) => {
                prefetcher.inspect(|it| it.prefetch_block::<M>());
                let [mut buckets, mut fingerprints] = [[0; KEYS_PER_BLOCK]; 2];
                for (key, &entry) in source[start..][..len.min(KEYS_PER_BLOCK)].iter().enumerate() {
                    Entry { virtual_bucket: buckets[key], fingerprint: fingerprints[key] } = entry;
                }
                return block.locate_entries::<M>(geometry, [buckets, fingerprints]);
            }
        }
        block.locate_entries::<M>(geometry, simd.split_hashes(&geometry.entry_space, &hashes));
    }
}
