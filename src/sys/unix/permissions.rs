//! Giving a new file the access rights of the file that it replaces, and never more.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::unix::fs::fchown;

use rustix::fs::{Mode, Stat};

use crate::error::Error;

/// Copies the owner, group, mode and POSIX ACL of the file at `old_path` to `new_file`. Where the
/// caller may not assign the old group, it drops the rights that would apply to other users.
pub fn copy_permissions(old_path: &CStr, old: &Stat, new_file: &File) -> Result<(), Error> {
    // Only root may change the owner, and other users may only assign a group of their own.
    let _ = fchown(new_file, Some(old.st_uid), Some(old.st_gid))
        .or_else(|_| fchown(new_file, None, Some(old.st_gid)));
    let new = rustix::fs::fstat(new_file).map_err(io::Error::from)?;
    let is_same_group = new.st_gid == old.st_gid;

    let acl = acl::read(old_path)?;
    // The new file can have inherited the directory's default ACL, which the old one did not have.
    acl::write(new_file, acl.as_deref().filter(|_| is_same_group))?;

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

#[cfg(target_os = "linux")]
mod acl {
    use rustix::fs::XattrFlags;
    use rustix::io::Errno;

    use super::{CStr, Error, File, io};
    use crate::alloc;

    const ATTRIBUTE_NAME: &CStr = c"system.posix_acl_access";

    pub fn read(path: &CStr) -> Result<Option<Box<[u8]>>, Error> {
        loop {
            let size = match rustix::fs::lgetxattr_query(path, ATTRIBUTE_NAME) {
                Err(Errno::NODATA | Errno::NOTSUP | Errno::NOENT) => return Ok(None),
                size => size.map_err(io::Error::from)?,
            };
            let mut acl = alloc::collect_boxed(size, std::iter::repeat(0))?;
            match rustix::fs::lgetxattr(path, ATTRIBUTE_NAME, &mut acl[..]) {
                Ok(read_size) if read_size == size => return Ok(Some(acl)),
                // Another process changed the ACL between the two calls.
                Ok(_) | Err(Errno::RANGE | Errno::NODATA) => {}
                Err(error) => return Err(io::Error::from(error).into()),
            }
        }
    }

    /// Sets the ACL of `file`, or removes it if `acl` is `None`.
    pub fn write(file: &File, acl: Option<&[u8]>) -> io::Result<()> {
        let Some(acl) = acl else {
            return match rustix::fs::fremovexattr(file, ATTRIBUTE_NAME) {
                Ok(()) | Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
                Err(error) => Err(error.into()),
            };
        };
        Ok(rustix::fs::fsetxattr(file, ATTRIBUTE_NAME, acl, XattrFlags::empty())?)
    }
}

/// Only Linux exposes POSIX ACLs as extended attributes.
#[cfg(not(target_os = "linux"))]
mod acl {
    use super::{CStr, Error, File, io};

    pub fn read(_path: &CStr) -> Result<Option<Box<[u8]>>, Error> {
        Ok(None)
    }

    pub fn write(_file: &File, _acl: Option<&[u8]>) -> io::Result<()> {
        Ok(())
    }
}
