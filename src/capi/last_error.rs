//! Converts errors to statuses, and records their messages for `cuckoo_last_error`.

use std::cell::Cell;
use std::ffi::c_char;
use std::fmt::{self, Display, Write};
use std::io;
use std::path::Path;

use arrayvec::ArrayString;

use super::types::cuckoo_status::{self, *};
use crate::error::{Error, InsertError, Refusal};
use crate::sys::c_runtime;

const MESSAGE_BYTES: usize = 512;
/// A message shows only the end of a longer path, which leaves space for the cause.
const MAX_DISPLAYED_PATH_BYTES: usize = 320;

thread_local! {
    /// It has a fixed size and no destructor, so it works without memory and after `dlclose`.
    static LAST_ERROR: Cell<[u8; MESSAGE_BYTES]> = const { Cell::new([0; MESSAGE_BYTES]) };
}

pub fn get_last_error() -> *const c_char {
    LAST_ERROR.with(|message| message.as_ptr().cast_const().cast())
}

/// Records `cause`, truncated if necessary, and returns `status`.
#[cold]
#[inline(never)]
pub fn set_last_error(status: cuckoo_status, cause: impl Display) -> cuckoo_status {
    let mut text = Truncating::default();
    let _ = write!(text, "{cause}");
    let mut message = [0; MESSAGE_BYTES];
    message[..text.0.len()].copy_from_slice(text.0.as_bytes());
    LAST_ERROR.set(message);
    status
}

#[derive(Default)]
struct Truncating(ArrayString<{ MESSAGE_BYTES - 1 }>);

impl Write for Truncating {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let len = text.floor_char_boundary(self.0.remaining_capacity());
        self.0.push_str(&text[..len]);
        (len == text.len()).ok_or(fmt::Error)
    }
}

pub fn report_invalid_argument(cause: impl Display) -> cuckoo_status {
    set_last_error(CUCKOO_INVALID_ARGUMENT, cause)
}

impl From<InsertError> for cuckoo_status {
    #[cold]
    #[inline(never)]
    fn from(error: InsertError) -> Self {
        Error::from(error).into()
    }
}

impl From<Error> for cuckoo_status {
    #[cold]
    #[inline(never)]
    fn from(error: Error) -> Self {
        report_error(&error, "")
    }
}

pub fn report_path_error(path: &Path, error: &Error) -> cuckoo_status {
    let prefix = fmt::from_fn(|formatter| {
        let bytes = path.as_os_str().as_encoded_bytes();
        let (omitted, displayed) =
            bytes.split_at(bytes.len().saturating_sub(MAX_DISPLAYED_PATH_BYTES));
        formatter.write_str(if omitted.is_empty() { "" } else { "..." })?;
        for chunk in displayed.utf8_chunks() {
            write!(formatter, "{}{}", chunk.valid(), &"???"[..chunk.invalid().len()])?;
        }
        formatter.write_str(": ")
    });
    report_error(error, prefix)
}

pub fn report_stream_error(error: Error) -> cuckoo_status {
    report_error(&error, if matches!(error, Error::Io(_)) { "the callback failed: " } else { "" })
}

fn report_error(error: &Error, prefix: impl Display) -> cuckoo_status {
    let status = match error {
        Error::Refused(Refusal::TooManyCopies) => CUCKOO_TOO_MANY_COPIES,
        Error::Refused(Refusal::Full) => CUCKOO_FULL,
        Error::Refused(Refusal::OutOfMemory) | Error::OutOfMemory { .. } => CUCKOO_OUT_OF_MEMORY,
        Error::InvalidOption(_) | Error::InvalidBatch(_) => CUCKOO_INVALID_ARGUMENT,
        Error::Io(cause) => return report_io_error(error, Some(cause), prefix),
        Error::NotRegularFile | Error::DescriptorPath => {
            return report_io_error(error, None, prefix);
        }
        Error::Corrupt(_) => CUCKOO_CORRUPT,
        Error::UnsupportedVersion(_) | Error::UnsupportedFlag(_) => CUCKOO_UNSUPPORTED_VERSION,
        Error::Incompatible { .. }
        | Error::NotExpiring
        | Error::NotRemovable { .. }
        | Error::UnsafeRemoval
        | Error::UnsetClock { .. }
        | Error::SystemClock
        | Error::SourceTimeAhead { .. } => CUCKOO_INCOMPATIBLE,
        Error::BufferTooSmall { .. } => CUCKOO_BUFFER_TOO_SMALL,
    };
    set_last_error(status, format_args!("{prefix}{error}"))
}

fn report_io_error(
    error: &Error,
    cause: Option<&io::Error>,
    prefix: impl Display,
) -> cuckoo_status {
    let described = cause.and_then(c_runtime::describe_error);
    let cause: &dyn Display = described.as_ref().map_or(error, |(_, description)| description);
    set_last_error(CUCKOO_IO_ERROR, format_args!("{prefix}{cause}"));
    c_runtime::set_errno(described.map_or(libc::EINVAL, |(code, _)| code));
    CUCKOO_IO_ERROR
}
