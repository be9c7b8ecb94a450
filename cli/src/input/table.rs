//! Input with one key per row of CSV or TSV.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;

use super::chunks::{Chunk, MAX_RECORD_BYTES};
use super::header::Header;
use super::key_format::{KeyBuffer, KeyDecoder};
use super::row::{QUOTE_REMEDY, RowParser};

pub struct TableReader {
    parser: RowParser,
    key_column: usize,
    /// The header's text, with its terminator.
    pub header_row: Vec<u8>,
    column_names: Vec<String>,
    /// The number of columns up to the last one that has a name.
    named_column_count: usize,
    sorted_names: Vec<String>,
}

/// The rows of one chunk.
#[derive(Default)]
pub struct Rows {
    pub records: Vec<Range<usize>>,
    pub keys: KeyBuffer,
    pub keyless_rows: Vec<(usize, Range<usize>)>,
}

impl Rows {
    pub fn clear(&mut self) {
        self.records.clear();
        self.keys.clear();
        self.keyless_rows.clear();
    }
}

impl TableReader {
    pub fn new(chunk: Chunk<'_>, header: Header, key_column: usize) -> Self {
        let named_column_count =
            header.names.iter().rposition(|it| !it.is_empty()).map_or(1, |it| it + 1);
        let mut sorted_names = header.names[..named_column_count].to_vec();
        sorted_names.sort_unstable();
        Self {
            parser: RowParser::new(header.dialect),
            key_column,
            header_row: chunk.bytes[header.row].into(),
            named_column_count,
            sorted_names,
            column_names: header.names,
        }
    }

    /// Appends the complete rows from offset `start` to `rows`, and returns the offset after them.
    pub fn split_rows(
        &mut self,
        chunk: Chunk<'_>,
        mut start: usize,
        decoder: KeyDecoder,
        rows: &mut Rows,
    ) -> Result<usize> {
        loop {
            let Some(blank_len) = chunk.bytes[start..].find_not_byteset(b"\r\n") else {
                return Ok(chunk.bytes.len());
            };
            start += blank_len;
            let rest = &chunk.bytes[start..];
            let row = match self.parser.parse(rest) {
                Some(len) if len <= MAX_RECORD_BYTES => start..start + len,
                Some(_) => return Err(chunk.create_length_error(start)),
                None if chunk.is_last || rest.len() > MAX_RECORD_BYTES => {
                    return Err(chunk.create_error(
                        start,
                        format_args!("a quote in this row is not closed: {QUOTE_REMEDY}"),
                    ));
                }
                None => return Ok(start),
            };
            self.append_row(&chunk.bytes[row.clone()], row.clone(), decoder, rows)
                .map_err(|cause| chunk.create_error(start, cause))?;
            start = row.end;
        }
    }

    fn append_row(
        &mut self,
        text: &[u8],
        row: Range<usize>,
        decoder: KeyDecoder,
        rows: &mut Rows,
    ) -> Result<(), String> {
        self.parser.check_quotes(text)?;
        let (parser, column_count) = (&self.parser, self.column_names.len());
        let (field_count, significant_count) =
            (parser.get_field_count(), parser.count_significant_fields());
        // A table that was copied from Markdown ends with a code fence.
        if significant_count == 0 || text.trim_ascii() == b"```" {
            return Ok(());
        }
        if field_count < self.named_column_count || significant_count > column_count {
            return Err(format!(
                "the header has {column_count} fields separated by {:?}, but this row has {field_count}",
                char::from(parser.dialect.delimiter)
            ));
        }
        let key = parser.get_field(self.key_column);
        if key.is_empty() {
            rows.keyless_rows.push((rows.records.len(), row));
        } else if !self.is_repeated_header(&key)? {
            decoder.decode(&key, &mut rows.keys)?;
            rows.records.push(row);
        }
        Ok(())
    }

    /// Concatenated files repeat their header. With one column, it cannot be told from a key.
    fn is_repeated_header(&self, key: &[u8]) -> Result<bool, &'static str> {
        let is_name = |field: &[u8]| {
            self.sorted_names.binary_search_by(|it| it.as_bytes().cmp(field)).is_ok()
        };
        if self.named_column_count == 1 || !is_name(key) {
            return Ok(false);
        }
        let mut fields: Vec<_> =
            self.parser.iterate_fields().take(self.named_column_count).collect();
        let are_equal = |fields: &[Cow<'_, [u8]>], names: &[String]| {
            fields.iter().zip(names).all(|(field, name)| **field == *name.as_bytes())
        };
        let is_repeated = are_equal(&fields, &self.column_names);
        fields.sort_unstable();
        if !is_repeated && are_equal(&fields, &self.sorted_names) {
            return Err(
                "the header is repeated with its columns in another order: pass each table as its own file",
            );
        }
        Ok(is_repeated)
    }
}
