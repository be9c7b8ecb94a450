//! Matching, inserting and removing a tag in an entry's two buckets. Single-key operations and
//! batches both inline these.

use std::hint::select_unpredictable;

use super::geometry::TableGeometry;
use crate::bucket::{BitOffset, BucketLayout, Codec, Decoded, Word, XorMask};
use crate::geometry::{CandidatePair, count_ticks_between, get_stamp};
use crate::key::Entry;
use crate::memory::{BucketMemory, BucketSnapshot, BucketUpdate};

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

/// The two buckets of an entry, and the tag that it has in each.
#[derive(Clone, Copy)]
pub struct BucketPair {
    pub offsets: [BitOffset; 2],
    pub tags: [u32; 2],
}

impl BucketPair {
    #[inline(always)]
    pub fn new<M: BucketMemory + ?Sized>(
        layout: &BucketLayout,
        [first, second]: CandidatePair,
    ) -> Self {
        let offsets =
            [M::get_offset(layout, first.bucket_index), M::get_offset(layout, second.bucket_index)];
        Self { offsets, tags: [first.tag, second.tag] }
    }

    #[inline(always)]
    pub fn locate<M: BucketMemory + ?Sized>(
        geometry: &TableGeometry,
        entry: Entry,
        has_stamp: bool,
    ) -> Self {
        Self::new::<M>(geometry.layout, geometry.addressing.specialize(has_stamp).locate(entry))
    }

    /// Returns `None` if a concurrent write interferes.
    #[inline(always)]
    pub fn try_contains<C: Codec, M: BucketMemory + ?Sized>(
        self,
        layout: &BucketLayout,
        memory: &M,
    ) -> Option<bool> {
        let [a, b] = memory.try_load::<C::Word>(self.offsets)?;
        let buckets =
            [C::decode_for_match(layout, a.encoded), C::decode_for_match(layout, b.encoded)];
        Some(layout.swar.match_pair(buckets, self.tags).has_match())
    }

    /// Returns the stamp of the slot that holds the entry.
    #[inline(always)]
    pub fn find_stamp<C: Codec, M: BucketMemory + ?Sized>(
        self,
        layout: &BucketLayout,
        memory: &M,
    ) -> Option<u32> {
        let [a, b] = memory.load::<C::Word>(self.offsets);
        let buckets =
            [C::decode_for_match(layout, a.encoded), C::decode_for_match(layout, b.encoded)];
        layout.swar.find_stamp(buckets, self.tags)
    }

    #[inline(always)]
    pub fn count_copies<C: Codec, M: BucketMemory + ?Sized>(
        self,
        layout: &BucketLayout,
        memory: &M,
    ) -> u32 {
        let [a, b] = memory.load::<C::Word>(self.offsets);
        let count = |encoded, expected_tag: u32| {
            layout
                .swar
                .iterate_tags(C::decode(layout, encoded))
                .filter(|&tag| tag == expected_tag)
                .count()
        };
        (count(a.encoded, self.tags[0]) + count(b.encoded, self.tags[1])) as u32
    }

    /// Inserts the entry into the emptier of its buckets.
    #[inline(always)]
    pub fn insert_without_eviction<C: Codec, M: BucketMemory + ?Sized>(
        self,
        layout: &BucketLayout,
        memory: &mut M::Mut<'_>,
        rule: DuplicateRule,
    ) -> InsertOutcome {
        let swar = &layout.swar;
        loop {
            let [a, b] = memory.load::<C::Word>(self.offsets);
            let (first, second) = (C::decode(layout, a.encoded), C::decode(layout, b.encoded));
            if rule == DuplicateRule::Skip
                && swar.match_pair([first, second], self.tags).has_match()
            {
                return InsertOutcome::AlreadyPresent;
            }
            if let DuplicateRule::Expiring { first_stamp, extends } = rule
                && let Some(stamp) = swar.find_stamp([first, second], self.tags)
            {
                let count_ticks = |stamp| count_ticks_between(first_stamp.into(), stamp);
                let is_later = count_ticks(swar.get_stamp(self.tags[0])) > count_ticks(stamp);
                if extends && is_later && !self.try_replace_stamp::<C, M>(layout, memory, [a, b]) {
                    continue;
                }
                return InsertOutcome::AlreadyPresent;
            }
            let use_second = second < first;
            let bucket = select_unpredictable(use_second, second, first);
            if !swar.has_empty_slot(bucket) {
                return InsertOutcome::NoEmptySlot;
            }
            let tag = select_unpredictable(use_second, self.tags[1], self.tags[0]);
            let snapshot = BucketSnapshot::select_branchless(use_second, b, a);
            let update =
                create_update::<C, _>(layout, snapshot, C::insert_tag(layout, bucket, tag));
            let is_committed = if rule != DuplicateRule::Store && M::IS_SHARED {
                // The entry must also still be absent from the bucket that is not written.
                let other = BucketSnapshot::select_branchless(use_second, a, b);
                M::try_commit_pair(memory, layout, [update, (other, XorMask(Word::ZERO))])
            } else {
                M::try_commit(memory, layout, update)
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
        layout: &BucketLayout,
        memory: &mut M::Mut<'_>,
        [a, b]: [BucketSnapshot<C::Word, M::Version>; 2],
    ) -> bool {
        let swar = &layout.swar;
        let use_first =
            swar.match_ignoring_stamp(C::decode(layout, a.encoded), self.tags[0]).has_match();
        let tag = select_unpredictable(use_first, self.tags[0], self.tags[1]);
        let snapshot = BucketSnapshot::select_branchless(use_first, a, b);
        let bucket = C::decode(layout, snapshot.encoded);
        let others = swar.remove_match(bucket, swar.match_ignoring_stamp(bucket, tag));
        M::try_commit(
            memory,
            layout,
            create_update::<C, _>(layout, snapshot, C::insert_tag(layout, others, tag)),
        )
    }

    /// Removes one copy of the entry, from the first bucket if that has one.
    #[inline(always)]
    pub fn remove<C: Codec, M: BucketMemory + ?Sized>(
        self,
        layout: &BucketLayout,
        memory: &mut M::Mut<'_>,
    ) -> bool {
        let swar = &layout.swar;
        loop {
            let [a, b] = memory.load::<C::Word>(self.offsets);
            let (first, second) =
                (C::decode_for_match(layout, a.encoded), C::decode_for_match(layout, b.encoded));
            let (first_matches, second_matches) =
                (swar.match_tag(first, self.tags[0]), swar.match_tag(second, self.tags[1]));
            let use_second = !first_matches.has_match();
            let matches = select_unpredictable(use_second, second_matches, first_matches);
            if !matches.has_match() {
                return false;
            }
            let bucket = swar.clear_excess_bits(select_unpredictable(use_second, second, first));
            let snapshot = BucketSnapshot::select_branchless(use_second, b, a);
            let update =
                create_update::<C, _>(layout, snapshot, swar.remove_match(bucket, matches));
            if M::try_commit(memory, layout, update) {
                return true;
            }
        }
    }
}

/// Reads and decodes a bucket. A concurrent write can tear the result.
#[inline(always)]
pub fn read_bucket<C: Codec, M: BucketMemory + ?Sized>(
    layout: &BucketLayout,
    memory: &M,
    bucket_index: u32,
) -> Decoded<C::Word> {
    C::decode(layout, memory.read_unvalidated(M::get_offset(layout, bucket_index)))
}

/// Returns the update that replaces the contents of `snapshot` with `bucket`.
#[inline(always)]
pub fn create_update<C: Codec, Version>(
    layout: &BucketLayout,
    snapshot: BucketSnapshot<C::Word, Version>,
    bucket: Decoded<C::Word>,
) -> BucketUpdate<C::Word, Version> {
    let mask = C::compute_xor_mask(layout, snapshot.encoded, bucket);
    (snapshot, mask)
}
