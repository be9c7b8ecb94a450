//! The operations on one entry.

use crate::key::Entry;
use crate::memory::TableMemory;
use crate::table::bucket_pair::{BucketPair, DuplicateRule, InsertOutcome};
use crate::table::dispatch::{Build, Builds, Operation, run};
use crate::table::locator::Locator;
use crate::table::view::{TableMut, TableRef};

/// These methods are not for an expiring table, which has `find_stamp` instead.
impl<M: TableMemory> TableRef<'_, M> {
    #[inline(always)]
    pub fn contains(self, entry: Entry) -> bool {
        run!(self, Contains(entry), fn(Contains) -> bool)
    }

    /// Returns the number of slots that hold `entry`.
    #[inline(never)]
    pub fn count_copies(self, entry: Entry) -> u32 {
        run!(self, CountCopies(entry), fn(CountCopies) -> u32)
    }

    /// Whether every slot of both buckets of `entry` holds a copy of it.
    pub fn fills_its_buckets(self, entry: Entry) -> bool {
        let [first, second] = self.get_addressing().locate(entry);
        let bucket_count = if first.bucket_index == second.bucket_index { 1 } else { 2 };
        self.count_copies(entry) == bucket_count * self.geometry.layout.swar.slot_count
    }
}

impl<M: TableMemory> TableRef<'_, M> {
    /// Returns the stamp with which the table holds `entry`, whether or not it has expired.
    #[inline(always)]
    pub fn find_stamp(self, entry: Entry) -> Option<u32> {
        run!(self, FindStamp(entry), fn(FindStamp) -> Option<u32>)
    }
}

impl<M: TableMemory> TableMut<'_, M> {
    /// Inserts `entry` if one of its buckets has an empty slot, or a bounded search frees one.
    #[inline(always)]
    pub fn insert(&mut self, entry: Entry, rule: DuplicateRule) -> InsertOutcome {
        debug_assert_eq!(rule.has_stamps(), self.geometry.has_stamps);
        let outcome = match rule {
            DuplicateRule::Store => {
                run!(mut self, Insert(entry, Store), fn(Insert<Store>) -> InsertOutcome)
            }
            DuplicateRule::Skip => {
                run!(mut self, Insert(entry, Skip), fn(Insert<Skip>) -> InsertOutcome)
            }
            DuplicateRule::Expiring { .. } => {
                run!(mut self, Insert(entry, rule), fn(Insert<DuplicateRule>) -> InsertOutcome)
            }
        };
        match outcome {
            InsertOutcome::NoEmptySlot => self.insert_with_bounded_search(entry, rule),
            _ => outcome,
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, entry: Entry) -> bool {
        run!(mut self, Remove(entry), fn(Remove) -> bool)
    }
}

struct Contains(Entry);

impl<'a, M: TableMemory> Operation<'a, M> for Contains {
    type Memory = &'a M;
    type Output = bool;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: &'a M) -> bool {
        // The retry loop is left to `count_copies`, so that this function saves no registers for it.
        BucketPair::locate::<M>(&locator, self.0, false)
            .try_contains::<B::Codec, M>(memory)
            .unwrap_or_else(|| {
                TableRef { geometry: locator.geometry, memory }.count_copies(self.0) > 0
            })
    }
}

struct CountCopies(Entry);

impl<'a, M: TableMemory> Operation<'a, M> for CountCopies {
    type Memory = &'a M;
    type Output = u32;

    const BUILDS: Builds = Builds::General;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: &'a M) -> u32 {
        BucketPair::locate::<M>(&locator, self.0, false).count_copies::<B::Codec, M>(memory)
    }
}

struct FindStamp(Entry);

impl<'a, M: TableMemory> Operation<'a, M> for FindStamp {
    type Memory = &'a M;
    type Output = Option<u32>;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, memory: &'a M) -> Option<u32> {
        BucketPair::locate::<M>(&locator, self.0, true).find_stamp::<B::Codec, M>(memory)
    }
}

/// The two common rules are types, so that each gets its own code.
struct Insert<R>(Entry, R);
struct Store;
struct Skip;

impl From<Store> for DuplicateRule {
    #[inline(always)]
    fn from(_: Store) -> Self {
        Self::Store
    }
}

impl From<Skip> for DuplicateRule {
    #[inline(always)]
    fn from(_: Skip) -> Self {
        Self::Skip
    }
}

impl<'a, M: TableMemory, R: Into<DuplicateRule>> Operation<'a, M> for Insert<R> {
    type Memory = M::Mut<'a>;
    type Output = InsertOutcome;

    #[inline(always)]
    fn run<B: Build>(
        self,
        _: B::Simd,
        locator: Locator<'a>,
        mut memory: M::Mut<'a>,
    ) -> InsertOutcome {
        let rule = self.1.into();
        let buckets = BucketPair::locate::<M>(&locator, self.0, rule.has_stamps());
        buckets.insert_without_eviction::<B::Codec, M>(&mut memory, rule)
    }
}

struct Remove(Entry);

impl<'a, M: TableMemory> Operation<'a, M> for Remove {
    type Memory = M::Mut<'a>;
    type Output = bool;

    #[inline(always)]
    fn run<B: Build>(self, _: B::Simd, locator: Locator<'a>, mut memory: M::Mut<'a>) -> bool {
        BucketPair::locate::<M>(&locator, self.0, false).remove::<B::Codec, M>(&mut memory)
    }
}
