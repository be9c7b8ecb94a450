//! Running independent tasks on several threads.

use std::sync::Mutex;

use crate::error::AllocationError;
use crate::sys;

/// Calls `run` for each of `tasks` on up to `thread_count` threads, until a call fails. Each thread
/// passes its own scratch value to all of its calls.
pub fn run_tasks<T, Scratch: Default>(
    thread_count: usize,
    tasks: impl Iterator<Item = T> + Send,
    run: impl Fn(&mut Scratch, T) -> Result<(), AllocationError> + Sync,
) -> Result<(), AllocationError> {
    // A poisoned lock ends a thread's work, and `run_on_threads` then resumes the panic.
    let queue = Mutex::new(Ok(tasks));
    let take_task = || queue.lock().ok()?.as_mut().ok()?.next();
    sys::run_on_threads(thread_count, &|| {
        let mut scratch = Scratch::default();
        while let Some(task) = take_task() {
            if let Err(error) = run(&mut scratch, task)
                && let Ok(mut queue) = queue.lock()
            {
                *queue = Err(error);
            }
        }
    });
    queue.into_inner().expect("no thread panicked").map(drop)
}
