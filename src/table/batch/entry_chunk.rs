//! The entries and ids of many keys, for batches that also use the overflow counters.

use std::marker::PhantomData;

use crate::arch::{EntryPoints, Kernel, Simd};
use crate::key::{BatchSource, Entry, KeyBatch};
use crate::table::bulk::MAX_CHUNK_LEN;
use crate::table::geometry::TableGeometry;

pub struct EntryChunk {
    entries: [Entry; MAX_CHUNK_LEN],
    ids: [u64; MAX_CHUNK_LEN],
}

impl EntryChunk {
    #[inline(always)]
    pub fn new() -> Self {
        Self { entries: [Entry::default(); MAX_CHUNK_LEN], ids: [0; MAX_CHUNK_LEN] }
    }

    /// Returns the entries and the ids of the first [`MAX_CHUNK_LEN`] keys at most.
    pub fn fill(
        &mut self,
        geometry: &TableGeometry,
        keys: &KeyBatch<'_>,
    ) -> (&mut [Entry], &[u64]) {
        let keys = keys.slice(0, MAX_CHUNK_LEN);
        const { EntryPoints::new::<FillChunk<'_>>() }.call(
            geometry.instruction_set,
            geometry,
            self,
            &keys,
        );
        (&mut self.entries[..keys.len()], &self.ids[..keys.len()])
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
        let (entry_space, addressing, range) =
            (geometry.entry_space, geometry.addressing, keys.start..keys.start + keys.len());
        // The ids hold the hashes until the entries are computed.
        let (entries, ids) = (&mut chunk.entries[..keys.len()], &mut chunk.ids[..keys.len()]);
        match keys.source {
            BatchSource::Integers(source) => source.fill(keys.start, ids),
            BatchSource::Other(source) => source.fill(keys.start, ids),
            BatchSource::Entries(source) => entries.copy_from_slice(&source[range]),
        }
        if !matches!(keys.source, BatchSource::Entries(_)) {
            for (entry, &hash) in entries.iter_mut().zip(&*ids) {
                *entry = entry_space.split_hash_with_u32_multiply(hash);
            }
        }
        for (id, &entry) in ids.iter_mut().zip(&*entries) {
            *id = addressing.get_entry_id(entry);
        }
    }
}
