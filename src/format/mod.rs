//! The serialized form of a filter, which `docs/format.md` specifies. This module does no I/O.

mod checksum;
mod counters;
mod header;
mod layout;
mod legacy;

pub use checksum::{compare_checksums, verify_snapshot};
pub use counters::{CounterSection, CounterValidator, RECORD_BUFFER_BYTES};
pub use header::Header;
pub use layout::{BASE_SIZE, BaseBlock, HEADER_SIZE, MAX_HEADER_SIZE};
