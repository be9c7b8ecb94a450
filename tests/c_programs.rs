//! Builds the programs in `c-tests/` and runs them against the shared and the static library.

#![cfg(feature = "capi")]

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// The libraries that Rust's standard library needs when it is linked statically.
const SYSTEM_LIBRARIES: &[&str] = match cfg!(windows) {
    true => &["-lpthread", "-lntdll", "-luserenv", "-lws2_32", "-ldbghelp"],
    false => &["-lpthread", "-ldl", "-lm"],
};
const SHARED_LIBRARY: &str = std::cfg_select! {
    windows => "cuckoo.dll",
    target_vendor = "apple" => "libcuckoo.dylib",
    _ => "libcuckoo.so",
};
const SEARCH_PATH_VARIABLE: &str = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };

/// Returns whether the platform has `requirement`, and otherwise reports that `test` is skipped.
fn check_requirement(test: &str, requirement: &str) -> bool {
    let is_met = match requirement {
        "linux" => cfg!(target_os = "linux"),
        "unix" => cfg!(unix),
        "gcc or clang" => !cfg!(target_env = "msvc"),
        _ => panic!("{requirement} is not a known requirement"),
    };
    if !is_met {
        // Unlike `eprintln!`, this bypasses the test runner's output capture.
        writeln!(io::stderr(), "SKIPPED: {test} needs {requirement}").unwrap();
    }
    is_met
}

/// `c-tests/platforms.txt` lists the programs that are not portable.
fn can_run(program: &str) -> bool {
    let mut lines = include_str!("../c-tests/platforms.txt").lines();
    let requirement = lines.find_map(|line| line.strip_prefix(program)?.strip_prefix(' '));
    check_requirement(program, requirement.unwrap_or("gcc or clang"))
}

static HOST: LazyLock<String> = LazyLock::new(|| {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    run_command(Command::new(rustc).args(["--print", "host-tuple"])).trim().to_owned()
});

fn resolve_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The shared and the static library, as Cargo's JSON messages report them.
static LIBRARY_PATHS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .args(["test", "--no-run", "--test=c_programs", "--message-format=json", "--manifest-path"])
        .arg(resolve_path("Cargo.toml"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let artifact = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .map(Result::unwrap)
        .find(|message| {
            message["reason"] == "compiler-artifact" && message["target"]["name"] == "cuckoo"
        });
    serde_json::from_value(artifact.unwrap()["filenames"].take()).unwrap()
});

fn find_library(name: &str) -> PathBuf {
    let path = LIBRARY_PATHS.iter().find(|path| path.ends_with(name));
    path.unwrap_or_else(|| panic!("{name} is not among {LIBRARY_PATHS:?}")).clone()
}

/// Returns the stdout of `command`, which must succeed with an empty stderr.
fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && stderr.is_empty(),
        "{command:?}\n{}\n{stderr}",
        output.status
    );
    String::from_utf8(output.stdout).unwrap()
}

fn create_compiler_command(standard: &str) -> Command {
    cc::Build::new()
        .host(&HOST)
        .target(&HOST)
        .cargo_metadata(false)
        .opt_level(1)
        .debug(true)
        .cpp(standard.starts_with("c++"))
        .std(standard)
        .include(resolve_path("include"))
        .flags(["-Wall", "-Wextra", "-pedantic", "-Werror"])
        .get_compiler()
        .to_command()
}

fn link_and_run(standard: &str, source: &Path, library: Option<&Path>, argument: Option<&Path>) {
    for line in capture_program_output(standard, source, library, argument).lines() {
        assert!(line.starts_with("SKIPPED: "), "no call may print: {line}");
        // Unlike `eprintln!`, this bypasses the test runner's output capture.
        writeln!(io::stderr(), "{line}").unwrap();
    }
}

/// Builds a program, and runs it in an empty directory.
fn capture_program_output(
    standard: &str,
    source: &Path,
    library: Option<&Path>,
    argument: Option<&Path>,
) -> String {
    let temporary_directory = tempfile::tempdir().unwrap();
    let (program, directory) =
        (temporary_directory.path().join("program"), temporary_directory.path().join("files"));
    fs::create_dir(&directory).unwrap();
    run_command(
        create_compiler_command(standard)
            .arg(source)
            .args(library)
            .args(SYSTEM_LIBRARIES)
            .arg("-o")
            .arg(&program),
    );

    let mut command = Command::new(program);
    // Otherwise a library with a SONAME could resolve to a stale artifact of another build.
    let library_directory = find_library(SHARED_LIBRARY).parent().unwrap().to_owned();
    let inherited = env::var_os(SEARCH_PATH_VARIABLE).unwrap_or_default();
    let directories = [library_directory].into_iter().chain(env::split_paths(&inherited));
    command.env(SEARCH_PATH_VARIABLE, env::join_paths(directories).unwrap());
    run_command(command.args(argument).current_dir(directory))
}

fn run_against(library_name: &str, program: &str) {
    if !can_run(program) {
        return;
    }
    let source = resolve_path(&format!("c-tests/{program}.c"));
    link_and_run("c99", &source, Some(&find_library(library_name)), None);
}

macro_rules! linked_programs {
    ($($program:ident),* $(,)?) => {
        const LINKED_PROGRAMS: &[&str] = &[$(stringify!($program)),*];

        $(mod $program {
            #[test]
            fn shared_library() {
                super::run_against(super::SHARED_LIBRARY, stringify!($program));
            }

            #[test]
            fn static_library() {
                super::run_against("libcuckoo.a", stringify!($program));
            }
        })*
    };
}

linked_programs! {
    abi, bad_options, batches, buffers, builds, damaged_input, expiry, files, fork, growth,
    key_format, keyed_hash, keys, layouts, lifetime, limits, merge, no_lost_keys, null_arguments,
    processes, removal_guard, saves, small_stack, streams, threads,
}

#[test]
fn dlopen() {
    if !can_run("dlopen") {
        return;
    }
    link_and_run(
        "c99",
        &resolve_path("c-tests/dlopen.c"),
        None,
        Some(&find_library(SHARED_LIBRARY)),
    );
}

#[test]
fn documented_examples_print_the_expected_output() {
    if !check_requirement("the examples", "gcc or clang") {
        return;
    }
    let pages = [
        ("README.md", "maybe\ndefinitely not\n"),
        ("docs/batches.md", "ada: 2\ngrace: 1\nada: 2\n"),
        ("docs/building.md", "100000 keys\n"),
        ("docs/c.md", "1 1 0\n"),
        ("docs/expiry.md", "maybe\ndefinitely not\n"),
        ("docs/sizing.md", "9.4 bits per key\n"),
    ];
    for (page, expected) in pages {
        let text = fs::read_to_string(resolve_path(page)).unwrap();
        let [_, example] = text.split("```c\n").collect::<Vec<_>>()[..] else {
            panic!("{page} should have one C example")
        };
        let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
        fs::write(&source, example.split("```").next().unwrap()).unwrap();
        assert_eq!(
            capture_program_output("c99", source.path(), Some(&find_library(SHARED_LIBRARY)), None)
                .replace('\r', ""),
            expected
        );
    }
}

#[test]
fn every_c_program_is_registered() {
    for entry in fs::read_dir(resolve_path("c-tests")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        if let Some(program) = file.strip_suffix(".c") {
            assert!(program == "dlopen" || LINKED_PROGRAMS.contains(&program), "{file} never runs");
        }
    }
}

fn list_symbols(nm_options: &[&str], file: &Path) -> BTreeSet<String> {
    let listing = run_command(Command::new("nm").arg("--portability").args(nm_options).arg(file));
    listing.lines().filter_map(|line| line.split([' ', '@']).next()).map(str::to_owned).collect()
}

fn list_declared_functions() -> BTreeSet<String> {
    // The preprocessor strips the comments, which mention functions too.
    let header = run_command(
        create_compiler_command("c99").args(["-E", "-P"]).arg(resolve_path("include/cuckoo.h")),
    );
    let functions: BTreeSet<_> = header
        .match_indices('(')
        .filter_map(|(offset, _)| {
            header[..offset].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()
        })
        .filter(|name| name.starts_with("cuckoo_"))
        .map(str::to_owned)
        .collect();
    assert!(
        functions.contains("cuckoo_new"),
        "cuckoo_new is not among the parsed declarations: {functions:?}"
    );
    functions
}

#[test]
fn the_shared_library_exports_exactly_the_declared_functions() {
    if !check_requirement("the exported symbol test", "linux") {
        return;
    }
    let exported = list_symbols(&["--dynamic", "--defined-only"], &find_library(SHARED_LIBRARY));
    assert_eq!(exported, list_declared_functions());
}

#[test]
fn the_programs_call_every_function() {
    if !check_requirement("the API coverage test", "linux") {
        return;
    }
    let temporary_directory = tempfile::tempdir().unwrap();
    let object = temporary_directory.path().join("program.o");
    let mut uncalled = list_declared_functions();
    for program in LINKED_PROGRAMS {
        let source = resolve_path(&format!("c-tests/{program}.c"));
        run_command(
            create_compiler_command("c99").args(["-O0", "-c"]).arg(source).arg("-o").arg(&object),
        );
        uncalled = &uncalled - &list_symbols(&["--undefined-only"], &object);
    }
    assert!(uncalled.is_empty(), "no C test calls {uncalled:?}");
}

/// Linking as well shows that C++ sees the functions as `extern "C"`.
#[test]
fn the_header_compiles_without_warnings_as_c99_and_cpp11() {
    if !check_requirement("the header compilation test", "gcc or clang") {
        return;
    }
    let program = "
        #include <cuckoo.h>
        #include <cuckoo.h>
        int main(void) {
            cuckoo_status status = CUCKOO_OK;
            return sizeof status == 4 && cuckoo_status_message(status) ? 0 : 1;
        }
    ";
    let temporary_directory = tempfile::tempdir().unwrap();
    for (standard, file) in [("c99", "header.c"), ("c++11", "header.cpp")] {
        let source = temporary_directory.path().join(file);
        fs::write(&source, program.trim_end().to_owned() + "\n").unwrap();
        link_and_run(standard, &source, Some(&find_library(SHARED_LIBRARY)), None);
    }
}
