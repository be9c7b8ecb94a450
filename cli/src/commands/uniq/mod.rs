//! `cuckoo uniq`.

mod pending;
mod selection;
mod state;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use cuckoo::{Clock, Filter, Options, Refusal};

use self::selection::add_new_keys;
use self::state::SharedState;
use crate::clock::ClockOptions;
use crate::filter_file::{LockedPath, load_filter};
use crate::filter_options::{
    apply_default_size, parse_max_capacity, parse_rate, resolve_max_capacity,
};
use crate::input::{InputOptions, Normalization, read_files};
use crate::key_conversion::MixedKeyOptions;
use crate::output::{RecordBuffer, StandardOutput, report_error};
use crate::signals::run_before_termination;

/// With the widest fingerprint, an unlimited filter uses the whole hash. A TTL takes 4 of its bits.
const MAX_FINGERPRINT_BITS: u32 = 32;
const MAX_EXPIRING_FINGERPRINT_BITS: u32 = 28;
/// Few adds need an eviction at this load, which halves the time for a fifth more memory.
const IN_MEMORY_LOAD_FACTOR: f64 = 0.7;
/// A new state file alone would let every earlier line through again.
const NEW_STATE_REMEDY: &str = "a new --state file, and first pass the earlier output through it";

#[derive(Args)]
#[command(mut_arg("normalize", |normalize| {
    normalize.help("How to compare lines with decomposed accents [default: as --state records, or nfc]")
}))]
pub struct UniqArguments {
    /// Save memory, and drop at most this share of distinct lines, such as 1e-6 or 0.01%
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    false_positive_rate: Option<f64>,

    /// Print a line again once this long has passed since it was printed, such as 90s or 24h
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,

    /// Remember the delivered lines in this filter file, which is saved at the end, or on a signal
    #[arg(long, value_name = "FILTER")]
    state: Option<PathBuf>,

    /// The most distinct lines to expect, in all or per TTL. With a rate, a limit saves memory [default: unlimited]
    #[arg(long, value_name = "COUNT", value_parser = parse_max_capacity)]
    max_capacity: Option<u64>,

    /// Hash with SipHash-1-3 under a random secret key, for lines that attackers choose
    #[arg(long)]
    keyed_hash: bool,

    #[command(flatten)]
    mixed_keys: MixedKeyOptions,

    #[command(flatten)]
    input: InputOptions,

    #[command(flatten)]
    clock: ClockOptions,
}

pub fn drop_repeats(arguments: &UniqArguments) -> Result<()> {
    ensure!(
        arguments.false_positive_rate.is_some()
            || arguments.max_capacity.is_none_or(|count| count == Options::UNLIMITED),
        "--max-capacity saves memory only by dropping more distinct lines: omit it, or bound their \
         share with --false-positive-rate"
    );
    let output = StandardOutput::open()?;
    match &arguments.state {
        Some(path) => drop_repeats_with_state(arguments, path, output),
        None => drop_repeats_in_memory(arguments, &output),
    }
}

fn drop_repeats_in_memory(arguments: &UniqArguments, output: &StandardOutput) -> Result<()> {
    let mut options = create_options(arguments)?;
    if options.max_capacity == Some(Options::UNLIMITED) {
        options.load_factor = Some(IN_MEMORY_LOAD_FACTOR);
    }
    let mut filter = Filter::with_options(&options)?;
    let (mut records, mut is_new) = (RecordBuffer::default(), Vec::new());
    read_files(&compose_by_default(arguments.input.clone()), true, &mut |batch| {
        let rejection = add_new_keys(&mut filter, batch, &mut is_new);
        records.fill(batch, &is_new[..rejection.map_or(is_new.len(), |(index, _)| index)], true);
        output.write(&records.bytes)?;
        match rejection {
            None => Ok(ControlFlow::Continue(())),
            Some((index, Refusal::Full)) => Err(batch.create_error(index, describe_limit(&filter))),
            Some((index, refusal)) => Err(batch.create_error(index, refusal)),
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
    let (input, conversion) =
        arguments.mixed_keys.prepare_write(&filter, path, &arguments.input)?;
    let input = compose_by_default(input);
    let full_message = format!("{}, with {NEW_STATE_REMEDY}", describe_limit(&filter));
    terminate_partial_line(&output, input.get_exact_terminator())?;
    let state = Arc::new(SharedState::new(filter, conversion, locked_path, output));
    let signal_state = Arc::clone(&state);
    run_before_termination(move || {
        signal_state.save_on_signal().unwrap_or_else(|error| report_error(&error));
    })?;
    let mut records = RecordBuffer::default();
    let result =
        read_files(&input, true, &mut |batch| match state.print_new_lines(batch, &mut records)? {
            Some((index, Refusal::Full)) => Err(batch.create_error(index, &full_message)),
            Some((index, refusal)) => Err(batch.create_error(index, refusal)),
            None => Ok(ControlFlow::Continue(())),
        });
    let save_result = state.save_at_end();
    if let (Err(error), Err(_)) = (&result, &save_result) {
        report_error(error);
    }
    save_result.and(result)
}

fn compose_by_default(input: InputOptions) -> InputOptions {
    InputOptions { normalize: input.normalize.or(Some(Normalization::Nfc)), ..input }
}

fn describe_limit(filter: &Filter) -> String {
    let limit = filter.stats().max_capacity;
    format!(
        "there are more than {limit} distinct lines: raise --max-capacity, or omit it and \
         --false-positive-rate"
    )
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

fn create_options(arguments: &UniqArguments) -> Result<Options> {
    let &UniqArguments { false_positive_rate, ttl, max_capacity, keyed_hash, .. } = arguments;
    let max_bits = if ttl.is_some() { MAX_EXPIRING_FINGERPRINT_BITS } else { MAX_FINGERPRINT_BITS };
    arguments.clock.apply_to_options(apply_default_size(Options {
        max_capacity,
        false_positive_rate,
        fingerprint_bits: false_positive_rate.is_none().then_some(max_bits),
        ttl,
        keyed_hash,
        ..Options::default()
    }))
}

fn open_state(arguments: &UniqArguments, path: &Path, locked_path: &LockedPath) -> Result<Filter> {
    if locked_path.has_contents()? {
        let filter = load_filter(path, &arguments.clock)?;
        check_settings(&filter, path, arguments)?;
        return Ok(filter);
    }
    // A state that cannot be saved fails before any line is printed.
    let filter = Filter::with_options(&create_options(arguments)?)?;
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
        arguments.false_positive_rate.is_none_or(|rate| stats.max_false_positive_rate <= rate),
        "{name} was created with a higher --false-positive-rate, and reaches {:.2e}: {remedy}",
        stats.max_false_positive_rate
    );
    ensure!(
        arguments.max_capacity.is_none()
            || resolve_max_capacity(&create_options(arguments)?)? <= stats.max_capacity,
        "{name} was created with --max-capacity {}: {remedy}",
        stats.max_capacity
    );
    ensure!(
        stats.keyed_hash || !arguments.keyed_hash,
        "{name} was created without --keyed-hash: omit it, or use {NEW_STATE_REMEDY}"
    );
    ensure!(
        stats.ttl.is_none() || stats.clock == Clock::System || !arguments.clock.is_default(),
        "{name} has a manual clock, so no line would expire: use --time or --clock system"
    );
    Ok(())
}
