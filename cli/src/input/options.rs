//! The options that describe the input.

use std::path::PathBuf;

use clap::Args;
use encoding_rs::Encoding;

use super::key_format::{KeyDecoder, KeyFormat, Normalization};
use super::source::has_extension;

#[derive(Args, Clone)]
pub struct InputOptions {
    /// Files with one key per line, optionally compressed with gzip, zstd, xz, bzip2 or lz4. None, or
    /// -, is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Read CSV or TSV, and take the keys from the column with this name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["raw", "null"], help_heading = HEADING)]
    pub column: Option<String>,

    /// The separator of the columns [default: a comma, tab, semicolon or bar, as in the header]
    #[arg(long, value_name = "CHARACTER", requires = "column", value_parser = parse_delimiter, help_heading = HEADING)]
    pub delimiter: Option<u8>,

    /// Treat quotes in a table as ordinary text
    #[arg(long, requires = "column", help_heading = HEADING)]
    pub no_quotes: bool,

    /// How a key is written [default: the format that the filter records, or text]
    #[arg(long, value_name = "FORMAT", value_enum, help_heading = HEADING)]
    pub key_format: Option<KeyFormat>,

    /// The encoding of input without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["raw", "null"], value_parser = parse_encoding, help_heading = HEADING)]
    pub encoding: Option<&'static Encoding>,

    /// How to treat a key with decomposed accents [default: as the filter records, or fail]
    #[arg(long, value_name = "FORM", value_enum, conflicts_with_all = ["raw", "null"], help_heading = HEADING)]
    pub normalize: Option<Normalization>,

    /// Take the exact bytes before each line feed, with no trimming or decoding. Compressed input is
    /// still decompressed
    #[arg(long, help_heading = HEADING)]
    pub raw: bool,

    /// Like --raw, but a NUL byte ends each key
    #[arg(long, short = '0', help_heading = HEADING)]
    pub null: bool,

    /// Whether lines are exact bytes because the filter records that, without `raw` or `null`.
    #[arg(skip)]
    pub is_raw_implied: bool,
}

const HEADING: &str = "Input options";

impl InputOptions {
    pub fn get_key_decoder(&self) -> KeyDecoder {
        let normalization =
            self.get_exact_terminator().map(|_| Normalization::None).or(self.normalize);
        KeyDecoder { format: self.key_format.unwrap_or_default(), normalization }
    }

    /// Returns the byte that ends a key if keys are exact bytes, or `None` if they are text.
    pub fn get_exact_terminator(&self) -> Option<u8> {
        if self.null { Some(0) } else { (self.raw || self.is_raw_implied).then_some(b'\n') }
    }

    /// Whether an option or a file name determines if lines are exact bytes or text.
    pub fn selects_line_mode(&self) -> bool {
        let is_table = |path: &PathBuf| has_extension(path, "csv") || has_extension(path, "tsv");
        self.raw
            || self.null
            || self.column.is_some()
            || self.encoding.is_some()
            || self.normalize.is_some()
            || self.files.iter().any(is_table)
    }
}

fn parse_delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected `tab`, or one ASCII character other than a quote or a line break"),
    }
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected the name of an encoding, such as utf-16le, windows-1252 or shift_jis")
}
