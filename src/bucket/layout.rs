//! The constants of one table's buckets.

use super::double_word_tables::DoubleWordTables;
use super::swar::SwarMasks;
use super::word::Word;
use super::word_tables::{self, WordTables};
use crate::geometry::{FilterParameters, has_wide_slots};

/// Identifies the fastest [`Codec`](super::Codec) for a layout. Each one also handles the layouts of
/// the earlier ones that can be in the same table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodecKind {
    PlainWord,
    PlainDoubleWord,
    SemiSortedWord,
    SemiSorted,
    /// At most four slots.
    Wide4,
    Wide8,
}

#[derive(Clone, Copy, Debug)]
pub struct BucketLayout {
    pub swar: SwarMasks,
    /// The low `bucket_bits` bits.
    encoded_mask: u128,
    pub(super) word_tables: &'static WordTables,
    pub(super) double_word_tables: Option<&'static DoubleWordTables>,
    /// The width of an encoded bucket. It is always even.
    pub bucket_bits: u32,
    /// The share of each slot in that width.
    pub(super) part_bits: u32,
    pub codec: CodecKind,
}

/// The bucket size, and whether buckets are semi-sorted.
const ENCODINGS: [(u32, bool); 4] = [(2, false), (4, false), (8, false), (4, true)];
const MIN_SLOT_BITS: u32 = 4;

/// Every layout, by encoding and slot width. Tables share them, which keeps a small filter small.
static LAYOUTS: [[BucketLayout; 65]; ENCODINGS.len()] = {
    let mut layouts = [[BucketLayout::new(MIN_SLOT_BITS, 2, false); 65]; ENCODINGS.len()];
    let mut index = 0;
    while index < ENCODINGS.len() {
        let ((bucket_size, semi_sorted), mut slot_bits) = (ENCODINGS[index], MIN_SLOT_BITS);
        while slot_bits <= 64 {
            layouts[index][slot_bits as usize] =
                BucketLayout::new(slot_bits, bucket_size, semi_sorted);
            slot_bits += 1;
        }
        index += 1;
    }
    layouts
};

impl BucketLayout {
    pub fn get(parameters: &FilterParameters, fold: u32) -> &'static Self {
        let encoding = (parameters.bucket_size, parameters.semi_sorted);
        let index = ENCODINGS.iter().position(|&it| it == encoding).expect("a validated encoding");
        let layout = &LAYOUTS[index][parameters.get_slot_bits(fold) as usize];
        debug_assert_eq!(layout.bucket_bits, parameters.get_bucket_bits(fold));
        layout
    }

    const fn new(slot_bits: u32, bucket_size: u32, semi_sorted: bool) -> Self {
        let is_wide = has_wide_slots(slot_bits, bucket_size);
        let part_bits = slot_bits - (semi_sorted && !is_wide) as u32;
        let bucket_bits = part_bits * bucket_size;
        // A bucket is loaded from the byte in which it starts.
        let max_bit_offset = 8 - (1 << (bucket_bits | 8).trailing_zeros());
        let fits_word_tables = slot_bits >= *word_tables::SLOT_BITS.start()
            && slot_bits <= *word_tables::SLOT_BITS.end();
        let codec = match semi_sorted {
            _ if is_wide && bucket_size == 8 => CodecKind::Wide8,
            _ if is_wide => CodecKind::Wide4,
            true if fits_word_tables => CodecKind::SemiSortedWord,
            true => CodecKind::SemiSorted,
            false if max_bit_offset + bucket_bits <= 64 => CodecKind::PlainWord,
            false => CodecKind::PlainDoubleWord,
        };
        Self {
            swar: SwarMasks::new(slot_bits, bucket_size),
            encoded_mask: !u128::MAX.unbounded_shl(bucket_bits),
            word_tables: WordTables::get_nearest(slot_bits),
            double_word_tables: DoubleWordTables::get(slot_bits),
            bucket_bits,
            part_bits,
            codec,
        }
    }

    /// Clears the bits of an encoded bucket's word that belong to the next bucket.
    #[inline(always)]
    pub fn mask_bucket<W: Word>(&self, word: W) -> W {
        word & W::truncate(self.encoded_mask)
    }
}
