//! What each command does with a filter.

use std::time::{Duration, UNIX_EPOCH};

use cuckoo::{Clock, Filter};
use serde_json::Value;

use crate::workspace::{Workspace, generate_lines};

#[test]
fn build_stores_each_distinct_key_once() {
    let workspace = Workspace::new();
    workspace.write("keys", generate_lines((0..600_000).map(|number| number % 300_000)));
    workspace.run_ok("build -o one --seed 1 --threads 1 keys", "");
    workspace.run_ok("build -o three --seed 1 --threads 3", workspace.read("keys"));
    assert!(workspace.read("one") == workspace.read("three"));
    let stats = workspace.load("one").stats();
    assert_eq!((stats.len, stats.capacity), (300_000, 300_000));
    assert_eq!(workspace.run_ok("query one --count keys", ""), "600000\n");
    workspace.assert_fails("build -o one --capacity 1k keys", "", "raise or omit --capacity");

    workspace.run_ok("build -o empty", "");
    assert!(workspace.load("empty").is_empty());
}

#[test]
fn every_filter_option_reaches_the_file() {
    let workspace = Workspace::new();
    let options =
        "--capacity 2k --max-capacity 1M --ttl 24h --semi-sorted --seed 7 --fingerprint-bits 20";
    for command in ["create out", "build -o out"] {
        workspace.run_ok(&format!("{command} {options}"), "");
        let stats = workspace.load("out").stats();
        assert_eq!(
            (stats.capacity, stats.max_capacity, stats.seed, stats.fingerprint_bits),
            (2000, 1_000_000, 7, 20)
        );
        assert!(stats.semi_sorted && stats.ttl == Some(Duration::from_hours(24)));
    }
    workspace.run_ok(
        "create other --capacity 100k --bucket-size 8 --load-factor 50% --false-positive-rate 1%",
        "",
    );
    let stats = workspace.load("other").stats();
    assert_eq!((stats.bucket_size, stats.slots, stats.fingerprint_bits), (8, 200_000, 10));
    workspace.assert_fails(
        "create bad --capacity 1 --bucket-size 3",
        "",
        "bucket_size 3 is not 2, 4 or 8",
    );
    workspace.assert_fails("create bad --max-capacity none", "", "or `unlimited`");
    workspace.assert_fails("create bad --max-capacity 1e30", "", "exceeds the limit");
    workspace.assert_fails("create bad --like out --seed 1", "", "cannot be used with");
}

#[test]
fn add_and_remove_count_copies_and_are_all_or_nothing() {
    let workspace = Workspace::new();
    let options = "--capacity 100 --seed 1 --fingerprint-bits 32 --allow-unsafe-removal";
    workspace.run_ok(&format!("create out {options}"), "");
    workspace.run_ok("add out", "ada\n".repeat(20) + "grace\n");
    workspace.run_ok("add out --if-absent", "ada\nedsger\nedsger\n");
    workspace.run_ok("remove out", "ada\ngrace\n");
    assert_eq!(["ada", "grace", "edsger"].map(|key| workspace.load("out").count(key)), [19, 0, 1]);

    let before = workspace.read("out");
    workspace.assert_fails(
        "remove out",
        "ada\nedsger\n\nedsger\n",
        "line 4: the key is not in out",
    );
    workspace.assert_fails("add out", generate_lines(0..1000), "out is full, so no key was added");
    assert!(workspace.read("out") == before);

    workspace.run_ok("build -o expiring --ttl 1h", "ada\n");
    workspace.assert_fails("remove expiring", "ada\n", "its keys can only expire");
}

#[test]
fn query_selects_lines_and_exits_like_grep() {
    let workspace = Workspace::new();
    workspace.run_ok("build -o known --seed 1 --fingerprint-bits 32", "ada\n-x\n");
    for (options, expected_status, expected_output) in [
        ("-", 0, " ada \r\nada\n"),
        ("--mmap", 0, " ada \r\nada\n"),
        ("--invert", 0, "bob\n"),
        ("--count", 0, "2\n"),
        ("--quiet", 0, ""),
        ("--key -x --key bob", 0, "-x\n"),
        ("--key bob", 1, ""),
        ("--key bob --count", 1, "0\n"),
        ("--key ada --invert --quiet", 1, ""),
    ] {
        let actual = workspace.run(&format!("query known {options}"), " ada \r\nbob\n\nada");
        assert_eq!(actual, (expected_status, expected_output.into(), String::new()), "{options}");
    }
    workspace.assert_fails("query absent --key ada", "", "cuckoo: absent: ");
}

#[test]
fn shards_merge_as_a_sum_or_a_union() {
    let workspace = Workspace::new();
    workspace.run_ok(
        "create template --capacity 100 --max-capacity 3k --seed 1 --fingerprint-bits 24",
        "",
    );
    workspace.run_ok("create empty --like template", "");
    for (name, start) in [("a", 0), ("b", 1000), ("c", 2000), ("d", 3000)] {
        workspace.run_ok(
            &format!("build -o {name} --like template"),
            generate_lines(start..start + 999) + "shared\n",
        );
    }
    for (options, expected_count) in [("--mmap", 3), ("--union", 1)] {
        workspace.run_ok(&format!("merge -o all {options} empty a b c"), "");
        let merged = workspace.load("all");
        assert_eq!(
            (merged.count("shared"), merged.len()),
            (expected_count, 2997 + u64::from(expected_count))
        );
    }
    let before = workspace.read("all");
    workspace.run_ok("build -o stranger", "ada\n");
    workspace.assert_fails(
        "merge -o all all stranger",
        "",
        "stranger cannot be merged into all: the filters differ in seed",
    );
    workspace.assert_fails("merge -o all all stranger", "", "`cuckoo build --like`");
    workspace.assert_fails("merge -o all all d", "", "more than the 3000 distinct keys");
    assert!(workspace.read("all") == before);
    workspace.run_ok("merge -o a a b", "");
    assert_eq!(workspace.load("a").len(), 2000);
}

#[test]
fn a_clock_that_is_ahead_loses_no_key_in_a_merge_in_any_order() {
    let workspace = Workspace::new();
    workspace.run_ok("build -o good --ttl 1h --capacity 100 --seed 1", "ada\n");
    let mut ahead = workspace.load("good").new_like().unwrap().with_clock(Clock::Manual);
    let time = UNIX_EPOCH.elapsed().unwrap() + Duration::from_hours(2);
    ahead.set_time(time.as_millis() as u64).unwrap();
    ahead.add("grace").unwrap();
    ahead.with_clock(Clock::System).save(workspace.get_path("ahead")).unwrap();
    for sources in ["good ahead", "ahead good", "ahead ahead good", "good good ahead"] {
        for options in ["", " --mmap", " --union"] {
            workspace.run_ok(&format!("merge -o merged {sources}{options}"), "");
            let merged = workspace.load("merged");
            assert!(merged.contains("ada") && merged.contains("grace"));
        }
    }
}

#[test]
fn json_has_64_bit_identifiers_as_strings() {
    let workspace = Workspace::new();
    workspace.run_ok("create out --capacity 1 --seed 18446744073709551615", "");
    let mut filter = workspace.load("out");
    filter.set_user_data((1 << 53) + 1);
    filter.save(workspace.get_path("out")).unwrap();
    let json: Value = serde_json::from_str(&workspace.run_ok("info out --json", "")).unwrap();
    assert_eq!([&json["seed"], &json["user_data"]], ["18446744073709551615", "9007199254740993"]);
}

#[test]
fn info_and_verify_report_the_statistics() {
    let workspace = Workspace::new();
    workspace.run_ok(
        "build -o out --capacity 5000 --seed 987654321 --semi-sorted --ttl 90s",
        generate_lines(0..3),
    );
    let text = workspace.run_ok("info out", "");
    assert!(
        text.contains("5,000 distinct keys")
            && text.contains("1m 30s")
            && !text.contains("987654321"),
        "{text}"
    );
    for command in ["info", "verify --mmap"] {
        let json: Value =
            serde_json::from_str(&workspace.run_ok(&format!("{command} out --json"), "")).unwrap();
        let values =
            ["len", "capacity", "flags", "ttl_ms"].map(|field| json[field].as_u64().unwrap());
        assert_eq!(values, [3, 5000, 1, 90_000]);
    }
    assert_eq!(workspace.run_ok("verify out", ""), "out: OK, 3 keys\n");

    let mut damaged = workspace.read("out");
    damaged[300] ^= 1;
    workspace.write("damaged", damaged);
    for command in ["verify", "verify --mmap"] {
        let (status, _, stderr) = workspace.run(&format!("{command} damaged"), "");
        assert!(status == 1 && stderr.contains("damaged: the table is damaged"), "{stderr}");
    }
    workspace.assert_fails("verify absent", "", "absent: ");
}

#[test]
fn plan_sizes_a_table_that_would_not_fit_in_memory() {
    let plan = Workspace::new().run_ok("plan --capacity 16G --fingerprint-bits 32", "");
    let rows: Vec<Vec<_>> = plan.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[1][..5], ["As", "requested", "62.09", "GiB", "33.3"]);
    assert_eq!(rows[2][..5], ["With", "--semi-sorted", "60.15", "GiB", "32.3"]);
}

#[test]
fn a_filter_needs_no_size() {
    let (workspace, keys) = (Workspace::new(), generate_lines(0..50_000));
    let unlimited = Filter::unlimited().unwrap().stats().max_capacity;
    for (command, expected_max_capacity) in [
        ("create default", unlimited),
        ("create --max-capacity Unlimited --capacity 1k explicit", unlimited),
        ("create --max-capacity 50k limited", 50_000),
        ("build --max-capacity unlimited -o built", unlimited),
    ] {
        let name = command.rsplit(' ').next().unwrap();
        workspace.run_ok(&format!("{command} --seed 1"), "");
        assert!(workspace.read(name).len() < 100_000, "{command}");
        workspace.run_ok(&format!("add {name}"), &keys);
        assert_eq!(workspace.run_ok(&format!("query {name} --count"), &keys), "50000\n");
        let stats = workspace.load(name).stats();
        assert!(
            stats.max_capacity == expected_max_capacity && stats.max_false_positive_rate <= 0.001
        );
    }
}

#[test]
fn plan_predicts_the_memory_of_a_growing_filter() {
    let workspace = Workspace::new();
    for (options, row_count) in [("--seed 1", 9), ("--seed 1 --capacity 5k --max-capacity 1M", 4)] {
        let plan = workspace.run_ok(&format!("plan {options}"), "");
        let rows: Vec<Vec<_>> = (plan.split_once("\n\n").unwrap().1.lines().skip(1))
            .map(|line| line.split_whitespace().collect())
            .collect();
        assert_eq!(rows.len(), row_count, "{plan}");
        let row = rows.iter().find(|row| row[0] == "100,000").unwrap();
        workspace.run_ok(&format!("create out --force {options}"), "");
        workspace.run_ok("add out", generate_lines(0..100_000));
        let actual_bits = workspace.read("out").len() as f64 * 8.0 / 100_000.0;
        assert!(
            (row[3].parse::<f64>().unwrap() - actual_bits).abs() < 0.5,
            "{actual_bits}\n{plan}"
        );
    }
}
