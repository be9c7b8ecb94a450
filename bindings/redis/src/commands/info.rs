//! `CF.INFO` and `CF.DEBUG`.

use std::ffi::CStr;

use cuckoo::{KeyFormat, Normalization, Stats};

use crate::arguments::parse_flag;
use crate::failure::Failure;
use crate::host::{Arg, Call, FieldValue, Reply};
use crate::metadata::InfoMetadata;
use crate::value::FilterKey;

fn count_buckets(stats: &Stats) -> u64 {
    stats.slots / u64::from(stats.bucket_size)
}

fn get_key_format_name(format: KeyFormat) -> &'static CStr {
    match format {
        KeyFormat::Bytes => c"bytes",
        KeyFormat::Integer => c"integer",
        KeyFormat::Hex => c"hex",
        KeyFormat::Composite => c"composite",
        _ => c"unknown",
    }
}

fn get_normalization_name(normalization: Normalization) -> &'static CStr {
    match (normalization.is_trimmed, normalization.is_nfc) {
        (false, false) => c"none",
        (true, false) => c"trim",
        (false, true) => c"nfc",
        (true, true) => c"trim,nfc",
    }
}

pub fn get_info(_: &Call<'_>, key: &mut FilterKey<'_>, args: &[Arg]) -> Result<Reply, Failure> {
    // A client may reject fields that it does not know, so the extra ones come only on request.
    let is_full = parse_flag("FULL", args)?;
    let value = key.get_value()?.ok_or(Failure::NotFound)?;
    let loaded = value.as_loaded()?;
    let (stats, metadata) = (loaded.filter.stats(), loaded.metadata);
    let mut integers = vec![
        (c"Size", value.count_memory_bytes() as u64),
        (c"Number of buckets", count_buckets(&stats)),
        (c"Number of filters", 1),
        (c"Number of items inserted", stats.len),
        (c"Number of items deleted", metadata.deleted_count),
        (c"Bucket size", stats.bucket_size.into()),
        (c"Expansion rate", metadata.expansion.into()),
        (c"Max iterations", metadata.max_iterations.into()),
    ];
    let mut names = Vec::new();
    if is_full {
        let per_billion = (stats.current_false_positive_rate * 1e9).ceil() as u64;
        integers.extend([
            (c"Capacity", stats.capacity),
            (c"Max capacity", stats.max_capacity),
            (c"Fingerprint bits", stats.fingerprint_bits.into()),
            (c"Semi-sorted", stats.semi_sorted.into()),
            (c"False positives per billion", per_billion),
            (c"TTL", stats.ttl.map_or(0, |ttl| ttl.as_millis() as u64)),
            (c"Keyed hash", stats.keyed_hash.into()),
            (c"Removal unsafe", stats.is_removal_unsafe.into()),
            (c"Allow unsafe removal", stats.allow_unsafe_removal.into()),
        ]);
        names.extend([
            (c"Key format", get_key_format_name(stats.key_format)),
            (c"Normalization", stats.normalization.map_or(c"unknown", get_normalization_name)),
        ]);
    }
    let integers = integers.into_iter().map(|(field, value)| (field, FieldValue::Integer(value)));
    let names = names.into_iter().map(|(field, value)| (field, FieldValue::Name(value)));
    Ok(Reply::Fields(integers.chain(names).collect()))
}

pub fn get_debug_text(_: &Call<'_>, key: &mut FilterKey<'_>, _: &[Arg]) -> Result<Reply, Failure> {
    let loaded = key.get_filter()?.ok_or(Failure::NotFound)?;
    let stats @ Stats { bucket_size, len, .. } = loaded.filter.stats();
    let InfoMetadata { deleted_count, expansion, max_iterations } = loaded.metadata;
    let bucket_count = count_buckets(&stats);
    Ok(Reply::Text(format!(
        "bktsize:{bucket_size} buckets:{bucket_count} items:{len} deletes:{deleted_count} \
         filters:1 max_iterations:{max_iterations} expansion:{expansion}"
    )))
}
