//! This filter and the others, behind one trait.

use std::hash::{BuildHasher, Hash, Hasher};

use cuckoo::{Filter, Key, Options, Storage, SyncFilter};
use foldhash::fast::{FixedState, FoldHasher};
use scalable_cuckoo_filter::{ScalableCuckooFilter, ScalableCuckooFilterBuilder};

use crate::timing::Subject;

pub const FALSE_POSITIVE_RATE: f64 = 0.001;
/// The batch size that selects the single-key methods.
pub const SINGLE_KEY: usize = 0;
pub const BATCH_SIZE: usize = 4096;

pub fn create_options(len: usize) -> Options {
    Options { capacity: len as u64, ..Options::default() }
}

pub fn count_matches<K>(keys: &[K], mut predicate: impl FnMut(&K) -> bool) -> usize {
    keys.iter().filter(|key| predicate(key)).count()
}

pub struct CuckooSubject<F> {
    pub filter: F,
    pub batch_size: usize,
}

pub fn create_cuckoo_subject(options: &Options, batch_size: usize) -> CuckooSubject<Filter> {
    CuckooSubject { filter: Filter::with_options(options).unwrap(), batch_size }
}

pub fn create_shared_subject(options: &Options, batch_size: usize) -> CuckooSubject<SyncFilter> {
    CuckooSubject {
        filter: create_cuckoo_subject(options, batch_size).filter.into_sync().unwrap(),
        batch_size,
    }
}

pub fn count_found<K: Key>(filter: &Filter<impl Storage>, keys: &[K], batch_size: usize) -> usize {
    if batch_size == SINGLE_KEY {
        return count_matches(keys, |key| filter.contains(key));
    }
    let mut found = vec![false; keys.len()];
    keys.chunks(batch_size)
        .zip(found.chunks_mut(batch_size))
        .for_each(|(keys, found)| filter.contains_many(keys, found));
    found
        .chunks(255)
        .map(|chunk| usize::from(chunk.iter().map(|&is_true| u8::from(is_true)).sum::<u8>()))
        .sum()
}

macro_rules! impl_cuckoo_subjects {
    ($($filter:ty),*) => {$(
        impl<K: Key> Subject<K> for CuckooSubject<$filter> {
            fn add_all(&mut self, keys: &[K]) -> usize {
                if self.batch_size == SINGLE_KEY {
                    return count_matches(keys, |key| self.filter.add(key).is_ok());
                }
                let initial_len = self.filter.len();
                keys.chunks(self.batch_size).for_each(|keys| _ = self.filter.add_many(keys, None));
                (self.filter.len() - initial_len) as usize
            }

            fn count_found(&self, keys: &[K]) -> usize {
                count_found(&self.filter, keys, self.batch_size)
            }

            fn remove_all(&mut self, keys: &[K]) -> Option<usize> {
                Some(match self.batch_size {
                    SINGLE_KEY => count_matches(keys, |key| self.filter.remove(key)),
                    batch_size => keys.chunks(batch_size).map(|keys| self.filter.remove_many(keys, None)).sum(),
                })
            }

            fn get_memory_bytes(&self) -> usize {
                self.filter.stats().memory_bytes as usize
            }
        }
    )*};
}
impl_cuckoo_subjects!(Filter, SyncFilter);

/// `foldhash` with the `Default` that some of the other filters require.
#[derive(Clone)]
pub struct FastHasher(FoldHasher<'static>);

impl Default for FastHasher {
    #[inline]
    fn default() -> Self {
        Self(FixedState::default().build_hasher())
    }
}

impl Hasher for FastHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline]
    fn write_u8(&mut self, value: u8) {
        self.0.write_u8(value);
    }

    #[inline]
    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.finish()
    }
}

macro_rules! impl_peer_subject {
    ($type:ty, |$filter:ident, $key:ident| $add:expr, $remove:expr, $bytes:expr) => {
        impl<K: Hash> Subject<K> for $type {
            fn add_all(&mut self, keys: &[K]) -> usize {
                let $filter = self;
                count_matches(keys, |$key| $add)
            }

            fn count_found(&self, keys: &[K]) -> usize {
                count_matches(keys, |key| self.contains(key))
            }

            #[allow(unused_variables, reason = "a Bloom filter cannot remove")]
            fn remove_all(&mut self, keys: &[K]) -> Option<usize> {
                let $filter = self;
                keys.iter().map(|$key| $remove.map(|is_true: bool| usize::from(is_true))).sum()
            }

            fn get_memory_bytes(&self) -> usize {
                let $filter = self;
                $bytes
            }
        }
    };
}

type CuckoofilterPeer = cuckoofilter::CuckooFilter<FastHasher>;
type QuotientFilter = qfilter::Filter<Box<[u8]>, FixedState>;
type ScalableFilter<K> = ScalableCuckooFilter<K, FastHasher>;
type BloomFilter = fastbloom::BloomFilter<FixedState>;

impl_peer_subject!(
    CuckoofilterPeer,
    |f, key| f.add(key).is_ok(),
    Some(f.delete(key)),
    f.memory_usage()
);
impl_peer_subject!(
    QuotientFilter,
    |f, key| f.insert_duplicated(key).is_ok(),
    Some(f.remove(key)),
    f.memory_usage()
);
impl_peer_subject!(
    ScalableFilter<K>,
    |f, key| (f.insert(key), true).1,
    Some(f.remove(key)),
    f.bits() as usize / 8
);
impl_peer_subject!(BloomFilter, |f, key| (f.insert(key), true).1, None, f.num_bits() / 8);

pub fn create_cuckoofilter(len: usize) -> CuckoofilterPeer {
    CuckoofilterPeer::with_capacity(len)
}

pub fn create_quotient_filter(len: usize) -> QuotientFilter {
    QuotientFilter::new_with_hasher(len as u64, FALSE_POSITIVE_RATE, FixedState::default()).unwrap()
}

pub fn create_scalable_filter<K: Hash>(len: usize) -> ScalableFilter<K> {
    let builder = ScalableCuckooFilterBuilder::new().hasher(FastHasher::default());
    builder.initial_capacity(len).false_positive_probability(FALSE_POSITIVE_RATE).finish()
}

pub fn create_bloom_filter(len: usize, rate: f64) -> BloomFilter {
    fastbloom::BloomFilter::with_false_pos(rate).hasher(FixedState::default()).expected_items(len)
}
