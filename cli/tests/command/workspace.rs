//! A temporary directory in which commands run.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use cuckoo::Filter;
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_cuckoo");

pub struct Workspace(pub TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.get_path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.get_path(name)).unwrap()
    }

    pub fn load(&self, name: &str) -> Filter {
        Filter::load(self.get_path(name)).unwrap()
    }

    /// Starts the command with pipes for all three streams. Spaces separate the arguments.
    pub fn spawn(&self, arguments: &str) -> Child {
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Returns a shell that runs `script`, in which `$cuckoo` is the program.
    #[cfg(target_os = "linux")]
    pub fn create_shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).env("cuckoo", PROGRAM).current_dir(&self.0);
        shell
    }

    /// Returns the exit status, the standard output and the standard error.
    pub fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> (i32, Vec<u8>, String) {
        let (mut child, input) = (self.spawn(arguments), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The command can exit before it has read everything.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        });
        (output.status.code().unwrap(), output.stdout, String::from_utf8(output.stderr).unwrap())
    }

    /// Returns the output of a command that must succeed without a message.
    #[track_caller]
    pub fn run_ok(&self, arguments: &str, input: impl AsRef<[u8]>) -> String {
        let (status, stdout, stderr) = self.run(arguments, input);
        assert_eq!((status, &*stderr), (0, ""), "{arguments}");
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, input: impl AsRef<[u8]>, expected_message: &str) {
        let (status, _, stderr) = self.run(arguments, input);
        assert!(
            status == 2 && stderr.contains(expected_message),
            "{arguments}: {status}, {stderr}"
        );
    }

    /// Asserts that `build` reads exactly `expected_keys` from a file with these contents.
    #[track_caller]
    pub fn assert_keys(
        &self,
        options: &str,
        name: &str,
        contents: impl AsRef<[u8]>,
        expected_keys: &[impl AsRef<[u8]>],
    ) {
        self.write(name, &contents);
        self.run_ok(
            format!("build -o keys.cuckoo --seed 1 --fingerprint-bits 32 {name} {options}")
                .trim_end(),
            "",
        );
        let (filter, text) = (self.load("keys.cuckoo"), contents.as_ref().escape_ascii());
        assert!(expected_keys.iter().all(|key| filter.contains(key.as_ref())), "{text}");
        assert_eq!(filter.len(), expected_keys.len() as u64, "{text}");
    }
}

#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !is_done() {
        assert!(Instant::now() < deadline, "the condition is still false after the timeout");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn generate_lines(numbers: impl IntoIterator<Item = u64>) -> String {
    numbers.into_iter().map(|number| format!("key-{number}\n")).collect()
}

pub fn compress(contents: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(contents.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}
