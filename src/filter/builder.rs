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
use crate::geometry::{FilterParameters, get_or_generate_seed};
use crate::key::{Entry, Key, KeyBatch, PackedKeys};
use crate::options::{Clock, Options};
use crate::table::{MAX_CHUNK_LEN, Table};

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
    sizing: Sizing,
    clock: Clock,
    keys: KeyCollector,
}

enum Sizing {
    Fixed(FilterParameters),
    /// The capacity is the number of distinct keys. These options have a seed.
    Fitted(Options),
}

impl Builder {
    /// Starts a filter with these options. With a capacity of 0, it is sized for the distinct keys.
    pub fn new(options: &Options) -> Result<Self, Error> {
        let options = Options { seed: Some(get_or_generate_seed(options)?), ..*options };
        // This rejects invalid options before any key is added.
        let parameters = FilterParameters::from_options(&Options {
            capacity: options.capacity.max(1),
            ..options
        })?;
        let sizing =
            if options.capacity == 0 { Sizing::Fitted(options) } else { Sizing::Fixed(parameters) };
        let builder = Self {
            sizing,
            clock: options.clock,
            keys: KeyCollector::new(parameters.hash_function),
        };
        Ok(builder.with_thread_count(options.thread_count.map_or(1, NonZeroUsize::get)))
    }

    /// Starts a filter with the settings and the clock of `filter`, so that the two can be merged.
    pub fn new_like<S: Storage>(filter: &Filter<S>) -> Result<Self, Error> {
        let FilterContext { parameters, clock, .. } = &filter.context;
        let keys = KeyCollector::new(parameters.hash_function);
        Ok(Self { sizing: Sizing::Fixed(*parameters), clock: clock.source, keys })
    }

    /// Returns the same builder with another [`Options::thread_count`]. A count of 0 means 1.
    #[must_use]
    pub fn with_thread_count(mut self, thread_count: usize) -> Self {
        self.keys.thread_count = thread_count.max(1);
        self
    }

    /// Adds a key. Adding it again has no effect on the filter.
    #[inline]
    pub fn add(&mut self, key: impl Key) -> Result<(), Error> {
        Ok(self.keys.add_key(&key)?)
    }

    /// Applies [`Self::add`] to each key. A batch of a million keys or more is hashed in parallel,
    /// if its keys are integers, strings or bytes.
    pub fn add_many<K: Key>(&mut self, keys: &[K]) -> Result<(), Error> {
        Ok(self.keys.add_batch(&keys, K::share_batch(&keys))?)
    }

    /// Like [`Self::add_many`], for keys in one buffer.
    pub fn add_packed(&mut self, keys: &PackedKeys<'_>) -> Result<(), Error> {
        Ok(self.keys.add_batch(keys, Some(keys))?)
    }

    /// Creates the filter. With a TTL, the life of every key starts now.
    ///
    /// If the distinct keys exceed the final capacity, the error is [`Refusal::Full`].
    pub fn build(self) -> Result<Filter, Error> {
        let thread_count = self.keys.thread_count;
        let hashes = self.keys.finish()?;
        let key_count = hashes.len() as u64;
        let parameters = self.sizing.get_parameters(key_count)?;
        (key_count <= parameters.get_max_live_capacity()).ok_or(Refusal::Full)?;
        let fold = parameters.get_fold_for(key_count);
        let create_filter =
            |contents| Filter::from_storage(parameters, contents).with_clock(self.clock);
        let create_empty = || Owned::create_sparse(&parameters, fold).map(create_filter);
        let to_entry = |&hash| parameters.get_entry_space().split_hash(hash);
        match &hashes {
            DistinctHashes::Unpartitioned(hashes) => {
                insert_entries(create_empty()?, hashes.iter().map(to_entry))
            }
            // An expiring table stores colliding keys once, so each insert must read both buckets.
            DistinctHashes::Partitioned(segments) if parameters.is_expiring() => {
                let hashes = (0..PARTITION_COUNT).flat_map(|partition| {
                    segments.iter().flat_map(move |segment| segment.get_partition(partition))
                });
                insert_entries(create_empty()?, hashes.map(to_entry))
            }
            DistinctHashes::Partitioned(segments) => {
                let mut table = Table::allocate(&parameters, fold)?;
                let remainder = table.load_in_bulk(segments, thread_count)?;
                let used_slot_count = key_count - remainder.len() as u64;
                let metadata = Metadata { used_slot_count, ..Metadata::default() };
                insert_entries(
                    create_filter(Owned::new(table, None, metadata)),
                    remainder.into_iter(),
                )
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

impl Sizing {
    fn get_parameters(&self, key_count: u64) -> Result<FilterParameters, Error> {
        match *self {
            Self::Fixed(parameters) => Ok(parameters),
            Self::Fitted(options) => {
                let capacity = key_count.clamp(1, options.max_capacity.unwrap_or(u64::MAX));
                FilterParameters::from_options(&Options { capacity, ..options })
            }
        }
    }
}

fn insert_entries(
    mut filter: Filter,
    mut entries: impl Iterator<Item = Entry>,
) -> Result<Filter, Error> {
    let mut chunk = ArrayVec::<_, MAX_CHUNK_LEN>::new();
    loop {
        chunk.extend(entries.by_ref().take(MAX_CHUNK_LEN));
        let keys = KeyBatch::from_entries(&chunk);
        write::insert_batch(
            &filter.context,
            &mut filter.storage,
            &keys,
            InsertOptions::TRANSFER,
            None,
        )?;
        if !chunk.is_full() {
            return Ok(filter);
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
