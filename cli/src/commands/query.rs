//! `cuckoo query`.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use cuckoo::{Filter, Storage};

use crate::filter_file::{OpenOptions, with_filter};
use crate::input::{Batch, InputOptions, read_arguments, read_files};
use crate::key_conversion::KeyConversion;
use crate::output::{RecordBuffer, StandardOutput, print};

#[derive(Args)]
pub struct QueryArguments {
    /// The filter file to read
    #[arg(value_name = "FILTER")]
    path: PathBuf,

    /// Look up this key instead of reading input. It can be given several times
    #[arg(long = "key", short, value_name = "KEY", allow_hyphen_values = true, conflicts_with_all = ["files", "column", "encoding"])]
    keys: Vec<OsString>,

    /// Select the lines whose keys are definitely absent
    #[arg(long, short = 'v')]
    invert: bool,

    /// Print only the number of selected lines
    #[arg(long, short)]
    count: bool,

    /// Print nothing, and exit at the first selected line
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    open: OpenOptions,

    #[command(flatten)]
    input: InputOptions,
}

pub fn query_keys(arguments: &QueryArguments) -> Result<ExitCode> {
    let selected_count =
        with_filter!(&arguments.path, arguments.open, |filter| select_records(&filter, arguments))?;
    if arguments.count && !arguments.quiet {
        print(format!("{selected_count}\n"))?;
    }
    Ok(u8::from(selected_count == 0).into())
}

/// Returns the number of selected records.
fn select_records(filter: &Filter<impl Storage>, arguments: &QueryArguments) -> Result<u64> {
    let &QueryArguments { invert, count, quiet, .. } = arguments;
    let (mut records, mut is_selected, mut selected_count) =
        (RecordBuffer::default(), Vec::new(), 0);
    let prints_records = !count && !quiet;
    let output = prints_records.then(StandardOutput::open).transpose()?;
    let mut visit = |batch: &Batch<'_>| {
        is_selected.resize(batch.keys.len(), false);
        filter.contains_many(batch.keys, &mut is_selected);
        is_selected.iter_mut().for_each(|is_selected| *is_selected ^= invert);
        // A row without a key is definitely absent.
        let keyless_count = if invert { batch.keyless_rows.len() } else { 0 };
        selected_count += (is_selected.iter().filter(|&&it| it).count() + keyless_count) as u64;
        if let Some(output) = &output {
            records.fill(batch, &is_selected, invert);
            output.write(&records.bytes)?;
        }
        Ok(if quiet && selected_count > 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    };
    let input = KeyConversion::from_filter(filter).complete_options(&arguments.input)?;
    match arguments.keys.is_empty() {
        true => read_files(&input, prints_records, &mut visit)?,
        false => read_arguments(&arguments.keys, &input, &mut visit)?,
    }
    Ok(selected_count)
}
