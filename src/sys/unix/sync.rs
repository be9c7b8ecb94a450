//! Flushing a file or a directory to stable storage.

use std::fs::File;
use std::io;

use rustix::io::{Errno, retry_on_intr};

/// Flushes the data and the metadata of `file`, as durably as its file system can.
pub fn sync_file(file: &File) -> io::Result<()> {
    let result = file.sync_all();
    // On Apple's systems, `sync_all` is `F_FULLFSYNC`, which also flushes the drive's cache.
    if cfg!(target_vendor = "apple") { fall_back_to_fsync(result, file) } else { result }
}

/// Calls `fsync` if `full_sync_result` means that the file system lacks `F_FULLFSYNC`. The error
/// code for that depends on the file system: SMB returns `ENOTSUP`, and WebDAV `EINVAL` or `ENOTTY`.
/// Any other error is returned, because a later `fsync` can succeed although data was lost.
fn fall_back_to_fsync(full_sync_result: io::Result<()>, file: &File) -> io::Result<()> {
    match full_sync_result.as_ref().err().and_then(Errno::from_io_error) {
        Some(Errno::NOTSUP | Errno::INVAL | Errno::NOTTY) => {
            Ok(retry_on_intr(|| rustix::fs::fsync(file))?)
        }
        _ => full_sync_result,
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::OwnedFd;

    use super::*;

    #[test]
    fn only_an_unsupported_full_sync_falls_back_to_fsync() {
        let file = tempfile::tempfile().unwrap();
        for errno in [Errno::NOTSUP, Errno::INVAL, Errno::NOTTY] {
            fall_back_to_fsync(Err(errno.into()), &file).unwrap();
        }
        for errno in [Errno::IO, Errno::NOSPC, Errno::DQUOT] {
            let error = fall_back_to_fsync(Err(errno.into()), &file).unwrap_err();
            assert_eq!(Errno::from_io_error(&error), Some(errno));
        }
    }

    #[test]
    fn the_error_of_the_fallback_is_returned() {
        let pipe = File::from(OwnedFd::from(io::pipe().unwrap().1));
        let expected = rustix::fs::fsync(&pipe).unwrap_err();
        let error = fall_back_to_fsync(Err(Errno::NOTTY.into()), &pipe).unwrap_err();
        assert_eq!(Errno::from_io_error(&error), Some(expected));
        fall_back_to_fsync(Ok(()), &pipe).unwrap();
    }
}
