//! The part of a filter that does not depend on its storage.

use super::clock::HandleClock;
use super::marks::Marks;
use crate::error::Error;
use crate::geometry::FilterParameters;
use crate::key::{Entry, EntrySpace, Key, KeyBatch, Keys};
use crate::usage::Usage;

pub struct FilterContext {
    pub parameters: FilterParameters,
    pub entry_space: EntrySpace,
    pub clock: HandleClock,
    pub marks: Marks,
    /// Whether the filter neither grows nor expires. The write path then needs only this test.
    pub is_basic: bool,
}

impl FilterContext {
    pub fn new(parameters: FilterParameters, usage: &Usage) -> Self {
        let (clock, marks) = (HandleClock::new(usage), Marks::new(usage));
        if parameters.is_expiring() {
            clock.synchronize();
        }
        let is_basic = !parameters.is_growing() && !parameters.is_expiring();
        Self { parameters, entry_space: parameters.get_entry_space(), clock, marks, is_basic }
    }

    /// Returns the usage to save, with the latest observed time.
    pub fn get_usage(&self) -> Usage {
        Usage {
            clock: self.clock.saved_source,
            start_time_ms: self.clock.start_time_ms,
            time_ms: self.clock.get_observed_time_ms(),
            clock_lag_ms: if self.parameters.is_expiring() { self.clock.read_lag_ms() } else { 0 },
            ..self.marks.get_usage()
        }
    }

    /// Like [`Self::get_usage`], with the current time.
    pub fn read_usage(&self) -> Usage {
        self.read_time_ms();
        self.get_usage()
    }

    /// Returns the context of another handle with the same clock, and with `usage`.
    pub fn derive(&self, usage: &Usage) -> Self {
        let mut context = Self::new(self.parameters, usage);
        context.clock.follow(&self.clock);
        context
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
            0 if self.marks.forbids_removal() => Err(Error::UnsafeRemoval),
            0 => Ok(()),
            ttl_ms => Err(Error::NotRemovable { ttl_ms }),
        }
    }

    /// Returns the current time, or 0 if the filter has no TTL.
    pub fn read_time_ms(&self) -> u64 {
        if self.parameters.is_expiring() { self.clock.read_time_ms() } else { 0 }
    }
}
