//! The panic boundary, which turns a panic into a status and a message, and prints nothing.

use std::any::Any;
use std::cell::Cell;
use std::mem::DropGuard;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::last_error::set_last_error;
use super::types::cuckoo_status::{self, CUCKOO_INTERNAL_ERROR, CUCKOO_OK};

thread_local! {
    static IS_IN_LIBRARY: Cell<bool> = const { Cell::new(false) };
}

/// Returns `fallback` if `call` panics. It costs nothing otherwise, so single-key calls use it.
#[inline(always)]
pub fn catch_panic<T>(fallback: T, call: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
        report_panic(payload);
        fallback
    })
}

/// Like [`catch_panic`], for a call that returns a status. It also marks the thread as being in the
/// library, so that a panic in a dependency is not printed either.
#[inline(always)]
pub fn catch_status(call: impl FnOnce() -> Result<(), cuckoo_status>) -> cuckoo_status {
    let _scope = set_in_library(true);
    catch_panic(CUCKOO_INTERNAL_ERROR, || into_status(call()))
}

#[inline(always)]
pub fn into_status(result: Result<(), cuckoo_status>) -> cuckoo_status {
    result.err().unwrap_or(CUCKOO_OK)
}

/// Sets whether this thread is running the library's code, until the result is dropped.
#[inline(always)]
pub fn set_in_library(is_in_library: bool) -> impl Sized {
    DropGuard::new(IS_IN_LIBRARY.replace(is_in_library), |previous| IS_IN_LIBRARY.set(previous))
}

#[cold]
#[inline(never)]
fn report_panic(payload: Box<dyn Any + Send>) {
    let message = payload.downcast_ref::<String>().map(String::as_str);
    let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or("unknown panic");
    set_last_error(
        CUCKOO_INTERNAL_ERROR,
        format_args!("internal error in the cuckoo library: {message}"),
    );
}

/// Stops this library's panics from being printed. Other Rust code that shares the standard
/// library with it keeps its own hook.
pub fn install_panic_hook() {
    type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Send + Sync>;
    static PREVIOUS_HOOK: OnceLock<Hook> = OnceLock::new();
    // A `Once` would block forever in the child of a `fork` that interrupted it.
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

    fn forward_foreign_panic(info: &PanicHookInfo<'_>) {
        let source_directory = file!().trim_end_matches("capi/boundary.rs");
        let is_in_source =
            info.location().is_some_and(|it| it.file().starts_with(source_directory));
        if !is_in_source
            && !IS_IN_LIBRARY.get()
            && let Some(previous_hook) = PREVIOUS_HOOK.get()
        {
            previous_hook(info);
        }
    }

    if !std::thread::panicking() && !IS_INSTALLED.swap(true, Ordering::Relaxed) {
        PREVIOUS_HOOK.get_or_init(panic::take_hook);
        panic::set_hook(Box::new(forward_foreign_panic));
    }
}
