//! Converting a key from its written form to the bytes that a program would add.

use bstr::ByteSlice;
use clap::ValueEnum;
use unicode_normalization::{UnicodeNormalization, is_nfc};

const MAX_QUOTED_BYTES: usize = 80;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum KeyFormat {
    /// The key is the text itself
    #[default]
    Text,
    /// Pairs of hexadecimal digits, as for a digest. A 0x prefix and the hyphens of a UUID are ignored
    Hex,
    /// A decimal integer, as the library's u64 functions take it
    U64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Normalization {
    /// Convert each key to Unicode's composed form, which most programs produce
    Nfc,
    /// Keep each key's code points, to match a program that uses the same data
    None,
}

#[derive(Clone, Copy)]
pub struct KeyDecoder {
    pub format: KeyFormat,
    /// If this is `None`, a key that normalization would change is ambiguous.
    pub normalization: Option<Normalization>,
}

impl KeyDecoder {
    /// Whether every key in `text` is known to decode to itself.
    pub fn is_identity(self, text: &[u8]) -> bool {
        self.format == KeyFormat::Text
            && (self.normalization == Some(Normalization::None)
                || text.is_ascii()
                || text.to_str().is_ok_and(is_nfc))
    }

    /// Appends the bytes of the key to `keys`, or returns the cause of the failure.
    pub fn decode(self, text: &[u8], keys: &mut KeyBuffer) -> Result<(), String> {
        let describe = |expected: &str| {
            format!("{:?} is not {expected}", text[..text.len().min(MAX_QUOTED_BYTES)].as_bstr())
        };
        match self.format {
            KeyFormat::Text if self.is_identity(text) => keys.bytes.extend(text),
            KeyFormat::Text => match (text.to_str(), self.normalization) {
                (Err(_), _) => return Err(describe("valid UTF-8: use --raw for exact bytes")),
                (Ok(text), Some(_)) => keys.bytes.extend(text.nfc().collect::<String>().bytes()),
                (Ok(_), None) => {
                    return Err(describe(
                        "in Unicode's composed form, so it differs from keys that look the same: \
                         use --normalize nfc to compose it, or --normalize none to keep it",
                    ));
                }
            },
            KeyFormat::U64 => {
                let value = text.to_str().ok().and_then(|text| text.parse::<u64>().ok());
                let expected = "an integer from 0 to 18446744073709551615";
                keys.bytes.extend(value.ok_or_else(|| describe(expected))?.to_le_bytes());
            }
            KeyFormat::Hex => {
                let digits = text.strip_prefix(b"0x").or(text.strip_prefix(b"0X")).unwrap_or(text);
                // The prefix alone is the empty key.
                for group in digits.split_str("-").filter(|_| !digits.is_empty()) {
                    let start = keys.bytes.len();
                    keys.bytes.resize(start + group.len() / 2, 0);
                    if group.is_empty()
                        || hex::decode_to_slice(group, &mut keys.bytes[start..]).is_err()
                    {
                        return Err(describe("an even number of hexadecimal digits"));
                    }
                }
            }
        }
        keys.ends.push(keys.bytes.len());
        Ok(())
    }
}

/// Keys that are not a part of the input as it was read.
#[derive(Default)]
pub struct KeyBuffer {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeyBuffer {
    pub fn with_capacity(key_count: usize, byte_count: usize) -> Self {
        Self { bytes: Vec::with_capacity(byte_count), ends: Vec::with_capacity(key_count) }
    }

    pub fn get_key_count(&self) -> usize {
        self.ends.len()
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    pub fn push(&mut self, key: &[u8]) {
        self.bytes.extend(key);
        self.ends.push(self.bytes.len());
    }

    pub fn iterate_keys(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.bytes[std::mem::replace(&mut start, end)..end])
    }
}
