//! The loop over all input.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::batch::Batch;
use super::chunks::{Chunk, for_each_chunk};
use super::header::HeaderSearch;
use super::key_format::{KeyBuffer, KeyDecoder};
use super::lines::split_lines;
use super::options::InputOptions;
use super::row::Dialect;
use super::source::{has_extension, is_standard_input, open_source};
use super::table::{Rows, TableReader};
use super::text::{TextValidator, split_at_nul_byte, trim_text};

type Visitor<'a> = &'a mut dyn FnMut(&Batch<'_>) -> Result<ControlFlow<()>>;

/// Calls `visit` with each batch until it breaks. An error gets the name of the current file.
/// If the command `prints_records` to a terminal, no progress is shown.
pub fn read_files(options: &InputOptions, prints_records: bool, visit: Visitor<'_>) -> Result<()> {
    let standard_input = [PathBuf::from("-")];
    let paths = if options.files.is_empty() { &standard_input } else { &options.files[..] };
    // A misspelled name fails before any work is done.
    let mut total_bytes = Some(0);
    for path in paths {
        let metadata = (!is_standard_input(path)).then(|| path.metadata()).transpose();
        let metadata = metadata.with_context(|| path.display().to_string())?;
        let file_bytes = metadata.filter(|it| it.is_file()).map(|it| it.len());
        total_bytes = total_bytes.zip(file_bytes).map(|(total, len)| total + len);
    }
    let is_typed = paths.iter().any(|path| is_standard_input(path)) && io::stdin().is_terminal();
    let progress = match is_typed || prints_records && io::stdout().is_terminal() {
        true => ProgressBar::hidden(),
        false => create_progress_bar(total_bytes)?,
    };
    for path in paths {
        let name = if is_standard_input(path) { Path::new("standard input") } else { path };
        if read_file(path, options, &progress, visit)
            .with_context(|| name.display().to_string())?
            .is_break()
        {
            break;
        }
    }
    Ok(())
}

/// The bar draws only if standard error is a terminal.
fn create_progress_bar(total_bytes: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match total_bytes {
        Some(len) => (ProgressBar::new(len), "{wide_bar} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
    };
    Ok(bar
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear))
}

fn read_file(
    path: &Path,
    options: &InputOptions,
    progress: &ProgressBar,
    visit: Visitor<'_>,
) -> Result<ControlFlow<()>> {
    let (source, terminator) =
        (open_source(path, options, progress)?, options.get_exact_terminator());
    let (header_search, decoder) = (create_header_search(path, options), options.get_key_decoder());
    let (mut table, mut rows, mut flow) = (None, Rows::default(), ControlFlow::Continue(()));
    let mut validator = TextValidator::new(source.transcoded_from, header_search.is_some());
    for_each_chunk(source.reader, terminator, |chunk| {
        let (chunk, text_result) = match terminator {
            None => validator.split_at_invalid_text(chunk),
            Some(_) if options.is_raw_implied => split_at_nul_byte(chunk),
            Some(_) => (chunk, Ok(())),
        };
        let mut start = 0;
        if let (Some(search), None) = (&header_search, &table) {
            let Some((header, key_column)) = search.find_header(chunk)? else {
                return text_result.map(|()| Some(0));
            };
            start = header.row.end;
            table = Some(TableReader::new(chunk, header, key_column));
        }
        rows.clear();
        let mut keys = Vec::with_capacity(rows.records.capacity());
        let split_result = match &mut table {
            Some(table) => table.split_rows(chunk, start, decoder, &mut rows),
            None if decoder.is_identity(chunk.bytes) => {
                split_lines(chunk, &mut rows.records, &mut keys).map(|()| chunk.bytes.len())
            }
            None => decode_lines(chunk, decoder, &mut rows).map(|()| chunk.bytes.len()),
        };
        keys.extend(rows.keys.iterate_keys());
        let header = table.as_ref().map_or(&[][..], |table| &table.header_row);
        let (records, keyless_rows) = (&rows.records[..keys.len()], &rows.keyless_rows);
        // The records before an error are processed, wherever the chunk started.
        flow = visit(&Batch { chunk, header, records, keys: &keys, keyless_rows })?;
        if flow.is_break() {
            return Ok(None);
        }
        let consumed_len = split_result?;
        text_result.map(|()| Some(consumed_len))
    })?;
    Ok(flow)
}

fn decode_lines(chunk: Chunk<'_>, decoder: KeyDecoder, rows: &mut Rows) -> Result<()> {
    let mut texts = Vec::new();
    let result = split_lines(chunk, &mut rows.records, &mut texts);
    for (text, line) in texts.into_iter().zip(&rows.records) {
        decoder
            .decode(text, &mut rows.keys)
            .map_err(|cause| chunk.create_error(line.start, cause))?;
    }
    result
}

/// Returns `None` if the file has one key per line.
fn create_header_search<'a>(path: &Path, options: &'a InputOptions) -> Option<HeaderSearch<'a>> {
    let (is_csv, is_tsv) = (has_extension(path, "csv"), has_extension(path, "tsv"));
    let is_table =
        options.column.is_some() || (is_csv || is_tsv) && options.get_exact_terminator().is_none();
    let delimiters: &[u8] = match &options.delimiter {
        Some(delimiter) => std::slice::from_ref(delimiter),
        None if is_tsv => b"\t,;|",
        None => b",\t;|",
    };
    let dialects =
        delimiters.iter().map(|&delimiter| Dialect { delimiter, has_quoting: !options.no_quotes });
    is_table.then(|| HeaderSearch {
        column_name: options.column.as_deref(),
        dialects: dialects.collect(),
    })
}

/// Calls `visit` with one batch that has a record for each of `arguments`.
pub fn read_arguments(
    arguments: &[OsString],
    options: &InputOptions,
    visit: Visitor<'_>,
) -> Result<()> {
    let (mut bytes, mut records, mut keys) = (Vec::new(), Vec::new(), KeyBuffer::default());
    let exact_terminator = options.get_exact_terminator();
    for text in arguments.iter().map(|argument| argument.as_encoded_bytes()) {
        let key = if exact_terminator.is_some() { text } else { trim_text(text) };
        options
            .get_key_decoder()
            .decode(key, &mut keys)
            .map_err(|cause| anyhow!("--key: {cause}"))?;
        records.push(bytes.len()..bytes.len() + text.len() + 1);
        bytes.extend(text.iter().chain(&[exact_terminator.unwrap_or(b'\n')]));
    }
    let chunk = Chunk { bytes: &bytes, first_line_number: 1, exact_terminator, is_last: true };
    visit(&Batch {
        chunk,
        header: &[],
        records: &records,
        keys: &keys.iterate_keys().collect::<Vec<_>>(),
        keyless_rows: &[],
    })
    .map(drop)
}
