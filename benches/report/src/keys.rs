//! The keys that are measured with.

use std::hash::BuildHasher;

/// Lookups and removals take at most this many keys.
const MAX_PROBES: usize = 2_000_000;

pub fn scramble(index: usize) -> u64 {
    foldhash::quality::FixedState::with_seed(1).hash_one(index)
}

pub struct Workload<K> {
    pub stored: Vec<K>,
    /// Distinct stored keys, in another order.
    pub present: Vec<K>,
    pub absent: Vec<K>,
}

impl<K> Workload<K> {
    /// `make` turns indexes into keys.
    fn new(len: usize, make: impl Fn(&mut dyn Iterator<Item = usize>) -> Vec<K>) -> Self {
        const PRIME: usize = 1_000_000_007;
        let probes = len.min(MAX_PROBES);
        Self {
            stored: make(&mut (0..len)),
            present: make(&mut (0..probes).map(|index| index * PRIME % len)),
            absent: make(&mut (len..len + probes)),
        }
    }
}

pub fn integers(len: usize) -> Workload<u64> {
    Workload::new(len, |indexes| indexes.map(scramble).collect())
}

/// Distinct texts of at least 4 bytes, side by side in memory that is never freed.
pub fn texts(len: usize, length_of: impl Fn(usize) -> usize) -> Workload<&'static str> {
    Workload::new(len, |indexes| {
        let (mut all, mut ends) = (String::new(), vec![0]);
        for index in indexes {
            all.extend((0..4).map(|digit| char::from((index >> (7 * digit)) as u8 & 127)));
            all.extend(std::iter::repeat_n('x', length_of(index) - 4));
            ends.push(all.len());
        }
        let all = all.leak();
        ends.windows(2).map(|pair| &all[pair[0]..pair[1]]).collect()
    })
}

/// A length from 8 to 40 that a branch predictor cannot learn.
pub fn mixed_length(index: usize) -> usize {
    8 + scramble(index) as usize % 33
}
