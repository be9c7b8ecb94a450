//! Benchmark keys.

use std::hash::BuildHasher;

/// Lookups and removals take at most this many keys.
const MAX_PROBE_COUNT: usize = 2_000_000;

pub fn hash_index(index: usize) -> u64 {
    foldhash::quality::FixedState::with_seed(1).hash_one(index)
}

pub struct Workload<K> {
    pub stored: Vec<K>,
    /// Distinct stored keys, in another order.
    pub present: Vec<K>,
    pub absent: Vec<K>,
}

impl<K> Workload<K> {
    /// `create` turns indexes into keys.
    fn new(len: usize, create: impl Fn(&mut dyn Iterator<Item = usize>) -> Vec<K>) -> Self {
        const PRIME: usize = 1_000_000_007;
        let probe_count = len.min(MAX_PROBE_COUNT);
        Self {
            stored: create(&mut (0..len)),
            present: create(&mut (0..probe_count).map(|index| index * PRIME % len)),
            absent: create(&mut (len..len + probe_count)),
        }
    }
}

pub fn generate_integers(len: usize) -> Workload<u64> {
    Workload::new(len, |indexes| indexes.map(hash_index).collect())
}

/// Returns distinct strings of at least 4 bytes, contiguous in memory that is never freed.
pub fn generate_texts(len: usize, get_length: impl Fn(usize) -> usize) -> Workload<&'static str> {
    Workload::new(len, |indexes| {
        let (mut buffer, mut ends) = (String::new(), vec![0]);
        for index in indexes {
            buffer.extend((0..4).map(|digit| char::from((index >> (7 * digit)) as u8 & 127)));
            buffer.extend(std::iter::repeat_n('x', get_length(index) - 4));
            ends.push(buffer.len());
        }
        let buffer = buffer.leak();
        ends.windows(2).map(|pair| &buffer[pair[0]..pair[1]]).collect()
    })
}

/// Returns a length from 8 to 40 that a branch predictor cannot learn.
pub fn get_random_length(index: usize) -> usize {
    8 + hash_index(index) as usize % 33
}
