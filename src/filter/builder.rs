//! Building a filter from a set of keys.

use std::fmt;
use std::num::NonZeroUsize;

use arrayvec::ArrayVec;

use super::context::FilterContext;
use super::types::Filter;
use super::write::{self, InsertOptions};
use crate::access::{Metadata, Owned, Storage};
use crate::distinct::{DistinctHashes, KeyCollector, PARTITION_COUNT};
use crate::error::{Error, Refusal};
use crate::geometry::FilterParameters;
use crate::key::{Entry, Key, KeyBatch, Keys, PackedKeys, SharedKeys};
use crate::options::Options;
use crate::table::{MAX_CHUNK_LEN, Table, TableGeometry};
use crate::usage::Usage;

/// Collects keys, and then creates a filter with one copy of each distinct key, so that each can be
/// removed safely.
///
/// It keeps 16 bytes per key, whatever the key's length, and tells keys apart by those 128 bits of
/// hash. With the same seed, the same sequence of keys gives the same filter bytes, for any thread
/// count and however the keys are split into calls.
///
/// An add fails only with [`Error::OutOfMemory`]. It may then have added some of its keys, and can
/// be repeated.
///
/// ```
/// use cuckoo::{Builder, Options};
///
/// let mut builder = Builder::new(&Options::default())?;
/// for line in "ada\ngrace\nada".lines() {
///     builder.add(line)?;
/// }
/// let filter = builder.build()?;
/// assert!(filter.contains("grace"));
/// assert_eq!((filter.len(), filter.stats().capacity), (2, 2));
/// # Ok::<(), cuckoo::Error>(())
/// ```
pub struct Builder {
    /// The context of the result. If `fitted_options` is set, only its hash function is final.
    context: FilterContext,
    /// The options of a filter whose capacity is the number of distinct keys.
    fitted_options: Option<Options>,
    keys: KeyCollector,
}

impl Builder {
    /// Starts a filter with these options. With a capacity of 0, it is sized for the distinct keys.
    pub fn new(options: &Options) -> Result<Self, Error> {
        // This rejects invalid options before any key is added.
        let capacity = options.capacity.max(1);
        let parameters = FilterParameters::from_options(&Options { capacity, ..*options })?;
        let builder = Self {
            context: FilterContext::new(parameters, &Usage::from_options(options)),
            fitted_options: (options.capacity == 0).then_some(*options),
            keys: KeyCollector::new(parameters.hash_function),
        };
        Ok(builder.with_thread_count(options.thread_count.map_or(1, NonZeroUsize::get)))
    }

    /// Starts a filter with the settings, the clock and the time of `filter`, so that the two can
    /// be merged.
    pub fn new_like<S: Storage>(filter: &Filter<S>) -> Result<Self, Error> {
        let context = filter.context.derive(&filter.context.read_usage().without_keys());
        let keys = KeyCollector::new(context.parameters.hash_function);
        Ok(Self { context, fitted_options: None, keys })
    }

    /// Returns the same builder with another [`Options::thread_count`]. A count of 0 means 1.
    #[must_use]
    pub fn with_thread_count(mut self, thread_count: usize) -> Self {
        self.keys.thread_count = thread_count.max(1);
        self
    }

    /// Adds a key. Adding it again has no effect on the filter.
    #[inline]
    pub fn add<K: Key>(&mut self, key: K) -> Result<(), Error> {
        self.context.marks.record_key_format(K::FORMAT);
        Ok(self.keys.add_key(&key)?)
    }

    /// Applies [`Self::add`] to each key. A batch of a million keys or more is hashed in parallel,
    /// if its keys are integers, strings or bytes.
    pub fn add_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        self.add_batch(&keys, keys.is_empty(), K::share_batch(&keys))
    }

    /// Like [`Self::add_many`], for keys in one buffer.
    pub fn add_packed(&mut self, keys: &PackedKeys<'_>) -> Result<(), Error> {
        self.add_batch(keys, keys.is_empty(), Some(keys))
    }

    fn add_batch(
        &mut self,
        keys: &dyn Keys,
        is_empty: bool,
        shared_keys: Option<SharedKeys<'_>>,
    ) -> Result<(), Error> {
        if !is_empty {
            self.context.marks.record_key_format(keys.get_format());
        }
        Ok(self.keys.add_batch(keys, shared_keys)?)
    }

    /// Creates the filter. With a TTL, the life of every key starts now.
    ///
    /// If the distinct keys exceed the final capacity, the error is [`Refusal::Full`].
    pub fn build(self) -> Result<Filter, Error> {
        let thread_count = self.keys.thread_count;
        let hashes = self.keys.finish()?;
        let key_count = hashes.len() as u64;
        let context = match self.fitted_options {
            None => self.context,
            Some(options) => {
                let capacity = key_count.clamp(1, options.max_capacity.unwrap_or(u64::MAX));
                let parameters = FilterParameters {
                    hash_function: self.context.parameters.hash_function,
                    ..FilterParameters::from_options(&Options { capacity, ..options })?
                };
                FilterContext::new(parameters, &self.context.get_usage())
            }
        };
        let parameters = context.parameters;
        (key_count <= parameters.get_max_live_capacity()).ok_or(Refusal::Full)?;
        let size = parameters.get_size_for(key_count);
        let create_empty = || Owned::create_sparse(&parameters, size);
        let to_entry = |&hash| parameters.get_entry_space().split_hash(hash);
        match &hashes {
            DistinctHashes::Unpartitioned(hashes) => {
                insert_entries(context, create_empty()?, hashes.iter().map(to_entry))
            }
            // An expiring or a growing table gives colliding keys one slot, so each insert must
            // read both buckets.
            DistinctHashes::Partitioned(segments)
                if parameters.is_expiring()
                    || !TableGeometry::new(&parameters, size.fold).is_flat =>
            {
                let hashes = (0..PARTITION_COUNT).flat_map(|partition| {
                    segments.iter().flat_map(move |segment| segment.get_partition(partition))
                });
                insert_entries(context, create_empty()?, hashes.map(to_entry))
            }
            DistinctHashes::Partitioned(segments) => {
                let mut table = Table::allocate(&parameters, size)?;
                let remainder = table.load_in_bulk(segments, thread_count)?;
                let used_slot_count = key_count - remainder.len() as u64;
                let metadata = Metadata { used_slot_count, ..Metadata::default() };
                insert_entries(context, Owned::new(table, None, metadata), remainder.into_iter())
            }
        }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let thread_count = self.keys.thread_count;
        formatter
            .debug_struct("Builder")
            .field("thread_count", &thread_count)
            .finish_non_exhaustive()
    }
}

fn insert_entries(
    context: FilterContext,
    mut storage: Owned,
    mut entries: impl Iterator<Item = Entry>,
) -> Result<Filter, Error> {
    let mut chunk = ArrayVec::<_, MAX_CHUNK_LEN>::new();
    loop {
        chunk.extend(entries.by_ref().take(MAX_CHUNK_LEN));
        let keys = KeyBatch::from_entries(&chunk);
        write::insert_batch(&context, &mut storage, &keys, None, InsertOptions::TRANSFER, None)?;
        if !chunk.is_full() {
            return Ok(Filter { context, storage });
        }
        chunk.clear();
    }
}

impl Filter {
    /// Creates a filter with one copy of each distinct key, so that each can be removed safely. It
    /// is a [`Builder`] with one batch.
    ///
    /// With a capacity of 0, it is sized for the distinct keys. If they exceed the final capacity,
    /// the error is [`Refusal::Full`].
    pub fn from_keys<K: Key>(options: &Options, keys: &[K]) -> Result<Self, Error> {
        let mut builder = Builder::new(options)?;
        builder.add_many(keys)?;
        builder.build()
    }

    /// Like [`Self::from_keys`], for keys in one buffer.
    pub fn from_packed_keys(options: &Options, keys: &PackedKeys<'_>) -> Result<Self, Error> {
        let mut builder = Builder::new(options)?;
        builder.add_packed(keys)?;
        builder.build()
    }
}
