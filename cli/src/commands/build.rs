//! `cuckoo build` and `cuckoo create`.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use cuckoo::{Builder, Error, Filter, Options, Refusal};

use crate::clock::ClockOptions;
use crate::filter_file::{LockedPath, load_template};
use crate::filter_options::{FilterOptions, apply_default_size};
use crate::input::{InputOptions, read_files};
use crate::key_conversion::KeyConversion;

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

    #[command(flatten)]
    clock: ClockOptions,
}

#[derive(Args)]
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

    #[command(flatten)]
    clock: ClockOptions,
}

pub fn build_filter(arguments: &BuildArguments) -> Result<()> {
    let thread_count = arguments.threads.or_else(|| std::thread::available_parallelism().ok());
    let (builder, input) = match &arguments.like {
        Some(path) => {
            let (template, conversion) = load_template(path, &arguments.clock)?;
            (Builder::new_like(&template)?, conversion.complete_options(&arguments.input)?)
        }
        None => {
            let options = arguments.clock.apply_to_options(Options::from(&arguments.filter))?;
            (Builder::new(&options)?, arguments.input.clone())
        }
    };
    let mut builder = builder.with_thread_count(thread_count.map_or(1, usize::from));
    // An unusable output fails before the input is read.
    LockedPath::acquire_output(&arguments.output)?;
    read_files(&input, false, &mut |batch| {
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
    KeyConversion::from_input(&input).record_if_used(&filter);
    let output = LockedPath::acquire_output(&arguments.output)?;
    // Empty input usually means that the command before the pipe failed.
    if filter.is_empty() && !arguments.force {
        output.ensure_no_keys("the input has no keys")?;
    }
    output.save(&filter)
}

pub fn create_filter(arguments: &CreateArguments) -> Result<()> {
    let filter = match &arguments.like {
        Some(path) => load_template(path, &arguments.clock)?.0,
        None => {
            let options = apply_default_size(Options::from(&arguments.filter));
            Filter::with_options(&arguments.clock.apply_to_options(options)?)?
        }
    };
    let output = LockedPath::acquire_output(&arguments.output)?;
    ensure!(
        arguments.force || !output.has_contents()?,
        "{} already exists: use --force to replace it with an empty filter",
        arguments.output.display()
    );
    output.save(&filter)
}
