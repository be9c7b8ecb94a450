//! Collecting the selected records of a batch for output.

use std::ops::Range;

use crate::input::Batch;

/// The selected records of one batch, unchanged.
#[derive(Default)]
pub struct RecordBuffer {
    pub bytes: Vec<u8>,
    /// The offset in `bytes` after each record that has a key.
    pub record_ends: Vec<usize>,
    /// The header that was selected last. Files with the same header share it.
    header: Vec<u8>,
}

impl RecordBuffer {
    /// Replaces the contents. `is_selected` has an element for each key, or ends early.
    pub fn fill(&mut self, batch: &Batch<'_>, is_selected: &[bool], selects_keyless_rows: bool) {
        self.bytes.clear();
        self.record_ends.clear();
        if batch.header.trim_ascii_end() != self.header.trim_ascii_end() {
            self.header = batch.header.into();
            self.bytes.extend(batch.header);
        }
        // Adjacent records are copied together.
        let mut pending = 0..0;
        let mut append = |record: &Range<usize>| {
            if record.start != pending.end {
                self.bytes.extend(&batch.chunk.bytes[pending.clone()]);
                pending.start = record.start;
            }
            pending.end = record.end;
            self.bytes.len() + pending.len()
        };
        let keyless_rows = if selects_keyless_rows { batch.keyless_rows } else { &[] };
        let mut start = 0;
        let keyless_rows = keyless_rows.iter().take_while(|(index, _)| *index <= is_selected.len());
        for (end, row) in keyless_rows.chain(&[(is_selected.len(), 0..0)]) {
            let records = batch.records[start..*end].iter().zip(&is_selected[start..*end]);
            let selected_records = records.filter(|(_, is_selected)| **is_selected);
            self.record_ends.extend(selected_records.map(|(record, _)| append(record)));
            append(row);
            start = *end;
        }
        self.bytes.extend(&batch.chunk.bytes[pending]);
    }

    /// Splits `bytes` between records, into parts of at most `max_len` bytes. A longer record is a
    /// part of its own.
    pub fn split_into_parts(&self, max_len: usize) -> impl Iterator<Item = &[u8]> {
        let mut ends = self.record_ends.iter().copied().chain([self.bytes.len()]).peekable();
        let mut start = 0;
        std::iter::from_fn(move || {
            let mut end = ends.next()?;
            while let Some(next_end) = ends.next_if(|next_end| next_end - start <= max_len) {
                end = next_end;
            }
            Some(&self.bytes[std::mem::replace(&mut start, end)..end])
        })
    }
}
