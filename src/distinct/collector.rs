//! Collecting the keys of a stream into segments.

use super::buffer::{HashBuffer, HashFunctions};
use super::deduplicate::{compact, deduplicate, has_mostly_repeats};
use super::integer_keys::IntegerKeys;
use super::key_set::KeySet;
use super::segment::{KEYS_PER_SEGMENT, PARTITION_COUNT, PartitionedHashes, Segment};
use crate::alloc;
use crate::error::AllocationError;
use crate::key::{BatchSource, HashFunction, HashKeys, Key, Keys, SharedKeys};
use crate::sync::run_tasks;
use crate::sys::HugePage;

/// Repeats are first looked for at this number of segments, and then whenever it has doubled.
const MIN_SEGMENT_LIMIT: usize = 4;
/// Each hashing thread has a buffer of the size of a segment, so this bounds their share of memory.
const SEGMENTS_PER_EXTRA_THREAD: usize = 16;

/// The hash of each distinct key. Different keys that share a hash are all kept.
pub enum DistinctHashes {
    /// The whole stream was no longer than a segment.
    Unpartitioned(Vec<u64>),
    Partitioned(Box<[PartitionedHashes]>),
}

impl DistinctHashes {
    pub fn len(&self) -> usize {
        match self {
            Self::Unpartitioned(hashes) => hashes.len(),
            Self::Partitioned(segments) => segments.iter().map(PartitionedHashes::len).sum(),
        }
    }
}

/// After an error, it holds its earlier keys and some prefix of the new ones.
pub struct KeyCollector {
    functions: HashFunctions,
    segments: Vec<Segment>,
    /// The keys after those of the segments. It is flushed only when another key arrives.
    buffer: HashBuffer,
    /// The number of segments at which to look for repeats.
    segment_limit: usize,
    is_partitioned: bool,
    pub thread_count: usize,
}

impl KeyCollector {
    pub fn new(function: HashFunction) -> Self {
        Self {
            functions: HashFunctions::new(function),
            segments: Vec::new(),
            buffer: HashBuffer::default(),
            segment_limit: MIN_SEGMENT_LIMIT,
            is_partitioned: false,
            thread_count: 1,
        }
    }

    #[inline]
    pub fn add_key(&mut self, key: &impl Key) -> Result<(), AllocationError> {
        // The checks are reserved last, so the hashes have at least their capacity.
        if self.buffer.len() == self.buffer.checks.capacity().min(KEYS_PER_SEGMENT) {
            self.flush_if_full()?;
            self.buffer.reserve(1)?;
        }
        self.buffer.push(self.functions.hash.hash_key(key), self.functions.check.hash_key(key));
        Ok(())
    }

    /// `shared_keys` is the same as `keys`, if other threads may read it.
    pub fn add_batch(
        &mut self,
        keys: &dyn Keys,
        shared_keys: Option<SharedKeys<'_>>,
    ) -> Result<(), AllocationError> {
        let function = self.functions.hash;
        let batch = keys.as_batch(&function);
        match batch.source {
            BatchSource::Integers(hashes) => {
                let keys = IntegerKeys::new(hashes.keys);
                self.add_keys(&keys, Some(&keys), batch.len())
            }
            BatchSource::Other(hashes) => self.add_keys(hashes.keys, shared_keys, batch.len()),
            BatchSource::Entries(_) => {
                unreachable!("an entry has too few bits to identify its key")
            }
        }
    }

    fn add_keys(
        &mut self,
        keys: &dyn HashKeys,
        shared_keys: Option<SharedKeys<'_>>,
        key_count: usize,
    ) -> Result<(), AllocationError> {
        let mut start = 0;
        while start < key_count {
            self.flush_if_full()?;
            let segment_count = ((key_count - start) / KEYS_PER_SEGMENT)
                .min(self.segment_limit.saturating_sub(self.segments.len()));
            if let Some(keys) = shared_keys
                && self.thread_count.min(segment_count) > 1
                && self.buffer.len() == 0
            {
                self.add_segments(keys, start, segment_count)?;
                start += segment_count * KEYS_PER_SEGMENT;
            } else {
                let end = key_count.min(start + KEYS_PER_SEGMENT - self.buffer.len());
                self.buffer.hash_keys(self.functions, keys, start..end)?;
                start = end;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<DistinctHashes, AllocationError> {
        if !self.is_partitioned {
            let HashBuffer { mut hashes, mut checks } = self.buffer;
            let mut key_set = KeySet::default();
            key_set.reset(std::iter::once(&*hashes))?;
            let len = key_set.retain_new(&mut hashes, &mut checks)?;
            hashes.truncate(len);
            return Ok(DistinctHashes::Unpartitioned(hashes));
        }
        self.flush()?;
        drop(self.buffer);
        let Self { mut segments, thread_count, .. } = self;
        let segment_count = segments.len();
        deduplicate(&mut segments, PARTITION_COUNT, thread_count.min(segment_count))?;
        let hashes = segments.into_iter().map(|segment| segment.hashes);
        alloc::collect_boxed(segment_count, hashes).map(DistinctHashes::Partitioned)
    }

    /// Hashes `segment_count` whole segments of keys from index `start`, in parallel.
    fn add_segments(
        &mut self,
        keys: SharedKeys<'_>,
        start: usize,
        segment_count: usize,
    ) -> Result<(), AllocationError> {
        let mut segments = alloc::try_collect_boxed(segment_count, Segment::allocate)?;
        alloc::reserve_amortized(&mut self.segments, segment_count)?;
        let thread_limit = 2 + (self.segments.len() + segment_count) / SEGMENTS_PER_EXTRA_THREAD;
        run_tasks(
            self.thread_count.min(segment_count).min(thread_limit),
            segments.iter_mut().zip((start..).step_by(KEYS_PER_SEGMENT)),
            // The allocator would keep each thread's scratch memory after the thread has ended.
            |scratch: &mut Option<[HugePage; 2]>, (segment, start)| {
                let [hashes, checks] = match scratch {
                    Some(pages) => pages,
                    None => scratch.insert([HugePage::allocate()?, HugePage::allocate()?]),
                };
                self.functions.hash_keys(keys, start, hashes, checks);
                segment.fill(hashes, checks);
                Ok(())
            },
        )?;
        self.segments.extend(segments);
        self.is_partitioned = true;
        self.limit_repeats()
    }

    /// Makes sure that the buffer holds less than a segment.
    fn flush_if_full(&mut self) -> Result<(), AllocationError> {
        // A compaction can fill the buffer again.
        while self.buffer.len() == KEYS_PER_SEGMENT {
            self.flush()?;
            self.limit_repeats()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), AllocationError> {
        alloc::reserve_amortized(&mut self.segments, 1)?;
        self.segments.push_mut(Segment::allocate()?).fill_from_buffer(&mut self.buffer);
        self.is_partitioned = true;
        Ok(())
    }

    /// Keeps the memory proportional to the number of distinct keys. The buffer must be empty.
    fn limit_repeats(&mut self) -> Result<(), AllocationError> {
        if self.segments.len() >= self.segment_limit {
            if has_mostly_repeats(&mut self.segments)? {
                self.buffer.reserve(KEYS_PER_SEGMENT)?;
                let thread_count = self.thread_count.min(self.segments.len());
                deduplicate(&mut self.segments, PARTITION_COUNT, thread_count)?;
                compact(&mut self.segments, &mut self.buffer);
            }
            self.segment_limit = MIN_SEGMENT_LIMIT.max(2 * self.segments.len());
        }
        Ok(())
    }
}
