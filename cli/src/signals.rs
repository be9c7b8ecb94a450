//! Running a clean-up before a signal ends the process.

use std::io;

/// At the first signal, calls `clean_up` on another thread, and ends the process with that signal
/// while the result still exists. A signal that the process inherited as ignored stays ignored.
#[cfg(unix)]
pub fn run_before_termination<T>(clean_up: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    let mut signals =
        Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&it| !is_ignored(it)))?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _result = clean_up();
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

/// At Ctrl-C, calls `clean_up` on another thread, and exits while the result still exists.
#[cfg(windows)]
pub fn run_before_termination<T>(clean_up: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
    let mut clean_up = Some(clean_up);
    ctrlc::set_handler(move || {
        let _result = clean_up.take().map(|clean_up| clean_up());
        std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
    })
    .map_err(io::Error::other)
}
