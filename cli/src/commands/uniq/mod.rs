//! `cuckoo uniq`.

mod pending;
mod state;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use cuckoo::{Filter, Options, Refusal};

use self::state::SharedState;
use super::update::find_rejected_key;
use crate::filter_file::{LockedPath, load_filter};
use crate::filter_options::{parse_count, parse_rate};
use crate::input::{InputOptions, read_files};
use crate::output::{RecordBuffer, StandardOutput, report_error};
use crate::signals::run_before_termination;

const INITIAL_CAPACITY: u64 = 10_000;
const DEFAULT_MAX_CAPACITY: u64 = 1_000_000_000;
/// A new state file alone would let every earlier line through again.
const NEW_STATE_REMEDY: &str = "a new --state file, and first pass the earlier output through it";

#[derive(Args)]
#[command(mut_arg("normalize", |normalize| {
    normalize.default_value("nfc").help("How to compare lines with decomposed accents")
}))]
pub struct UniqArguments {
    /// The largest share of distinct lines that may be dropped, such as 1e-6 or 0.01%
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    false_positive_rate: f64,

    /// Print a line again once this long has passed since it was printed, such as 90s or 24h
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,

    /// Remember the delivered lines in this filter file, which is saved at the end, or on a signal
    #[arg(long, value_name = "FILTER")]
    state: Option<PathBuf>,

    /// The most distinct lines to expect, in all or per TTL. A lower limit saves memory [default: 1G]
    #[arg(long, value_name = "COUNT", value_parser = parse_count)]
    max_capacity: Option<u64>,

    #[command(flatten)]
    input: InputOptions,
}

pub fn drop_repeats(arguments: &UniqArguments) -> Result<()> {
    let output = StandardOutput::open()?;
    match &arguments.state {
        Some(path) => drop_repeats_with_state(arguments, path, output),
        None => drop_repeats_in_memory(arguments, &output),
    }
}

fn drop_repeats_in_memory(arguments: &UniqArguments, output: &StandardOutput) -> Result<()> {
    let mut filter = create_filter(arguments)?;
    let (mut records, mut is_new) = (RecordBuffer::default(), Vec::new());
    read_files(&arguments.input, true, &mut |batch| {
        is_new.resize(batch.keys.len(), false);
        let result = filter.add_many_if_absent(batch.keys, Some(&mut is_new));
        if result.is_err() {
            is_new.truncate(find_rejected_key(&filter, batch, &is_new, true));
        }
        records.fill(batch, &is_new, true);
        output.write(&records.bytes)?;
        match result {
            Ok(_) => Ok(ControlFlow::Continue(())),
            Err(Refusal::Full) => Err(batch.create_error(is_new.len(), describe_limit(&filter))),
            Err(refusal) => Err(batch.create_error(is_new.len(), refusal)),
        }
    })
}

fn drop_repeats_with_state(
    arguments: &UniqArguments,
    path: &Path,
    output: StandardOutput,
) -> Result<()> {
    let locked_path = LockedPath::acquire(path)?;
    let filter = open_state(arguments, path, &locked_path)?;
    let full_message = format!("{} with {NEW_STATE_REMEDY}", describe_limit(&filter));
    terminate_partial_line(&output, arguments.input.get_exact_terminator())?;
    let state = Arc::new(SharedState::new(filter, locked_path, output));
    let signal_state = Arc::clone(&state);
    run_before_termination(move || {
        signal_state.save_on_signal().unwrap_or_else(|error| report_error(&error));
    })?;
    let mut records = RecordBuffer::default();
    let result = read_files(&arguments.input, true, &mut |batch| match state
        .print_new_lines(batch, &mut records)?
    {
        Some(rejected_index) => Err(batch.create_error(rejected_index, &full_message)),
        None => Ok(ControlFlow::Continue(())),
    });
    let save_result = state.save_at_end();
    if let (Err(error), Err(_)) = (&result, &save_result) {
        report_error(error);
    }
    save_result.and(result)
}

fn describe_limit(filter: &Filter) -> String {
    let limit = filter.stats().max_capacity;
    format!("there are more than {limit} distinct lines: raise --max-capacity")
}

/// A run that was killed during a write can leave a partial line in the file that this one appends to.
fn terminate_partial_line(output: &StandardOutput, exact_terminator: Option<u8>) -> Result<()> {
    let terminator = exact_terminator.unwrap_or(b'\n');
    match output.read_preceding_byte() {
        Some(b'\r') if exact_terminator.is_none() => Ok(()),
        Some(byte) if byte != terminator => output.write(&[terminator]),
        _ => Ok(()),
    }
}

fn create_filter(arguments: &UniqArguments) -> Result<Filter> {
    let max_capacity = arguments.max_capacity.unwrap_or(DEFAULT_MAX_CAPACITY);
    Ok(Filter::with_options(&Options {
        capacity: INITIAL_CAPACITY.min(max_capacity),
        max_capacity: Some(max_capacity),
        false_positive_rate: Some(arguments.false_positive_rate),
        ttl: arguments.ttl,
        ..Options::default()
    })?)
}

fn open_state(arguments: &UniqArguments, path: &Path, locked_path: &LockedPath) -> Result<Filter> {
    if locked_path.has_contents()? {
        let filter = load_filter(path)?;
        check_settings(&filter, path, arguments)?;
        return Ok(filter);
    }
    // A state that cannot be saved fails before any line is printed.
    let filter = create_filter(arguments)?;
    locked_path.save(&filter)?;
    Ok(filter)
}

/// The settings of a filter are fixed, so they must already meet the arguments.
fn check_settings(filter: &Filter, path: &Path, arguments: &UniqArguments) -> Result<()> {
    let (stats, name) = (filter.stats(), path.display());
    let remedy = format!("use the same value, or use {NEW_STATE_REMEDY}");
    let round_up = |ttl: Duration| ttl.as_nanos().div_ceil(1_000_000);
    let ttl = stats
        .ttl
        .map_or("no --ttl".into(), |ttl| format!("--ttl {}", humantime::format_duration(ttl)));
    ensure!(
        stats.ttl.map(round_up) == arguments.ttl.map(round_up),
        "{name} was created with {ttl}: {remedy}"
    );
    ensure!(
        stats.max_false_positive_rate <= arguments.false_positive_rate,
        "{name} was created with a higher --false-positive-rate, and reaches {:.2e}: {remedy}",
        stats.max_false_positive_rate
    );
    ensure!(
        arguments.max_capacity.is_none_or(|max_capacity| max_capacity <= stats.max_capacity),
        "{name} was created with --max-capacity {}: {remedy}",
        stats.max_capacity
    );
    Ok(())
}
