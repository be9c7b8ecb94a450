//! Finding the directory entry that a save replaces.
//!
//! `rename` replaces a symbolic link instead of its target, so a save has to resolve the last path
//! component itself. It therefore also has to make the checks that the kernel makes on a link.

use std::io;

use rustix::fs::{FileType, Mode, Stat};
use rustix::io::Errno;

use super::file::require_regular_file;
use super::path::StackPath;
use crate::error::Error;

/// The limit that Linux applies to one path.
const MAX_SYMLINK_COUNT: usize = 40;

/// Replaces `path` with the end of its chain of symbolic links. Returns the status of the regular
/// file there, or `None` if no entry exists.
pub fn resolve_symlinks(path: &mut StackPath) -> Result<Option<Stat>, Error> {
    for _ in 0..MAX_SYMLINK_COUNT {
        let status = match rustix::fs::lstat(path.as_c_str()) {
            Err(Errno::NOENT) => return Ok(None),
            status => status.map_err(io::Error::from)?,
        };
        if FileType::from_raw_mode(status.st_mode) != FileType::Symlink {
            // Renaming over a device, a FIFO or a socket would destroy it.
            require_regular_file(&status)?;
            return Ok(Some(status));
        }
        let directory = path.get_parent_directory()?;
        if is_in_procfs(&directory)? {
            return Err(Error::DescriptorPath);
        }
        check_symlink_permission(path, &status, &directory)?;
        *path = path.read_symlink()?;
    }
    Err(io::Error::from(Errno::LOOP).into())
}

/// A link in procfs, such as `/proc/self/fd/1`, refers to an open file. Its text only describes
/// that file, and replacing the entry with that name would not write to the descriptor.
fn is_in_procfs(directory: &StackPath) -> io::Result<bool> {
    std::cfg_select! {
        target_os = "linux" => {
            Ok(rustix::fs::statfs(directory.as_c_str())?.f_type == rustix::fs::PROC_SUPER_MAGIC)
        }
        _ => {
            let _ = directory;
            Ok(false)
        }
    }
}

/// Applies the rule of Linux's `fs.protected_symlinks`, whatever that setting is: in a sticky,
/// world-writable directory, a link must belong to the caller or to the directory's owner. No other
/// user can replace such a link between this check and `readlink`.
fn check_symlink_permission(
    link: &StackPath,
    link_status: &Stat,
    directory: &StackPath,
) -> io::Result<()> {
    let directory_status = rustix::fs::stat(directory.as_c_str())?;
    let is_public = Mode::from_raw_mode(directory_status.st_mode).contains(Mode::SVTX | Mode::WOTH);
    let trusted_owners = [rustix::process::geteuid().as_raw(), directory_status.st_uid];
    if is_public && !trusted_owners.contains(&link_status.st_uid) {
        return Err(Errno::ACCESS.into());
    }
    // A `nosymfollow` mount or a security module can also forbid following the link.
    match rustix::fs::stat(link.as_c_str()) {
        Ok(_) | Err(Errno::NOENT) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
