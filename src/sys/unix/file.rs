//! Opening files for reading.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{FileType, OFlags, Stat};
use rustix::io::Errno;

use super::path::StackPath;
use crate::error::Error;

/// Opens a file of any type. Also returns its size if it is a regular file.
pub fn open_for_reading(path: &Path) -> Result<(File, Option<u64>), Error> {
    let file = StackPath::new(path)?.open(OFlags::NOCTTY)?;
    let metadata = file.metadata()?;
    Ok((file, metadata.is_file().then_some(metadata.len())))
}

/// Opens a regular file, and also returns its size. Any other type is rejected without blocking.
pub fn open_regular_file(path: &Path) -> Result<(File, u64), Error> {
    // Without `O_NONBLOCK`, opening a FIFO waits for a writer. Reads of a regular file ignore it.
    let file = StackPath::new(path)?.open(OFlags::NOCTTY | OFlags::NONBLOCK)?;
    let status = rustix::fs::fstat(&file).map_err(io::Error::from)?;
    require_regular_file(&status)?;
    Ok((file, status.st_size.cast_unsigned()))
}

pub(super) fn require_regular_file(status: &Stat) -> Result<(), Error> {
    match FileType::from_raw_mode(status.st_mode) {
        FileType::RegularFile => Ok(()),
        FileType::Directory => Err(io::Error::from(Errno::ISDIR).into()),
        _ => Err(Error::NotRegularFile),
    }
}
