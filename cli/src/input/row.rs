//! Parsing one row of CSV or TSV.

use std::borrow::Cow;

use bstr::ByteSlice;
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::text::trim_text;

pub const QUOTE_REMEDY: &str = "correct it, or use --no-quotes if no field in the file is quoted";

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    /// If this is false, a quote is an ordinary character.
    pub has_quoting: bool,
}

pub struct RowParser {
    reader: Reader,
    pub dialect: Dialect,
    /// The unquoted fields of the last row, and the end of each.
    contents: Vec<u8>,
    ends: Vec<usize>,
    field_count: usize,
    /// The ascending indices of fields whose quotes follow whitespace, which the reader keeps.
    padded_fields: Vec<usize>,
}

impl RowParser {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            reader: ReaderBuilder::new()
                .delimiter(dialect.delimiter)
                .quoting(dialect.has_quoting)
                .build(),
            dialect,
            contents: vec![0; 1024],
            ends: vec![0; 32],
            field_count: 0,
            padded_fields: Vec::new(),
        }
    }

    /// Parses the row at the start of `input`, which must not be a blank line. Returns its length
    /// with its terminator, or `None` if `input` ends inside a quoted field.
    pub fn parse(&mut self, input: &[u8]) -> Option<usize> {
        let (mut input_len, mut contents_len) = (0, 0);
        self.reader.reset();
        self.field_count = 0;
        // The reader would take empty input for the end of the file, and close the quote.
        while input_len < input.len() {
            let (result, read_len, written_len, end_count) = self.reader.read_record(
                &input[input_len..],
                &mut self.contents[contents_len..],
                &mut self.ends[self.field_count..],
            );
            input_len += read_len;
            contents_len += written_len;
            self.field_count += end_count;
            match result {
                ReadRecordResult::Record => {
                    return Some(
                        input_len + usize::from(input[input_len - 1..].starts_with(b"\r\n")),
                    );
                }
                ReadRecordResult::OutputFull => self.contents.resize(2 * self.contents.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => {}
            }
        }
        None
    }

    /// Compares the fields with the text of their `row`, and must precede reading them. The reader
    /// accepts any quotes, so a stray one would otherwise swallow the rows up to the next.
    pub fn check_quotes(&mut self, row: &[u8]) -> Result<(), String> {
        self.padded_fields.clear();
        if !self.dialect.has_quoting || row.find_byte(b'"').is_none() {
            return Ok(());
        }
        let (mut rest, delimiter) =
            (row.strip_prefix("\u{feff}".as_bytes()).unwrap_or(row), self.dialect.delimiter);
        for index in 0..self.field_count {
            let (field, is_quoted) = (self.get_untrimmed_field(index), rest.starts_with(b"\""));
            let fail = |cause| Err(format!("field {} {cause}: {QUOTE_REMEDY}", index + 1));
            let quote_count = if is_quoted { 2 + field.find_iter("\"").count() } else { 0 };
            let (written, after) = rest.split_at((field.len() + quote_count).min(rest.len()));
            let is_delimited =
                after.first().is_some_and(|it| [delimiter, b'\r', b'\n'].contains(it));
            if !is_delimited || is_quoted && !written.trim_ascii_end().ends_with(b"\"") {
                return fail("has text after its closing quote");
            }
            // Many programs write TSV without quoting, and two stray quotes then enclose whole rows.
            if delimiter == b'\t' && field.contains(&b'\t') && field.find_byteset(b"\r\n").is_some()
            {
                return fail("has quotes that enclose both a tab and a line break");
            }
            match trim_text(field) {
                [b'"', .., b'"'] if !is_quoted => self.padded_fields.push(index),
                [b'"', ..] if !is_quoted => {
                    let cause = "has whitespace before its opening quote: remove the whitespace";
                    return Err(format!("field {} {cause}", index + 1));
                }
                _ => {}
            }
            rest = &after[1..];
        }
        Ok(())
    }

    pub fn get_field_count(&self) -> usize {
        self.field_count
    }

    fn get_untrimmed_field(&self, index: usize) -> &[u8] {
        &self.contents
            [index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]]
    }

    /// Returns a field without its quotes and surrounding whitespace.
    pub fn get_field(&self, index: usize) -> Cow<'_, [u8]> {
        match trim_text(self.get_untrimmed_field(index)) {
            [b'"', quoted @ .., b'"'] if self.padded_fields.binary_search(&index).is_ok() => {
                trim_text(quoted).replace("\"\"", "\"").into()
            }
            field if field.contains(&b'\r') => {
                field.replace("\r\n", "\n").replace("\r", "\n").into()
            }
            field => field.into(),
        }
    }

    pub fn iterate_fields(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        (0..self.field_count).map(|index| self.get_field(index))
    }

    /// Returns the number of fields up to the last one that is not empty.
    pub fn count_significant_fields(&self) -> usize {
        let is_significant = |&index: &usize| !self.get_field(index).is_empty();
        (0..self.field_count).rfind(is_significant).map_or(0, |index| index + 1)
    }
}
