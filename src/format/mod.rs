//! The serialized form of a filter, which `docs/format.md` specifies. This module does no I/O.

mod checksum;
mod counters;
mod header;

pub use checksum::{compare_checksums, verify_snapshot};
pub use counters::{CounterSection, CounterValidator, RECORD_BUFFER_BYTES};
pub use header::{HEADER_SIZE, Header};
