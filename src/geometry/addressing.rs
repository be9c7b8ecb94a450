//! From an entry to its two candidate buckets. Saved filters depend on every bit of this mapping.

use std::hint::select_unpredictable;

use super::parameters::FilterParameters;
use crate::key::{Entry, reduce_to_range};

/// A bucket of the current table, and the tag that an entry has while it is stored there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The buckets that splits have made come first, and the unsplit ones follow them.
    pub bucket_index: u32,
    /// The stamp, if any, then the fingerprint, then as many low bits of the virtual bucket index as
    /// the bucket's fold.
    pub tag: u64,
}

/// The two candidates of an entry. They differ, but in a folded table they can share a bucket.
pub type CandidatePair = [Candidate; 2];

#[derive(Clone, Copy, Debug)]
pub struct Addressing {
    virtual_bucket_count: u32,
    fingerprint_bits: u32,
    /// Clears the stamp of an entry, on which no address may depend.
    fingerprint_mask: u32,
    fold: u32,
    split_index: u32,
    /// Whether the fold is known to be 0.
    is_unfolded: bool,
}

impl Addressing {
    pub fn new(parameters: &FilterParameters, fold: u32) -> Self {
        Self {
            virtual_bucket_count: parameters.virtual_bucket_count,
            fingerprint_bits: parameters.fingerprint_bits,
            fingerprint_mask: parameters.get_entry_space().max_fingerprint,
            fold,
            split_index: 0,
            is_unfolded: false,
        }
    }

    #[inline(always)]
    pub fn with_split_index(&self, split_index: u32) -> Self {
        Self { split_index, is_unfolded: false, ..*self }
    }

    /// Returns the addressing at fold 0 in a form from which the compiler removes all folding.
    #[inline(always)]
    pub fn as_unfolded(&self) -> Self {
        Self { fold: 0, split_index: 0, is_unfolded: true, ..*self }
    }

    /// Returns the addressing for the entries of one operation. If it is known at compile time that
    /// they have no stamps, that saves an instruction on the path to each alternate bucket.
    #[inline(always)]
    pub fn specialize(&self, has_stamps: bool) -> Self {
        Self {
            fingerprint_mask: if has_stamps { self.fingerprint_mask } else { u32::MAX },
            ..*self
        }
    }

    #[inline(always)]
    pub fn get_fold(&self) -> u32 {
        self.fold
    }

    #[inline(always)]
    pub fn add_stamp(&self, entry: Entry, stamp: u32) -> Entry {
        entry.with_stamp(stamp, self.fingerprint_bits % u32::BITS)
    }

    /// The remainder tells the compiler that narrow tags can be computed in 32-bit vector lanes.
    #[inline(always)]
    fn get_bucket_fold(&self, is_split: bool) -> u32 {
        (self.fold - u32::from(is_split)) % u32::BITS
    }

    /// Returns whether a split has made a bucket, and the bucket's index among those of its fold.
    #[inline(always)]
    pub fn get_level_index(&self, bucket_index: u32) -> (bool, u32) {
        let is_split = bucket_index < 2 * self.split_index;
        (is_split, bucket_index - select_unpredictable(is_split, 0, self.split_index))
    }

    #[inline(always)]
    pub fn locate(&self, entry: Entry) -> CandidatePair {
        [self.fold_entry(entry), self.fold_entry(self.get_alternate_entry(entry))]
    }

    /// Returns the candidate to which a stored tag can move. An invalid tag, which only a forged
    /// table can hold, stays where it is.
    #[inline(always)]
    pub fn get_alternate_candidate(&self, candidate: Candidate) -> Candidate {
        let entry = self.unfold_candidate(candidate);
        let alternate = self.fold_entry(self.get_alternate_entry(entry));
        let is_in_range = self.is_unfolded || entry.virtual_bucket < self.virtual_bucket_count;
        if is_in_range { alternate } else { candidate }
    }

    /// Returns the entry whose first candidate is `candidate`.
    #[inline(always)]
    pub fn unfold_candidate(&self, Candidate { bucket_index, tag }: Candidate) -> Entry {
        let (is_split, index) = self.get_level_index(bucket_index);
        let fold = self.get_bucket_fold(is_split);
        Entry {
            virtual_bucket: (index << fold) + (tag as u32 & !(u32::MAX << fold)),
            fingerprint: (tag >> fold) as u32,
        }
    }

    /// Whether a key can have this entry. Empty slots and forged tags unfold to invalid entries.
    #[inline(always)]
    pub fn is_valid(&self, entry: Entry) -> bool {
        (entry.fingerprint & self.fingerprint_mask != 0)
            & (entry.virtual_bucket < self.virtual_bucket_count)
    }

    /// Returns a number that identifies `entry` at every fold, whichever bucket it names: the index
    /// of its even virtual bucket divided by two, followed by its fingerprint.
    #[inline(always)]
    pub fn get_entry_id(&self, entry: Entry) -> u64 {
        let (first, second) =
            (entry.virtual_bucket, self.get_alternate_entry(entry).virtual_bucket);
        let even_bucket = select_unpredictable(first.is_multiple_of(2), first, second);
        (u64::from(even_bucket / 2) << self.fingerprint_bits) + u64::from(entry.fingerprint)
    }

    /// The inverse of [`Self::get_entry_id`]. A forged id can give `None`.
    pub fn get_entry_from_id(&self, id: u64) -> Option<Entry> {
        let virtual_bucket = (id >> self.fingerprint_bits << 1).try_into().ok()?;
        let entry =
            Entry { virtual_bucket, fingerprint: (id % (1 << self.fingerprint_bits)) as u32 };
        self.is_valid(entry).then_some(entry)
    }

    /// Returns whether the second of the two buckets that replace an unsplit one gets `tag`, and the
    /// tag that it has there.
    #[inline(always)]
    pub fn split_tag(&self, tag: u64) -> (bool, u64) {
        let kept_mask = !(u64::MAX << (self.fold - 1));
        (tag & (kept_mask + 1) != 0, (tag >> 1 & !kept_mask) + (tag & kept_mask))
    }

    #[inline(always)]
    pub fn get_alternate_entry(&self, Entry { virtual_bucket, fingerprint }: Entry) -> Entry {
        Entry {
            virtual_bucket: self.compute_alternate_index(virtual_bucket, fingerprint),
            fingerprint,
        }
    }

    /// The offset is odd and the bucket count is even, so exactly one index of a pair is even.
    #[inline(always)]
    pub fn compute_alternate_index(&self, virtual_bucket: u32, fingerprint: u32) -> u32 {
        let mixed = (fingerprint & self.fingerprint_mask).wrapping_mul(0x9e37_79b1);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
        let offset = reduce_to_range(mixed, self.virtual_bucket_count) | 1;
        let difference = offset.wrapping_sub(virtual_bucket);
        let wrapped = difference.wrapping_add(self.virtual_bucket_count);
        select_unpredictable(offset < virtual_bucket, wrapped, difference)
    }

    #[inline(always)]
    pub fn fold_entry(&self, entry: Entry) -> Candidate {
        let (is_split, index, tag) = self.fold_into_level(entry);
        Candidate { bucket_index: self.get_bucket_index(is_split, index), tag }
    }

    /// Returns the results of [`Self::get_level_index`] for the entry's bucket, and its tag there.
    #[inline(always)]
    pub fn fold_into_level(
        &self,
        Entry { virtual_bucket, fingerprint }: Entry,
    ) -> (bool, u32, u64) {
        let is_split = virtual_bucket >> self.fold < self.split_index;
        let fold = self.get_bucket_fold(is_split);
        let low_bits = virtual_bucket & !(u32::MAX << fold);
        (
            is_split,
            virtual_bucket >> fold,
            self.shift_into_tag(is_split, fingerprint) | u64::from(low_bits),
        )
    }

    /// Returns the bits that `fingerprint` contributes to a tag.
    #[inline(always)]
    pub fn shift_into_tag(&self, is_split: bool, fingerprint: u32) -> u64 {
        u64::from(fingerprint) << self.get_bucket_fold(is_split)
    }

    /// The inverse of [`Self::get_level_index`].
    #[inline(always)]
    pub fn get_bucket_index(&self, is_split: bool, index: u32) -> u32 {
        index + select_unpredictable(is_split, 0, self.split_index)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::geometry::TableSize;
    use crate::testing::{HASH_FUNCTION, create_parameters, create_seeded_config};

    fn check_candidates(virtual_bucket_count: u32, bits: u32, fold: u32, hash: u64) {
        let parameters = create_parameters((bits, 4, false), virtual_bucket_count, fold);
        let (entry_space, unsplit) =
            (parameters.get_entry_space(), Addressing::new(&parameters, fold));
        let bucket_count = parameters.get_bucket_count(TableSize::unsplit(fold));
        let split_index = if fold > 0 { hash.rotate_left(20) as u32 % bucket_count } else { 0 };
        let addressing = unsplit.with_split_index(split_index);
        let entry = entry_space.split_hash(hash);
        assert_eq!(entry_space.split_hash_with_u32_multiply(hash), entry);

        let candidates @ [first, second] = addressing.locate(entry);
        assert_ne!(first, second);
        assert_eq!(candidates.map(|it| addressing.get_alternate_candidate(it)), [second, first]);
        for (side, candidate) in candidates.into_iter().enumerate() {
            assert!(candidate.bucket_index < bucket_count + split_index);
            assert!(candidate.tag < 1 << (bits + fold));
            let unfolded = addressing.unfold_candidate(candidate);
            assert!(addressing.is_valid(unfolded) && addressing.locate(unfolded)[0] == candidate);
            let id = addressing.get_entry_id(unfolded);
            assert!(id == addressing.get_entry_id(entry) && id < parameters.get_entry_id_limit());
            assert!(
                addressing.locate(addressing.get_entry_from_id(id).unwrap()).contains(&candidate)
            );
            if fold > 0 {
                let candidate = unsplit.locate(entry)[side];
                let (half, tag) = unsplit.split_tag(candidate.tag);
                let expected =
                    Candidate { bucket_index: candidate.bucket_index * 2 + u32::from(half), tag };
                assert_eq!(Addressing::new(&parameters, fold - 1).locate(entry)[side], expected);
            }
        }
    }

    #[test]
    fn the_alternate_mapping_is_an_involution_at_every_small_size() {
        let edge_hashes = [0, 1 << 32, u64::MAX, u64::MAX << 32, u32::MAX.into()];
        for bucket_count in (2..=1000).step_by(2) {
            for hash in (0..200u64).map(|key| HASH_FUNCTION.hash_key(&key)).chain(edge_hashes) {
                check_candidates(bucket_count, 4 + (hash % 25) as u32, bucket_count / 2 % 4, hash);
            }
        }
        for hash in edge_hashes {
            check_candidates(u32::MAX - 1, 32, 0, hash);
            check_candidates(u32::MAX - 1, 4, 28, hash);
        }
    }

    #[test]
    fn a_forged_tag_past_the_last_virtual_bucket_is_invalid_and_immovable() {
        let addressing = Addressing::new(&create_parameters((8, 4, false), 10, 2), 2);
        let forged = Candidate { bucket_index: 2, tag: 5 << 2 | 2 };
        assert_eq!(addressing.get_alternate_candidate(forged), forged);
        for candidate in [forged, Candidate { bucket_index: 0, tag: 3 }] {
            assert!(!addressing.is_valid(addressing.unfold_candidate(candidate)));
        }
    }

    proptest! {
        #![proptest_config(create_seeded_config(5000))]
        #[test]
        fn candidates_agree_at_any_size(half in 1..1u32 << 31, bits in 4..=32u32, fold: u32, hash: u64) {
            check_candidates(half * 2, bits, fold % 32, hash);
        }
    }
}
