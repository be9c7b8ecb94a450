//! `cuckoo plan`.

use std::fmt::Write;

use anyhow::Result;
use clap::Args;
use cuckoo::Options;
use indicatif::HumanBytes;

use crate::filter_options::FilterOptions;
use crate::output::{format_percentage, print};

#[derive(Args)]
#[command(mut_arg("capacity", |capacity| capacity.required(true)))]
pub struct PlanArguments {
    #[command(flatten)]
    filter: FilterOptions,
}

pub fn print_plan(arguments: &PlanArguments) -> Result<()> {
    let requested = Options::from(&arguments.filter);
    let estimate = requested.estimate()?;
    let mut rows = vec![("As requested".into(), estimate)];
    for (label, options) in list_alternatives(requested, estimate.max_false_positive_rate) {
        // Not every combination of options is valid.
        if let Ok(alternative) = options.estimate()
            && alternative != estimate
        {
            rows.push((label, alternative));
        }
    }

    let max_capacity = requested.max_capacity.unwrap_or(requested.capacity);
    let mut text = String::new();
    let mut add_row = |[label, initial, full, bits, rate]: [&str; 5]| {
        let initial =
            if requested.max_capacity.is_some() { format!("{initial:>16}") } else { String::new() };
        writeln!(text, "{label:<34}{initial}{full:>12}{bits:>14}{rate:>12}")
    };
    add_row(["", "Initial memory", "Memory", "Bits per key", "Rate"])?;
    for (label, estimate) in rows {
        add_row([
            &label,
            &HumanBytes(estimate.initial_table_bytes).to_string(),
            &HumanBytes(estimate.max_table_bytes).to_string(),
            &format!("{:.1}", estimate.max_table_bytes as f64 * 8.0 / max_capacity as f64),
            &format_percentage(estimate.max_false_positive_rate),
        ])?;
    }
    print(text)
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
