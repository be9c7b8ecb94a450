//! Buckets: their encodings, and SWAR operations on their tags.

mod codec;
mod layout;
mod plain;
mod prefix_code;
mod semi_sorted;
mod semi_sorted_word;
mod stamps;
mod swar;
#[cfg(test)]
mod tests;
mod wide_tables;
mod word;
mod word_tables;

pub use codec::{Codec, Encoded, XorMask};
pub use layout::{BitOffset, BucketLayout};
pub use plain::Plain;
pub use semi_sorted::SemiSorted;
pub use semi_sorted_word::SemiSortedWord;
pub use swar::{Decoded, MatchMask, Matchable, SwarMasks};
pub use word::Word;
