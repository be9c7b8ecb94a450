//! `cuckoo merge`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::Args;
use cuckoo::{Error, Filter, MergeMode, Refusal, Storage};

use crate::clock::ClockOptions;
use crate::filter_file::{LockedPath, OpenOptions, load_filter, map_filter};
use crate::key_conversion::{KeyConversion, MixedKeyOptions};

#[derive(Args)]
pub struct MergeArguments {
    /// The filter file to write. It can be one of the sources
    #[arg(long, short, value_name = "FILTER")]
    output: PathBuf,

    /// Keep each key's largest count instead of the sum. No key can be removed afterwards
    #[arg(long)]
    union: bool,

    /// Replace a filter that has keys even if the sources have none
    #[arg(long)]
    force: bool,

    /// The filter files to merge
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<PathBuf>,

    #[command(flatten)]
    mixed_keys: MixedKeyOptions,

    #[command(flatten)]
    open: OpenOptions,
}

pub fn merge_filters(arguments: &MergeArguments) -> Result<()> {
    let output = LockedPath::acquire_output(&arguments.output)?;
    let mut merged = load_filter(&arguments.sources[0], &arguments.open.clock)?;
    let conversion = match arguments.open.mmap {
        true => merge_sources(&mut merged, arguments, map_filter)?,
        false => merge_sources(&mut merged, arguments, load_filter)?,
    };
    match conversion {
        Some(conversion) => conversion.record_if_used(&merged),
        None if arguments.force => {}
        None => output.ensure_no_keys("the sources have no keys")?,
    }
    output.save(&merged)
}

/// Merges all the sources but the first. Returns the key conversion, if any source has keys.
///
/// A merge can copy its target, so sources are collected until they are as large as that. The time is
/// then proportional to the input, and the memory to the result.
fn merge_sources<S: Storage>(
    merged: &mut Filter,
    arguments: &MergeArguments,
    open_filter: fn(&Path, &ClockOptions) -> Result<Filter<S>>,
) -> Result<Option<KeyConversion>> {
    let mode = if arguments.union { MergeMode::Union } else { MergeMode::Sum };
    let (first_name, mut group, mut group_bytes) = (arguments.sources[0].display(), Vec::new(), 0);
    let mut conversion = arguments.mixed_keys.prepare_merge(None, merged, &arguments.sources[0])?;
    for (index, path) in arguments.sources.iter().enumerate().skip(1) {
        let source = open_filter(path, &arguments.open.clock)?;
        merged.check_mergeable(&source).map_err(|error| {
            anyhow!(
                "{} cannot be merged into {first_name}: {error}. To make compatible shards, build \
                 each again from its keys, and pass the same filter to `cuckoo build --like`",
                path.display()
            )
        })?;
        conversion = arguments.mixed_keys.prepare_merge(conversion, &source, path)?;
        group_bytes += source.stats().memory_bytes;
        group.push(source);
        if group_bytes >= merged.stats().memory_bytes || index + 1 == arguments.sources.len() {
            merged.merge_many(&group, mode).map_err(|error| match error {
                Error::Refused(Refusal::Full) => anyhow!(
                    "the sources hold more than the {} distinct keys that they were sized for: \
                     build each again from its keys, --like a filter whose --max-capacity covers \
                     them all",
                    merged.stats().max_capacity
                ),
                error => {
                    let paths = &arguments.sources[index + 1 - group.len()..=index];
                    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
                    anyhow!("{} cannot be merged into {first_name}: {error}", names.join(", "))
                }
            })?;
            (group, group_bytes) = (Vec::new(), 0);
        }
    }
    Ok(conversion)
}
