//! The options of a new filter.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use cuckoo::{Error, Filter, Options};
use encoding_rs_io::DecodeReaderBytes;

use crate::input::trim_text;

const MAX_HASH_KEY_FILE_BYTES: u64 = 1024;

#[derive(Args)]
#[command(next_help_heading = "Filter options")]
pub struct FilterOptions {
    /// The number of distinct keys to accept without growing, such as 50000, 50k, 2.5M or 1G
    #[arg(long, value_name = "COUNT", value_parser = parse_count)]
    capacity: Option<u64>,

    /// Grow as needed, up to this number of distinct keys, or `unlimited`
    #[arg(long, value_name = "COUNT", value_parser = parse_max_capacity)]
    max_capacity: Option<u64>,

    /// The largest share of absent keys that get "maybe", such as 0.001 or 0.1% [default: 0.001]
    #[arg(long, value_name = "RATE", value_parser = parse_rate)]
    false_positive_rate: Option<f64>,

    /// Keys expire this long after they were added, such as 90s, 24h or 7d
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,

    /// Store one bit less per key, at some cost in speed
    #[arg(long)]
    semi_sorted: bool,

    /// The width of a fingerprint, from 4 to 32, instead of a rate
    #[arg(long, value_name = "BITS", conflicts_with = "false_positive_rate")]
    fingerprint_bits: Option<u32>,

    /// The number of slots in a bucket: 2, 4 or 8 [default: 4]
    #[arg(long, value_name = "SLOTS")]
    bucket_size: Option<u32>,

    /// The share of slots that are in use at capacity, such as 0.9
    #[arg(long, value_name = "SHARE", value_parser = parse_rate)]
    load_factor: Option<f64>,

    /// The seed of the hash function, for reproducible files [default: random]
    #[arg(long)]
    seed: Option<NonZeroU64>,

    /// Hash with SipHash-1-3 under a random secret key, for keys that attackers choose
    #[arg(long, conflicts_with = "seed")]
    keyed_hash: bool,

    /// Like --keyed-hash, with the secret key in this file as 32 hexadecimal digits
    #[arg(long = "hash-key-file", value_name = "FILE", conflicts_with = "seed", value_parser = PathBufValueParser::new().try_map(read_hash_key))]
    hash_key: Option<[u8; 16]>,

    /// Permit removals after --if-absent or --union, although they can lose other keys
    #[arg(long)]
    allow_unsafe_removal: bool,
}

impl From<&FilterOptions> for Options {
    fn from(options: &FilterOptions) -> Self {
        Self {
            capacity: options.capacity.unwrap_or(0),
            max_capacity: options.max_capacity,
            false_positive_rate: options.false_positive_rate,
            ttl: options.ttl,
            semi_sorted: options.semi_sorted,
            fingerprint_bits: options.fingerprint_bits,
            bucket_size: options.bucket_size,
            load_factor: options.load_factor,
            seed: options.seed,
            keyed_hash: options.keyed_hash,
            hash_key: options.hash_key,
            allow_unsafe_removal: options.allow_unsafe_removal,
            ..Self::default()
        }
    }
}

/// No error quotes the contents of the file, which are secret.
fn read_hash_key(path: PathBuf) -> io::Result<[u8; 16]> {
    let (mut contents, mut key) = (Vec::new(), [0; 16]);
    DecodeReaderBytes::new(File::open(path)?.take(MAX_HASH_KEY_FILE_BYTES))
        .read_to_end(&mut contents)?;
    hex::decode_to_slice(trim_text(&contents), &mut key).map_err(|_| {
        io::Error::other(
            "expected a file with 32 hexadecimal digits, as from `openssl rand -hex 16`",
        )
    })?;
    Ok(key)
}

/// Gives options without a capacity the smallest one, and no limit unless they have one.
pub fn apply_default_size(options: Options) -> Options {
    if options.capacity > 0 {
        return options;
    }
    let max_capacity = options.max_capacity.unwrap_or(Options::UNLIMITED);
    let capacity = u64::from(max_capacity != Options::UNLIMITED);
    Options { capacity, max_capacity: Some(max_capacity), ..options }
}

/// Returns the number of distinct keys that a filter with `options` accepts.
pub fn resolve_max_capacity(options: &Options) -> Result<u64, Error> {
    match options.max_capacity {
        Some(Options::UNLIMITED) => {
            Ok(Filter::with_options(&Options { capacity: 0, ..*options })?.stats().max_capacity)
        }
        max_capacity => Ok(max_capacity.unwrap_or(options.capacity)),
    }
}

pub fn parse_max_capacity(text: &str) -> Result<u64, String> {
    match text.eq_ignore_ascii_case("unlimited") {
        true => Ok(Options::UNLIMITED),
        false => parse_count(text).map_err(|expected| format!("{expected}, or `unlimited`")),
    }
}

fn parse_count(text: &str) -> Result<u64, &'static str> {
    let text = text.replace('_', "").to_ascii_lowercase();
    // An exponent keeps a value such as 1.1M exact, where a multiplication would not.
    let number = [("k", "e3"), ("m", "e6"), ("g", "e9")]
        .into_iter()
        .find_map(|(suffix, exponent)| Some(format!("{}{exponent}", text.strip_suffix(suffix)?)));
    match number.unwrap_or(text).parse::<f64>() {
        // The largest value would mean `unlimited`.
        Ok(count) if count >= 1.0 && count.fract() == 0.0 => Ok((count as u64).min(u64::MAX - 1)),
        _ => Err("expected a positive whole number, such as 50000, 50k, 2.5M or 1G"),
    }
}

pub fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let (number, divisor) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    match number.trim().parse::<f64>().map(|number| number / divisor) {
        Ok(rate) if rate > 0.0 && rate < 1.0 => Ok(rate),
        _ => Err("expected a number between 0 and 1, such as 0.001, or a percentage, such as 0.1%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_rates_accept_their_usual_spellings() {
        let counts = ["7", "1_000", "50K", "1.1M", "2g", "1e6"].map(parse_count);
        assert_eq!(counts, [7, 1000, 50_000, 1_100_000, 2_000_000_000, 1_000_000].map(Ok));
        for text in ["0", "-1", "1.5", "1,000", "", "k", "inf", "nan"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
        assert_eq!(["0.001", "0.1%", "1e-3"].map(parse_rate), [Ok(0.001); 3]);
        assert!(["0", "1", "100%", "0,1", "nan"].map(parse_rate).iter().all(Result::is_err));
    }
}
