//! The entries of many keys, for batches that also use the overflow counters.

use std::marker::PhantomData;

use crate::arch::{EntryPoints, Kernel, Simd};
use crate::key::{BatchSource, Entry, KeyBatch};
use crate::table::bulk::MAX_CHUNK_LEN;
use crate::table::geometry::TableGeometry;

pub struct EntryChunk {
    entries: [Entry; MAX_CHUNK_LEN],
}

impl EntryChunk {
    #[inline(always)]
    pub fn new() -> Self {
        Self { entries: [Entry::default(); MAX_CHUNK_LEN] }
    }

    /// Returns the entries of the first [`MAX_CHUNK_LEN`] keys at most.
    pub fn fill(&mut self, geometry: &TableGeometry, keys: &KeyBatch<'_>) -> &mut [Entry] {
        let keys = keys.slice(0, MAX_CHUNK_LEN);
        const { EntryPoints::new::<FillChunk<'_>>() }.call(
            geometry.instruction_set,
            geometry,
            self,
            &keys,
        );
        &mut self.entries[..keys.len()]
    }
}

struct FillChunk<'a>(PhantomData<&'a ()>);

impl<'a> Kernel for FillChunk<'a> {
    type Context = &'a TableGeometry;
    type Memory = &'a mut EntryChunk;
    type Arguments = &'a KeyBatch<'a>;
    type Output = ();

    const USES_VECTORS: bool = true;

    #[inline(always)]
    fn run<S: Simd>(
        _: S,
        geometry: &'a TableGeometry,
        chunk: &'a mut EntryChunk,
        keys: &'a KeyBatch<'a>,
    ) {
        let (entry_space, entries) = (geometry.entry_space, &mut chunk.entries[..keys.len()]);
        let hashes = &mut [0; MAX_CHUNK_LEN][..keys.len()];
        match keys.source {
            BatchSource::Integers(source) => source.fill(keys.start, hashes),
            BatchSource::Other(source) => source.fill(keys.start, hashes),
            BatchSource::Entries(source) => {
                return entries.copy_from_slice(&source[keys.start..][..keys.len()]);
            }
        }
        for (entry, &hash) in entries.iter_mut().zip(&*hashes) {
            *entry = entry_space.split_hash_with_u32_multiply(hash);
        }
    }
}
