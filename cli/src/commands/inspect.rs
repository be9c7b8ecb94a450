//! `cuckoo info` and `cuckoo verify`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use cuckoo::{Error, Stats};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::filter_file::{OpenOptions, with_filter};
use crate::output::{format_percentage, print, report_error};

/// The value of `CUCKOO_SEMI_SORTED` in the `flags` of `cuckoo_stats`.
const SEMI_SORTED_FLAG: u64 = 1;

#[derive(Args)]
pub struct InspectArguments {
    /// The filter file to read
    #[arg(value_name = "FILTER")]
    path: PathBuf,

    /// Print the statistics as JSON, with the field names of cuckoo_stats
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    open: OpenOptions,
}

/// Opening a filter checks its structure and all its checksums.
fn read_stats(arguments: &InspectArguments) -> Result<Stats> {
    with_filter!(&arguments.path, arguments.open, |filter| Ok(filter.stats()))
}

pub fn print_info(arguments: &InspectArguments) -> Result<()> {
    let stats = read_stats(arguments)?;
    print(if arguments.json { format_json(&stats) } else { format_text(&stats)? })
}

pub fn verify_file(arguments: &InspectArguments) -> Result<ExitCode> {
    match read_stats(arguments) {
        Ok(stats) if arguments.json => print(format_json(&stats))?,
        Ok(stats) => {
            print(format!("{}: OK, {} keys\n", arguments.path.display(), HumanCount(stats.len)))?
        }
        Err(error) if matches!(error.downcast_ref(), Some(Error::Corrupt(_))) => {
            report_error(&error);
            return Ok(ExitCode::FAILURE);
        }
        Err(error) => return Err(error),
    }
    Ok(ExitCode::SUCCESS)
}

/// `seed` and `user_data` are strings, because JavaScript and jq round integers above 2^53.
fn format_json(stats: &Stats) -> String {
    let fields = json!({
        "len": stats.len,
        "capacity": stats.capacity,
        "max_capacity": stats.max_capacity,
        "slots": stats.slots,
        "memory_bytes": stats.memory_bytes,
        "seed": stats.seed.to_string(),
        "current_load_factor": stats.current_load_factor,
        "current_false_positive_rate": stats.current_false_positive_rate,
        "fingerprint_bits": stats.fingerprint_bits,
        "bucket_size": stats.bucket_size,
        "flags": if stats.semi_sorted { SEMI_SORTED_FLAG } else { 0 },
        "user_data": stats.user_data.to_string(),
        "used_slots": stats.used_slots,
        "ttl_ms": stats.ttl.map_or(0, |ttl| ttl.as_millis()),
        "time_ms": stats.time_ms,
    });
    format!("{fields:#}\n")
}

/// Omits the seed, which should not appear in logs.
fn format_text(stats: &Stats) -> Result<String> {
    let mut text = String::new();
    let mut add_row = |label: &str, value: String| writeln!(text, "{label:<21}{value}");
    let note = if stats.ttl.is_some() { ", including expired ones" } else { "" };
    add_row("Keys:", format!("{}{note}", HumanCount(stats.len)))?;
    add_row("Capacity:", format!("{} distinct keys", HumanCount(stats.capacity)))?;
    if stats.max_capacity > stats.capacity {
        add_row("Grows to:", format!("{} distinct keys", HumanCount(stats.max_capacity)))?;
    }
    if let Some(ttl) = stats.ttl {
        add_row("TTL:", humantime::format_duration(ttl).to_string())?;
    }
    let [current_rate, max_rate] =
        [stats.current_false_positive_rate, stats.max_false_positive_rate].map(format_percentage);
    add_row("False-positive rate:", format!("{current_rate} now, {max_rate} when full"))?;
    add_row("Memory:", HumanBytes(stats.memory_bytes).to_string())?;
    let (used_slots, slots) = (HumanCount(stats.used_slots), HumanCount(stats.slots));
    add_row(
        "Slots in use:",
        format!("{used_slots} of {slots} ({:.1}%)", stats.current_load_factor * 100.0),
    )?;
    let encoding = if stats.semi_sorted { "semi-sorted" } else { "plain" };
    add_row(
        "Buckets:",
        format!(
            "{encoding}, {} slots, {}-bit fingerprints",
            stats.bucket_size, stats.fingerprint_bits
        ),
    )?;
    if stats.user_data != 0 {
        add_row("User data:", stats.user_data.to_string())?;
    }
    Ok(text)
}
