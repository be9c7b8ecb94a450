//! POSIX ACLs, which Linux exposes as extended attributes.

use std::ffi::CStr;
use std::fs::File;
use std::io;

use rustix::fs::XattrFlags;
use rustix::io::Errno;

use crate::alloc;
use crate::error::Error;

const ATTRIBUTE_NAME: &CStr = c"system.posix_acl_access";

/// The value of the attribute.
pub struct Acl(Box<[u8]>);

/// Returns the ACL of the file at `path`, if it has one.
pub fn read_acl(path: &CStr) -> Result<Option<Acl>, Error> {
    loop {
        let size = match rustix::fs::lgetxattr_query(path, ATTRIBUTE_NAME) {
            Err(Errno::NODATA | Errno::NOTSUP | Errno::NOENT) => return Ok(None),
            size => size.map_err(io::Error::from)?,
        };
        let mut acl = alloc::collect_boxed(size, std::iter::repeat(0))?;
        match rustix::fs::lgetxattr(path, ATTRIBUTE_NAME, &mut acl[..]) {
            Ok(read_size) if read_size == size => return Ok(Some(Acl(acl))),
            // Another process changed the ACL between the two calls.
            Ok(_) | Err(Errno::RANGE | Errno::NODATA) => {}
            Err(error) => return Err(io::Error::from(error).into()),
        }
    }
}

/// Sets the ACL of `file`, or removes it if `acl` is `None`.
pub fn write_acl(file: &File, acl: Option<&Acl>) -> Result<(), Error> {
    let result = match acl {
        Some(Acl(acl)) => rustix::fs::fsetxattr(file, ATTRIBUTE_NAME, acl, XattrFlags::empty()),
        None => match rustix::fs::fremovexattr(file, ATTRIBUTE_NAME) {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
            result => result,
        },
    };
    Ok(result.map_err(io::Error::from)?)
}
