//! The parts of the C API that C programs cannot reach.

use std::ffi::CStr;
use std::io::Write;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::cuckoo_status::*;
use super::*;

fn read_last_error() -> String {
    // SAFETY: the message is NUL-terminated, and unchanged until this thread's next failure.
    unsafe { CStr::from_ptr(cuckoo_last_error()) }.to_str().unwrap().to_owned()
}

#[test]
fn a_long_message_is_truncated_at_a_character_boundary() {
    last_error::report_invalid_argument("x".repeat(600));
    assert_eq!(read_last_error(), "x".repeat(511));
    last_error::report_invalid_argument(format_args!("{}{}", "é".repeat(300), 'x'));
    assert_eq!(read_last_error(), "é".repeat(255));
}

#[test]
fn a_panic_becomes_a_status_and_a_message_and_is_not_printed() {
    static PRINTED_COUNT: AtomicUsize = AtomicUsize::new(0);
    // The hook is global, so the test runs in a process of its own.
    if std::env::var_os("IS_PANIC_TEST_PROCESS").is_none() {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.arg("a_panic_becomes_a_status").env("IS_PANIC_TEST_PROCESS", "1");
        let output = command.output().unwrap();
        return assert!(
            String::from_utf8_lossy(&output.stdout).contains(" 1 passed"),
            "{output:?}"
        );
    }
    std::panic::set_hook(Box::new(|_| _ = PRINTED_COUNT.fetch_add(1, Relaxed)));
    boundary::install_panic_hook();
    // The standard library panics on a NUL in a thread name, at a location outside this crate.
    let panic_elsewhere = || std::thread::Builder::new().name("\0".into()).spawn(|| ()).is_ok();

    assert!(boundary::catch_panic(true, || panic!("deliberate panic {}", std::hint::black_box(7))));
    assert!(read_last_error().ends_with("deliberate panic 7"));
    let status = boundary::catch_status(|| panic_elsewhere().ok_or(CUCKOO_OK));
    assert!(status == CUCKOO_INTERNAL_ERROR && read_last_error().contains("thread name"));
    assert_eq!(PRINTED_COUNT.load(Relaxed), 0);

    assert!(std::panic::catch_unwind(panic_elsewhere).is_err());
    assert_eq!(PRINTED_COUNT.load(Relaxed), 1);
}

#[test]
fn a_buffer_accepts_no_more_than_its_size() {
    let mut bytes = [0u8; 6];
    // SAFETY: `bytes` has at least 5 bytes, and is not used meanwhile.
    let mut buffer = unsafe { streams::Buffer::new(bytes.as_mut_ptr().cast(), 5) }.unwrap();
    assert_eq!([b"abc"; 3].map(|data| buffer.write(data).unwrap()), [3, 2, 0]);
    assert_eq!(&bytes, b"abcab\0");
}

#[test]
fn memory_bytes_includes_the_handle_and_the_table() {
    let filter = crate::Filter::new(1000, 0.01).unwrap();
    let expected = size_of::<cuckoo_filter>() + filter.serialized_size() - 256;
    let stats = whole_filter::collect_stats(&handle::Handle::Owned(filter));
    assert_eq!(stats.memory_bytes, expected as u64);
}
