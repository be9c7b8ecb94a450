//! Parsing the arguments of commands.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::failure::Failure;
use crate::host::Arg;

/// The largest integer that the protocol can carry.
pub const MAX_INTEGER: u64 = i64::MAX as u64;

#[inline(always)]
pub fn get_single_argument(args: &[Arg]) -> Result<&Arg, Failure> {
    if let [arg] = args { Ok(arg) } else { Err(Failure::Arity) }
}

/// Returns whether `args` is the optional `keyword`.
pub fn parse_flag(keyword: &str, args: &[Arg]) -> Result<bool, Failure> {
    match args {
        [] => Ok(false),
        [arg] if arg.is_keyword(keyword) => Ok(true),
        _ => Err(Failure::Syntax),
    }
}

pub fn parse_integer(
    name: &'static str,
    arg: &Arg,
    range: RangeInclusive<u64>,
) -> Result<u64, Failure> {
    let (min, max) = (*range.start(), *range.end());
    arg.parse().filter(|value| range.contains(value)).ok_or(Failure::Integer { name, min, max })
}

pub fn parse_positive(name: &'static str, arg: &Arg) -> Result<u64, Failure> {
    parse_integer(name, arg, 1..=MAX_INTEGER)
}

pub fn parse_hash_key(arg: &Arg) -> Result<[u8; 16], Failure> {
    let key = hex::FromHex::from_hex(arg.as_bytes()).ok();
    key.filter(|key| *key != [0; 16]).ok_or(Failure::HashKey)
}

pub fn parse_ttl(arg: &Arg) -> Result<Duration, Failure> {
    parse_positive("TTL", arg).map(Duration::from_millis)
}
