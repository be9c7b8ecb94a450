//! The help, the generated files, and the examples in the documentation.

use crate::workspace::Workspace;

const COMMANDS: [&str; 10] =
    ["build", "create", "add", "remove", "query", "uniq", "merge", "info", "verify", "plan"];

#[test]
fn every_command_has_an_example_a_manual_page_and_completions() {
    let workspace = Workspace::new();
    workspace.run_ok("man-pages .", "");
    let scripts =
        ["bash", "zsh", "fish"].map(|shell| workspace.run_ok(&format!("completions {shell}"), ""));
    for command in COMMANDS {
        let page = String::from_utf8(workspace.read(&format!("cuckoo-{command}.1"))).unwrap();
        for text in [workspace.run_ok(&format!("{command} --help"), ""), page] {
            assert!(
                text.split_once("Example").unwrap().1.contains(&format!("cuckoo {command} ")),
                "{text}"
            );
        }
        assert!(scripts.iter().all(|script| script.contains(command)));
    }
}

/// In a `console` block, a line that starts with `$ ` is a command, and the others are its output.
#[cfg(unix)]
#[test]
fn the_documented_sessions_give_the_documented_output() {
    use std::path::Path;
    use std::process::Command;

    let search_path = format!(
        "{}:{}",
        Path::new(crate::workspace::PROGRAM).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    for page in [include_str!("../../../README.md"), include_str!("../../../docs/command.md")] {
        let blocks =
            page.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let (commands, expected): (Vec<_>, Vec<_>) =
            blocks.flat_map(str::lines).partition(|line| line.starts_with("$ "));
        let script: Vec<_> = commands.iter().map(|line| &line[2..]).collect();
        let workspace = Workspace::new();
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script.join("\n")]).env("PATH", &search_path).current_dir(&workspace.0);
        let output = shell.output().unwrap();
        assert!(!script.is_empty() && output.status.success(), "{output:?}");
        assert_eq!(String::from_utf8(output.stdout).unwrap().lines().collect::<Vec<_>>(), expected);
    }
}
