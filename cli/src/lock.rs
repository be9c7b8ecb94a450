//! The lock that makes commands change a filter file one at a time.

use std::fs::{File, TryLockError};
use std::io::{self, IsTerminal};
use std::path::Path;

/// Waits for the lock of `path`, which need not exist. Dropping the result releases it.
///
/// It locks the file or, if there is none, its directory, so it leaves nothing behind.
#[cfg(unix)]
pub fn lock_path(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::MetadataExt;

    let directory = path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."));
    let select_path = || path.try_exists().map(|exists| if exists { path } else { directory });
    loop {
        let file = File::open(select_path()?)?;
        wait_for_lock(&file, path)?;
        // A save replaces the file, so the lock counts only if the path still names the locked one.
        let (locked, current) = (file.metadata()?, select_path()?.metadata()?);
        if (locked.dev(), locked.ino()) == (current.dev(), current.ino()) {
            return Ok(file);
        }
    }
}

/// Waits for the lock of `path`, which need not exist. Dropping the result releases it.
///
/// A lock on Windows also blocks reads, so it is on an empty file beside the filter.
#[cfg(windows)]
pub fn lock_path(path: &Path) -> io::Result<File> {
    let target = if path.try_exists()? { path.canonicalize()? } else { path.into() };
    let file = File::options()
        .append(true)
        .read(true)
        .create(true)
        .open(target.with_added_extension("lock"))?;
    wait_for_lock(&file, path)?;
    Ok(file)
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
