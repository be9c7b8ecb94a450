//! `cuckoo info` and `cuckoo verify`.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use cuckoo::{Clock, Error, Stats};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::clock::format_time;
use crate::filter_file::{OpenOptions, with_filter};
use crate::key_conversion::KeyConversion;
use crate::output::{format_percentage, print, report_error};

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

/// Returns the `flags` of `cuckoo_stats` that describe a file.
fn get_flags(stats: &Stats) -> u64 {
    const CUCKOO_SEMI_SORTED: u64 = 1;
    const CUCKOO_MANUAL_CLOCK: u64 = 16;
    const CUCKOO_KEYED_HASH: u64 = 128;
    const CUCKOO_ALLOW_UNSAFE_REMOVAL: u64 = 256;
    const CUCKOO_IS_REMOVAL_UNSAFE: u64 = 512;
    let flags = [
        (CUCKOO_SEMI_SORTED, stats.semi_sorted),
        (CUCKOO_MANUAL_CLOCK, stats.clock == Clock::Manual),
        (CUCKOO_KEYED_HASH, stats.keyed_hash),
        (CUCKOO_ALLOW_UNSAFE_REMOVAL, stats.allow_unsafe_removal),
        (CUCKOO_IS_REMOVAL_UNSAFE, stats.is_removal_unsafe),
    ];
    flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).sum()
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
        "flags": get_flags(stats),
        "user_data": stats.user_data.to_string(),
        "used_slots": stats.used_slots,
        "ttl_ms": stats.ttl.map_or(0, |ttl| ttl.as_millis()),
        "time_ms": stats.time_ms,
        "max_false_positive_rate": stats.max_false_positive_rate,
        "key_format": stats.key_format as u64,
        "normalization": stats.normalization.map(|normalization| json!({
            "is_trimmed": normalization.is_trimmed,
            "is_nfc": normalization.is_nfc,
        })),
    });
    format!("{fields:#}\n")
}

/// Omits the seed, which should not appear in logs.
fn format_text(stats: &Stats) -> Result<String> {
    let mut text = String::new();
    let mut add_row = |label: &str, value: String| writeln!(text, "{label:<21}{value}");
    let note = if stats.ttl.is_some() { ", including expired ones" } else { "" };
    add_row("Keys:", format!("{}{note}", HumanCount(stats.len)))?;
    add_row("Key format:", KeyConversion::from_stats(stats).to_string())?;
    // A filter that was created without a size has only a nominal capacity.
    if stats.capacity > 1 || stats.max_capacity == stats.capacity {
        add_row("Capacity:", format!("{} distinct keys", HumanCount(stats.capacity)))?;
    }
    if stats.max_capacity > stats.capacity {
        add_row("Grows to:", format!("{} distinct keys", HumanCount(stats.max_capacity)))?;
    }
    if let Some(ttl) = stats.ttl {
        add_row("TTL:", humantime::format_duration(ttl).to_string())?;
        let clock = match stats.clock {
            Clock::System => "system",
            Clock::Manual => "manual",
        };
        add_row("Clock:", format!("{clock}, at {}", format_time(stats.time_ms)))?;
    } else if stats.is_removal_unsafe {
        let policy = if stats.allow_unsafe_removal { "allowed" } else { "refused" };
        add_row("Removal:", format!("{policy}; it is unsafe after add-if-absent or a union"))?;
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
    if stats.keyed_hash {
        add_row("Hash:", "SipHash-1-3 with a secret key".into())?;
    }
    if stats.user_data != 0 {
        add_row("User data:", stats.user_data.to_string())?;
    }
    Ok(text)
}
