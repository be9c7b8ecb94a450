//! Runs the simulation, and checks its report.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn run_program(arguments: &[&Path]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_revoked-tokens")).args(arguments).output().unwrap()
}

fn get_report(arguments: &[&Path]) -> String {
    let output = run_program(arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn parse_total(report: &str, label: &str) -> u64 {
    report.lines().find_map(|line| line.strip_prefix(label)).expect(label).trim().parse().unwrap()
}

fn parse_rows(report: &str) -> Vec<[u64; 5]> {
    let parse_row = |line: &str| {
        let values: Vec<u64> = line.split_whitespace().map(|word| word.parse().unwrap()).collect();
        values.try_into().unwrap()
    };
    report.lines().skip(1).take_while(|line| !line.is_empty()).map(parse_row).collect()
}

#[test]
fn answers_correctly_and_rarely_reads_the_table_for_a_valid_token() {
    let report = get_report(&[]);
    assert_eq!(parse_total(&report, "Tokens revoked:"), 15_000);
    assert_eq!(parse_total(&report, "Wrong answers:"), 0);
    let request_count = parse_total(&report, "Requests with a valid token:");
    assert!(parse_total(&report, "Table lookups for those:") * 1000 < request_count, "{report}");
}

#[test]
fn entries_expire_while_their_rows_stay_on_disk() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("revoked tokens.db");
    let report = get_report(&[&path]);
    let rows = parse_rows(&report);
    let initial_kib = rows[0][4];
    for &[_, _, unexpired_count, found_count, filter_kib] in &rows {
        // The excess is one tick of revocations, and a few false positives.
        assert!((unexpired_count..unexpired_count + 520).contains(&found_count), "{report}");
        assert_eq!(filter_kib, initial_kib, "{report}");
    }
    assert_eq!(rows.last().unwrap()[..4], [45, 15_000, 0, 0]);
    assert!(fs::metadata(&path).unwrap().len() > 5 * 1024 * initial_kib, "{report}");
}

#[test]
fn an_existing_file_is_not_overwritten() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "contents").unwrap();
    let output = run_program(&[file.path()]);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("File exists"), "{output:?}");
    assert_eq!(fs::read(&file).unwrap(), b"contents");
}
