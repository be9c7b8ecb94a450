//! The arguments and the totals of inserts.

use crate::access::Writer;
use crate::error::InsertError;
use crate::geometry::FilterParameters;
use crate::memory::TableMemory;
use crate::table::DuplicateRule;

#[derive(Clone, Copy)]
pub struct InsertOptions {
    pub rule: DuplicateRule,
    /// Whether another filter has already accepted the entries, as in a merge or a rebuild. Such an
    /// insert searches as far as possible whatever the capacity, and a batch stops at a failure.
    pub is_transfer: bool,
}

impl InsertOptions {
    pub const ALWAYS: Self = Self { rule: DuplicateRule::Store, is_transfer: false };
    pub const IF_ABSENT: Self = Self { rule: DuplicateRule::Skip, is_transfer: false };
    pub const TRANSFER: Self = Self { rule: DuplicateRule::Store, is_transfer: true };

    /// Past this limit, the filter guarantees no slot unless keys repeat, so it does not extend the
    /// search. That keeps rejections quick.
    pub fn exceeds_capacity_limit<M: TableMemory>(
        self,
        parameters: &FilterParameters,
        writer: &Writer<'_, M>,
    ) -> bool {
        !self.is_transfer
            && writer.used_slots.get_count()
                > parameters.get_capacity_limit(writer.table.as_ref().get_bucket_count())
    }

    /// Returns how many more entries are within the capacity, whatever the table holds.
    pub fn count_guaranteed_slots<M: TableMemory>(
        self,
        parameters: &FilterParameters,
        writer: &Writer<'_, M>,
    ) -> u64 {
        match self.is_transfer {
            true => u64::MAX,
            false => {
                parameters.get_max_live_capacity().saturating_sub(writer.used_slots.get_count())
            }
        }
    }

    /// Whether an entry for which the bounded search fails is rejected without further attempts.
    pub fn rejects_immediately<M: TableMemory>(
        self,
        parameters: &FilterParameters,
        writer: &Writer<'_, M>,
    ) -> bool {
        writer.scan_cache.proves_overload() && self.exceeds_capacity_limit(parameters, writer)
    }
}

/// The state of a batch insert between its chunks.
pub struct BatchState {
    pub options: InsertOptions,
    pub stored_count: usize,
    pub most_severe_error: Option<InsertError>,
}

impl BatchState {
    /// Adds the result of one key, and returns whether that key was stored.
    #[inline(always)]
    pub fn record(&mut self, result: Result<bool, InsertError>) -> bool {
        self.stored_count += usize::from(result == Ok(true));
        self.most_severe_error = self.most_severe_error.max(result.err());
        result == Ok(true)
    }

    pub fn has_stopped(&self) -> bool {
        self.options.is_transfer && self.most_severe_error.is_some()
    }
}
