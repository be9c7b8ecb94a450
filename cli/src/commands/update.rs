//! `cuckoo add` and `cuckoo remove`. The file is replaced only after every key has succeeded.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use cuckoo::{Filter, Refusal};

use crate::clock::ClockOptions;
use crate::filter_file::{LockedPath, load_filter};
use crate::input::{Batch, InputOptions, read_files};
use crate::key_conversion::MixedKeyOptions;

#[derive(Args)]
pub struct AddArguments {
    /// The filter file to change
    #[arg(value_name = "FILTER")]
    path: PathBuf,

    /// Skip keys that appear to be present. No key can be removed from the filter afterwards
    #[arg(long)]
    if_absent: bool,

    #[command(flatten)]
    mixed_keys: MixedKeyOptions,

    #[command(flatten)]
    input: InputOptions,

    #[command(flatten)]
    clock: ClockOptions,
}

#[derive(Args)]
pub struct RemoveArguments {
    /// The filter file to change
    #[arg(value_name = "FILTER")]
    path: PathBuf,

    /// Remove keys even after --if-absent or --union, although that can lose other keys
    #[arg(long)]
    allow_unsafe_removal: bool,

    #[command(flatten)]
    mixed_keys: MixedKeyOptions,

    #[command(flatten)]
    input: InputOptions,
}

pub fn add_keys(arguments: &AddArguments) -> Result<()> {
    let locked = LockedPath::acquire(&arguments.path)?;
    let mut filter = load_filter(&arguments.path, &arguments.clock)?;
    let (input, conversion) =
        arguments.mixed_keys.prepare_write(&filter, &arguments.path, &arguments.input)?;
    update_filter(&mut filter, &input, |filter, batch, is_added| {
        let result = match arguments.if_absent {
            true => filter.add_many_if_absent(batch.keys, Some(is_added)).map(drop),
            false => filter.add_many(batch.keys, Some(is_added)),
        };
        result.map_err(|refusal| {
            let index = find_rejected_key(filter, batch, is_added, arguments.if_absent);
            batch.create_error(index, describe_refusal(refusal, filter, &arguments.path))
        })
    })?;
    conversion.record_if_used(&filter);
    locked.save(&filter)
}

/// Returns the index of the first key that a failed batch neither stored nor skipped.
pub fn find_rejected_key(
    filter: &Filter,
    batch: &Batch<'_>,
    is_added: &[bool],
    if_absent: bool,
) -> usize {
    let is_skipped = |key| if_absent && filter.contains(key);
    (0..batch.keys.len())
        .find(|&index| !is_added[index] && !is_skipped(batch.keys[index]))
        .unwrap_or(0)
}

fn describe_refusal(refusal: Refusal, filter: &Filter, path: &Path) -> String {
    match refusal {
        Refusal::Full => format!(
            "{} is full, so no key was added. It was sized for {} distinct keys: build a new \
             filter from both the old and the new keys, with a larger --capacity or --max-capacity",
            path.display(),
            filter.stats().max_capacity
        ),
        _ => format!("{refusal}, so no key was added to {}", path.display()),
    }
}

pub fn remove_keys(arguments: &RemoveArguments) -> Result<()> {
    let (locked, name) = (LockedPath::acquire(&arguments.path)?, arguments.path.display());
    let mut filter = load_filter(&arguments.path, &ClockOptions::default())?;
    let stats = filter.stats();
    ensure!(stats.ttl.is_none(), "{name} has a TTL, so its keys can only expire");
    ensure!(
        !stats.is_removal_unsafe || stats.allow_unsafe_removal || arguments.allow_unsafe_removal,
        "keys cannot be removed from {name} after add-if-absent, uniq or a union, because a removal \
         could also delete a different key: build the filter again from its keys, or use \
         --allow-unsafe-removal"
    );
    let (input, _) =
        arguments.mixed_keys.prepare_write(&filter, &arguments.path, &arguments.input)?;
    filter.set_allow_unsafe_removal(true);
    update_filter(&mut filter, &input, |filter, batch, is_removed| {
        filter.try_remove_many(batch.keys, Some(is_removed))?;
        if let Some(index) = is_removed.iter().position(|&is_removed| !is_removed) {
            let cause = format_args!(
                "the key is not in {name}, or is listed more often than it was added, so no key was removed"
            );
            bail!(batch.create_error(index, cause));
        }
        Ok(())
    })?;
    // The option applies only to this command.
    filter.set_allow_unsafe_removal(stats.allow_unsafe_removal);
    locked.save(&filter)
}

/// Calls `apply` with each batch and a result for each of its keys.
fn update_filter(
    filter: &mut Filter,
    input: &InputOptions,
    apply: impl Fn(&mut Filter, &Batch<'_>, &mut [bool]) -> Result<()>,
) -> Result<()> {
    let mut results = Vec::new();
    read_files(input, false, &mut |batch| {
        results.resize(batch.keys.len(), false);
        apply(filter, batch, &mut results).map(ControlFlow::Continue)
    })
}
