//! What a filter records about its use: the clock, the removal guard, the key format and the hash.

use cuckoo::{Clock, Filter, KeyFormat, Options};
use serde_json::{Value, json};

use crate::workspace::{Workspace, encode_utf16, generate_lines};

const BUILD: &str = "build --capacity 100 --seed 1 --fingerprint-bits 28";
const DECOMPOSED: &str = "zoe\u{308}\n";

fn read_info(workspace: &Workspace, name: &str) -> Value {
    serde_json::from_str(&workspace.run_ok(&format!("info {name} --json"), "")).unwrap()
}

fn create_options() -> Options {
    Options {
        capacity: 100,
        fingerprint_bits: Some(28),
        seed: 1.try_into().ok(),
        ..Options::default()
    }
}

#[test]
fn every_command_keeps_a_manual_clock_and_its_keys() {
    let workspace = Workspace::new();
    workspace.run_ok(&format!("{BUILD} -o first --ttl 1h --time 2001-01-01T00:00:00Z"), "ada\n");
    workspace.run_ok("add first", "grace\n");
    workspace.run_ok("build -o second --like first", "edsger\n");
    workspace.run_ok("merge -o all first second", "");
    let keys = "ada\ngrace\nedsger\n";
    for options in ["", " --mmap", " --time 2001-01-01T00:59:00Z"] {
        assert_eq!(workspace.run_ok(&format!("query all{options}"), keys), keys);
    }
    assert!(workspace.run_ok("info all", "").contains("manual, at 2001-01-01T00:00:00.000Z"));
    assert_eq!(read_info(&workspace, "all")["flags"], 16);
    for options in ["--clock system", "--clock system --mmap", "--time 2001-01-01T02:00:00Z"] {
        assert_eq!(workspace.run_ok(&format!("query all --invert {options}"), keys), keys);
    }

    workspace.run_ok("add all --time 2001-01-01T02:00:00Z", "grace\n");
    assert_eq!(workspace.run_ok("query all", keys), "grace\n");
    workspace.run_ok("add all --clock system", "ada\n");
    assert_eq!(workspace.load("all").stats().clock, Clock::System);
    workspace.assert_fails("query all --time 1", "", "--time needs --clock manual");
    workspace.assert_fails("build -o out --time 1", "", "need --ttl");
}

#[test]
fn setting_the_real_time_does_not_expire_keys_of_an_unset_clock() {
    let workspace = Workspace::new();
    workspace.run_ok(&format!("{BUILD} -o built --ttl 1h --clock manual"), "ada\n");
    workspace.run_ok("create added --like built", "");
    workspace.run_ok("add added", "ada\n");
    for name in ["built", "added"] {
        for command in ["add", "query"] {
            let arguments = format!("{command} {name} --time 1800000000");
            workspace.assert_fails(&arguments, "ada\n", "the manual clock was unset");
        }
        assert_eq!(workspace.run_ok(&format!("query {name}"), "ada\n"), "ada\n");
    }
    workspace.run_ok("build -o shard --like built --time 1800000000", "ada\n");
    assert_eq!(workspace.run_ok("query shard --time 1800000001", "ada\n"), "ada\n");
}

#[test]
fn uniq_follows_a_manual_clock() {
    let workspace = Workspace::new();
    let command = "uniq --false-positive-rate 1e-4 --ttl 1h --state state";
    for (time, expected) in [(1000, "a\n"), (4000, ""), (5000, "a\n")] {
        assert_eq!(workspace.run_ok(&format!("{command} --time {time}"), "a\na\n"), expected);
    }
    workspace.assert_fails(command, "a\n", "state has a manual clock");
}

#[test]
fn removal_after_a_union_fails_and_loses_no_key() {
    let workspace = Workspace::new();
    let [first, second] = [0..10_000, 10_000..20_000].map(generate_lines);
    workspace.run_ok("build -o first --capacity 20k --false-positive-rate 1% --seed 1", &first);
    workspace.run_ok("build -o second --like first", &second);
    workspace.run_ok("merge -o all --union first second", "");
    workspace.assert_fails("remove all", &first, "after add-if-absent, uniq or a union");
    assert_eq!(workspace.run_ok("query all --count", first + &second), "20000\n");
    assert!(workspace.run_ok("info all", "").contains("refused"));
}

#[test]
fn unsafe_removal_can_be_allowed_once_or_for_a_filter() {
    let workspace = Workspace::new();
    workspace.run_ok(&format!("{BUILD} -o guarded"), "");
    workspace.run_ok(&format!("{BUILD} -o unguarded --allow-unsafe-removal"), "");
    for (name, options) in [("guarded", " --allow-unsafe-removal"), ("unguarded", "")] {
        workspace.run_ok(&format!("add {name} --if-absent"), "ada\ngrace\n");
        workspace.run_ok(&format!("remove {name}{options}"), "ada\n");
        assert_eq!(workspace.run_ok(&format!("query {name}"), "ada\ngrace\n"), "grace\n");
    }
    workspace.assert_fails("remove guarded", "grace\n", "--allow-unsafe-removal");
    assert_eq!(read_info(&workspace, "unguarded")["flags"], 256 + 512);
}

#[test]
fn the_integers_of_a_program_are_found_without_an_option() {
    let (workspace, integers) = (Workspace::new(), Vec::from_iter(0..100u64));
    let filter = Filter::from_keys(&create_options(), &integers).unwrap();
    filter.save(workspace.get_path("out")).unwrap();
    let lines: String = integers.iter().map(|integer| format!("{integer}\n")).collect();
    assert_eq!(workspace.run_ok("query out", &lines), lines);
    assert_eq!(workspace.run_ok("query out --key 7", ""), "7\n");
    assert_eq!(workspace.run_ok("query out --invert --key-format text", &lines), lines);
    workspace.assert_fails("query out", "ada\n", "\"ada\" is not an integer");

    filter.set_key_format(KeyFormat::Composite, None);
    filter.save(workspace.get_path("out")).unwrap();
    workspace.assert_fails("query out", &lines, "key format is composite");
}

#[test]
fn every_command_repeats_the_recorded_conversion() {
    let create_normalization =
        |is_trimmed, is_nfc| json!({"is_trimmed": is_trimmed, "is_nfc": is_nfc});
    for (options, line, label, format, normalization) in [
        ("--key-format u64", "7\n", "integer", 2, Value::Null),
        ("--key-format hex", "c0ffee\n", "hex", 3, Value::Null),
        ("--normalize nfc", DECOMPOSED, "text (trimmed, NFC)", 1, create_normalization(true, true)),
        ("--normalize none", DECOMPOSED, "not normalized", 1, create_normalization(true, false)),
        ("--raw", " a \r\n", "exact bytes", 1, create_normalization(false, false)),
    ] {
        let (workspace, uniq) = (Workspace::new(), "uniq --false-positive-rate 1e-4 --state");
        workspace.run_ok(&format!("{BUILD} -o built {options}"), line);
        workspace.run_ok("build -o shard --like built", line);
        workspace.run_ok("create added --like built", "");
        workspace.run_ok("merge -o merged added built", "");
        workspace.run_ok(&format!("add added {options}"), line);
        workspace.run_ok(&format!("{uniq} state {options}"), line);
        assert_eq!(workspace.run_ok(&format!("{uniq} state"), line), "");
        for name in ["built", "shard", "added", "merged", "state"] {
            let info = read_info(&workspace, name);
            assert_eq!(
                [&info["key_format"], &info["normalization"]],
                [&json!(format), &normalization]
            );
            assert_eq!(workspace.run_ok(&format!("query {name}"), line), line);
        }
        assert!(workspace.run_ok("info built", "").contains(label));
        workspace.run_ok("add built", line);
        workspace.run_ok("remove built", line.repeat(2));
        assert!(workspace.load("built").is_empty());
    }
}

#[test]
fn a_write_that_contradicts_the_record_needs_an_override() {
    let all_options =
        ["--normalize nfc", "--normalize none", "--raw", "--key-format u64", "--key-format hex"];
    let workspace = Workspace::new();
    for recorded in all_options {
        workspace.run_ok(&format!("{BUILD} -o out {recorded}"), "10\n");
        let (before, record) = (workspace.read("out"), workspace.load("out").stats());
        for other in all_options.into_iter().filter(|&other| other != recorded) {
            let format = if other.contains("--key-format") { "" } else { " --key-format text" };
            workspace.run_ok(&format!("{BUILD} -o other {other}"), "11\n");
            for command in ["add", "remove", "uniq --false-positive-rate 1e-4 --state"] {
                let arguments = format!("{command} out {other}{format}");
                workspace.assert_fails(&arguments, "11\n", "the key format of out is");
            }
            workspace.assert_fails("merge -o out out other", "", "the key format of other is");
            assert!(workspace.read("out") == before);

            workspace.run_ok("merge -o mixed out other --allow-mixed-keys", "");
            workspace.run_ok(&format!("add mixed {other}{format} --allow-mixed-keys"), "12\n");
            let query = format!("query mixed --count {other}{format}");
            assert_eq!(workspace.run_ok(&query, "11\n12\n"), "2\n");
            let stats = workspace.load("mixed").stats();
            assert_eq!(
                (stats.key_format, stats.normalization),
                (record.key_format, record.normalization)
            );
        }
    }
}

#[test]
fn the_bytes_of_a_program_can_be_text_or_digests() {
    let workspace = Workspace::new();
    let filter = Filter::from_keys(&create_options(), &["ada"]).unwrap();
    filter.save(workspace.get_path("out")).unwrap();
    workspace.run_ok("add out", "grace\n");
    workspace.run_ok(&format!("{BUILD} -o text"), "edsger\n");
    workspace.run_ok("merge -o merged text out", "");
    for command in ["query out", "query merged"] {
        workspace.assert_fails(command, DECOMPOSED, "--normalize");
    }
    workspace.assert_fails("add out --key-format u64", "7\n", "--allow-mixed-keys");
    workspace.run_ok("add out --key-format hex", "c0ffee\n");
    assert_eq!(workspace.run_ok("query out", "c0ffee\n616461\n"), "c0ffee\n616461\n");

    // A file without a record is read as text, and gets none.
    filter.set_key_format(KeyFormat::Unknown, None);
    filter.save(workspace.get_path("out")).unwrap();
    workspace.run_ok("add out --key-format u64", "7\n");
    assert_eq!(workspace.run_ok("query out", "7\nada\n"), "ada\n");
}

#[test]
fn recorded_exact_bytes_do_not_hide_a_nul_terminator_or_a_table() {
    let workspace = Workspace::new();
    workspace.run_ok(&format!("{BUILD} -o out --null"), "a\0b\0");
    workspace.assert_fails("query out", "a\0b\0", "line 1: the line has a NUL byte: use --null");
    workspace.write("keys.csv", "id,key\r\n1,a\r\n");
    workspace.assert_fails("query out keys.csv", "", "--column");
    assert_eq!(workspace.run_ok("query out --count --column key keys.csv", ""), "1\n");
}

#[test]
fn a_hash_key_comes_from_a_file_and_is_never_printed() {
    const KEY: &str = "00112233445566778899aabbccddeeff";
    let workspace = Workspace::new();
    workspace.write("plain.key", KEY);
    let text = format!("\u{feff}{}\r\n", KEY.to_uppercase());
    workspace.write("windows.key", encode_utf16(&text, u16::to_le_bytes));
    workspace.run_ok("build -o first --capacity 100 --hash-key-file plain.key", "ada\n");
    workspace.run_ok("build -o second --capacity 100 --hash-key-file windows.key", "grace\n");
    workspace.run_ok("merge -o all first second", "");
    assert_eq!(workspace.run_ok("query all --count", "ada\ngrace\n"), "2\n");
    assert_eq!(read_info(&workspace, "all")["flags"], 128);
    let text = workspace.run_ok("info all", "");
    assert!(text.contains("SipHash") && !text.contains("2233"), "{text}");

    workspace.run_ok("build -o random --capacity 100 --keyed-hash", "ada\n");
    workspace.assert_fails("merge -o all first random", "", "differ in hash_key");
    workspace.write("short.key", &KEY[1..]);
    let (status, _, message) = workspace.run("build -o out --hash-key-file short.key", "");
    assert!(status == 2 && message.contains("32 hexadecimal digits") && !message.contains("2233"));

    let uniq = "uniq --false-positive-rate 1% --keyed-hash --state";
    assert_eq!(workspace.run_ok(&format!("{uniq} state"), "a\na\n"), "a\n");
    assert!(workspace.load("state").stats().keyed_hash);
    workspace.run_ok(&format!("{BUILD} -o unkeyed"), "");
    workspace.assert_fails(&format!("{uniq} unkeyed"), "", "created without --keyed-hash");
}
