//! Scoped threads. Those of the standard library abort the process when an allocation fails.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use arrayvec::ArrayVec;

use super::platform::NativeThread;

const MAX_THREAD_COUNT: usize = 16;

struct Job<'a> {
    work: &'a (dyn Fn() + Sync),
    panic_payload: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Job<'_> {
    fn run(&self) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(self.work))
            && let Ok(mut first_payload) = self.panic_payload.lock()
        {
            first_payload.get_or_insert(payload);
        }
    }
}

/// Calls `work` on this thread and on up to `thread_count - 1` new ones, and joins them. It uses
/// fewer threads if the system refuses one. A panic in any thread resumes in this one.
pub fn run_on_threads(thread_count: usize, work: &(dyn Fn() + Sync)) {
    let job = Job { work, panic_payload: Mutex::new(None) };
    let run_job = || job.run();
    let threads: ArrayVec<_, MAX_THREAD_COUNT> = (1..thread_count.min(MAX_THREAD_COUNT))
        // SAFETY: `threads` is dropped below, or else by unwinding.
        .map_while(|_| unsafe { NativeThread::try_spawn(&run_job) })
        .collect();
    job.run();
    drop(threads);
    if let Ok(Some(payload)) = job.panic_payload.into_inner() {
        resume_unwind(payload);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn each_thread_runs_once_up_to_the_limit() {
        for (thread_count, expected) in [(0, 1), (1, 1), (3, 3), (usize::MAX, MAX_THREAD_COUNT)] {
            let call_count = AtomicUsize::new(0);
            run_on_threads(thread_count, &|| _ = call_count.fetch_add(1, Relaxed));
            assert_eq!(call_count.into_inner(), expected);
        }
    }

    #[test]
    #[should_panic(expected = "in a new thread")]
    fn a_panic_resumes_in_the_calling_thread() {
        let caller = std::thread::current().id();
        run_on_threads(2, &|| {
            // Unlike `panic!`, this prints nothing, which the test runner could not capture here.
            if std::thread::current().id() != caller {
                resume_unwind(Box::new("in a new thread"));
            }
        });
    }
}
