//! `cuckoo build` and `cuckoo create`.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use cuckoo::{Builder, Error, Filter, Options, Refusal};

use crate::filter_file::{LockedPath, load_filter};
use crate::filter_options::FilterOptions;
use crate::input::{InputOptions, read_files};

#[derive(Args)]
pub struct BuildArguments {
    /// The filter file to write
    #[arg(long, short, value_name = "FILTER")]
    output: PathBuf,

    /// Take all settings from this filter, so that the two can be merged
    #[arg(long, value_name = "FILTER", conflicts_with = "FilterOptions")]
    like: Option<PathBuf>,

    /// Replace a filter that has keys even if the input has none
    #[arg(long)]
    force: bool,

    /// The number of threads, which does not affect the result [default: one per CPU]
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    input: InputOptions,

    #[command(flatten)]
    filter: FilterOptions,
}

#[derive(Args)]
#[command(mut_arg("capacity", |capacity| capacity.required_unless_present("like")))]
pub struct CreateArguments {
    /// The filter file to write
    #[arg(value_name = "FILTER")]
    output: PathBuf,

    /// Take all settings from this filter, so that the two can be merged
    #[arg(long, value_name = "FILTER", conflicts_with = "FilterOptions")]
    like: Option<PathBuf>,

    /// Replace an existing filter, and lose its keys
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    filter: FilterOptions,
}

pub fn build_filter(arguments: &BuildArguments) -> Result<()> {
    let thread_count = arguments.threads.or_else(|| std::thread::available_parallelism().ok());
    let mut builder = match &arguments.like {
        Some(path) => Builder::new_like(&load_filter(path)?)?
            .with_thread_count(thread_count.map_or(1, usize::from)),
        None => Builder::new(&Options { thread_count, ..Options::from(&arguments.filter) })?,
    };
    // An unusable output fails before the input is read.
    LockedPath::acquire_output(&arguments.output)?;
    read_files(&arguments.input, false, &mut |batch| {
        builder.add_many(batch.keys)?;
        Ok(ControlFlow::Continue(()))
    })?;
    let filter = match (builder.build(), &arguments.like) {
        (Err(Error::Refused(Refusal::Full)), Some(path)) => bail!(
            "the input has more distinct keys than a filter like {} holds: create a new template with a larger --max-capacity, and build every shard from it",
            path.display()
        ),
        (Err(Error::Refused(Refusal::Full)), None) => {
            bail!(
                "the input has more distinct keys than the filter holds: raise or omit --capacity and --max-capacity"
            )
        }
        (result, _) => result?,
    };
    let output = LockedPath::acquire_output(&arguments.output)?;
    // Empty input usually means that the command before the pipe failed.
    if filter.is_empty() && !arguments.force {
        output.ensure_no_keys("the input has no keys")?;
    }
    output.save(&filter)
}

pub fn create_filter(arguments: &CreateArguments) -> Result<()> {
    let filter = match &arguments.like {
        Some(path) => load_filter(path)?.new_like()?,
        None => Filter::with_options(&Options::from(&arguments.filter))?,
    };
    let output = LockedPath::acquire_output(&arguments.output)?;
    ensure!(
        arguments.force || !output.has_contents()?,
        "{} already exists: use --force to replace it with an empty filter",
        arguments.output.display()
    );
    output.save(&filter)
}
