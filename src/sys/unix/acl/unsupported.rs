//! Systems on which a save does not copy ACLs.

use std::ffi::CStr;
use std::fs::File;

use crate::error::Error;

pub enum Acl {}

pub fn read_acl(_path: &CStr) -> Result<Option<Acl>, Error> {
    Ok(None)
}

pub fn write_acl(_file: &File, _acl: Option<&Acl>) -> Result<(), Error> {
    Ok(())
}
