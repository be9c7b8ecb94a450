//! Gives arbitrary files to the command's readers. The result must not depend on where reads end.
#![no_main]

#[path = "../../cli/src/input/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only files are read here")]
mod input;

use std::io::Write;
use std::ops::ControlFlow;
use std::path::Path;

use clap::Parser;
use flate2::Compression;
use flate2::write::GzEncoder;

/// The name of the file, and the options with which it is read.
const CASES: [(&str, &[&str]); 13] = [
    ("keys", &[]),
    ("keys", &["--raw"]),
    ("keys", &["--null", "--key-format=hex"]),
    ("keys.csv", &[]),
    ("keys", &["--column=key"]),
    ("keys.tsv", &["--column=key", "--no-quotes"]),
    ("keys", &["--column=key", "--delimiter=;", "--key-format=u64"]),
    ("keys", &["--key-format=hex"]),
    ("keys", &["--key-format=u64"]),
    ("keys", &["--normalize=nfc"]),
    ("keys", &["--encoding=shift_jis", "--normalize=none"]),
    ("keys.csv", &["--encoding=utf-16le"]),
    ("keys", &["--imply-raw"]),
];

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    input: input::InputOptions,
    /// Reads as for a filter that records exact bytes.
    #[arg(long)]
    imply_raw: bool,
}

/// Returns each record with its key, or `None` if the file is rejected.
fn read_records(path: &Path, bytes: &[u8], options: &[&str]) -> Option<Vec<[Vec<u8>; 2]>> {
    std::fs::write(path, bytes).unwrap();
    let mut arguments = Arguments::parse_from([&["cuckoo", path.to_str()?], options].concat());
    arguments.input.is_raw_implied = arguments.imply_raw;
    let mut records = Vec::new();
    let result = input::read_files(&arguments.input, true, &mut |batch| {
        assert_eq!(batch.records.len(), batch.keys.len());
        assert!(batch.records.is_sorted_by(|a, b| a.end <= b.start));
        let keyless_rows = batch.keyless_rows.iter().map(|(_, row)| row);
        assert!(keyless_rows.chain(batch.records).all(|row| row.end <= batch.chunk.bytes.len()));
        for (record, key) in batch.records.iter().zip(batch.keys) {
            records.push([batch.chunk.bytes[record.clone()].to_vec(), key.to_vec()]);
        }
        Ok(ControlFlow::Continue(()))
    });
    result.is_ok().then_some(records)
}

/// Compresses each part as its own gzip member, at whose end a read stops.
fn compress_in_parts(bytes: &[u8], part_len: usize) -> Vec<u8> {
    let compress = |part| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
        encoder.write_all(part).unwrap();
        encoder.finish().unwrap()
    };
    bytes.chunks(part_len).chain([&[][..]]).flat_map(compress).collect()
}

/// The readers reject input that is compressed twice.
fn may_be_compressed(bytes: &[u8]) -> bool {
    let prefixes: [&[u8]; _] =
        [b"\x1f\x8b", b"\x28\xb5", b"\xfd7", b"BZh", b"\x04\x22", b"\x02\x21"];
    let is_skippable_frame = matches!(bytes, [_, 0x2a, 0x4d, 0x18, ..]);
    is_skippable_frame || prefixes.iter().any(|prefix| bytes.starts_with(prefix))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&selector, bytes)) = input.split_first() else { return };
    let (name, options) = CASES[usize::from(selector) % CASES.len()];
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    let records = read_records(&path, bytes, options);
    if !may_be_compressed(bytes) {
        let part_len = 1 + usize::from(selector) / CASES.len() + bytes.len() / 16;
        let compressed = compress_in_parts(bytes, part_len);
        assert_eq!(read_records(&path.with_added_extension("gz"), &compressed, options), records);
    }
});
