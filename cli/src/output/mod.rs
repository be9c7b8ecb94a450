//! Standard output and standard error.

mod records;
mod stream;

use std::io::{self, Write};

use anyhow::Result;
pub use records::RecordBuffer;
pub use stream::{Backlog, OutputClosed, StandardOutput};

const MIN_PERCENTAGE_FRACTION: f64 = 1e-7;

pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    StandardOutput::open()?.write(bytes.as_ref())
}

pub fn report_error(error: &anyhow::Error) {
    // Nothing else can be done if standard error is closed.
    let _ = writeln!(io::stderr(), "cuckoo: {error:#}");
}

/// Formats a fraction with two significant digits. A tiny one gets an exponent instead of a `%`.
pub fn format_percentage(fraction: f64) -> String {
    if fraction > 0.0 && fraction < MIN_PERCENTAGE_FRACTION {
        return format!("{fraction:.1e}");
    }
    let percentage = fraction * 100.0;
    let decimal_count =
        if percentage > 0.0 { (1.0 - percentage.log10().floor()) as usize } else { 0 };
    format!("{percentage:.decimal_count$}%")
}
