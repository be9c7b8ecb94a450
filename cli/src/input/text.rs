//! Validating and trimming text.

use anyhow::Result;
use bstr::ByteSlice;
use encoding_rs::Encoding;

use super::chunks::Chunk;

/// Returns the lines before the first one that is not text, and the error for that line. Its key
/// would silently differ from the intended one.
pub fn split_at_invalid_text<'a>(
    chunk: Chunk<'a>,
    transcoded_from: Option<&'static Encoding>,
) -> (Chunk<'a>, Result<()>) {
    let Some((offset, cause)) = find_invalid_text(chunk.bytes, transcoded_from) else {
        return (chunk, Ok(()));
    };
    let valid_len = chunk.bytes[..offset].rfind_byteset(b"\r\n").map_or(0, |index| index + 1);
    (
        Chunk { bytes: &chunk.bytes[..valid_len], is_last: false, ..chunk },
        Err(chunk.create_error(offset, cause)),
    )
}

fn find_invalid_text(
    bytes: &[u8],
    transcoded_from: Option<&'static Encoding>,
) -> Option<(usize, String)> {
    let valid_len = Encoding::utf8_valid_up_to(bytes);
    if let Some(offset) = bytes[..valid_len].find_byte(0) {
        let cause = "the text has a NUL byte: use --null if that separates the keys, or --encoding \
            utf-16le for UTF-16 without a byte-order mark";
        return Some((offset, cause.into()));
    }
    if let Some(byte) = bytes.get(valid_len) {
        let remedy =
            "name the file's encoding, as in --encoding windows-1252, or use --raw for exact bytes";
        return Some((valid_len, format!("byte {byte:#04x} is not valid UTF-8: {remedy}")));
    }
    // The decoder substitutes this character for invalid input.
    let name = transcoded_from?.name();
    Some((bytes.find("\u{fffd}")?, format!("the text is not valid {name}")))
}

/// Removes surrounding whitespace. That includes the zero-width spaces of text from the web, and the
/// byte-order marks inside concatenated files.
#[inline]
pub fn trim_text(text: &[u8]) -> &[u8] {
    match text {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim_with(|it| it.is_whitespace() || matches!(it, '\u{200b}' | '\u{feff}')),
    }
}
