//! Giving a new file the access rights of the file that it replaces, and never more.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::unix::fs::fchown;

use rustix::fs::{Mode, Stat};

use super::acl::{read_acl, write_acl};
use crate::error::Error;

/// Copies the owner, group, mode and ACL of the file at `old_path` to `new_file`. Where the
/// caller may not assign the old group, it drops the rights that would apply to other users.
pub fn copy_permissions(old_path: &CStr, old: &Stat, new_file: &File) -> Result<(), Error> {
    // Only root may change the owner, and other users may only assign a group of their own.
    let _ = fchown(new_file, Some(old.st_uid), Some(old.st_gid))
        .or_else(|_| fchown(new_file, None, Some(old.st_gid)));
    let new = rustix::fs::fstat(new_file).map_err(io::Error::from)?;
    let is_same_group = new.st_gid == old.st_gid;

    let acl = read_acl(old_path)?;
    // The new file can have inherited the directory's default ACL, which the old one did not have.
    write_acl(new_file, acl.as_ref().filter(|_| is_same_group))?;

    let mut mode = old.st_mode;
    if !is_same_group {
        // Members of the old group now count as others, and members of the new one used to. An ACL
        // can deny rights that both classes have.
        let common_rights = if acl.is_some() { 0 } else { mode >> 3 & mode & 0o7 };
        mode = mode & 0o5700 | common_rights << 3 | common_rights;
    }
    let mut mode = Mode::from_raw_mode(mode);
    if new.st_uid != old.st_uid {
        mode.remove(Mode::SUID);
    }
    Ok(rustix::fs::fchmod(new_file, mode).map_err(io::Error::from)?)
}

/// Removes the mode bits and the ACL of `file`. On macOS, an ACL can deny the deletion of its file.
pub fn clear_permissions(file: &File) -> Result<(), Error> {
    rustix::fs::fchmod(file, Mode::empty()).map_err(io::Error::from)?;
    write_acl(file, None)
}
