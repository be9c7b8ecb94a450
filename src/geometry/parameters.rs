//! The parameters that are fixed when a filter is created, and the sizes that follow from them.

use crate::error::Error;
use crate::key::{EntrySpace, HashFunction};

/// A table at `fold` has `1 / 2^fold` of the virtual buckets, and `fold` more bits in each tag.
#[derive(Clone, Copy, PartialEq)]
pub struct FilterParameters {
    pub capacity: u64,
    pub max_capacity: u64,
    pub load_factor: f64,
    pub hash_function: HashFunction,
    /// The lifetime of a key, or 0 if keys do not expire.
    pub ttl_ms: u64,
    /// The number of buckets at full size. It is always even.
    pub virtual_bucket_count: u32,
    pub fingerprint_bits: u32,
    pub bucket_size: u32,
    /// The fold of the initial table.
    pub max_fold: u32,
    pub semi_sorted: bool,
}

impl FilterParameters {
    pub fn get_entry_space(&self) -> EntrySpace {
        EntrySpace {
            virtual_bucket_count: self.virtual_bucket_count,
            max_fingerprint: u32::MAX >> (32 - self.fingerprint_bits),
        }
    }

    pub fn get_bucket_count(&self, fold: u32) -> u32 {
        self.virtual_bucket_count.div_ceil(1 << fold)
    }

    pub fn get_slot_count(&self, fold: u32) -> u64 {
        u64::from(self.get_bucket_count(fold)) * u64::from(self.bucket_size)
    }

    /// Returns the width of a slot in a decoded bucket.
    pub fn get_slot_bits(&self, fold: u32) -> u32 {
        self.get_stamp_bits() + self.fingerprint_bits + fold
    }

    /// Returns the width of an encoded bucket.
    pub fn get_bucket_bits(&self, fold: u32) -> u32 {
        (self.get_slot_bits(fold) - u32::from(self.semi_sorted)) * self.bucket_size
    }

    /// The size includes two words of padding, so that a load of the last bucket is in bounds.
    pub fn get_table_bytes(&self, fold: u32) -> u64 {
        let bits = u64::from(self.get_bucket_count(fold)) * u64::from(self.get_bucket_bits(fold));
        (bits.div_ceil(64) + 2) * 8
    }

    /// Returns the exclusive upper bound of [`Addressing::get_entry_id`](super::Addressing).
    pub fn get_entry_id_limit(&self) -> u64 {
        u64::from(self.virtual_bucket_count / 2) << self.fingerprint_bits
    }

    pub fn get_entry_id_bits(&self) -> u32 {
        (self.get_entry_id_limit() - 1).bit_width()
    }

    pub fn get_false_positive_rate(&self, entry_count: u64) -> f64 {
        let bucket_count = self.virtual_bucket_count.into();
        compute_false_positive_rate(entry_count, bucket_count, self.fingerprint_bits).min(1.0)
    }

    pub fn get_max_false_positive_rate(&self) -> f64 {
        self.get_false_positive_rate(self.get_max_live_capacity())
    }

    /// Checks that both filters map each key to the same entry.
    pub fn check_compatible(&self, source: &Self) -> Result<(), Error> {
        let keys = [self, source].map(|it| it.hash_function.get_key());
        let [target, other] = keys.map(|key| u64::from(key.is_some()));
        if self.hash_function != source.hash_function {
            return Err(match keys {
                [None, None] => Error::Incompatible { field: "seed", target: 0, other: 0 },
                [Some(_), Some(_)] => {
                    Error::Incompatible { field: "hash_key", target: 0, other: 0 }
                }
                _ => Error::Incompatible { field: "keyed_hash", target, other },
            });
        }
        let get_settings = |parameters: &Self| {
            [
                ("ttl_ms", parameters.ttl_ms),
                ("bucket_size", parameters.bucket_size.into()),
                ("fingerprint_bits", parameters.fingerprint_bits.into()),
                (
                    "slots at full size (set by capacity or max_capacity, and load_factor)",
                    parameters.get_slot_count(0),
                ),
            ]
        };
        match get_settings(self).into_iter().zip(get_settings(source)).find(|(a, b)| a != b) {
            Some(((field, target), (_, other))) => {
                Err(Error::Incompatible { field, target, other })
            }
            None => Ok(()),
        }
    }
}

pub fn get_fingerprint_count(fingerprint_bits: u32) -> f64 {
    ((1u64 << fingerprint_bits) - 1) as f64
}

pub fn compute_false_positive_rate(
    key_count: u64,
    bucket_count: u64,
    fingerprint_bits: u32,
) -> f64 {
    // In the largest tables, the bucket index and the fingerprint share bits of the hash.
    let overlap = bucket_count as f64 / (1u64 << 32) as f64;
    2.0 * key_count as f64 / (bucket_count as f64 * get_fingerprint_count(fingerprint_bits))
        * (1.0 + overlap * overlap / 8.0)
}
