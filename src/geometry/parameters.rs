//! The parameters that are fixed when a filter is created, and the sizes that follow from them.

use std::cmp::Ordering;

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
    /// The number of buckets at fold 0. It is always even.
    pub virtual_bucket_count: u32,
    pub fingerprint_bits: u32,
    pub bucket_size: u32,
    /// The fold of the initial table.
    pub max_fold: u32,
    /// The fold of the final table. It is above 0 only for rates that no fingerprint reaches alone.
    pub min_fold: u32,
    pub semi_sorted: bool,
}

/// The widest slot and the widest bucket that are processed as one integer.
const MAX_PACKED_SLOT_BITS: u32 = 32;
const MAX_PACKED_BUCKET_BITS: u32 = 128;

/// Whether slots are too wide for a bucket to be one integer. Such buckets are never semi-sorted.
pub const fn has_wide_slots(slot_bits: u32, bucket_size: u32) -> bool {
    slot_bits > MAX_PACKED_SLOT_BITS || slot_bits * bucket_size > MAX_PACKED_BUCKET_BITS
}

/// The size of a table. Each of the first `split_index` buckets at `fold` has been replaced by two
/// buckets at the next lower fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableSize {
    pub fold: u32,
    pub split_index: u32,
}

impl TableSize {
    pub fn unsplit(fold: u32) -> Self {
        Self { fold, split_index: 0 }
    }
}

impl Ord for TableSize {
    fn cmp(&self, other: &Self) -> Ordering {
        other.fold.cmp(&self.fold).then(self.split_index.cmp(&other.split_index))
    }
}

impl PartialOrd for TableSize {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FilterParameters {
    pub fn get_entry_space(&self) -> EntrySpace {
        EntrySpace {
            virtual_bucket_count: self.virtual_bucket_count,
            max_fingerprint: u32::MAX >> (32 - self.fingerprint_bits),
        }
    }

    /// Whether the table has more than one size.
    #[inline(always)]
    pub fn is_growing(&self) -> bool {
        self.max_fold != self.min_fold
    }

    pub fn get_final_size(&self) -> TableSize {
        TableSize::unsplit(self.min_fold)
    }

    pub fn get_bucket_count(&self, TableSize { fold, split_index }: TableSize) -> u32 {
        self.virtual_bucket_count.div_ceil(1 << fold) + split_index
    }

    pub fn get_slot_count(&self, size: TableSize) -> u64 {
        u64::from(self.get_bucket_count(size)) * u64::from(self.bucket_size)
    }

    /// Returns the width of a slot in a decoded bucket.
    pub fn get_slot_bits(&self, fold: u32) -> u32 {
        self.get_stamp_bits() + self.fingerprint_bits + fold
    }

    /// Returns the width of an encoded bucket.
    pub fn get_bucket_bits(&self, fold: u32) -> u32 {
        let slot_bits = self.get_slot_bits(fold);
        let is_semi_sorted = self.semi_sorted && !has_wide_slots(slot_bits, self.bucket_size);
        (slot_bits - u32::from(is_semi_sorted)) * self.bucket_size
    }

    /// Returns the size of the serialized table.
    pub fn get_table_bytes(&self, size: TableSize) -> u64 {
        let split_count = 2 * u64::from(size.split_index);
        let unsplit_count = u64::from(self.get_bucket_count(size)) - split_count;
        get_padded_bytes(
            split_count * u64::from(self.get_bucket_bits(size.fold.saturating_sub(1)))
                + unsplit_count * u64::from(self.get_bucket_bits(size.fold)),
        )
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
                    parameters.get_slot_count(TableSize::unsplit(0)),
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

/// Returns whole words for `bit_count` bits, and two more so that a load of the last bucket is in bounds.
pub fn get_padded_bytes(bit_count: u64) -> u64 {
    (bit_count.div_ceil(64) + 2) * 8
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
