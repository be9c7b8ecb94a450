//! Validating and trimming text.

use anyhow::Result;
use bstr::ByteSlice;
use encoding_rs::Encoding;

use super::chunks::Chunk;

/// Checks the chunks of one file. Its errors suggest only options that fit the data, because
/// `--encoding`, `--null` and `--raw` accept almost any bytes.
pub struct TextValidator {
    transcoded_from: Option<&'static Encoding>,
    is_table: bool,
    /// Whether a line so far has valid UTF-8 other than ASCII.
    has_multibyte_line: bool,
}

impl TextValidator {
    pub fn new(transcoded_from: Option<&'static Encoding>, is_table: bool) -> Self {
        Self { transcoded_from, is_table, has_multibyte_line: false }
    }

    /// Returns the lines before the first one that is not text, and the error for that line. Its
    /// key would silently differ from the intended one.
    pub fn split_at_invalid_text<'a>(&mut self, chunk: Chunk<'a>) -> (Chunk<'a>, Result<()>) {
        let invalid_offset = self.find_invalid_offset(chunk.bytes);
        let valid_len = invalid_offset.map_or(chunk.bytes.len(), |offset| {
            chunk.bytes[..offset].rfind_byteset(b"\r\n").map_or(0, |index| index + 1)
        });
        let bytes = &chunk.bytes[..valid_len];
        self.has_multibyte_line = self.has_multibyte_line || !bytes.is_ascii();
        let Some(offset) = invalid_offset else { return (chunk, Ok(())) };
        let error = chunk.create_error(offset, self.describe_invalid_text(chunk, offset));
        (Chunk { bytes, is_last: false, ..chunk }, Err(error))
    }

    fn find_invalid_offset(&self, bytes: &[u8]) -> Option<usize> {
        let valid_len = Encoding::utf8_valid_up_to(bytes);
        let offset = bytes[..valid_len].find_byte(0);
        // The decoder substitutes U+FFFD for invalid input.
        offset
            .or((valid_len < bytes.len()).then_some(valid_len))
            .or_else(|| self.transcoded_from.and_then(|_| bytes.find("\u{fffd}")))
    }

    fn describe_invalid_text(&self, chunk: Chunk<'_>, offset: usize) -> String {
        let byte = chunk.bytes[offset];
        if let Some(encoding) = self.transcoded_from {
            let detail = if byte == 0 { ", or has a NUL character" } else { "" };
            return format!("the text is not valid {}{detail}", encoding.name());
        }
        if chunk.bytes.contains(&0) && (byte == 0 || chunk.first_line_number == 1) {
            return self.describe_nul_bytes(chunk);
        }
        let remedy = match self.has_multibyte_line {
            true => "correct this line, because the earlier ones are UTF-8",
            false => "name the file's encoding with --encoding, such as windows-1252 or shift_jis",
        };
        let note = if self.is_table { "" } else { ". Use --raw only if the keys are not text" };
        format!("byte {byte:#04x} is not valid UTF-8: {remedy}{note}")
    }

    fn describe_nul_bytes(&self, chunk: Chunk<'_>) -> String {
        let (bytes, is_file_start) = (chunk.bytes, chunk.first_line_number == 1);
        let [even_count, odd_count] =
            [0, 1].map(|parity| bytes.find_iter(&[0]).filter(|it| it % 2 == parity).count());
        // In UTF-16, the high byte of each ASCII character is NUL.
        let is_utf16 =
            even_count.min(odd_count) == 0 && even_count.max(odd_count) > bytes.len() / 4;
        // Keys that end with NUL are not empty, and their first line break is inside a key.
        let first_line = bytes.lines().next().unwrap_or_default();
        let is_key_list = !self.is_table
            && first_line.contains(&0)
            && bytes.is_utf8()
            && !bytes.contains_str("\0\0");
        let remedy = match (is_file_start, is_utf16, is_key_list) {
            (true, true, _) if odd_count > 0 => "use --encoding utf-16le if it is UTF-16",
            (true, true, _) => "use --encoding utf-16be if it is UTF-16",
            (true, _, true) => "use --null if a NUL byte ends each key",
            _ => "the file is binary or damaged",
        };
        format!("the text has a NUL byte: {remedy}")
    }
}

/// Returns the exact lines before the first one with a NUL byte, and the error for that line. A
/// filter records `--raw` and `--null` alike, so that byte may end a key.
pub fn split_at_nul_byte(chunk: Chunk<'_>) -> (Chunk<'_>, Result<()>) {
    let Some(offset) = chunk.bytes.find_byte(0) else { return (chunk, Ok(())) };
    let valid_len = chunk.bytes[..offset].rfind_byte(b'\n').map_or(0, |index| index + 1);
    let cause = "the line has a NUL byte: use --null if that ends each key, or else --raw";
    let lines = Chunk { bytes: &chunk.bytes[..valid_len], is_last: false, ..chunk };
    (lines, Err(chunk.create_error(offset, cause)))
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
