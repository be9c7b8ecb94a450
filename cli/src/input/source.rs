//! Opening an input file as a stream of UTF-8 text or of exact bytes.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;

use super::compression::{Decompressor, detect_format};
use super::lookahead::LookaheadReader;
use super::options::InputOptions;

const COMPRESSION_EXTENSIONS: [&str; 5] = ["gz", "zst", "xz", "bz2", "lz4"];
const TAR_EXTENSIONS: [&str; 5] = ["tar", "tgz", "tzst", "txz", "tbz2"];
/// The signatures of files that are not lists of keys in any input mode, each with its description.
const UNSUPPORTED_FORMATS: [(&[u8], &str); 9] = [
    (b"\x89CUCKOO\n", "a cuckoo filter, from which no keys can be read"),
    (b"PK\x03\x04", "a zip archive, as an .xlsx file is: extract it, or export it as CSV"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive: extract it"),
    (b"Rar!\x1a\x07", "a RAR archive: extract it"),
    (b"\x1f\x9d\x90", "in the .Z format: decompress it"),
    (b"LZIP\x01", "in the lzip format: decompress it"),
    (b"\x5d\0\0\x80\0", "in the .lzma format: decompress it"),
    (b"PAR1\x15", "a Parquet file: export it as CSV"),
    (
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
        "an Office document, as an .xls file is: export it as CSV",
    ),
];
const UTF_32_BYTE_ORDER_MARKS: [(&[u8], &str); 2] =
    [(b"\xff\xfe\0\0", "UTF-32LE"), (b"\0\0\xfe\xff", "UTF-32BE")];

pub struct Source {
    pub reader: Box<dyn Read>,
    /// The encoding from which the text is converted, if that is not UTF-8.
    pub transcoded_from: Option<&'static Encoding>,
}

pub fn is_standard_input(path: &Path) -> bool {
    path == "-"
}

/// Whether `path` has this extension, in any letter case and before any extension for compression.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    let ends_with = |path: &Path, expected| {
        path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(expected))
    };
    let is_compressed = COMPRESSION_EXTENSIONS.iter().any(|&suffix| ends_with(path, suffix));
    let path: Cow<'_, Path> =
        if is_compressed { path.with_extension("").into() } else { path.into() };
    ends_with(&path, extension)
}

pub fn open_source(path: &Path, options: &InputOptions, progress: &ProgressBar) -> Result<Source> {
    ensure!(
        !TAR_EXTENSIONS.iter().any(|extension| has_extension(path, extension)),
        "the file is a tar archive: extract it"
    );
    let mut reader = match is_standard_input(path) {
        true => LookaheadReader::new(progress.wrap_read(open_standard_input()?)),
        false => LookaheadReader::new(progress.wrap_read(File::open(path)?)),
    };
    if detect_format(&mut reader)?.is_some() {
        reader = LookaheadReader::new(Decompressor::new(reader));
        ensure!(
            detect_format(&mut reader)?.is_none(),
            "the file is compressed twice: decompress it once"
        );
    }
    if let Some(description) = reader.find_signature(&UNSUPPORTED_FORMATS)? {
        bail!("the file is {description}");
    }
    if options.get_exact_terminator().is_some() {
        return Ok(Source { reader: Box::new(reader), transcoded_from: None });
    }
    if let Some(name) = reader.find_signature(&UTF_32_BYTE_ORDER_MARKS)? {
        bail!("the text is {name}: convert it to UTF-8");
    }
    let mark = reader.find_signature(&[
        (b"\xef\xbb\xbf", (UTF_8, 3)),
        (b"\xff\xfe", (UTF_16LE, 2)),
        (b"\xfe\xff", (UTF_16BE, 2)),
    ])?;
    reader.consume(mark.map_or(0, |(_, len)| len));
    let encoding = mark.map(|(encoding, _)| encoding).or(options.encoding);
    let transcoded_from = encoding.filter(|&encoding| encoding != UTF_8);
    let reader: Box<dyn Read> = match transcoded_from {
        None => Box::new(reader),
        encoding => Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).build(reader)),
    };
    Ok(Source { reader, transcoded_from })
}

/// Duplicates the descriptor, because `io::Stdin` reports `EBADF` as the end of the input.
#[cfg(unix)]
fn open_standard_input() -> io::Result<File> {
    use std::os::fd::AsFd;

    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

#[cfg(windows)]
fn open_standard_input() -> io::Result<io::Stdin> {
    Ok(io::stdin())
}
