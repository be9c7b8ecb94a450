//! Replacing and locking filter files.

use std::io::Write;

use crate::workspace::{Workspace, generate_lines};

#[test]
fn no_command_replaces_a_file_by_mistake() {
    let workspace = Workspace::new();
    workspace.run_ok("build -o filter", "ada\n");
    for contents in ["a".into(), generate_lines(0..1000)] {
        workspace.write("keys.txt", &contents);
        for command in [
            "build -o keys.txt keys.txt",
            "create keys.txt --capacity 1 --force",
            "merge -o keys.txt filter",
        ] {
            workspace.assert_fails(command, "", "keys.txt exists and is not a cuckoo filter");
        }
        for command in ["add keys.txt filter", "uniq --false-positive-rate 0.01 --state keys.txt"] {
            workspace.assert_fails(command, "", "keys.txt: not a cuckoo filter");
        }
        assert!(workspace.read("keys.txt") == contents.as_bytes());
    }
    workspace.assert_fails("create filter --capacity 1", "", "use --force");
    assert_eq!(workspace.load("filter").len(), 1);
    workspace.run_ok("create filter --capacity 1 --force", "");
    assert_eq!(workspace.load("filter").len(), 0);
    workspace.assert_fails("build -o absent/filter", "", "absent/filter: ");
}

#[test]
fn concurrent_adds_all_take_effect() {
    let workspace = Workspace::new();
    workspace.run_ok("create shared --capacity 1k", "");
    // All the commands are running before the first gets its input.
    let mut children: Vec<_> = (0..8).map(|_| workspace.spawn("add shared")).collect();
    for (index, child) in (0..).zip(&mut children) {
        let lines = generate_lines(index * 100..index * 100 + 100);
        child.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    }
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(workspace.load("shared").len(), 800);
    assert_eq!(workspace.run_ok("query shared --count", generate_lines(0..800)), "800\n");
}
