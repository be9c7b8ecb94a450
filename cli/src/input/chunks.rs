//! Buffering a stream into chunks of whole lines.

use std::io::{ErrorKind, Read};

use anyhow::{Result, anyhow};
use memchr::{memchr_iter, memrchr, memrchr2};

/// The limit of a line or a row, with its terminator.
pub const MAX_RECORD_BYTES: usize = 1 << 20;
/// A chunk of this size stays in the L2 cache with its keys.
const READ_SIZE: usize = 128 << 10;

/// One or more whole lines, each with its terminator.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub bytes: &'a [u8],
    pub first_line_number: u64,
    /// If this is `None`, a line ends with LF, CRLF or CR.
    pub exact_terminator: Option<u8>,
    pub is_last: bool,
}

impl Chunk<'_> {
    pub fn get_line_number(&self, offset: usize) -> u64 {
        let before = &self.bytes[..offset];
        let mut count = memchr_iter(self.exact_terminator.unwrap_or(b'\n'), before).count();
        if self.exact_terminator.is_none() {
            let is_alone = |&index: &usize| self.bytes.get(index + 1) != Some(&b'\n');
            count += memchr_iter(b'\r', before).filter(is_alone).count();
        }
        self.first_line_number + count as u64
    }

    /// Returns an error about the line that contains `offset`.
    pub fn create_error(&self, offset: usize, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("line {}: {cause}", self.get_line_number(offset))
    }

    pub fn create_length_error(&self, offset: usize) -> anyhow::Error {
        self.create_error(
            offset,
            format_args!("the line is longer than the limit of {MAX_RECORD_BYTES} bytes"),
        )
    }
}

/// Calls `consume` with the whole lines of each read. It returns how many of their bytes it has
/// finished with, or `None` to stop, and gets the others again at the start of the next chunk.
pub fn for_each_chunk(
    mut reader: impl Read,
    exact_terminator: Option<u8>,
    mut consume: impl FnMut(Chunk<'_>) -> Result<Option<usize>>,
) -> Result<()> {
    // `buffer[..lines_end]` is whole lines, and `buffer[lines_end..len]` is the start of another.
    let (mut buffer, mut lines_end, mut len, mut first_line_number) = (Vec::new(), 0, 0, 1);
    loop {
        buffer.resize(buffer.len().max(len + READ_SIZE), 0);
        let read_len = match reader.read(&mut buffer[len..len + READ_SIZE]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            result => result?,
        };
        let (is_last, search_start) = (read_len == 0, lines_end.max(len.saturating_sub(1)));
        len += read_len;
        if is_last && len > lines_end {
            buffer[len] = exact_terminator.unwrap_or(b'\n');
            len += 1;
        }
        let unsearched = &buffer[search_start..len];
        let last_terminator = match exact_terminator {
            Some(terminator) => memrchr(terminator, unsearched),
            // The LF of a CRLF can arrive with the next read.
            None => memrchr2(b'\n', b'\r', unsearched.strip_suffix(b"\r").unwrap_or(unsearched)),
        };
        lines_end = last_terminator.map_or(lines_end, |index| search_start + index + 1);
        let chunk =
            Chunk { bytes: &buffer[..lines_end], first_line_number, exact_terminator, is_last };
        let mut consumed_len = 0;
        if last_terminator.is_some() || is_last {
            let Some(len) = consume(chunk)?.filter(|_| !is_last) else { return Ok(()) };
            consumed_len = len;
        }
        if len - lines_end > MAX_RECORD_BYTES {
            return Err(chunk.create_length_error(lines_end));
        }
        if consumed_len > 0 {
            first_line_number = chunk.get_line_number(consumed_len);
            buffer.copy_within(consumed_len..len, 0);
            (lines_end, len) = (lines_end - consumed_len, len - consumed_len);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::input::lines::iterate_lines;

    struct ShortReader<'a>(std::slice::Chunks<'a, u8>);

    impl Read for ShortReader<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            self.0.next().unwrap_or_default().read(buffer)
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn lines_do_not_depend_on_the_read_size(text in "[ab\r\n]{0,30}", read_size in 1..8usize) {
            let mut lines = Vec::new();
            for_each_chunk(ShortReader(text.as_bytes().chunks(read_size)), None, |chunk| {
                for line in iterate_lines(chunk) {
                    let line_number = chunk.get_line_number(line.start);
                    lines.push((line_number, chunk.bytes[line].trim_ascii_end().to_vec()));
                }
                Ok(Some(chunk.bytes.len()))
            })
            .unwrap();
            let normalized = text.replace("\r\n", "\n").replace('\r', "\n");
            let expected: Vec<_> = (1..).zip(normalized.lines().map(Vec::from)).collect();
            prop_assert_eq!(lines, expected);
        }
    }
}
