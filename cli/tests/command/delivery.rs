//! `uniq --state` remembers only the lines that reach a file or the reader of a pipe.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::workspace::{Workspace, generate_lines};

/// The length of each line of the input.
const LINE_LEN: usize = "key-100000\n".len();
const TTL_OPTIONS: [&str; 2] = ["", " --ttl 1h"];

struct Fixture {
    workspace: Workspace,
    input: String,
    arguments: String,
}

impl Fixture {
    /// Writes the file `input`, and an empty `state` with a fixed seed.
    fn new(line_count: u64, ttl_option: &str) -> Self {
        let (workspace, input) = (Workspace::new(), generate_lines(100_000..100_000 + line_count));
        workspace.write("input", &input);
        let options = "--capacity 100k --fingerprint-bits 28 --seed 1";
        workspace.run_ok(&format!("create state {options}{ttl_option}"), "");
        let arguments = format!("uniq --false-positive-rate 1e-6 --state state{ttl_option}");
        Self { workspace, input, arguments }
    }

    fn spawn(&self, output: impl Into<Stdio>) -> Child {
        let script = format!("exec \"$cuckoo\" {} input", self.arguments);
        self.workspace.create_shell(&script).stdout(output).spawn().unwrap()
    }

    /// Returns the exit status and the standard error of `script`, in which `uniq` is the command.
    fn run_script(&self, script: &str) -> (Option<i32>, String) {
        let script = format!("uniq() {{ \"$cuckoo\" {} \"$@\"; }}; {script}", self.arguments);
        let output = self.workspace.create_shell(&script).output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    /// Runs the command again, and returns the length of the prefix of the input that it drops.
    fn measure_remembered_len(&self) -> usize {
        let output = self.workspace.run_ok(&self.arguments, &self.input);
        assert!(self.input.ends_with(&output));
        self.input.len() - output.len()
    }
}

fn send_signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn a_closed_or_misdirected_standard_stream_is_an_error() {
    let fixture = Fixture::new(1000, "");
    for script in [
        "uniq input >&-",
        "uniq input 1<input",
        "uniq input >/dev/full",
        "uniq <&-",
        "uniq 0>other",
        "\"$cuckoo\" query state --invert input >&-",
        "\"$cuckoo\" info state >&-",
    ] {
        let (status, message) = fixture.run_script(script);
        assert!(status == Some(2) && message.contains("standard "), "{script}: {message}");
    }
    assert_eq!(fixture.measure_remembered_len(), 0);
    assert_eq!(fixture.run_script("\"$cuckoo\" query state --quiet input >&-").0, Some(0));
}

#[test]
fn the_lines_that_an_exiting_reader_left_or_buffered_are_printed_again() {
    for (ttl_option, line_count) in [("", 300), (" --ttl 1h", 300), ("", 50_000)] {
        let (pipe_reader, pipe_writer) = io::pipe().unwrap();
        let (socket_reader, socket_writer) = UnixStream::pair().unwrap();
        let channels: [(Box<dyn Read>, OwnedFd); _] = [
            (Box::new(pipe_reader), pipe_writer.into()),
            (Box::new(socket_reader), socket_writer.into()),
        ];
        for (mut reader, writer) in channels {
            let fixture = Fixture::new(line_count, ttl_option);
            let mut child = fixture.spawn(writer);
            reader.read_exact(&mut [0; 100 * LINE_LEN]).unwrap();
            drop(reader);
            assert!(child.wait().unwrap().success());
            assert_eq!(fixture.measure_remembered_len(), 0);
        }
    }
}

#[test]
fn a_reader_that_exits_late_does_not_get_all_its_lines_again() {
    let (fixture, read_len) = (Fixture::new(90_000, ""), 800_000);
    let mut child = fixture.spawn(Stdio::piped());
    child.stdout.take().unwrap().read_exact(&mut vec![0; read_len]).unwrap();
    assert!(child.wait().unwrap().success());
    assert!((read_len / 2..=read_len - (128 << 10)).contains(&fixture.measure_remembered_len()));
}

#[test]
fn a_signal_saves_exactly_the_lines_that_a_stalled_reader_has_read() {
    for ttl_option in TTL_OPTIONS {
        let fixture = Fixture::new(50_000, ttl_option);
        let mut child = fixture.spawn(Stdio::piped());
        let mut reader = child.stdout.take().unwrap();
        reader.read_exact(&mut [0; 100 * LINE_LEN + 3]).unwrap();
        send_signal(&child, "TERM");
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert_eq!(fixture.measure_remembered_len(), 100 * LINE_LEN);
        assert!(io::read_to_string(reader).unwrap().ends_with('\n'));
    }
}

#[test]
fn a_signal_saves_the_lines_that_a_slow_reader_gets() {
    let fixture = Fixture::new(90_000, "");
    let mut child = fixture.spawn(Stdio::piped());
    let (mut reader, mut output) = (child.stdout.take().unwrap(), vec![0; LINE_LEN]);
    reader.read_exact(&mut output).unwrap();
    send_signal(&child, "TERM");
    while reader.by_ref().take(4096).read_to_end(&mut output).unwrap() > 0 {
        std::thread::sleep(Duration::from_millis(20));
    }
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(output.len() < 128 << 10, "the output continued after the signal");
    assert_eq!(fixture.measure_remembered_len(), output.len());
}

#[test]
fn a_failed_write_leaves_whole_lines_in_a_file() {
    let fixture = Fixture::new(90_000, "");
    // The limit, in blocks of 512 or 1024 bytes, exceeds the size of the state.
    let (status, message) = fixture.run_script("ulimit -f 900; uniq input >>archive");
    assert!(status == Some(2) && message.contains("File too large"), "{message}");
    assert!(fixture.workspace.read("archive").ends_with(b"\n"));
    assert_eq!(fixture.run_script("uniq input >>archive").0, Some(0));
    assert!(fixture.workspace.read("archive") == fixture.input.as_bytes());

    let script = "ulimit -f 900; \"$cuckoo\" query state input >selected";
    assert_eq!(fixture.run_script(script).0, Some(2));
    assert!(fixture.workspace.read("selected").ends_with(b"\n"));
}

#[test]
fn output_is_not_appended_to_a_partial_line() {
    let fixture = Fixture::new(1, "");
    fixture.workspace.write("archive", "112799");
    assert_eq!(fixture.run_script("uniq input >>archive && uniq input >>archive").0, Some(0));
    assert_eq!(fixture.workspace.read("archive"), b"112799\nkey-100000\n");
}

#[test]
fn a_line_expires_while_it_is_pending() {
    let workspace = Workspace::new();
    let mut child = workspace.spawn("uniq --false-positive-rate 1e-4 --state state --ttl 15ms");
    let (mut writer, mut reader) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    writer.write_all(b"a\n").unwrap();
    reader.read_exact(&mut [0; 2]).unwrap();
    std::thread::sleep(Duration::from_millis(50));
    writer.write_all(b"a\n").unwrap();
    drop(writer);
    assert_eq!(io::read_to_string(reader).unwrap(), "a\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_signal_ends_pid_1_with_the_status_of_a_shell() {
    const UNSHARE: &str = "unshare --map-root-user --pid --fork";
    let fixture = Fixture::new(1, "");
    let (status, message) = fixture.run_script(&format!("{UNSHARE} true"));
    if status != Some(0) {
        // Unlike `eprintln!`, this bypasses the capture of the test harness.
        writeln!(io::stderr(), "SKIPPED: the PID 1 test needs a PID namespace: {message}").unwrap();
        return;
    }
    // The subshell signals the command after the first line of output.
    let script = format!(
        "mkfifo in out; (cat input; read -r line <out; kill $$; sleep 30) >in &
         exec \"$cuckoo\" {} <in >out",
        fixture.arguments
    );
    fixture.workspace.write("init", script);
    assert_eq!(fixture.run_script(&format!("{UNSHARE} sh init")).0, Some(128 + libc::SIGTERM));
    assert_eq!(fixture.measure_remembered_len(), LINE_LEN);
}
