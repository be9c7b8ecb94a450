//! Saving and loading files.

use std::path::Path;

use super::read::{INITIAL_STREAM_ALLOCATION, read_body, read_header, read_until_full};
use crate::access::Storage;
use crate::error::{Corruption, Error};
use crate::filter::Filter;
use crate::sys::{self, FileReplacement};

impl<S: Storage> Filter<S> {
    /// Replaces the file at `path`, atomically and durably.
    ///
    /// The filter is written to a new file in the same directory, which is synced and then renamed.
    /// A crash or a failure therefore leaves the old file intact, and a process that has mapped it
    /// keeps it. The new file gets the old one's permissions and, where allowed, its owner.
    /// A symbolic link is followed. Concurrent saves of one filter take effect in order.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        // Held until the rename, so that an older snapshot never replaces a newer one.
        let save_guard = self.storage.lock_saves();
        let mut replacement = FileReplacement::create(path.as_ref())?;
        self.write_to(replacement.as_file())?;
        replacement.commit()?;
        drop(save_guard);
        Ok(replacement.sync_directory()?)
    }
}

impl Filter {
    /// Reads a file that holds one filter and nothing else.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (mut file, file_size) = sys::open_for_reading(path.as_ref())?;
        let header = read_header(&mut file)?;
        if let Some(file_size) = file_size {
            header.check_file_size(file_size)?;
            return read_body(&header, &mut file, u64::MAX);
        }
        // The size of a pipe is unknown in advance.
        let filter = read_body(&header, &mut file, INITIAL_STREAM_ALLOCATION)?;
        match read_until_full(&mut file, &mut [0])? {
            0 => Ok(filter),
            _ => Err(Corruption::TrailingBytes { end: header.get_total_bytes() }.into()),
        }
    }
}
