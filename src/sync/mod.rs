//! Atomics and locks. Under `cfg(loom)`, the model checker's atomics replace the standard ones.
//!
//! The locks are written here because the standard ones cannot be reset in the child of a `fork`.

mod backoff;
mod fork;
#[cfg(loom)]
mod loom_once_lock;
mod spin_mutex;
mod tasks;
mod thread_lock;
mod writer_lock;

pub use backoff::Backoff;
pub use spin_mutex::SpinMutex;
pub use tasks::run_tasks;
pub use writer_lock::{ExclusiveGuard, SharedGuard, WriterLock};

std::cfg_select! {
    loom => {
        pub use loom_once_lock::OnceLock;
        pub use loom::sync::atomic::{AtomicU64, AtomicUsize, fence};

        fn get_thread_id() -> usize {
            1
        }

        /// Whether `scripts/check-loom` has disabled the check called `name`, to confirm that a
        /// model fails without it.
        pub fn is_fault_injected(name: &str) -> bool {
            static INJECTED_FAULT: std::sync::LazyLock<Option<String>> =
                std::sync::LazyLock::new(|| std::env::var("CUCKOO_INJECTED_FAULT").ok());
            INJECTED_FAULT.as_deref() == Some(name)
        }
    }
    _ => {
        pub use std::sync::OnceLock;
        pub use std::sync::atomic::{AtomicU64, AtomicUsize, fence};

        /// Returns a nonzero number that is unique to this thread. Numbers are consecutive.
        #[inline]
        fn get_thread_id() -> usize {
            use std::cell::Cell;

            static NEXT_ID: AtomicUsize = AtomicUsize::new(1);
            thread_local!(static THREAD_ID: Cell<usize> = const { Cell::new(0) });
            THREAD_ID.with(|id| {
                if id.get() == 0 {
                    id.set(NEXT_ID.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
                }
                id.get()
            })
        }

        /// Faults can be injected only under the model checker.
        #[inline(always)]
        pub const fn is_fault_injected(_name: &str) -> bool {
            false
        }
    }
}
