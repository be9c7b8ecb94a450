//! Paths on the stack. The standard library copies long paths to the heap, and aborts if it cannot.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use arrayvec::ArrayVec;
use rustix::fs::{CWD, Mode, OFlags};
use rustix::io::Errno;

const MAX_PATH_BYTES: usize = libc::PATH_MAX as usize;

/// A path whose last byte is its only NUL.
pub struct StackPath(ArrayVec<u8, MAX_PATH_BYTES>);

impl StackPath {
    pub fn new(path: &Path) -> io::Result<Self> {
        Self::join(b"", path.as_os_str().as_bytes())
    }

    fn join(directory_prefix: &[u8], name: &[u8]) -> io::Result<Self> {
        if name.contains(&0) {
            return Err(Errno::INVAL.into());
        }
        let mut bytes = ArrayVec::new();
        for part in [directory_prefix, name, b"\0"] {
            bytes.try_extend_from_slice(part).map_err(|_| Errno::NAMETOOLONG)?;
        }
        Ok(Self(bytes))
    }

    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_with_nul(&self.0).expect("the last byte of a path is its only NUL")
    }

    /// Returns the part after the last slash.
    pub fn get_file_name(&self) -> &CStr {
        &self.as_c_str()[self.get_directory_prefix().len()..]
    }

    /// Returns the part up to and including the last slash.
    fn get_directory_prefix(&self) -> &[u8] {
        &self.0[..self.0.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)]
    }

    pub fn get_parent_directory(&self) -> io::Result<Self> {
        Self::join(self.get_directory_prefix(), b".")
    }

    /// Returns the target of the symbolic link at this path.
    pub fn read_symlink(&self) -> io::Result<Self> {
        let mut target = [0; MAX_PATH_BYTES];
        let len = rustix::fs::readlinkat_raw(CWD, self.as_c_str(), &mut target)?;
        let is_absolute = target[0] == b'/';
        Self::join(if is_absolute { b"" } else { self.get_directory_prefix() }, &target[..len])
    }

    /// Opens the path for reading, with `flags` in addition to `O_CLOEXEC`.
    pub fn open(&self, flags: OFlags) -> io::Result<File> {
        let open = || rustix::fs::open(self.as_c_str(), flags | OFlags::CLOEXEC, Mode::empty());
        Ok(rustix::io::retry_on_intr(open)?.into())
    }
}
