//! Replacing and locking filter files.

use std::io::Write;

use crate::workspace::{Workspace, generate_lines, wait_until};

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
    wait_until(|| children.iter_mut().all(|child| child.try_wait().unwrap().is_some()));
    assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(workspace.load("shared").len(), 800);
    assert_eq!(workspace.run_ok("query shared --count", generate_lines(0..800)), "800\n");
}

#[test]
fn an_empty_filter_replaces_a_filled_one_only_with_force() {
    let workspace = Workspace::new();
    for _ in 0..2 {
        workspace.run_ok("build -o empty", "");
    }
    for command in ["build -o live", "build -o live --like empty", "merge -o live empty empty"] {
        workspace.run_ok("build -o live", "ada\n");
        workspace.assert_fails(command, "\n", "no keys, so live is not replaced: use --force");
        assert!(workspace.load("live").contains("ada"));
        workspace.run_ok(&format!("{command} --force"), "");
        assert!(workspace.load("live").is_empty());
    }
}

#[cfg(unix)]
#[test]
fn a_new_filter_locks_no_directory_and_leaves_no_lock_file() {
    let (workspace, long_name) = (Workspace::new(), "x".repeat(255));
    workspace.run_ok("build -o source", "ada\n");
    let directory = std::fs::File::open(&workspace.0).unwrap();
    directory.lock().unwrap();
    for name in ["merged", &long_name] {
        let mut child = workspace.spawn(&format!("merge -o {name} source"));
        wait_until(|| child.try_wait().unwrap().is_some());
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(workspace.0.path().read_dir().unwrap().count(), 3);
}

/// NFS grants an exclusive lock only on a descriptor that is open for writing.
#[cfg(target_os = "linux")]
#[test]
fn the_lock_is_on_a_writable_descriptor_and_follows_symbolic_links() {
    use std::fs;
    use std::io::Read;

    let workspace = Workspace::new();
    std::os::unix::fs::symlink("state", workspace.get_path("link")).unwrap();
    let mut child = workspace.spawn("uniq --false-positive-rate 1e-4 --state link");
    child.stdin.as_mut().unwrap().write_all(b"a\n").unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
    let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", child.id())).unwrap();
    let mut details = descriptors.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let locked = details.find(|text| text.contains("FLOCK")).unwrap();
    let flags = locked.lines().find_map(|line| line.strip_prefix("flags:")).unwrap();
    assert_eq!(i32::from_str_radix(flags.trim(), 8).unwrap() & libc::O_ACCMODE, libc::O_RDWR);
    let lock_file = fs::File::open(workspace.get_path(".state.cuckoo-lock")).unwrap();
    assert!(matches!(lock_file.try_lock(), Err(fs::TryLockError::WouldBlock)));
    assert!(child.wait().unwrap().success());
}
