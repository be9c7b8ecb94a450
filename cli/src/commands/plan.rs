//! `cuckoo plan`.

use std::fmt::Write;

use anyhow::Result;
use clap::Args;
use cuckoo::Options;
use indicatif::{HumanBytes, HumanCount};

use crate::filter_options::{FilterOptions, apply_default_size, resolve_max_capacity};
use crate::output::{format_percentage, print};

/// The table of growth starts at 10 to this power.
const MIN_LISTED_EXPONENT: u32 = 3;

#[derive(Args)]
pub struct PlanArguments {
    #[command(flatten)]
    filter: FilterOptions,
}

pub fn print_plan(arguments: &PlanArguments) -> Result<()> {
    let requested = apply_default_size(Options::from(&arguments.filter));
    let mut text = format_alternatives(requested)?;
    if requested.max_capacity.is_some() {
        text += "\n";
        text += &format_growth(requested)?;
    }
    print(text)
}

/// Returns a table of the filter and its alternatives at their maximum capacities.
fn format_alternatives(requested: Options) -> Result<String> {
    let estimate = requested.estimate()?;
    let mut rows = vec![("As requested".into(), requested, estimate)];
    for (label, options) in list_alternatives(requested, estimate.max_false_positive_rate) {
        // Not every combination of options is valid.
        if let Ok(alternative) = options.estimate()
            && alternative != estimate
        {
            rows.push((label, options, alternative));
        }
    }

    let mut text = String::new();
    let mut add_row = |[label, keys, memory, bits, rate]: [&str; 5]| {
        let keys = requested.max_capacity.map_or(String::new(), |_| format!("{keys:>16}"));
        writeln!(text, "{label:<34}{keys}{memory:>12}{bits:>14} {rate:>11}")
    };
    add_row(["", "Maximum keys", "Memory", "Bits per key", "Rate"])?;
    for (label, options, estimate) in rows {
        let (key_count, rate) = (resolve_max_capacity(&options)?, estimate.max_false_positive_rate);
        let [keys, memory, bits, rate] = format_cells(key_count, estimate.max_table_bytes, rate);
        add_row([&label, &keys, &memory, &bits, &rate])?;
    }
    Ok(text)
}

/// Returns a table of the filter at its capacity, at each larger power of ten, and at its maximum.
fn format_growth(requested: Options) -> Result<String> {
    let max_capacity = resolve_max_capacity(&requested)?;
    let max_rate = requested.estimate()?.max_false_positive_rate;
    let powers = (MIN_LISTED_EXPONENT..=max_capacity.ilog10()).map(|exponent| 10u64.pow(exponent));
    let mut key_counts: Vec<_> = powers.filter(|&count| count > requested.capacity).collect();
    if requested.capacity > 1 {
        key_counts.insert(0, requested.capacity);
    }
    key_counts.push(max_capacity);
    key_counts.dedup();

    let mut text = String::new();
    let mut add_row = |[keys, memory, bits, rate]: [String; 4]| {
        writeln!(text, "{keys:>16}{memory:>12}{bits:>14} {rate:>15}")
    };
    add_row(["Keys", "Memory", "Bits per key", "Rate"].map(String::from))?;
    for key_count in key_counts {
        // A filter that has grown to a key count is as large as a new one with that capacity.
        let estimate = Options { capacity: key_count, ..requested }.estimate()?;
        let rate = max_rate * key_count as f64 / max_capacity as f64;
        add_row(format_cells(key_count, estimate.initial_table_bytes, rate))?;
    }
    Ok(text)
}

fn format_cells(key_count: u64, table_bytes: u64, rate: f64) -> [String; 4] {
    [
        HumanCount(key_count).to_string(),
        HumanBytes(table_bytes).to_string(),
        format!("{:.1}", table_bytes as f64 * 8.0 / key_count as f64),
        format_percentage(rate),
    ]
}

fn list_alternatives(requested: Options, estimated_rate: f64) -> Vec<(String, Options)> {
    let mut alternatives =
        vec![("With --semi-sorted".into(), Options { semi_sorted: true, ..requested })];
    for bucket_size in [2, 4, 8] {
        let options = Options { bucket_size: Some(bucket_size), ..requested };
        alternatives.push((format!("With --bucket-size {bucket_size}"), options));
    }
    let exponent = requested.false_positive_rate.unwrap_or(estimated_rate).log10().round() as i32;
    for rate in [exponent + 1, exponent - 1].map(|exponent| 1.0 / 10f64.powi(-exponent)) {
        let options =
            Options { false_positive_rate: Some(rate), fingerprint_bits: None, ..requested };
        alternatives.push((format!("With --false-positive-rate {rate:?}"), options));
    }
    alternatives
}
