//! Opening an input file as a stream of UTF-8 text or of exact bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;

use super::options::InputOptions;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const OTHER_FORMATS: [(&[u8], &str); 4] = [
    (b"\xfd7zXZ", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh91AY&SY", "bzip2"),
    (b"PK\x03\x04", "zip, as an .xlsx file is"),
];
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

pub struct Source {
    pub reader: Box<dyn Read>,
    /// The encoding from which the text is converted, if that is not UTF-8.
    pub transcoded_from: Option<&'static Encoding>,
}

pub fn is_standard_input(path: &Path) -> bool {
    path == "-"
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

pub fn open_source(
    path: &Path,
    options: &InputOptions,
    progress: &ProgressBar,
) -> io::Result<Source> {
    let reader: Box<dyn Read> = match is_standard_input(path) {
        true => Box::new(progress.wrap_read(io::stdin())),
        false => Box::new(progress.wrap_read(File::open(path)?)),
    };
    let decompress = |reader| -> Box<dyn Read> { Box::new(MultiGzDecoder::new(reader)) };
    if options.get_exact_terminator().is_some() {
        // An exact key can start with any bytes, so only the name can indicate compression.
        let reader = if has_extension(path, "gz") { decompress(reader) } else { reader };
        return Ok(Source { reader, transcoded_from: None });
    }
    let (magic, reader) = strip_prefix(reader, &[GZIP_MAGIC])?;
    let reader = if magic.is_empty() { reader } else { decompress(Box::new(magic.chain(reader))) };
    let (magic, reader) = strip_prefix(reader, &OTHER_FORMATS.map(|(magic, _)| magic))?;
    if let Some((_, name)) = OTHER_FORMATS.into_iter().find(|(other, _)| *other == magic) {
        let cause = format!("the file is compressed with {name}: convert it to text or to gzip");
        return Err(io::Error::other(cause));
    }
    let (mark, reader) = strip_prefix(reader, &BYTE_ORDER_MARKS)?;
    let encoding = Encoding::for_bom(mark).map(|(encoding, _)| encoding).or(options.encoding);
    let transcoded_from = encoding.filter(|&encoding| encoding != UTF_8);
    let reader = match transcoded_from {
        None => reader,
        encoding => Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).build(reader)),
    };
    Ok(Source { reader, transcoded_from })
}

/// Returns the one of `prefixes` with which the stream starts, or else nothing, and the rest. It
/// reads no more than it must, so that a short first line on a pipe is not delayed.
fn strip_prefix(
    mut reader: Box<dyn Read>,
    prefixes: &[&'static [u8]],
) -> io::Result<(&'static [u8], Box<dyn Read>)> {
    let mut start = Vec::new();
    while let Some(&prefix) = prefixes.iter().find(|prefix| prefix.starts_with(&start)) {
        if prefix == start {
            return Ok((prefix, reader));
        }
        if reader.by_ref().take(1).read_to_end(&mut start)? == 0 {
            // A terminal would wait for more input if it were read again.
            return Ok((&[], Box::new(Cursor::new(start))));
        }
    }
    Ok((&[], Box::new(Cursor::new(start).chain(reader))))
}
