//! Timing the four operations of any filter.

use std::hint::black_box;
use std::time::Instant;

use crate::keys::Workload;

pub const OPERATIONS: &str = "add | present | absent | remove";

/// A filter under test. Each method returns how many of the keys got a yes.
pub trait Contender<K> {
    fn add_all(&mut self, keys: &[K]) -> usize;
    fn count_found(&self, keys: &[K]) -> usize;
    /// `None` if it cannot remove.
    fn remove_all(&mut self, keys: &[K]) -> Option<usize>;
    fn bytes(&self) -> usize;
}

pub fn nanoseconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64() * 1e9, result)
}

/// Enough rounds for the best of them to be steady.
pub fn rounds(keys: usize) -> usize {
    (1_500_000 / keys).clamp(if keys < 5_000_000 { 3 } else { 1 }, 200)
}

pub fn best_per_key<T>(keys: usize, mut work: impl FnMut() -> T) -> f64 {
    (0..rounds(keys)).map(|_| nanoseconds(&mut work).0).fold(f64::MAX, f64::min) / keys as f64
}

pub struct Profile {
    /// Nanoseconds a key for each of [`OPERATIONS`].
    pub times: [f64; 4],
    pub bits_per_key: f64,
    pub rate: f64,
    /// Keys that were refused, or lost.
    pub missing: usize,
}

pub fn profile<K, C: Contender<K>>(work: &Workload<K>, make: impl Fn() -> C) -> Profile {
    let mut best = Profile { times: [f64::INFINITY; 4], bits_per_key: 0.0, rate: 0.0, missing: 0 };
    for _ in 0..rounds(work.stored.len()) {
        let (add, (added, mut filter)) = nanoseconds(|| {
            let mut filter = make();
            (filter.add_all(&work.stored), filter)
        });
        let (present, found) = nanoseconds(|| filter.count_found(&work.present));
        let (absent, wrong) = nanoseconds(|| filter.count_found(&work.absent));
        let (len, probes) = (work.stored.len() as f64, work.absent.len() as f64);
        (best.bits_per_key, best.rate) = (filter.bytes() as f64 * 8.0 / len, wrong as f64 / probes);
        best.missing = (work.stored.len() - added).max(work.present.len() - found);
        let (remove, removed) = nanoseconds(|| filter.remove_all(&work.present));
        let remove = removed.map_or(f64::INFINITY, |_| remove);
        let times = [add / len, present / probes, absent / probes, remove / probes];
        best.times = std::array::from_fn(|step| best.times[step].min(times[step]));
    }
    best
}
