//! An error suggests only what gives the right keys.

use crate::workspace::{Workspace, compress, encode_utf16};

/// Asserts that the message has `expected_text`, and does not have `unexpected_text`.
#[track_caller]
fn assert_message(arguments: &str, contents: &[u8], expected_text: &str, unexpected_text: &str) {
    let workspace = Workspace::new();
    workspace.write(arguments.rsplit(' ').next().unwrap(), contents);
    let (status, _, message) = workspace.run(arguments, "");
    assert!(
        status == 2 && message.contains(expected_text) && !message.contains(unexpected_text),
        "{message}"
    );
}

#[test]
fn only_a_plain_list_is_referred_to_standard_input() {
    let command = "uniq --false-positive-rate 1e-4 notes.csv";
    for contents in ["id,note\n1,\"a\nb\"\n2,\"c\nb\"\n", "note\n\"a\nb\"\n", "id,note\n1,a\n"] {
        assert_message(command, contents.as_bytes(), "--column", "standard input");
    }
    assert_message(command, b"ada\ngrace\n", "pass it on standard input", "add one");
}

#[test]
fn a_filter_or_an_archive_is_not_input_in_any_mode() {
    let workspace = Workspace::new();
    workspace.run_ok("build -o first", "ada\n");
    workspace.write("book.xlsx", b"PK\x03\x04\x14\0\n");
    workspace.write("keys.tar.gz", compress("keys.txt\0\0ada\n"));
    for (name, cause) in
        [("first", "a cuckoo filter"), ("book.xlsx", "a zip archive"), ("keys.tar.gz", "a tar")]
    {
        for options in ["", " --raw", " --null", " --encoding windows-1252"] {
            let expected_message = format!("{name}: the file is {cause}");
            workspace.assert_fails(&format!("query first {name}{options}"), "", &expected_message);
        }
    }
}

#[test]
fn an_error_about_text_suggests_only_options_that_fit_the_data() {
    let (command, text) = ("build -o out keys", "ada\ngrace\n");
    assert_message(command, &encode_utf16(text, u16::to_le_bytes), "utf-16le", "--null");
    assert_message(command, &encode_utf16(text, u16::to_be_bytes), "utf-16be", "utf-16le");
    assert_message(command, b"ada\0grace\0", "--null", "--encoding");
    assert_message(command, b"ada\ngrace\n\0\0\0", "binary or damaged", "--");
    assert_message(command, b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\n", "binary or damaged", "--");
    assert_message(command, b"\xff\xfe\0\0a\0\0\0", "UTF-32LE", "--");
    assert_message(command, b"zo\xc3\xab\nzo\xeb\n", "correct this line", "--encoding");
    let command = "build -o out --column name users.csv";
    assert_message(command, b"id,name\n1,zo\xeb\n", "--encoding", "--raw");
    assert_message(command, b"id,name\n1, \"a,b\"\n", "remove the whitespace", "--no-quotes");
}
