//! Input with one key per line.

use std::ops::Range;

use anyhow::Result;
use memchr::memchr2_iter;

use super::chunks::{Chunk, MAX_RECORD_BYTES};
use super::text::trim_text;

/// Yields the position of each line, with its terminator.
pub fn iterate_lines(chunk: Chunk<'_>) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut start) = (chunk.bytes, 0);
    let [first, second] = chunk.exact_terminator.map_or(*b"\n\r", |terminator| [terminator; 2]);
    memchr2_iter(first, second, bytes)
        .filter(move |&index| bytes[index] == first || bytes.get(index + 1) != Some(&b'\n'))
        .map(move |index| std::mem::replace(&mut start, index + 1)..index + 1)
}

/// Appends each line that has a key to `records`, and its text to `keys`, up to the first error.
pub fn split_lines<'a>(
    chunk: Chunk<'a>,
    records: &mut Vec<Range<usize>>,
    keys: &mut Vec<&'a [u8]>,
) -> Result<()> {
    for line in iterate_lines(chunk) {
        if line.len() > MAX_RECORD_BYTES {
            return Err(chunk.create_length_error(line.start));
        }
        let mut key = &chunk.bytes[line.start..line.end - 1];
        if chunk.exact_terminator.is_none() {
            key = trim_text(key.strip_suffix(b"\r").unwrap_or(key));
            if key.is_empty() {
                continue;
            }
        }
        keys.push(key);
        records.push(line);
    }
    Ok(())
}
