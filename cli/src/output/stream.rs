//! Standard output, unbuffered and with every error reported.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Seek, SeekFrom, Write};

use anyhow::{Context, Result};

#[cfg(unix)]
use crate::descriptors;

const WRITE_ERROR: &str = "cannot write to standard output";

/// The reader of standard output has exited, which ends the command without a message.
#[derive(Debug)]
pub struct OutputClosed;

impl std::fmt::Display for OutputClosed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("standard output is closed")
    }
}

impl std::error::Error for OutputClosed {}

/// The data in a pipe or a socket that the reader has not read.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Backlog {
    /// An upper bound on the number of bytes. If `is_closed`, it only shows whether any were unread.
    pub unread_len: u64,
    /// Whether the reader has closed its end.
    pub is_closed: bool,
}

pub struct StandardOutput {
    /// A duplicate of the descriptor, because `io::Stdout` reports `EBADF` as success.
    file: File,
    pub is_regular_file: bool,
}

impl StandardOutput {
    /// Fails if standard output is closed or read-only.
    pub fn open() -> Result<Self> {
        let file = duplicate_standard_output().context(WRITE_ERROR)?;
        Ok(Self { is_regular_file: file.metadata().is_ok_and(|it| it.is_file()), file })
    }

    /// Writes all of `bytes`. If that fails, a regular file keeps none of them, so that it does not
    /// end with a partial line.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut written_len = 0;
        while written_len < bytes.len() {
            let error = match self.write_once(&bytes[written_len..]) {
                Ok(0) => ErrorKind::WriteZero.into(),
                Ok(len) => {
                    written_len += len;
                    continue;
                }
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::Interrupted => continue,
                ErrorKind::BrokenPipe => return Err(OutputClosed.into()),
                _ => {}
            }
            if self.is_regular_file && written_len > 0 {
                self.remove_suffix(written_len as u64).with_context(|| {
                    format!("{WRITE_ERROR}: {error}, and cannot remove its partial last line")
                })?;
            }
            return Err(error).context(WRITE_ERROR);
        }
        Ok(())
    }

    fn write_once(&self, bytes: &[u8]) -> io::Result<usize> {
        if cfg!(windows) && self.file.is_terminal() {
            // `io::Stdout` converts the text to the console's UTF-16.
            let mut console = io::stdout().lock();
            return console.write_all(bytes).and_then(|()| console.flush()).map(|()| bytes.len());
        }
        (&self.file).write(bytes)
    }

    /// Removes the last `len` bytes that were written, unless other data follows them.
    fn remove_suffix(&self, len: u64) -> io::Result<()> {
        let end = (&self.file).stream_position()?;
        if end == self.file.metadata()?.len() {
            let start = (&self.file).seek(SeekFrom::Start(end.saturating_sub(len)))?;
            self.file.set_len(start)?;
        }
        Ok(())
    }

    /// Makes the contents of a regular file durable.
    pub fn sync(&self) -> Result<()> {
        if !self.is_regular_file {
            return Ok(());
        }
        cfg_select! {
            unix => descriptors::sync_file(&self.file).context(WRITE_ERROR),
            _ => self.file.sync_data().context(WRITE_ERROR),
        }
    }

    /// Returns an empty backlog outside Linux, and for anything but a pipe or a socket.
    pub fn get_backlog(&self) -> Result<Backlog> {
        cfg_select! {
            target_os = "linux" => descriptors::get_backlog(&self.file).context(WRITE_ERROR),
            _ => Ok(Backlog::default()),
        }
    }

    /// Returns the last byte of the file to which the output is appended, if that is readable.
    #[cfg(target_os = "linux")]
    pub fn read_preceding_byte(&self) -> Option<u8> {
        use std::os::unix::fs::FileExt;

        let flags = descriptors::get_status_flags(&self.file).ok()?;
        if !self.is_regular_file || flags & libc::O_APPEND == 0 {
            return None;
        }
        // The descriptor itself is usually write-only.
        let (file, mut byte) = (File::open("/proc/self/fd/1").ok()?, [0]);
        file.read_exact_at(&mut byte, file.metadata().ok()?.len().checked_sub(1)?).ok()?;
        Some(byte[0])
    }

    /// Returns `None`, because only Linux can reopen a write-only descriptor for reading.
    #[cfg(not(target_os = "linux"))]
    pub fn read_preceding_byte(&self) -> Option<u8> {
        None
    }
}

#[cfg(unix)]
fn duplicate_standard_output() -> io::Result<File> {
    use std::os::fd::AsFd;

    let file = io::stdout().as_fd().try_clone_to_owned()?.into();
    match descriptors::get_status_flags(&file)? & libc::O_ACCMODE {
        libc::O_RDONLY => Err(io::Error::other("it is closed or read-only")),
        _ => Ok(file),
    }
}

#[cfg(windows)]
fn duplicate_standard_output() -> io::Result<File> {
    use std::os::windows::io::AsHandle;

    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}
