//! Matching, inserting and removing a tag in an entry's two buckets. Single-key operations and
//! batches both inline these.

use std::hint::select_unpredictable;

use super::locator::Locator;
use crate::bucket::{Codec, Decoded, Matchable, SlotOperations, XorMask};
use crate::geometry::{CandidatePair, StampWindow, count_ticks_between, get_stamp};
use crate::key::Entry;
use crate::memory::{BucketMemory, BucketSnapshot, BucketUpdate, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertOutcome {
    Inserted,
    AlreadyPresent,
    NoEmptySlot,
}

/// What an insert does if the table already holds its entry. An expiring table needs `Expiring`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DuplicateRule {
    /// Store another copy.
    Store,
    Skip,
    /// Skip the entry whatever its stamp. If the rule `extends`, keep the later of the two stamps,
    /// which are ordered from `first_stamp`.
    Expiring {
        first_stamp: u8,
        extends: bool,
    },
}

impl DuplicateRule {
    #[inline(always)]
    pub fn skip_if(is_skipped: bool) -> Self {
        if is_skipped { Self::Skip } else { Self::Store }
    }

    #[inline(always)]
    pub fn has_stamps(self) -> bool {
        matches!(self, Self::Expiring { .. })
    }

    #[inline(always)]
    pub fn extends(self) -> bool {
        matches!(self, Self::Expiring { extends: true, .. })
    }

    #[inline(always)]
    pub fn expiring(sweep_tick: u64, extends: bool) -> Self {
        Self::Expiring { first_stamp: get_stamp(sweep_tick) as u8, extends }
    }
}

/// The two buckets of an entry, and the tag that it has in each. In a partly split table, they can
/// have different layouts.
#[derive(Clone, Copy)]
pub struct BucketPair<'a> {
    pub locations: [Location<'a>; 2],
    pub tags: [u64; 2],
}

type Snapshot<'a, C, M> = BucketSnapshot<'a, <C as Codec>::Bucket, <M as BucketMemory>::Version>;

impl<'a> BucketPair<'a> {
    #[inline(always)]
    pub fn new<M: BucketMemory + ?Sized>(locator: &Locator<'a>, [a, b]: CandidatePair) -> Self {
        let locations = [
            locator.locate_bucket::<M>(a.bucket_index),
            locator.locate_bucket::<M>(b.bucket_index),
        ];
        Self { locations, tags: [a.tag, b.tag] }
    }

    #[inline(always)]
    pub fn locate<M: BucketMemory + ?Sized>(
        locator: &Locator<'a>,
        entry: Entry,
        has_stamp: bool,
    ) -> Self {
        let locator = locator.specialize(has_stamp);
        let (first, first_tag) = locator.locate_entry::<M>(entry);
        let (second, second_tag) =
            locator.locate_entry::<M>(locator.addressing.get_alternate_entry(entry));
        Self { locations: [first, second], tags: [first_tag, second_tag] }
    }

    #[inline(always)]
    fn get_operations<C: Codec>(&self) -> [&'a C::Operations; 2] {
        [C::get_operations(self.locations[0].layout), C::get_operations(self.locations[1].layout)]
    }

    #[inline(always)]
    fn has_match<C: Codec>(&self, [first, second]: [Matchable<C::Bucket>; 2]) -> bool {
        let [a, b] = self.get_operations::<C>();
        (a.match_tag(first, self.tags[0]) | b.match_tag(second, self.tags[1])).has_match()
    }

    /// Returns `None` if a concurrent write interferes.
    #[inline(always)]
    pub fn try_contains<C: Codec, M: BucketMemory + ?Sized>(self, memory: &M) -> Option<bool> {
        Some(self.has_match::<C>(decode_for_match::<C, _>(memory.try_load(self.locations)?)))
    }

    /// With a `window`, the tags have no stamp, and match a slot with any stamp that is live in it.
    #[inline(always)]
    pub fn contains<C: Codec, M: BucketMemory + ?Sized>(
        self,
        memory: &M,
        window: Option<StampWindow>,
    ) -> bool {
        let buckets @ [first, second] = decode_for_match::<C, _>(memory.load(self.locations));
        let Some(window) = window else { return self.has_match::<C>(buckets) };
        let [a, b] = self.get_operations::<C>();
        (a.match_ignoring_stamp(first, self.tags[0]) & a.match_live(first, window)
            | b.match_ignoring_stamp(second, self.tags[1]) & b.match_live(second, window))
        .has_match()
    }

    /// Returns the stamp of the slot that holds the entry.
    #[inline(always)]
    pub fn find_stamp<C: Codec, M: BucketMemory + ?Sized>(self, memory: &M) -> Option<u32> {
        self.match_stamp::<C>(decode_for_match::<C, _>(memory.load(self.locations)))
    }

    #[inline(always)]
    fn match_stamp<C: Codec>(&self, [first, second]: [Matchable<C::Bucket>; 2]) -> Option<u32> {
        let [a, b] = self.get_operations::<C>();
        let first_matches = a.match_ignoring_stamp(first, self.tags[0]);
        let second_matches = b.match_ignoring_stamp(second, self.tags[1]);
        if !(first_matches | second_matches).has_match() {
            return None;
        }
        let is_first = first_matches.has_match();
        Some(select_unpredictable(is_first, a, b).get_matched_stamp(
            select_unpredictable(is_first, first, second),
            select_unpredictable(is_first, first_matches, second_matches),
        ))
    }

    #[inline(always)]
    pub fn count_copies<C: Codec, M: BucketMemory + ?Sized>(self, memory: &M) -> u32 {
        let count = |snapshot: Snapshot<'_, C, M>, expected_tag: u64| {
            let layout = snapshot.location.layout;
            let tags = C::get_operations(layout)
                .iterate_tags(decode::<C, _>(snapshot), layout.swar.slot_count);
            tags.filter(|&tag| tag == expected_tag).count() as u32
        };
        let [a, b] = memory.load(self.locations);
        count(a, self.tags[0]) + count(b, self.tags[1])
    }

    /// Inserts the entry into the emptier of its buckets.
    #[inline(always)]
    pub fn insert_without_eviction<C: Codec, M: BucketMemory + ?Sized>(
        self,
        memory: &mut M::Mut<'_>,
        rule: DuplicateRule,
    ) -> InsertOutcome {
        loop {
            let [a, b] = memory.load::<C::Bucket>(self.locations);
            let (first, second) = (decode::<C, _>(a), decode::<C, _>(b));
            if rule == DuplicateRule::Skip && self.has_match::<C>([first.into(), second.into()]) {
                return InsertOutcome::AlreadyPresent;
            }
            if let DuplicateRule::Expiring { first_stamp, extends } = rule
                && let Some(stamp) = self.match_stamp::<C>([first.into(), second.into()])
            {
                let count_ticks = |stamp| count_ticks_between(first_stamp.into(), stamp);
                let is_later = count_ticks(a.location.layout.swar.get_stamp(self.tags[0]))
                    > count_ticks(stamp);
                if extends && is_later && !self.try_replace_stamp::<C, M>(memory, [a, b]) {
                    continue;
                }
                return InsertOutcome::AlreadyPresent;
            }
            let mut use_second = second < first;
            if C::IS_PACKED && a.location.segment_index.is_some() {
                // A full bucket of narrower slots can be the smaller integer.
                let [a, b] = self.get_operations::<C>();
                use_second = b.has_empty_slot(second) & use_second | !a.has_empty_slot(first);
            }
            let bucket = select_unpredictable(use_second, second, first);
            let snapshot = BucketSnapshot::select_branchless(use_second, b, a);
            let layout = snapshot.location.layout;
            if !C::get_operations(layout).has_empty_slot(bucket) {
                return InsertOutcome::NoEmptySlot;
            }
            let tag = select_unpredictable(use_second, self.tags[1], self.tags[0]);
            let update = create_update::<C, _>(snapshot, C::insert_tag(layout, bucket, tag));
            let is_committed = if rule != DuplicateRule::Store && M::IS_SHARED {
                // The entry must also still be absent from the bucket that is not written.
                let other = BucketSnapshot::select_branchless(use_second, a, b);
                M::try_commit_pair(memory, [update, (other, XorMask::default())])
            } else {
                M::try_commit(memory, update)
            };
            if is_committed {
                return InsertOutcome::Inserted;
            }
        }
    }

    /// Gives this pair's stamp to the slot that holds its entry. Fails if that bucket has changed.
    #[inline(always)]
    fn try_replace_stamp<C: Codec, M: BucketMemory + ?Sized>(
        self,
        memory: &mut M::Mut<'_>,
        [a, b]: [Snapshot<'a, C, M>; 2],
    ) -> bool {
        let use_first = self.get_operations::<C>()[0]
            .match_ignoring_stamp(decode::<C, _>(a), self.tags[0])
            .has_match();
        let tag = select_unpredictable(use_first, self.tags[0], self.tags[1]);
        let snapshot = BucketSnapshot::select_branchless(use_first, a, b);
        let (layout, bucket) = (snapshot.location.layout, decode::<C, _>(snapshot));
        let operations = C::get_operations(layout);
        let others = operations.remove_match(bucket, operations.match_ignoring_stamp(bucket, tag));
        M::try_commit(memory, create_update::<C, _>(snapshot, C::insert_tag(layout, others, tag)))
    }

    /// Removes one copy of the entry, from the first bucket if that has one.
    #[inline(always)]
    pub fn remove<C: Codec, M: BucketMemory + ?Sized>(self, memory: &mut M::Mut<'_>) -> bool {
        let [first_operations, second_operations] = self.get_operations::<C>();
        loop {
            let snapshots @ [a, b] = memory.load(self.locations);
            let [first, second] = decode_for_match::<C, _>(snapshots);
            let first_matches = first_operations.match_tag(first, self.tags[0]);
            let second_matches = second_operations.match_tag(second, self.tags[1]);
            let use_second = !first_matches.has_match();
            let matches = select_unpredictable(use_second, second_matches, first_matches);
            if !matches.has_match() {
                return false;
            }
            let snapshot = BucketSnapshot::select_branchless(use_second, b, a);
            let operations = C::get_operations(snapshot.location.layout);
            let bucket =
                operations.clear_excess_bits(select_unpredictable(use_second, second, first));
            let update = create_update::<C, _>(snapshot, operations.remove_match(bucket, matches));
            if M::try_commit(memory, update) {
                return true;
            }
        }
    }
}

#[inline(always)]
pub fn decode<C: Codec, Version>(
    snapshot: BucketSnapshot<'_, C::Bucket, Version>,
) -> Decoded<C::Bucket> {
    C::decode(snapshot.location.layout, snapshot.encoded)
}

#[inline(always)]
fn decode_for_match<C: Codec, Version>(
    [a, b]: [BucketSnapshot<'_, C::Bucket, Version>; 2],
) -> [Matchable<C::Bucket>; 2] {
    [
        C::decode_for_match(a.location.layout, a.encoded),
        C::decode_for_match(b.location.layout, b.encoded),
    ]
}

/// Returns the update that replaces the contents of `snapshot` with `bucket`.
#[inline(always)]
pub fn create_update<'a, C: Codec, Version>(
    snapshot: BucketSnapshot<'a, C::Bucket, Version>,
    bucket: Decoded<C::Bucket>,
) -> BucketUpdate<'a, C::Bucket, Version> {
    let mask = C::compute_xor_mask(snapshot.location.layout, snapshot.encoded, bucket);
    (snapshot, mask)
}
