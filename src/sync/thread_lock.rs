//! A mutex that records its owning thread, so that the child of a `fork` can release it.

use std::mem::DropGuard;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{AtomicUsize, Backoff, get_thread_id};

/// How long a thread defers to earlier waiters. It is bounded because more can always arrive.
const MAX_FAIRNESS_ITERATIONS: u32 = 200;

#[derive(Default)]
pub struct ThreadLock {
    /// The id of the owning thread, or 0.
    owner_thread_id: AtomicUsize,
    waiter_count: AtomicUsize,
}

impl ThreadLock {
    #[cfg(not(loom))]
    pub const fn new() -> Self {
        Self { owner_thread_id: AtomicUsize::new(0), waiter_count: AtomicUsize::new(0) }
    }

    /// Takes the lock until the result is dropped.
    pub fn lock(&self) -> impl Sized {
        self.acquire();
        DropGuard::new(self, Self::release)
    }

    pub fn acquire(&self) {
        let mut backoff = Backoff::default();
        while self.has_waiters() && backoff.iteration_count < MAX_FAIRNESS_ITERATIONS {
            backoff.wait();
        }
        let thread_id = get_thread_id();
        let try_acquire =
            || self.owner_thread_id.compare_exchange(0, thread_id, Acquire, Relaxed).ok();
        try_acquire().unwrap_or_else(|| self.wait_for(try_acquire));
    }

    pub fn release(&self) {
        self.owner_thread_id.store(0, Release);
    }

    /// Repeats `attempt` until it succeeds. Meanwhile, [`Self::acquire`] defers to this thread.
    #[cold]
    pub fn wait_for<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> T {
        self.waiter_count.fetch_add(1, Relaxed);
        let mut backoff = Backoff::default();
        loop {
            backoff.wait();
            if let Some(result) = attempt() {
                self.waiter_count.fetch_sub(1, Relaxed);
                return result;
            }
        }
    }

    pub fn has_waiters(&self) -> bool {
        self.waiter_count.load(Relaxed) > 0
    }

    pub fn is_owned_by_current_thread(&self) -> bool {
        self.owner_thread_id.load(Relaxed) == get_thread_id()
    }

    /// In the child of a `fork`, forgets the threads that exist only in the parent.
    pub fn reset_after_fork(&self) {
        self.waiter_count.store(0, Relaxed);
        if !self.is_owned_by_current_thread() {
            self.release();
        }
    }
}
