//! System calls on the standard file descriptors of a Unix process.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

// SAFETY: the loader calls each entry of this section before `main`, with the C calling convention.
// The function uses only libc, which is initialized by then.
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
#[used]
static CONSTRUCTOR: extern "C" fn() = reserve_closed_descriptors;

/// Makes I/O on a closed standard input or output fail with `EBADF`. It must precede Rust's runtime,
/// which would open `/dev/null` for reading and writing, so that all output seems to succeed.
extern "C" fn reserve_closed_descriptors() {
    for (descriptor, opposite_mode) in
        [(libc::STDIN_FILENO, libc::O_WRONLY), (libc::STDOUT_FILENO, libc::O_RDONLY)]
    {
        // SAFETY: the path ends with NUL, and neither call affects an open descriptor.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                // `open` returns the lowest unused descriptor.
                libc::open(c"/dev/null".as_ptr(), opposite_mode);
            }
        }
    }
}

fn check_result(result: c_int) -> io::Result<c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Returns the access mode and the status flags, such as `O_APPEND`.
pub fn get_status_flags(file: &File) -> io::Result<c_int> {
    // SAFETY: `F_GETFL` takes no argument.
    check_result(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFL) })
}

/// Calls plain `fsync`. On macOS, `File::sync_data` uses `F_FULLFSYNC`, which SMB rejects.
pub fn sync_file(file: &File) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    match check_result(unsafe { libc::fsync(file.as_raw_fd()) }) {
        // The file system does not support synchronization.
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => Ok(()),
        result => result.map(drop),
    }
}

/// Returns the backlog of a pipe or a socket, given its writing end.
#[cfg(target_os = "linux")]
pub fn get_backlog(file: &File) -> io::Result<crate::output::Backlog> {
    use std::os::unix::fs::FileTypeExt;

    let mut backlog = crate::output::Backlog::default();
    let request = match file.metadata()?.file_type() {
        file_type if file_type.is_fifo() => libc::FIONREAD,
        // This is `SIOCOUTQ`. For a Unix socket, it includes the kernel's overhead.
        file_type if file_type.is_socket() => libc::TIOCOUTQ,
        _ => return Ok(backlog),
    };
    let mut unread_len: c_int = 0;
    // SAFETY: both requests write one `int`.
    check_result(unsafe { libc::ioctl(file.as_raw_fd(), request, &raw mut unread_len) })?;
    // Closing a socket discards its queue, so this check must follow the measurement.
    let mut status = libc::pollfd { fd: file.as_raw_fd(), events: 0, revents: 0 };
    // SAFETY: the array has one element.
    while let Err(error) = check_result(unsafe { libc::poll(&raw mut status, 1, 0) }) {
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    // A socket has a pending `ECONNRESET` if its peer discarded data.
    let is_reset = request == libc::TIOCOUTQ && status.revents & libc::POLLERR != 0;
    backlog.unread_len = unread_len.cast_unsigned().max(is_reset.into()).into();
    backlog.is_closed = status.revents != 0;
    Ok(backlog)
}
