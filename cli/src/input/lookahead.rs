//! A stream whose next bytes can be inspected without consuming them.

use std::io::{self, BufRead, ErrorKind, Read};

const READ_SIZE: usize = 32 << 10;

pub struct LookaheadReader {
    /// It is `None` after the end of the stream, where a terminal would wait for more input.
    inner: Option<Box<dyn Read>>,
    /// `buffer[start..]` precedes the rest of `inner`.
    buffer: Vec<u8>,
    start: usize,
}

impl LookaheadReader {
    pub fn new(inner: impl Read + 'static) -> Self {
        Self { inner: Some(Box::new(inner)), buffer: Vec::new(), start: 0 }
    }

    /// Whether the next bytes are `prefix`. It reads only while they match, so that a short first
    /// line on a pipe is not delayed.
    pub fn starts_with(&mut self, prefix: &[u8]) -> io::Result<bool> {
        loop {
            let available = &self.buffer[self.start..];
            let is_decided = available.len() >= prefix.len() || !prefix.starts_with(available);
            if is_decided || self.inner.is_none() {
                return Ok(available.starts_with(prefix));
            }
            self.extend_buffer()?;
        }
    }

    /// Returns the value of the first of `signatures` with which the stream continues.
    pub fn find_signature<T: Copy>(&mut self, signatures: &[(&[u8], T)]) -> io::Result<Option<T>> {
        for &(prefix, value) in signatures {
            if self.starts_with(prefix)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn extend_buffer(&mut self) -> io::Result<()> {
        let mut block = [0; READ_SIZE];
        let len = self.read_inner(&mut block)?;
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.extend(&block[..len]);
        Ok(())
    }

    fn read_inner(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while let Some(inner) = &mut self.inner {
            match inner.read(output) {
                Ok(0) => self.inner = None,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => return result,
            }
        }
        Ok(0)
    }
}

impl Read for LookaheadReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if output.is_empty() {
            return Ok(0);
        }
        if self.start == self.buffer.len() && output.len() >= READ_SIZE {
            return self.read_inner(output);
        }
        let len = self.fill_buf()?.read(output)?;
        self.consume(len);
        Ok(len)
    }
}

impl BufRead for LookaheadReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.start == self.buffer.len() {
            self.extend_buffer()?;
        }
        Ok(&self.buffer[self.start..])
    }

    fn consume(&mut self, len: usize) {
        self.start += len;
    }
}
