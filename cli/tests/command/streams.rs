//! `uniq`, and the behavior of commands in a pipeline.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::time::Duration;

use cuckoo::{Clock, Filter, Options};

use crate::workspace::{Workspace, generate_lines};

const UNIQ: &str = "uniq --false-positive-rate 1e-6";

/// Writes `input`, and reads one line of output while the input is still open.
fn exchange_line(child: &mut Child, input: &str) -> String {
    child.stdin.as_mut().unwrap().write_all(input.as_bytes()).unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line
}

#[test]
fn uniq_keeps_the_first_of_each_line_and_grows() {
    let workspace = Workspace::new();
    workspace.run_ok(
        "create state --capacity 100 --max-capacity 1M --false-positive-rate 1e-6 --seed 1",
        "",
    );
    let input = generate_lines((0..50_000).flat_map(|number| [number, number / 2]));
    assert!(workspace.run_ok(&format!("{UNIQ} --state state"), input) == generate_lines(0..50_000));
}

#[test]
fn uniq_saves_exactly_the_printed_lines_when_its_filter_fills() {
    let workspace = Workspace::new();
    let command = format!("{UNIQ} --max-capacity 1k --state seen");
    let (status, stdout, stderr) = workspace.run(&command, generate_lines(0..3000));
    assert!(status == 2 && stderr.contains("with a new --state file"), "{stderr}");
    let printed_lines: Vec<_> = str::from_utf8(&stdout).unwrap().lines().collect();
    let state = workspace.load("seen");
    assert_eq!(state.len(), printed_lines.len() as u64);
    assert!(state.len() >= 1000 && printed_lines.iter().all(|line| state.contains(line)));
}

#[test]
fn uniq_with_a_limit_needs_a_rate_and_reports_a_full_filter() {
    let workspace = Workspace::new();
    workspace.assert_fails("uniq --max-capacity 10", "", "with --false-positive-rate");
    let (status, stdout, stderr) =
        workspace.run(&format!("{UNIQ} --max-capacity 10"), generate_lines(0..1000));
    let printed_count = stdout.iter().filter(|&&byte| byte == b'\n').count() as u64;
    assert!(
        status == 2 && printed_count >= 10 && stdout == generate_lines(0..printed_count).as_bytes()
    );
    assert!(
        stderr.contains(&format!(
            "line {}: there are more than 10 distinct lines",
            printed_count + 1
        )),
        "{stderr}"
    );
}

#[test]
fn uniq_needs_no_option_and_then_uses_the_whole_hash() {
    let workspace = Workspace::new();
    let input = generate_lines((0..200_000).flat_map(|number| [number, number / 2]));
    for (command, hash_bits) in [
        ("uniq", None),
        ("uniq --max-capacity unlimited --state plain", Some(63)),
        ("uniq --ttl 1h --state expiring", Some(59)),
    ] {
        assert!(workspace.run_ok(command, &input) == generate_lines(0..200_000), "{command}");
        if let Some(hash_bits) = hash_bits {
            assert_eq!(workspace.run_ok(command, &input), "");
            let stats = workspace.load(command.rsplit(' ').next().unwrap()).stats();
            // The bucket index and the fingerprint overlap, which adds an eighth.
            let collision_rate = 1.125 * 200_000.0 / 2f64.powi(hash_bits);
            assert!(stats.current_false_positive_rate <= 1.001 * collision_rate, "{stats:?}");
        }
    }
}

#[test]
fn a_state_file_starts_small_at_any_rate() {
    for options in ["--false-positive-rate 1e-8", "--false-positive-rate 1e-7 --ttl 1h", "-"] {
        let workspace = Workspace::new();
        assert_eq!(workspace.run_ok(&format!("uniq {options} --state state"), "a\n"), "a\n");
        assert!(workspace.read("state").len() < 100_000, "{options}");
    }
}

#[test]
fn a_state_file_remembers_lines_between_runs() {
    let (workspace, command) = (Workspace::new(), format!("{UNIQ} --state state"));
    assert_eq!(workspace.run_ok(&format!("{command} --max-capacity 1G"), "a\nb\na\n"), "a\nb\n");
    assert_eq!(workspace.run_ok(&command, "b\nc\n"), "c\n");
    assert_eq!(workspace.run_ok("uniq --state state", "c\nd\n"), "d\n");
    workspace.assert_fails(&format!("{command} --max-capacity unlimited"), "", "--max-capacity 1");
    workspace.assert_fails(&format!("{command} --ttl 1h"), "", "state was created with no --ttl");
    workspace.assert_fails(
        &format!("{command} --max-capacity 2G"),
        "",
        "with --max-capacity 1000000000",
    );
    workspace.assert_fails(
        "uniq --false-positive-rate 1e-8 --state state",
        "",
        "a higher --false-positive-rate",
    );
}

#[test]
fn a_line_is_printed_again_after_its_ttl() {
    let workspace = Workspace::new();
    let ttl = Some(Duration::from_hours(1));
    let options = Options {
        capacity: 10,
        fingerprint_bits: Some(28),
        ttl,
        clock: Clock::Manual,
        ..Options::default()
    };
    // This filter's time is the Unix epoch.
    let mut filter = Filter::with_options(&options).unwrap();
    filter.add("old").unwrap();
    filter.with_clock(Clock::System).save(workspace.get_path("state")).unwrap();
    assert_eq!(workspace.run_ok(&format!("{UNIQ} --ttl 1h --state state"), "old\nold\n"), "old\n");
    assert_eq!(workspace.run_ok(&format!("{UNIQ} --ttl 1h --state state"), "old\n"), "");
}

#[test]
fn output_is_flushed_when_the_input_pauses() {
    let workspace = Workspace::new();
    workspace.run_ok("build -o known --seed 1", "a\nb\n");
    for command in [UNIQ, "query known"] {
        let mut child = workspace.spawn(command);
        assert_eq!(exchange_line(&mut child, "a\n"), "a\n");
        assert_eq!(exchange_line(&mut child, "b\r\nunfinished"), "b\r\n");
        assert!(child.wait_with_output().unwrap().status.success());
    }
    // A row with one cell could be a title, so it is a header only after five more lines.
    for (header, rows) in [("id,key\n", "1,a\n"), ("key\n", "a\nb\nc\nd\ne\n")] {
        let mut child = workspace.spawn(&format!("{UNIQ} --column key"));
        assert_eq!(exchange_line(&mut child, &[header, rows].concat()), header);
        assert!(child.wait_with_output().unwrap().status.success());
    }

    let mut child = workspace.spawn("query known --quiet");
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"a\n").unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_the_command_quietly_and_loses_no_line() {
    let (workspace, command) = (Workspace::new(), format!("{UNIQ} --state state"));
    let mut child = workspace.spawn(&command);
    drop(child.stdout.take());
    // Another test's child can hold the pipe briefly, between its fork and its exec.
    let mut stdin = child.stdin.take().unwrap();
    let is_closed =
        (0..).any(|number| stdin.write_all(generate_lines([number]).as_bytes()).is_err());
    let output = child.wait_with_output().unwrap();
    assert!(is_closed && output.status.success() && output.stderr.is_empty(), "{output:?}");
    assert!(workspace.load("state").is_empty());
}

#[test]
fn the_lines_before_an_error_are_printed_and_remembered() {
    let workspace = Workspace::new();
    for (options, input, expected_output) in [
        ("--state text", &b"1\n2\n\xe9\n3\n"[..], "1\n2\n"),
        ("--state integers --key-format u64", b"1\n2\nx\n3\n", "1\n2\n"),
        ("--state table --column a", b"a,b\n1,2\n3\n", "a,b\n1,2\n"),
    ] {
        let (status, stdout, _) = workspace.run(&format!("{UNIQ} {options}"), input);
        assert_eq!((status, stdout), (2, expected_output.into()));
    }
    assert_eq!(workspace.run_ok(&format!("{UNIQ} --state text"), "2\n3\n"), "3\n");
}

#[cfg(unix)]
#[test]
fn a_signal_saves_the_state_unless_it_is_ignored() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    let (workspace, command) = (Workspace::new(), format!("{UNIQ} --state state"));
    let mut nohup = Command::new("nohup");
    nohup.arg(crate::workspace::PROGRAM).args(command.split(' ')).current_dir(&workspace.0);
    let mut child = nohup.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for signal in ["HUP", "TERM"] {
        let (line, script) = (format!("{signal}\n"), format!("kill -{signal} {}", child.id()));
        assert_eq!(exchange_line(&mut child, &line), line);
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }
    let _open_stdin = child.stdin.take();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(workspace.run_ok(&command, "HUP\nTERM\n"), "");
}
