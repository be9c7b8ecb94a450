//! The counter section, which follows the table in a filter that has overflow counters.

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::Corruption;
use crate::geometry::FilterParameters;
use crate::overflow::{CounterSummary, CounterView, PADDING_BYTES, RecordFormat};

/// The size of the stack buffer in which records are encoded or decoded.
pub const RECORD_BUFFER_BYTES: usize = 4096;

/// The layout of a counter section: fixed-size records in ascending order of id, then zeros.
#[derive(Clone, Copy)]
pub struct CounterSection {
    pub summary: CounterSummary,
    pub format: RecordFormat,
    id_limit: u64,
}

impl CounterSection {
    pub fn new(parameters: &FilterParameters, summary: CounterSummary) -> Self {
        let id_bits = parameters.get_entry_id_bits().next_multiple_of(8);
        let format = RecordFormat::new(id_bits, 8 * summary.count_bytes);
        Self { summary, format, id_limit: parameters.get_entry_id_limit() }
    }

    fn get_unpadded_bytes(&self) -> u64 {
        self.summary.counter_count * self.format.get_record_bytes() as u64
    }

    /// Returns the size of the section, which is 0 if there are no counters.
    pub fn get_bytes(&self) -> u64 {
        match self.summary.counter_count {
            0 => 0,
            _ => self.get_unpadded_bytes().next_multiple_of(8) + PADDING_BYTES as u64,
        }
    }

    pub fn get_padding_bytes(&self) -> usize {
        (self.get_bytes() - self.get_unpadded_bytes()) as usize
    }

    /// Calls `emit` with consecutive chunks of the section from byte `offset`, until it fails.
    pub fn encode<E>(
        &self,
        counters: CounterView<'_>,
        offset: usize,
        mut emit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let CounterView::Serialized(records, _) = counters {
            return records
                .bytes
                .get(offset..)
                .unwrap_or_default()
                .chunks(64 * RECORD_BUFFER_BYTES)
                .try_for_each(emit);
        }
        let record_bytes = self.format.get_record_bytes();
        let first_index = (offset / record_bytes).min(self.summary.counter_count as usize);
        let (mut buffer, mut start, mut end) =
            ([0; RECORD_BUFFER_BYTES + 32], offset - first_index * record_bytes, 0);
        counters.try_for_each(first_index, |id, count| {
            buffer[end..end + 16].copy_from_slice(&self.format.encode(id, count));
            end += record_bytes;
            if end >= RECORD_BUFFER_BYTES {
                emit(&buffer[start..end])?;
                (start, end) = (0, 0);
            }
            Ok(())
        })?;
        let padded_end = end + self.get_padding_bytes();
        buffer[end..padded_end].fill(0);
        buffer.get(start..padded_end).filter(|chunk| !chunk.is_empty()).map_or(Ok(()), emit)
    }

    pub fn compute_checksum(&self, counters: CounterView<'_>) -> u64 {
        let mut hasher = Xxh3Default::new();
        let Ok(()) = self.encode::<!>(counters, 0, |chunk| {
            hasher.update(chunk);
            Ok(())
        });
        hasher.digest()
    }
}

/// Checks the records of a section, which it must be given in order.
pub struct CounterValidator {
    section: CounterSection,
    min_id: u64,
    actual: CounterSummary,
    violation: Option<&'static str>,
}

impl CounterValidator {
    pub fn new(section: CounterSection) -> Self {
        Self { section, min_id: 0, actual: CounterSummary::default(), violation: None }
    }

    /// Returns whether this record and all earlier ones are valid. [`Self::finish`] reports the
    /// cause, so that the caller can first check the checksum, which explains more.
    pub fn check_record(&mut self, id: u64, count: u32) -> bool {
        if !(self.min_id..self.section.id_limit).contains(&id) {
            self.violation.get_or_insert("an id is out of order or out of range");
        }
        if !(1..u32::MAX).contains(&count) {
            self.violation.get_or_insert("a count is 0 or 2^32 - 1");
        }
        self.min_id = id.saturating_add(1);
        self.actual = CounterSummary {
            counter_count: self.actual.counter_count + 1,
            copy_count: self.actual.copy_count.wrapping_add(count.into()),
            count_bytes: self.actual.count_bytes.max(count.bit_width().div_ceil(8)),
        };
        self.violation.is_none()
    }

    pub fn finish(self, padding: &[u8]) -> Result<(), Corruption> {
        Err(Corruption::Counters(match self.violation {
            Some(violation) => violation,
            None if self.actual != self.section.summary => {
                "the counts do not match the header's totals"
            }
            None if padding.iter().any(|&byte| byte != 0) => "a padding byte is not 0",
            None => return Ok(()),
        }))
    }
}
