//! Reading keys from files, in batches.
//!
//! `source` decompresses and decodes a file, `chunks` buffers it, `lines` or `table` splits it into
//! records with one key each, and `key_format` converts those keys.

mod batch;
mod chunks;
mod compression;
mod header;
mod key_format;
mod lines;
mod lookahead;
mod options;
mod reader;
mod row;
mod source;
mod table;
mod text;

pub use batch::Batch;
pub use key_format::{KeyBuffer, KeyFormat, Normalization};
pub use options::InputOptions;
pub use reader::{read_arguments, read_files};
pub use text::trim_text;
