//! The part of a filter that does not depend on its storage.

use super::clock::HandleClock;
use crate::error::Error;
use crate::geometry::FilterParameters;
use crate::key::{Entry, EntrySpace, Key, KeyBatch, Keys};

pub struct FilterContext {
    pub parameters: FilterParameters,
    pub entry_space: EntrySpace,
    pub clock: HandleClock,
}

impl FilterContext {
    pub fn new(parameters: FilterParameters) -> Self {
        Self {
            parameters,
            entry_space: parameters.get_entry_space(),
            clock: HandleClock::default(),
        }
    }

    #[inline(always)]
    pub fn get_entry(&self, key: impl Key) -> Entry {
        self.entry_space.split_hash(self.parameters.hash_function.hash_key(&key))
    }

    #[inline(always)]
    pub fn get_batch<'a>(&'a self, keys: &'a impl Keys) -> KeyBatch<'a> {
        keys.as_batch(&self.parameters.hash_function)
    }

    #[inline(always)]
    pub fn require_removable(&self) -> Result<(), Error> {
        match self.parameters.ttl_ms {
            0 => Ok(()),
            ttl_ms => Err(Error::NotRemovable { ttl_ms }),
        }
    }

    /// Returns the current time, or 0 if the filter has no TTL.
    pub fn read_time_ms(&self) -> u64 {
        if self.parameters.is_expiring() { self.clock.read_time_ms() } else { 0 }
    }
}
