//! Timing the four operations of any filter.

use std::hint::black_box;
use std::time::Instant;

use crate::keys::Workload;

pub const OPERATIONS: &str = "add | present | absent | remove";

/// A filter under test. Each method returns the number of keys for which it succeeded.
pub trait Subject<K> {
    fn add_all(&mut self, keys: &[K]) -> usize;
    fn count_found(&self, keys: &[K]) -> usize;
    /// Returns `None` if the filter does not support removal.
    fn remove_all(&mut self, keys: &[K]) -> Option<usize>;
    fn get_memory_bytes(&self) -> usize;
}

pub fn measure_ns<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64() * 1e9, result)
}

/// Returns enough rounds for the minimum time to be stable.
pub fn get_round_count(key_count: usize) -> usize {
    (1_500_000 / key_count).clamp(if key_count < 5_000_000 { 3 } else { 1 }, 200)
}

pub fn measure_best_ns_per_key<T>(key_count: usize, mut work: impl FnMut() -> T) -> f64 {
    (0..get_round_count(key_count)).map(|_| measure_ns(&mut work).0).fold(f64::MAX, f64::min)
        / key_count as f64
}

pub struct Profile {
    /// Nanoseconds per key for each of [`OPERATIONS`].
    pub times: [f64; 4],
    pub bits_per_key: f64,
    pub rate: f64,
    /// The number of keys that were rejected or lost.
    pub missing: usize,
}

pub fn measure_profile<K, C: Subject<K>>(
    workload: &Workload<K>,
    create: impl Fn() -> C,
) -> Profile {
    let mut best = Profile { times: [f64::INFINITY; 4], bits_per_key: 0.0, rate: 0.0, missing: 0 };
    for _ in 0..get_round_count(workload.stored.len()) {
        let (add, (added, mut filter)) = measure_ns(|| {
            let mut filter = create();
            (filter.add_all(&workload.stored), filter)
        });
        let (present, found) = measure_ns(|| filter.count_found(&workload.present));
        let (absent, false_positive_count) = measure_ns(|| filter.count_found(&workload.absent));
        let (len, probe_count) = (workload.stored.len() as f64, workload.absent.len() as f64);
        (best.bits_per_key, best.rate) = (
            filter.get_memory_bytes() as f64 * 8.0 / len,
            false_positive_count as f64 / probe_count,
        );
        best.missing = (workload.stored.len() - added).max(workload.present.len() - found);
        let (remove, removed) = measure_ns(|| filter.remove_all(&workload.present));
        let remove = removed.map_or(f64::INFINITY, |_| remove);
        let times = [add / len, present / probe_count, absent / probe_count, remove / probe_count];
        best.times = std::array::from_fn(|operation| best.times[operation].min(times[operation]));
    }
    best
}
