//! Runs the gate on small files of codes, in the formats that editors and spreadsheets produce.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

fn run_on_path(path: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_coupon-gate")).arg(path).output().unwrap()
}

fn run_on_contents(contents: impl AsRef<[u8]>) -> Output {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("my codes.txt");
    fs::write(&path, contents).unwrap();
    run_on_path(&path)
}

/// Returns the output lines of a successful run, without the timings.
fn get_report(contents: impl AsRef<[u8]>) -> Vec<String> {
    let output = run_on_contents(contents);
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    text.lines().filter(|line| !line.starts_with("Time")).map(str::to_owned).collect()
}

fn parse_value(report: &[String], label: &str) -> f64 {
    let rest = report.iter().find_map(|line| line.strip_prefix(label)).expect(label);
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

fn assert_rejected(output: Output, cause: &str) {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}

fn generate_codes(count: usize) -> String {
    (0..count).map(|i| format!("SPRING-{i:06}-GIFT\n")).collect()
}

#[test]
fn saves_most_lookups_and_rejects_no_valid_code() {
    let report = get_report(generate_codes(20_000));
    assert_eq!(parse_value(&report, "Codes loaded:"), 20_000.0);
    assert_eq!(parse_value(&report, "Requests:"), 100_000.0);
    assert_eq!(parse_value(&report, "Coupons redeemed:"), 10_000.0);
    assert_eq!(parse_value(&report, "Valid codes wrongly refused:"), 0.0);
    assert!(parse_value(&report, "Database lookups saved:") > 80_000.0, "{report:?}");
    assert!(parse_value(&report, "Bits per key:") < 15.0, "{report:?}");
}

#[test]
fn whitespace_and_duplicates_do_not_change_the_result() {
    let clean = generate_codes(300);
    let expected = get_report(&clean);
    for (name, variant) in [
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("byte-order mark", format!("\u{feff}{clean}")),
        ("blank lines", clean.replace('\n', "\n\n \t\n")),
        ("space around codes", clean.replace('\n', " \u{a0}\t\n  ")),
        ("no last newline", clean.trim_end().to_owned()),
        ("duplicates", clean.repeat(10)),
    ] {
        assert_eq!(get_report(&variant), expected, "{name}");
        // Only a code that was read exactly counts as a repeat of its clean form.
        assert_eq!(get_report(format!("{variant}\n{clean}")), expected, "{name}, then clean");
    }
}

#[test]
fn a_single_code_is_enough() {
    assert_eq!(parse_value(&get_report("X"), "Coupons redeemed:"), 1.0);
}

#[test]
fn codes_are_data_and_never_sql() {
    let report = get_report("O'BRIEN-10\n') OR 1 = 1 --\n50% \"OFF\"\nÉTÉ-2\n007\n7\n");
    assert_eq!(parse_value(&report, "Codes loaded:"), 6.0);
    assert_eq!(parse_value(&report, "Valid codes wrongly refused:"), 0.0);
}

#[test]
fn delimiters_are_rejected_with_the_line_cause_and_remedy() {
    for (delimiter, name) in
        [(",", "comma"), (";", "semicolon"), ("\t", "tab"), ("|", "vertical bar")]
    {
        for (contents, line_number, row) in [
            ("A-1\r\n\r\nB-2,10%\r\n", 3, "B-2,10%"),
            ("\u{feff}code,discount\nA-1,10%\n", 1, "code,discount"),
            ("Spring campaign\n\ncode,discount\nA-1,10%\n", 3, "code,discount"),
            ("\"A-1\",\"10%\"\n", 1, "\"A-1\",\"10%\""),
        ] {
            let row = row.replace(',', delimiter);
            let expected = format!(
                "my codes.txt, line {line_number}: `{row}` contains a {name}, which separates \
                 columns; save only the column of codes"
            );
            assert_rejected(run_on_contents(contents.replace(',', delimiter)), &expected);
        }
    }
    assert_rejected(run_on_contents("A-1,\nB-2,\n"), "line 1: `A-1,` contains a comma");
    assert_rejected(run_on_contents("A-1\nB-2; \n"), "line 2: `B-2;` contains a semicolon");
}

#[test]
fn quoted_codes_are_rejected() {
    for code in ["\"B-2\"", "'B-2'", "“B-2”", "‘B-2’", "=\"007\"", "\"B-2", "\"\""] {
        let expected = format!("my codes.txt, line 2: `{code}` is quoted; remove the quotes");
        assert_rejected(run_on_contents(format!("A-1\n {code} \n")), &expected);
    }
}

#[test]
fn the_header_of_a_single_column_is_rejected() {
    for header in ["code", "CODES", "Coupon Code", "promo_code", "voucher-codes"] {
        let expected = format!("my codes.txt, line 2: `{header}` looks like a header row; delete");
        assert_rejected(run_on_contents(format!("\u{feff}\r\n{header}\r\nA-1\r\n")), &expected);
    }
    assert_rejected(
        run_on_contents("Spring campaign\n\nCode\nA-1\n"),
        "line 3: `Code` looks like a header",
    );
}

#[test]
fn codes_that_resemble_quotes_or_headers_are_accepted() {
    let codes = ["CODE-10", "COUPON", "O'BRIEN-10", "'TIS-THE-SEASON", "KIDS'", "'", "TV-55\""];
    assert_eq!(parse_value(&get_report(codes.join("\n")), "Codes loaded:"), codes.len() as f64);
}

#[test]
fn an_invalid_file_is_rejected_with_the_cause() {
    let utf16: Vec<u8> = "\u{feff}CODE\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_rejected(run_on_contents(utf16), "UTF-16");
    assert_rejected(run_on_contents(""), "my codes.txt has no codes");
    assert_rejected(run_on_contents("\u{feff} \r\n\r\n"), "has no codes");
    assert_rejected(run_on_contents(format!("A\r\n\r\n{}", "CODE,".repeat(400))), "line 3");

    let directory = tempfile::tempdir().unwrap();
    assert_rejected(run_on_path(&directory.path().join("absent.txt")), "absent.txt: No such file");
    assert_rejected(run_on_path(directory.path()), "directory");
}
