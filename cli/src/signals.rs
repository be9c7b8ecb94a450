//! Handling the signals that would terminate the process.

use std::io;

/// Makes a write beyond `RLIMIT_FSIZE` fail with `EFBIG`, so that its partial output can be removed.
#[cfg(unix)]
#[allow(unsafe_code)]
pub fn ignore_file_size_signal() {
    // SAFETY: the call installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// At the first signal, calls `clean_up` on another thread, and then ends the process with that
/// signal. A signal that the process inherited as ignored stays ignored.
#[cfg(unix)]
pub fn run_before_termination(clean_up: impl FnOnce() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    let mut signals =
        Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&it| !is_ignored(it)))?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            clean_up();
            if std::process::id() == 1 {
                // The kernel discards a signal that would terminate PID 1. This is the status that
                // a shell reports for the signal.
                std::process::exit(128 + signal);
            }
            emulate_default_handler(signal).expect("the signal has a default handler");
        }
    })?;
    Ok(())
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: std::ffi::c_int) -> bool {
    let mut action = std::mem::MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action, the call only writes the current one. All zeros are a valid value.
    unsafe {
        libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// At Ctrl-C, calls `clean_up` on another thread, and then exits.
#[cfg(windows)]
pub fn run_before_termination(clean_up: impl FnOnce() + Send + 'static) -> io::Result<()> {
    const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
    let mut clean_up = Some(clean_up);
    ctrlc::set_handler(move || {
        if let Some(clean_up) = clean_up.take() {
            clean_up();
        }
        std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
    })
    .map_err(io::Error::other)
}
