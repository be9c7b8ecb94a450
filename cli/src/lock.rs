//! The lock that makes commands change a filter file one at a time.
//!
//! It is on an empty file beside the filter. A lock on the filter itself would end with each save,
//! could not cover a new filter, and would block reads on Windows and SMB.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};

/// Linux follows at most this many symbolic links.
const MAX_SYMLINK_COUNT: usize = 40;

/// Dropping it releases the lock.
pub struct PathLock {
    _file: File,
    #[cfg(unix)]
    lock_path: PathBuf,
}

#[cfg(unix)]
impl PathLock {
    /// Waits for the lock of `path`, which need not exist.
    pub fn acquire(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;

        let lock_path = get_lock_path(&resolve_symlinks(path)?);
        loop {
            let Some(file) = open_lock_file(&lock_path)? else { continue };
            wait_for_lock(&file, path)?;
            // The previous holder removes the file, so the lock counts only if the path still names it.
            let locked = file.metadata()?;
            match lock_path.symlink_metadata() {
                Ok(current) if (locked.dev(), locked.ino()) == (current.dev(), current.ino()) => {
                    return Ok(Self { _file: file, lock_path });
                }
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }
}

#[cfg(unix)]
impl Drop for PathLock {
    fn drop(&mut self) {
        // A lock file that remains is harmless, because the next command reuses it.
        let _ = std::fs::remove_file(&self.lock_path);
    }
}

/// The name is not `FILTER.lock`, which a script may pass to `flock` around this command.
#[cfg(unix)]
fn get_lock_path(target: &Path) -> PathBuf {
    /// With the prefix and the suffix, the name fits in the usual `NAME_MAX` of 255 bytes.
    const MAX_NAME_BYTES: usize = 240;

    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    target.with_file_name(format!(".{name}.cuckoo-lock"))
}

/// Opens the file for writing, which NFS requires for an exclusive lock. Returns `None` if another
/// command removed it meanwhile.
#[cfg(unix)]
fn open_lock_file(lock_path: &Path) -> io::Result<Option<File>> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};

    let mut options = File::options();
    options.read(true).write(true).custom_flags(libc::O_NOFOLLOW);
    match options.clone().create_new(true).open(lock_path) {
        Ok(file) => {
            // Whoever may replace files in the directory may take the lock, whatever the umask.
            let directory_mode = lock_path.with_file_name(".").metadata()?.mode();
            // Some file systems have no modes.
            let _ = file.set_permissions(PermissionsExt::from_mode(directory_mode & 0o666 | 0o600));
            return Ok(Some(file));
        }
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        Err(_) => {}
    }
    let result = options.open(lock_path).or_else(|error| match error.kind() {
        // The file is another user's. A local file system also locks a read-only descriptor.
        ErrorKind::PermissionDenied => options.write(false).open(lock_path),
        _ => Err(error),
    });
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(windows)]
impl PathLock {
    /// Waits for the lock of `path`, which need not exist.
    pub fn acquire(path: &Path) -> io::Result<Self> {
        let lock_path = resolve_symlinks(path)?.with_added_extension("lock");
        let file = File::options().append(true).read(true).create(true).open(lock_path)?;
        wait_for_lock(&file, path)?;
        Ok(Self { _file: file })
    }
}

/// Returns the path that a save replaces. Unlike with `canonicalize`, it need not exist.
fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    for _ in 0..=MAX_SYMLINK_COUNT {
        if !target.is_symlink() {
            return Ok(target);
        }
        target = target.with_file_name(target.read_link()?);
    }
    Err(io::Error::new(ErrorKind::InvalidInput, "too many levels of symbolic links"))
}

fn wait_for_lock(file: &File, path: &Path) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            if io::stderr().is_terminal() {
                eprintln!("cuckoo: waiting for another command that changes {}", path.display());
            }
            file.lock()
        }
        result => Ok(result?),
    }
}
