//! Exponential backoff.

/// Waits longer on each call: it spins, then yields, and then sleeps for up to a millisecond.
#[derive(Default)]
pub struct Backoff {
    pub iteration_count: u32,
}

impl Backoff {
    #[inline(always)]
    #[cfg_attr(false, mutants::skip)] // Changes only the duration of a wait.
    pub fn wait(&mut self) {
        pause_thread(self.iteration_count);
        self.iteration_count = self.iteration_count.saturating_add(1);
    }

    #[inline(always)]
    pub fn wait_until(mut is_done: impl FnMut() -> bool) {
        let mut backoff = Self::default();
        while !is_done() {
            backoff.wait();
        }
    }
}

#[cold]
#[cfg_attr(false, mutants::skip)] // Changes only the duration of a wait.
fn pause_thread(iteration: u32) {
    std::cfg_select! {
        loom => {
            let _ = iteration;
            loom::thread::yield_now();
        }
        _ => match iteration {
            0..6 => (0..1 << iteration).for_each(|_| std::hint::spin_loop()),
            6..64 => crate::sys::yield_thread(),
            _ => crate::sys::sleep_microseconds(iteration.min(1000)),
        },
    }
}
