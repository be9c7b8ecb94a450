//! Input with one key per line.

use crate::workspace::{Workspace, compress, encode_utf16, generate_lines};

const CLEAN: &str = "ada\nGrace Hopper\nzoë\n007\nx\n";

#[test]
fn an_untidy_file_gives_the_keys_of_a_clean_one() {
    let (workspace, marked) =
        (Workspace::new(), format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")));
    let variants: [Vec<u8>; _] = [
        CLEAN.into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', " \t\u{a0}\n\n \n\u{200b} ").into(),
        CLEAN.trim_end().into(),
        marked.repeat(2).into(),
        encode_utf16(&marked, u16::to_le_bytes),
        encode_utf16(&marked, u16::to_be_bytes),
        [compress(&CLEAN[..6]), compress(&CLEAN[6..])].concat(),
        compress(encode_utf16(&marked, u16::to_le_bytes)),
    ];
    let expected_keys: Vec<_> = CLEAN.lines().collect();
    for contents in variants {
        workspace.assert_keys("", "keys.txt", contents, &expected_keys);
    }
    workspace.assert_keys("--encoding windows-1252", "keys.txt", b"zo\xeb\n", &["zoë"]);
    workspace.assert_keys(
        "--encoding utf-16le",
        "keys.txt",
        encode_utf16(CLEAN, u16::to_le_bytes),
        &expected_keys,
    );
}

#[test]
fn exact_modes_keep_every_byte() {
    let workspace = Workspace::new();
    let keys: [&[u8]; _] = [b"\x1f\x8b a \r", b"", b"\xff\0", b"e\xcc\x88"];
    workspace.assert_keys("--raw", "keys.csv", keys.join(&b'\n'), &keys);
    workspace.assert_keys("--raw", "keys.GZ", compress(keys.join(&b'\n')), &keys);
    workspace.assert_keys("--null", "keys", " a\nb\0c\0", &[" a\nb", "c"]);
    assert_eq!(workspace.run_ok("query keys.cuckoo --null", "d\0 a\nb\0c"), " a\nb\0c\0");
}

#[test]
fn key_formats_give_the_bytes_that_a_program_adds() {
    let workspace = Workspace::new();
    let integers = [0, 7, u64::MAX].map(u64::to_le_bytes);
    workspace.assert_keys("--key-format u64", "keys", "0\n 007\r\n18446744073709551615", &integers);
    assert_eq!(workspace.run_ok("query keys.cuckoo --key-format u64 -k 8 -k 7", ""), "7\n");
    workspace.assert_keys(
        "--key-format hex",
        "keys",
        "00fF\n0X0a\n0102-03\n",
        &[&b"\0\xff"[..], b"\n", b"\x01\x02\x03"],
    );
    for (format, key) in [
        ("u64", "-1"),
        ("u64", "1.2E+15"),
        ("u64", "18446744073709551616"),
        ("hex", "abc"),
        ("hex", "ab-"),
        ("hex", "zz"),
    ] {
        let expected_message = format!("standard input: line 3: {key:?} is not");
        workspace.assert_fails(
            &format!("build -o out --key-format {format}"),
            format!("10\n\n{key}\n"),
            &expected_message,
        );
    }
}

#[test]
fn a_decomposed_key_needs_a_choice() {
    let (workspace, decomposed) = (Workspace::new(), "zoe\u{308}");
    workspace.assert_fails(
        "build -o out",
        format!("zoë\n{decomposed}\n"),
        "line 2: \"zoe\\u{308}\" is not in Unicode's composed form",
    );
    workspace.assert_keys("--normalize none", "keys", decomposed, &[decomposed]);
    workspace.assert_keys("--normalize nfc", "keys", decomposed, &["zoë"]);
    assert_eq!(
        workspace.run_ok("uniq --false-positive-rate 1e-4", format!("{decomposed}\nzoë\n")),
        format!("{decomposed}\n")
    );
}

#[test]
fn bad_input_names_its_file_line_and_cause_and_changes_nothing() {
    let workspace = Workspace::new();
    workspace.run_ok("create out --capacity 100k", "");
    // The valid lines fill several chunks.
    let (before, valid) = (workspace.read("out"), generate_lines(0..40_000).replace('\n', "\r\n"));
    let append = |bad: &[u8]| [valid.as_bytes(), bad].concat();
    let compressed = compress(&valid);
    for (contents, expected_message) in [
        (append(b"zo\xeb\n"), "line 40001: byte 0xeb is not valid UTF-8"),
        (append(b"a\0b\n"), "line 40001: the text has a NUL byte"),
        (
            append(&[b'x'; 3 << 20]),
            "line 40001: the line is longer than the limit of 1048576 bytes",
        ),
        (append(&[&[b'x'; 1 << 20][..], b"\n"].concat()), "line 40001: the line is longer"),
        (b"\xff\xfea\0\n\0\x00\xd8b\0".into(), "line 2: the text is not valid UTF-16LE"),
        (b"\x28\xb5\x2f\xfd\x04".into(), "cannot decompress"),
        (compressed[..compressed.len() / 2].into(), ""),
    ] {
        workspace.write("bad.txt", contents);
        for command in ["add out", "build -o out"] {
            workspace.assert_fails(
                &format!("{command} bad.txt"),
                "",
                &format!("cuckoo: bad.txt: {expected_message}"),
            );
            assert!(workspace.read("out") == before);
        }
    }
    workspace.assert_fails("add out - absent.txt", "ada\n", "absent.txt: ");
    assert!(workspace.read("out") == before);
}

#[test]
fn the_longest_line_is_accepted() {
    let key = "x".repeat((1 << 20) - 1);
    Workspace::new().assert_keys("", "keys", format!("a\n{key}\nb"), &["a", &key, "b"]);
}
