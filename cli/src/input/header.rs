//! Finding the header row of a table, below any title rows.

use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use bstr::ByteSlice;

use super::chunks::{Chunk, MAX_RECORD_BYTES};
use super::lines::iterate_lines;
use super::row::{Dialect, RowParser};
use super::text::trim_text;

/// The number of lines, other than blank ones, in which the header must start.
const MAX_SEARCHED_LINES: usize = 100;
/// The number of lines below a possible title that are searched for a fuller header.
const TITLE_LOOKAHEAD_LINES: usize = 5;
const MAX_LISTED_COLUMNS: usize = 50;

#[derive(Clone)]
pub struct Header {
    /// The position of the row in its chunk.
    pub row: Range<usize>,
    pub dialect: Dialect,
    pub names: Vec<String>,
}

impl Header {
    fn count_names(&self) -> usize {
        self.names.iter().filter(|name| !name.is_empty()).count()
    }

    /// Whether every cell has a name, and there are several. A title has one cell, or empty ones.
    fn is_complete(&self) -> bool {
        self.count_names() == self.names.len().max(2)
    }

    /// Whether the names follow empty cells, as above the index columns that pandas and R write.
    fn has_unnamed_index(&self) -> bool {
        let index_count = self.names.iter().take_while(|name| name.is_empty()).count();
        let (names, rest) = self.names[index_count..].split_at(self.count_names());
        // A separator can end each line, but one name between empty cells is a title.
        index_count > 0
            && names.iter().all(|name| !name.is_empty())
            && (rest.is_empty() || names.len() > 1)
    }

    /// Whether the first cell can be a row number or a date.
    fn starts_with_digit(&self) -> bool {
        self.names[0].starts_with(|it: char| it.is_ascii_digit())
    }

    /// Returns the indices of the columns with this exact name or, if there is none, in any case.
    fn find_columns(&self, name: &str) -> Vec<usize> {
        let find = |normalize: fn(&str) -> String| -> Vec<usize> {
            let expected = normalize(name.trim());
            (0..self.names.len())
                .filter(|&index| normalize(&self.names[index]) == expected)
                .collect()
        };
        Some(find(str::to_owned))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| find(str::to_lowercase))
    }
}

/// A row that has the key column's name, but that could be a title.
struct Candidate {
    header: Header,
    /// Its index among the lines that are not blank.
    line_index: usize,
    /// The offset after the last row of the same width, and whether any such row has a value.
    rows_end: usize,
    has_rows: bool,
}

pub struct HeaderSearch<'a> {
    /// If this is `None`, the search ends with an error that lists the columns.
    pub column_name: Option<&'a str>,
    /// A header with one column gets the first of these.
    pub dialects: Vec<Dialect>,
}

impl HeaderSearch<'_> {
    /// Returns the header and the index of the key column, or `None` if that needs more lines or
    /// the input is blank.
    pub fn find_header(&self, chunk: Chunk<'_>) -> Result<Option<(Header, usize)>> {
        let mut parsers: Vec<_> = self.dialects.iter().copied().map(RowParser::new).collect();
        let lines =
            iterate_lines(chunk).filter(|line| !trim_text(&chunk.bytes[line.clone()]).is_empty());
        let starts: Vec<_> = lines.map(|line| line.start).take(MAX_SEARCHED_LINES).collect();
        let is_final = chunk.is_last || chunk.bytes.len() > MAX_RECORD_BYTES;
        let (mut earlier_rows, mut candidate) = (Vec::new(), None::<Candidate>);
        for (line_index, &start) in starts.iter().enumerate() {
            if let Some(best) = &mut candidate {
                if line_index > best.line_index + TITLE_LOOKAHEAD_LINES {
                    break;
                }
                if start < best.rows_end {
                    continue;
                }
                let parser = &mut RowParser::new(best.header.dialect);
                if !is_final && parser.parse(&chunk.bytes[start..]).is_none() {
                    return Ok(None);
                }
                let width = best.header.names.len();
                let row = self.parse_header(std::slice::from_mut(parser), chunk, start);
                if let Some(row) = row.filter(|row| width > 1 && row.names.len() == width) {
                    let is_rival = self.is_fuller_header(&row, &best.header);
                    let is_data = row.count_names() > best.header.count_names()
                        && (row.starts_with_digit() || row.is_complete() && !is_rival);
                    if best.header.has_unnamed_index() && is_data {
                        return self.select_column(chunk, &best.header, &earlier_rows);
                    }
                    ensure!(!is_rival, self.create_ambiguity_error(chunk, &best.header, &row));
                    best.rows_end = row.row.end;
                    best.has_rows |= row.count_names() > 0;
                    continue;
                }
            }
            let Some(header) = self.parse_header(&mut parsers, chunk, start) else {
                if is_final { continue } else { return Ok(None) }
            };
            match &candidate {
                None if !self.has_key_column(&header) => {
                    earlier_rows.push(header);
                    continue;
                }
                None => {}
                Some(best) if !self.is_fuller_header(&header, &best.header) => continue,
                Some(best) => {
                    // A title has no rows of its own, and a header below one has some.
                    let is_last_row = trim_text(&chunk.bytes[header.row.end..]).is_empty();
                    if is_last_row && !is_final {
                        return Ok(None);
                    }
                    ensure!(
                        !best.has_rows && !is_last_row,
                        self.create_ambiguity_error(chunk, &best.header, &header)
                    );
                }
            }
            if header.is_complete() {
                return self.select_column(chunk, &header, &earlier_rows);
            }
            let rows_end = header.row.end;
            candidate = Some(Candidate { header, line_index, rows_end, has_rows: false });
        }
        // The result must not depend on where a read from a pipe ends.
        let needed_line_count = candidate
            .as_ref()
            .map_or(usize::MAX, |best| best.line_index + 1 + TITLE_LOOKAHEAD_LINES);
        let is_undecided = starts.len() < needed_line_count.min(MAX_SEARCHED_LINES);
        if is_undecided && !is_final || chunk.is_last && starts.is_empty() {
            return Ok(None);
        }
        if let Some(best) = candidate {
            return self.select_column(chunk, &best.header, &earlier_rows);
        }
        let widest = earlier_rows.iter().rev().max_by_key(|header| header.count_names());
        let names = widest.iter().flat_map(|header| &header.names).filter(|name| !name.is_empty());
        let names: Vec<_> =
            names.take(MAX_LISTED_COLUMNS).map(|name| format!("{name:.60}")).collect();
        match self.column_name {
            Some(name) => bail!("no column is named {name:?}: the columns are {names:?}"),
            None => {
                // Read as plain lines, any other table would give keys with delimiters or quotes.
                let is_list = earlier_rows.iter().all(|row| row.names.len() == 1)
                    && !chunk.bytes.contains(&b'"');
                let note = match is_list {
                    true => ". If it has no header and no quotes, pass it on standard input",
                    false => ". If it has no header, add one",
                };
                bail!(
                    "the file is a table, so name its key column with --column: the columns are \
                     {names:?}{note}"
                )
            }
        }
    }

    fn is_fuller_header(&self, row: &Header, candidate: &Header) -> bool {
        self.has_key_column(row) && row.count_names() > candidate.count_names()
    }

    fn create_ambiguity_error(
        &self,
        chunk: Chunk<'_>,
        first: &Header,
        second: &Header,
    ) -> anyhow::Error {
        let [first_line, second_line] =
            [first, second].map(|it| chunk.get_line_number(it.row.start));
        anyhow!(
            "line {first_line} and line {second_line} both contain {:?}, and either could be the \
             header. If line {first_line} is a title, delete it. If it is the header, give it a \
             name for every column",
            self.column_name.unwrap_or_default()
        )
    }

    fn has_key_column(&self, header: &Header) -> bool {
        self.column_name.is_some_and(|name| !header.find_columns(name).is_empty())
    }

    /// Parses a row with the delimiter that shows the key column or, after that, the most columns.
    fn parse_header(
        &self,
        parsers: &mut [RowParser],
        chunk: Chunk<'_>,
        start: usize,
    ) -> Option<Header> {
        let headers = parsers.iter_mut().rev().filter_map(|parser| {
            let row = start..start + parser.parse(&chunk.bytes[start..])?;
            parser.check_quotes(&chunk.bytes[row.clone()]).is_ok().then(|| {
                let names =
                    parser.iterate_fields().map(|name| name.to_str_lossy().into()).collect();
                Header { row, dialect: parser.dialect, names }
            })
        });
        headers.max_by_key(|header| (self.has_key_column(header), header.names.len()))
    }

    fn select_column(
        &self,
        chunk: Chunk<'_>,
        header: &Header,
        earlier_rows: &[Header],
    ) -> Result<Option<(Header, usize)>> {
        let name = self.column_name.unwrap_or_default();
        let is_in_same_table = |above: &&Header| {
            let is_as_wide = above.dialect.delimiter == header.dialect.delimiter
                && above.names.len() == header.names.len();
            is_as_wide
                && above.row.end == header.row.start
                && (above.count_names() >= header.count_names().max(2)
                    || above.has_unnamed_index() && header.starts_with_digit())
        };
        if let Some(above) = earlier_rows.last().filter(is_in_same_table) {
            let cause = format_args!(
                "{name:?} appears here below a row that is as wide, so it is a value and not the name \
                 of a column. If this is the header, put a blank line above it. The row above has {:?}",
                above.names
            );
            bail!(chunk.create_error(header.row.start, cause));
        }
        let columns = header.find_columns(name);
        let cause =
            format_args!("{} columns are named {name:?}: rename all but one", columns.len());
        ensure!(columns.len() == 1, chunk.create_error(header.row.start, cause));
        Ok(Some((header.clone(), columns[0])))
    }
}
