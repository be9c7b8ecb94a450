//! A mutex for short critical sections, which the child of a `fork` can take over.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::mem::DropGuard;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::fork::get_fork_generation;
use super::{AtomicUsize, Backoff, is_fault_injected};

/// A thread that calls [`Self::write`] must block `fork` meanwhile. One that calls [`Self::read`]
/// need not, because the child ignores a lock that was taken in its parent.
pub struct SpinMutex<T> {
    /// The fork generation of the process that holds the lock, or 0.
    holder_generation: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: `&mut T` exists only under the lock, and `&T` only under the lock or without writers.
unsafe impl<T: Send + Sync> Sync for SpinMutex<T> {}

/// A panic under the lock releases it. Only a bug in this library can cause one.
impl<T> std::panic::RefUnwindSafe for SpinMutex<T> {}

impl<T> SpinMutex<T> {
    pub fn new(value: T) -> Self {
        Self { holder_generation: AtomicUsize::new(0), value: UnsafeCell::new(value) }
    }

    #[inline(always)]
    fn lock(&self) -> impl Sized {
        let generation = get_fork_generation();
        Backoff::wait_until(|| {
            let holder = self.holder_generation.load(Relaxed);
            is_fault_injected("counter_lock")
                || holder != generation
                    && self
                        .holder_generation
                        .compare_exchange(holder, generation, Acquire, Relaxed)
                        .is_ok()
        });
        DropGuard::new(self, |mutex| mutex.holder_generation.store(0, Release))
    }

    #[inline(always)]
    pub fn write<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        let _guard = self.lock();
        // SAFETY: the lock excludes `read` and `write`, and `get_unlocked` requires that none runs.
        action(unsafe { &mut *self.value.get() })
    }

    pub fn read<R>(&self, action: impl FnOnce(&T) -> R) -> R {
        let _guard = self.lock();
        // SAFETY: the lock excludes `write`.
        action(unsafe { &*self.value.get() })
    }

    /// # Safety
    /// No thread may call [`Self::write`] while the result is in use.
    pub unsafe fn get_unlocked(&self) -> &T {
        // SAFETY: the caller excludes `write`.
        unsafe { &*self.value.get() }
    }
}
