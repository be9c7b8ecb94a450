//! Buckets: their encodings, and the operations on their slots.

mod codec;
mod double_word_tables;
mod layout;
mod plain;
mod prefix_code;
mod semi_sorted;
mod semi_sorted_word;
mod slots;
mod swar;
#[cfg(test)]
mod tests;
mod wide;
mod word;
mod word_tables;

pub use codec::{Bits, Codec, Encoded, Packed, Tag, XorMask};
pub use layout::{BucketLayout, CodecKind};
pub use plain::Plain;
pub use semi_sorted::SemiSorted;
pub use semi_sorted_word::SemiSortedWord;
pub use slots::{Decoded, MatchMask, Matchable, SlotOperations};
pub use swar::SwarMasks;
pub use wide::Wide;
pub use word::Word;
