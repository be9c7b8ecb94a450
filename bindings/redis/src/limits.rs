//! How much memory a filter may take. The limits are checked as it is allocated.
//!
//! A filter consists of table segments and many small blocks of overflow counters. A [`Budget`] sums
//! the allocations of an operation, and denies the one that would exceed a limit.

use std::cell::Cell;

use cuckoo::{Filter, HeapUsage};

use crate::failure::Failure;
use crate::host::Server;
use crate::host::allocator::{AllocationKind, AllocationPolicy, with_allocation_policy};
use crate::settings::{MAX_FILTER_SIZE, MIN_SIZE_LIMIT};

/// A smaller table or temporary allocation is always granted: the library's search queue is one.
const ALWAYS_GRANTED_BYTES: u64 = MIN_SIZE_LIMIT;
/// A server that is not near `maxmemory` has at least this much headroom.
const MIN_HEADROOM_BYTES: u64 = 64 << 10;
/// Covers the value's own allocation, and the empty partition that each of the 16 counter shards
/// can keep after a rejected add.
const OVERHEAD_BYTES: u64 = 1536;
/// A merge holds a copy of the destination, the merged filter, and a shrunk copy of that.
const FILTERS_PER_MERGE: u64 = 3;

#[derive(Clone, Copy)]
enum Limit {
    FilterSize,
    MaxMemory,
}

impl From<Limit> for Failure {
    fn from(limit: Limit) -> Self {
        match limit {
            Limit::FilterSize => Self::SizeLimit,
            Limit::MaxMemory => Self::MaxMemory,
        }
    }
}

/// Runs `action`, which creates, loads or copies a filter, with the limits in force for its size.
pub fn build_filter<E: Into<Failure>>(
    server: Server<'_>,
    action: impl FnOnce() -> Result<Filter, E>,
) -> Result<Filter, Failure> {
    Budget { is_rebuilding: true, ..Budget::new(server, 0) }.run(action)
}

/// Runs `action`, which merges filters into a new one, and then checks the size of that one.
pub fn build_merged_filter(
    server: Server<'_>,
    action: impl FnOnce() -> Result<Filter, Failure>,
) -> Result<Filter, Failure> {
    let budget =
        Budget { is_rebuilding: true, filter_count: FILTERS_PER_MERGE, ..Budget::new(server, 0) };
    let filter = budget.run(action)?;
    (filter.stats().memory_bytes <= MAX_FILTER_SIZE.get_value() || server.is_replaying())
        .ok_or(Failure::SizeLimit)?;
    check_retention(server, &filter, 0).map(|()| filter)
}

/// Runs `action`, which adds items to `filter`, with the limits in force for its total size.
#[inline(always)]
pub fn update_filter<T, E: Into<Failure>>(
    server: Server<'_>,
    filter: &mut Filter,
    action: impl FnOnce(&mut Filter) -> Result<T, E>,
) -> Result<T, Failure> {
    Budget::new(server, count_heap_bytes(filter)).run(|| action(filter))
}

#[inline(always)]
pub fn count_heap_bytes(filter: &Filter) -> u64 {
    let HeapUsage { table_bytes, counter_bytes, .. } = filter.get_heap_usage();
    table_bytes + counter_bytes
}

/// Fails if a key with `filter` and `additional_bytes` would be evicted for its size alone.
pub fn check_retention(
    server: Server<'_>,
    filter: &Filter,
    additional_bytes: u64,
) -> Result<(), Failure> {
    let bytes = count_heap_bytes(filter).saturating_add(additional_bytes);
    (server.is_replaying() || !server.must_evict(bytes)).ok_or(Failure::MaxMemory)
}

/// Fails if the limits do not permit a new allocation of `bytes`.
pub fn check_allocation(server: Server<'_>, bytes: u64) -> Result<(), Failure> {
    find_exceeded_limit(server, bytes).map_or(Ok(()), |limit| Err(limit.into()))
}

fn find_exceeded_limit(server: Server<'_>, bytes: u64) -> Option<Limit> {
    if bytes <= ALWAYS_GRANTED_BYTES || server.is_replaying() {
        None
    } else if bytes > MAX_FILTER_SIZE.get_value() {
        Some(Limit::FilterSize)
    } else {
        let headroom = server.get_memory_headroom();
        headroom.is_some_and(|headroom| bytes > headroom).then_some(Limit::MaxMemory)
    }
}

/// Tracks the memory of one filter during one operation.
///
/// The library allocates table segments as zeroed memory, and counter records as byte arrays. Its
/// other allocations are small, are temporary as a search queue is, or extend a loaded segment.
struct Budget<'a> {
    server: Server<'a>,
    /// Whether the filter is being created, loaded, copied or merged.
    is_rebuilding: bool,
    /// The number of filters of the permitted size that the operation may hold at once.
    filter_count: u64,
    /// The total size of the segments that the operation has allocated.
    new_table_bytes: Cell<u64>,
    /// The table, the counters and all temporary allocations.
    live_bytes: Cell<u64>,
    /// `maxmemory` is known to permit `live_bytes` up to this value. It is 0 until the first check.
    verified_bytes: Cell<u64>,
    exceeded_limit: Cell<Option<Limit>>,
    /// A batch retries for each item, and both a check and a failed attempt can be slow. So a
    /// denial holds for the rest of the operation.
    denies_segments: Cell<bool>,
    denies_counters: Cell<bool>,
}

impl<'a> Budget<'a> {
    #[inline(always)]
    fn new(server: Server<'a>, live_bytes: u64) -> Self {
        Self {
            server,
            is_rebuilding: false,
            filter_count: 1,
            new_table_bytes: Cell::new(0),
            live_bytes: Cell::new(live_bytes),
            verified_bytes: Cell::new(0),
            exceeded_limit: Cell::new(None),
            denies_segments: Cell::new(false),
            denies_counters: Cell::new(false),
        }
    }

    #[inline(always)]
    fn run<T, E: Into<Failure>>(
        &self,
        action: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, Failure> {
        with_allocation_policy(self, action).map_err(|error| {
            // The library reports a denied allocation as out of memory. This names the limit instead.
            match (error.into(), self.exceeded_limit.get()) {
                (Failure::OutOfMemory, Some(limit)) => limit.into(),
                (failure, _) => failure,
            }
        })
    }

    /// Returns the size of the filter after an allocation of `bytes`.
    fn predict_filter_bytes(&self, bytes: u64) -> u64 {
        self.live_bytes.get().saturating_add(bytes) / self.filter_count
    }

    fn check_segment(&self, bytes: u64) -> Option<Limit> {
        let (server, filter_bytes) = (self.server, self.predict_filter_bytes(bytes));
        if server.is_replaying() {
            None
        } else if filter_bytes + OVERHEAD_BYTES > MAX_FILTER_SIZE.get_value() {
            Some(Limit::FilterSize)
        } else {
            // A filter grows in small steps, so without the first test it would reach its eviction.
            let exceeds_maxmemory = filter_bytes > ALWAYS_GRANTED_BYTES
                && (server.must_evict(filter_bytes)
                    || server.get_memory_headroom().is_some_and(|headroom| bytes > headroom));
            exceeds_maxmemory.then_some(Limit::MaxMemory)
        }
    }

    fn check_counters(&self, bytes: u64) -> Option<Limit> {
        let filter_bytes = OVERHEAD_BYTES + self.predict_filter_bytes(bytes);
        // Rebuilt counters can have more unused capacity than those of a filter that reached the limit.
        let counter_bytes = self.live_bytes.get().saturating_sub(self.new_table_bytes.get());
        let margin_bytes = if self.is_rebuilding { counter_bytes / 8 } else { 0 };
        let limit = if filter_bytes - margin_bytes > MAX_FILTER_SIZE.get_value() {
            Limit::FilterSize
        } else if self.fits_maxmemory(filter_bytes, bytes) {
            return None;
        } else {
            Limit::MaxMemory
        };
        (!self.server.is_replaying()).then_some(limit)
    }

    /// Whether `maxmemory` permits an allocation of `bytes` that takes the filter to `filter_bytes`.
    fn fits_maxmemory(&self, filter_bytes: u64, bytes: u64) -> bool {
        let required_bytes = self.live_bytes.get() + bytes;
        if required_bytes <= self.verified_bytes.get() {
            return true;
        }
        // Reading the headroom is slow, and most commands allocate little.
        let is_first_check = self.verified_bytes.get() == 0;
        let remaining_bytes = if self.server.is_replaying() {
            Some(u64::MAX)
        } else if is_first_check && (self.server.can_evict() || !self.server.is_near_maxmemory()) {
            Some(MIN_HEADROOM_BYTES)
        } else {
            let charged_bytes = if self.server.can_evict() { filter_bytes } else { bytes };
            self.server.get_memory_headroom().unwrap_or(u64::MAX).checked_sub(charged_bytes)
        };
        // The server's allocator rounds sizes up, so check again after half of the remainder.
        remaining_bytes
            .inspect(|remaining| self.verified_bytes.set(required_bytes + remaining / 2))
            .is_some()
    }
}

impl AllocationPolicy for Budget<'_> {
    fn try_reserve(&self, kind: AllocationKind, bytes: u64) -> bool {
        let is_segment = kind == AllocationKind::Zeroed;
        let limit = match kind {
            AllocationKind::Zeroed if self.denies_segments.get() => return false,
            AllocationKind::Zeroed => self.check_segment(bytes),
            AllocationKind::ByteArray if self.denies_counters.get() => return false,
            AllocationKind::ByteArray => self.check_counters(bytes),
            AllocationKind::Other => find_exceeded_limit(self.server, bytes),
        };
        if limit.is_some() {
            self.exceeded_limit.set(limit);
            let denial = if is_segment { &self.denies_segments } else { &self.denies_counters };
            denial.set(true);
            return false;
        }
        if is_segment {
            self.new_table_bytes.update(|total_bytes| total_bytes.saturating_add(bytes));
        }
        self.live_bytes.update(|live_bytes| live_bytes.saturating_add(bytes));
        true
    }

    fn release(&self, bytes: u64) {
        self.live_bytes.update(|live_bytes| live_bytes.saturating_sub(bytes));
    }
}
