//! The `cuckoo` command compared with other command-line tools, if they are on the `PATH`.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::keys::hash_index;
use crate::page::Table;
use crate::timing::measure_ns;

const LINE_COUNT: usize = 20_000_000;
const ROUND_COUNT: usize = 3;
const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Each job has its standard input, and commands of which the first is this project's.
const JOBS: [(&str, &str, &[&str]); 7] = [
    ("Count lines", "keys", &["wc -l"]),
    ("Build", "keys", &["cuckoo build --output cuckoo keys", "poppy create -p 0.001 poppy keys"]),
    (
        "Query, half present",
        "queries",
        &["cuckoo query cuckoo queries", "poppy check poppy queries"],
    ),
    (
        "The same, without output",
        "queries",
        &["cuckoo query --count cuckoo queries", "poppy check --silent poppy queries"],
    ),
    ("Deduplicate, all distinct", "keys", &["cuckoo uniq", "huniq"]),
    ("The same, at a rate of 0.001", "keys", &["cuckoo uniq --false-positive-rate 0.001"]),
    ("Deduplicate, 1 M distinct", "repeats", &["cuckoo uniq", "huniq"]),
];

fn write_lines(path: &Path, get_id: impl Fn(usize) -> usize) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    for id in (0..LINE_COUNT).map(get_id) {
        writeln!(file, "user{id}@example{}.org", hash_index(id) % 1000).unwrap();
    }
    file.into_inner().unwrap().sync_all().unwrap();
}

/// Returns the seconds and the peak resident bytes, or `None` if the program is not installed.
fn run_command(command_line: &str, directory: &Path, input_name: &str) -> Option<(f64, f64)> {
    let (program, arguments) = command_line.split_once(' ').unwrap_or((command_line, ""));
    let built_program = format!("{REPOSITORY}/target/release/cuckoo");
    let mut command = Command::new(if program == "cuckoo" { &built_program } else { program });
    command.args(arguments.split_whitespace()).current_dir(directory).stdout(Stdio::null());
    command.stdin(File::open(directory.join(input_name)).unwrap());
    let (time, peak_kib) = measure_ns(|| {
        let process_id = match command.spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            result => result.unwrap().id().cast_signed(),
        };
        let (mut status, mut usage) = (0, std::mem::MaybeUninit::uninit());
        // SAFETY: both pointers are valid for writing, and nothing else waits for this child.
        let result = unsafe { libc::wait4(process_id, &mut status, 0, usage.as_mut_ptr()) };
        assert!(result == process_id && status == 0, "{command_line} failed");
        // SAFETY: the successful call initialized `usage`.
        Some(unsafe { usage.assume_init() }.ru_maxrss)
    });
    Some((time / 1e9, peak_kib? as f64 * 1024.0))
}

/// This section must run before the others, because a child's peak memory starts at its parent's.
pub fn measure_commands() -> String {
    let build = ["build", "--release", "--package", "cuckoo-cli"];
    assert!(
        Command::new(env!("CARGO")).args(build).current_dir(REPOSITORY).status().unwrap().success()
    );
    let directory = tempfile::tempdir_in(env!("CARGO_MANIFEST_DIR")).unwrap();
    write_lines(&directory.path().join("keys"), |index| index);
    write_lines(&directory.path().join("queries"), |index| {
        hash_index(index) as usize % (2 * LINE_COUNT)
    });
    write_lines(&directory.path().join("repeats"), |index| hash_index(index) as usize % 1_000_000);

    let mut table =
        Table::new("Job | program | seconds | times `wc -l` | peak MB | bytes per line");
    let mut reference_seconds = None;
    for (job, input_name, command_lines) in JOBS {
        for command_line in command_lines {
            let program = command_line.split(' ').next().unwrap();
            let rounds = (0..ROUND_COUNT)
                .filter_map(|_| run_command(command_line, directory.path(), input_name));
            let Some((seconds, bytes)) = rounds.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                table.add_row(format!("{job} | `{program}` | not installed | - | - | -"));
                continue;
            };
            let ratio = seconds / *reference_seconds.get_or_insert(seconds);
            let (megabytes, bytes_per_line) = (bytes / 1e6, bytes / LINE_COUNT as f64);
            table.add_row(format!("{job} | `{program}` | {seconds:.2} | {ratio:.0} | {megabytes:.0} | {bytes_per_line:.1}"));
        }
    }
    table.finish()
}
