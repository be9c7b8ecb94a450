//! The sharded lock that the writers of a thread-safe filter hold. Lookups never take it.
//!
//! Inserts and removals hold it in shared mode. Snapshots and resizes hold it in exclusive mode.
//! Each thread uses one shard, so that writers do not contend for one cache line. A shard also
//! counts the slots that its writers filled and emptied, and the filter's total is the sum.
//!
//! `fork` waits for every [`SharedGuard`], but not for an [`ExclusiveGuard`], whose owner can be
//! blocked in I/O for any length of time. That owner therefore changes the filter only while it
//! also holds the guard from [`ExclusiveGuard::block_fork`].

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::fork::{ForkHandler, Registered};
use super::thread_lock::ThreadLock;
use super::{AtomicU64, Backoff, get_thread_id};
use crate::alloc;
use crate::error::Error;

// The fields of `Shard::state`, from the least significant bit.
const EXCLUSIVE: u64 = 1;
const FORKING: u64 = 2;
const ONE_WRITER: u64 = 4;
const WRITER_COUNT_MASK: u64 = !SLOT_COUNT_MASK - EXCLUSIVE - FORKING;
const SLOT_COUNT_SHIFT: u32 = 22;
const SLOT_COUNT_MASK: u64 = u64::MAX << SLOT_COUNT_SHIFT;

/// A shard fills at most this many slots before it reads the counts of the other shards again.
const MAX_UNCHECKED_INSERTS: u64 = 256;

/// Aligned to two cache lines, because processors prefetch them in pairs.
#[derive(Default)]
#[repr(align(128))]
struct Shard {
    /// Two flags, the number of writers, and a wrapping count of used slots.
    state: AtomicU64,
    /// The slot count up to which the filter's total is known to be under its limit.
    recheck_threshold: AtomicU64,
}

impl Shard {
    /// Registers a writer unless one of `blocking_flags` is set. Returns the previous state.
    #[inline(always)]
    fn try_lock(&self, blocking_flags: u64) -> Option<u64> {
        let add_writer = |state| (state & blocking_flags == 0).then_some(state + ONE_WRITER);
        let mut state = self.state.load(Relaxed);
        loop {
            match self.state.compare_exchange(state, add_writer(state)?, Acquire, Relaxed) {
                Ok(_) => return Some(state),
                Err(current_state) => state = current_state,
            }
        }
    }
}

struct LockState {
    /// The length is a power of two.
    shards: Box<[Shard]>,
    exclusive_lock: ThreadLock,
    save_lock: ThreadLock,
}

impl LockState {
    /// Sets `flag` in every shard, and waits for the writers in progress.
    fn drain_writers(&self, flag: u64) {
        for shard in &self.shards {
            shard.state.fetch_or(flag, Acquire);
        }
        for shard in &self.shards {
            Backoff::wait_until(|| shard.state.load(Acquire) & WRITER_COUNT_MASK == 0);
        }
    }

    fn admit_writers(&self, flags: u64) {
        for shard in &self.shards {
            // The limit may have changed, so the next writer must read the total again.
            shard.recheck_threshold.store(shard.state.load(Relaxed) & SLOT_COUNT_MASK, Relaxed);
            shard.state.fetch_and(!flags, Release);
        }
    }

    /// The sum can be negative, because a removal can be counted before its insert.
    fn sum_slot_counts(&self) -> i64 {
        let counts = self.shards.iter().map(|shard| shard.state.load(Relaxed) & SLOT_COUNT_MASK);
        counts.fold(0, u64::wrapping_add).cast_signed() >> SLOT_COUNT_SHIFT
    }

    fn get_used_slot_count(&self) -> u64 {
        self.sum_slot_counts().max(0).cast_unsigned()
    }

    #[inline(always)]
    fn lock_shard(&self, blocking_flags: u64) -> SharedGuard<'_> {
        let shard = &self.shards[get_thread_id() & self.shards.len().wrapping_sub(1)];
        let state = match shard.try_lock(blocking_flags) {
            Some(state) => state,
            None => self.exclusive_lock.wait_for(move || shard.try_lock(blocking_flags)),
        };
        SharedGuard { lock: self, shard, state, used_slot_delta: 0 }
    }
}

impl ForkHandler for LockState {
    fn prepare_fork(&self) {
        self.drain_writers(FORKING);
    }

    fn finish_fork(&self, is_child: bool) {
        let mut flags = FORKING;
        if is_child {
            self.save_lock.reset_after_fork();
            self.exclusive_lock.reset_after_fork();
            // A stream callback can call `fork` while its own thread holds the exclusive lock.
            if !self.exclusive_lock.is_owned_by_current_thread() {
                flags |= EXCLUSIVE;
            }
        }
        self.admit_writers(flags);
    }
}

pub struct WriterLock(Registered<LockState>);

impl WriterLock {
    /// Creates a lock with at most `max_shard_count` shards.
    pub fn new(max_shard_count: usize, used_slot_count: u64) -> Result<Self, Error> {
        let shard_count = 1 << max_shard_count.ilog2();
        let shards = alloc::collect_boxed(shard_count, std::iter::repeat_with(Shard::default))?;
        shards[0].state.store(used_slot_count << SLOT_COUNT_SHIFT, Relaxed);
        shards[0].recheck_threshold.store(used_slot_count << SLOT_COUNT_SHIFT, Relaxed);
        let [exclusive_lock, save_lock] = Default::default();
        Ok(Self(Registered::new(LockState { shards, exclusive_lock, save_lock })?))
    }

    pub fn get_heap_bytes(&self) -> usize {
        Registered::<LockState>::HEAP_BYTES + size_of_val(&*self.0.shards)
    }

    /// The result is exact unless a write is in progress.
    pub fn get_used_slot_count(&self) -> u64 {
        self.0.get_used_slot_count()
    }

    #[inline(always)]
    pub fn lock_shared(&self) -> SharedGuard<'_> {
        self.0.lock_shard(EXCLUSIVE | FORKING)
    }

    /// Waits for the writers in progress, and blocks new ones until the result is dropped.
    pub fn lock_exclusive(&self) -> ExclusiveGuard<'_> {
        self.0.exclusive_lock.acquire();
        self.0.drain_writers(EXCLUSIVE);
        ExclusiveGuard(&self.0)
    }

    /// Blocks other saves, but not writers, until the result is dropped.
    pub fn lock_saves(&self) -> impl Sized {
        self.0.save_lock.lock()
    }
}

/// Guard that permits inserts and removals concurrently with other writers. The table is not
/// resized, and the process does not fork, while the guard exists.
pub struct SharedGuard<'a> {
    lock: &'a LockState,
    shard: &'a Shard,
    /// The state of the shard when it was locked.
    state: u64,
    /// Added to the count of used slots when the guard is dropped.
    pub used_slot_delta: i64,
}

impl SharedGuard<'_> {
    /// The result excludes the changes of all writers in progress, except for this one.
    pub fn get_used_slot_count(&self) -> u64 {
        (self.lock.sum_slot_counts() + self.used_slot_delta).max(0).cast_unsigned()
    }

    /// Overwrites the count. The caller must hold the exclusive lock.
    pub fn set_used_slot_count(&mut self, count: u64) {
        self.used_slot_delta = count.cast_signed() - self.lock.sum_slot_counts();
    }

    /// Whether the count of used slots had reached `limit` when the guard was created. Other shards
    /// are read only occasionally, so with concurrent writers the result can lag.
    #[inline(always)]
    pub fn has_reached(&self, limit: u64) -> bool {
        let (shard, shard_count) = (self.shard, self.state & SLOT_COUNT_MASK);
        if shard.recheck_threshold.load(Relaxed).wrapping_sub(shard_count).cast_signed() > 0 {
            return false;
        }
        let remaining = limit.saturating_sub(self.lock.get_used_slot_count());
        let unchecked_inserts = remaining.min(MAX_UNCHECKED_INSERTS) << SLOT_COUNT_SHIFT;
        shard.recheck_threshold.store(shard_count.wrapping_add(unchecked_inserts), Relaxed);
        remaining == 0
    }
}

impl Drop for SharedGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let delta = (self.used_slot_delta << SLOT_COUNT_SHIFT).cast_unsigned();
        self.shard.state.fetch_add(delta.wrapping_sub(ONE_WRITER), Release);
    }
}

/// Guard that excludes all other writers. Lookups continue.
pub struct ExclusiveGuard<'a>(&'a LockState);

impl<'a> ExclusiveGuard<'a> {
    /// Returns the guard that this thread must hold while it changes the filter.
    pub fn block_fork(&self) -> SharedGuard<'a> {
        let guard = self.0.lock_shard(FORKING);
        // This makes `has_reached` exact.
        guard.shard.recheck_threshold.store(guard.state & SLOT_COUNT_MASK, Relaxed);
        guard
    }
}

impl Drop for ExclusiveGuard<'_> {
    fn drop(&mut self) {
        self.0.admit_writers(EXCLUSIVE);
        self.0.exclusive_lock.release();
    }
}

#[cfg(test)]
#[cfg(not(loom))]
mod tests;
