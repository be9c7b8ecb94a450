//! The `cuckoo` command, which builds, queries and merges filter files.

mod arguments;
mod clock;
mod commands;
#[cfg(unix)]
mod descriptors;
mod dispatch;
mod filter_file;
mod filter_options;
mod input;
mod key_conversion;
mod lock;
mod output;
mod signals;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Arguments;
use crate::output::{OutputClosed, report_error};

/// The exit status of any error. Status 1 is an answer, as it is for `grep`.
const ERROR_STATUS: u8 = 2;

fn main() -> ExitCode {
    #[cfg(unix)]
    signals::ignore_file_size_signal();
    match dispatch::run_command(Arguments::parse().command) {
        Ok(status) => status,
        Err(error) if error.is::<OutputClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            report_error(&error);
            ERROR_STATUS.into()
        }
    }
}
