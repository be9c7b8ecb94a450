use bitvec::prelude::*;
use proptest::prelude::*;

use super::codec::PackedCodec;
use super::*;
use crate::memory::{BucketMemory, Location};
use crate::testing::{create_parameters, create_seeded_config};

#[test]
fn all_3876_codes_round_trip() {
    let is_descending = |d: &usize| (1..4).all(|i| d >> (4 * i) & 15 >= d >> (4 * i - 4) & 15);
    let mut codes = Vec::new();
    for digits in (0..1 << 16).filter(is_descending) {
        let code = prefix_code::encode_prefixes(digits >> 4, digits & 15);
        assert_eq!(usize::from(prefix_code::SEQUENCES[code]), digits);
        codes.push(code);
    }
    assert!(codes.into_iter().eq(0..3876));
    assert!(prefix_code::SEQUENCES[3876..].iter().all(|&sequence| sequence == 0));
}

/// Inserts and removes tags through the stored form, and compares the bucket with a list.
fn compare_with_list<C: Codec>(layout: &BucketLayout, steps: &[(bool, u64)], noise: u8) {
    let (operations, SwarMasks { slot_bits, slot_count, .. }) =
        (C::get_operations(layout), layout.swar);
    // The bucket is the second one, and every other bit of the memory must keep its noise.
    let (start, end) = (layout.bucket_bits as usize, 2 * layout.bucket_bits as usize);
    let mut initial_bytes = [noise; 160];
    initial_bytes.view_bits_mut::<Lsb0>()[start..end].fill(false);
    let (word_index, bit_offset) = (start / 8, start as u32 % 8);
    let location =
        Location { layout, bucket_index: 1, segment_index: None, word_index, bit_offset };
    let (mut bytes, mut expected) = (initial_bytes, Vec::new());
    for &(is_insert, bits) in steps {
        // Tags near both ends of the range repeat, and cause borrows between lanes.
        let max = u64::MAX >> (64 - slot_bits);
        let tag =
            [1 + (bits >> 2) % 3, max - (bits >> 2) % 3, (bits & max).max(1)][bits as usize % 3];
        let encoded = bytes[..].read_unvalidated(location);
        let mut bucket = C::decode(layout, encoded);
        assert_eq!(operations.has_empty_slot(bucket), expected.len() < slot_count as usize);
        let matches = operations.match_tag(C::decode_for_match(layout, encoded), tag);
        assert_eq!(matches.has_match(), expected.contains(&tag));
        if is_insert && operations.has_empty_slot(bucket) {
            bucket = C::insert_tag(layout, bucket, tag);
            expected.push(tag);
        } else if !expected.is_empty() {
            let tag = expected.swap_remove(bits as usize % expected.len());
            bucket = operations.remove_match(bucket, operations.match_tag(bucket, tag));
        }
        <[u8]>::flip_bits(
            &mut &mut bytes[..],
            location,
            C::compute_xor_mask(layout, encoded, bucket),
        );
        let mut other_bytes = bytes;
        other_bytes.view_bits_mut::<Lsb0>()[start..end].fill(false);
        assert_eq!(other_bytes, initial_bytes);
        let bucket = C::decode(layout, bytes[..].read_unvalidated(location));
        let mut tags: Vec<_> = operations.iterate_tags(bucket, slot_count).collect();
        assert!(tags.drain(expected.len()..).all(|tag| tag == 0));
        tags.sort_unstable();
        expected.sort_unstable();
        assert_eq!(tags, expected);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(20))]

    /// A partly split table uses the codec of one of its two widths for both.
    #[test]
    fn every_codec_matches_a_list_at_its_own_width_and_the_adjacent_ones(
        steps in prop::collection::vec((prop::bool::weighted(0.65), any::<u64>()), 60),
        noise: u8,
    ) {
        for (bucket_size, semi_sorted) in [(2, false), (4, false), (8, false), (4, true)] {
            let parameters = create_parameters((4, bucket_size, semi_sorted), 2, 0);
            for fold in 0..=60u32 {
                let layout = BucketLayout::get(&parameters, fold);
                for other_fold in fold.saturating_sub(1)..=(fold + 1).min(60) {
                    let compare = match layout.codec.max(BucketLayout::get(&parameters, other_fold).codec) {
                        CodecKind::PlainWord => compare_with_list::<Packed<Plain<u64>>>,
                        CodecKind::PlainDoubleWord => compare_with_list::<Packed<Plain<u128>>>,
                        CodecKind::SemiSortedWord => compare_with_list::<Packed<SemiSortedWord>>,
                        CodecKind::SemiSorted => compare_with_list::<Packed<SemiSorted>>,
                        CodecKind::Wide4 => compare_with_list::<Wide<4>>,
                        CodecKind::Wide8 => compare_with_list::<Wide<8>>,
                    };
                    compare(layout, &steps, noise);
                }
            }
        }
    }

    #[test]
    fn word_arithmetic_equals_the_general_codec(words in prop::collection::vec(any::<u64>(), 1000)) {
        for slot_bits in word_tables::SLOT_BITS {
            let layout = *BucketLayout::get(&create_parameters((slot_bits, 4, true), 2, 0), 0);
            // This makes the general codec use its own algorithm.
            let mut general_layout = layout;
            general_layout.codec = CodecKind::SemiSorted;
            for &word in &words {
                let bucket = SemiSortedWord::decode(&layout, Encoded(word));
                let general_bucket = SemiSorted::decode(&general_layout, Encoded(word.into()));
                assert_eq!(general_bucket.0, u128::from(bucket.0));
                let encoded = SemiSortedWord::encode(&layout, bucket);
                assert_eq!(SemiSorted::encode(&general_layout, general_bucket).0, u128::from(encoded.0));
            }
        }
    }
}
