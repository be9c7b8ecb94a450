//! CSV and TSV input.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::workspace::{Workspace, compress, encode_utf16};

const CLEAN: &str = "id,email,name\n1,ada@example.org,Ada\n2,zoë@example.org,Zoë\n";
const KEYS: [&str; 2] = ["ada@example.org", "zoë@example.org"];

#[test]
fn the_header_does_not_depend_on_where_a_read_ends() {
    // A read ends with each gzip member, as it does when a pipe pauses.
    let contents = [compress("Email\nExported today\n\n"), compress(CLEAN.replace(',', ";"))];
    Workspace::new().assert_keys("--column email", "keys.gz", contents.concat(), &KEYS);
}

#[test]
fn an_untidy_table_gives_the_keys_of_a_clean_one() {
    let workspace = Workspace::new();
    let quoted = format!("\"{}\"", CLEAN.trim_end().replace(',', "\",\"").replace('\n', "\"\n\""));
    for contents in [
        CLEAN.into(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\r\n\r\n,,,\r\n"),
        CLEAN.replace("email", " EMail "),
        CLEAN.replace("name", "\"full\nname\"").replace("Ada", "\"Lovelace,\n\"\"Ada\"\"\""),
        format!("\u{feff}{quoted}"),
        quoted.replace(',', ", "),
        format!("Users; all of them\nExported 2024-01-02, 5\" high\n\n{CLEAN}"),
        format!("sep=;\nEmail\n{}", CLEAN.replace(',', ";")),
        format!("Users,,\n{CLEAN}3,,No address\n"),
        format!("```csv\n{CLEAN}```\n"),
        format!("Sorted by,Email,,\n,,,\n{CLEAN}"),
        CLEAN.repeat(2),
        format!("Email\n{}\n\"{}\"", KEYS[0], KEYS[1]),
    ] {
        workspace.assert_keys("--column email", "users.csv", contents, &KEYS);
    }
    let utf16 = encode_utf16(&format!("\u{feff}{}", CLEAN.replace(',', "\t")), u16::to_le_bytes);
    workspace.assert_keys("--column email", "users.txt.gz", compress(utf16), &KEYS);
    workspace.assert_keys("--column email --delimiter :", "users", CLEAN.replace(',', ":"), &KEYS);
    workspace.assert_keys(
        "--column id --key-format u64",
        "users",
        CLEAN,
        &[1u64, 2].map(u64::to_le_bytes),
    );
    workspace.assert_keys(
        "--column id --no-quotes",
        "users.tsv",
        "id\tnote\n1\t\"\n\"2\" x\t\"\n",
        &["1", "\"2\" x"],
    );
    workspace.assert_keys("--column email --force", "users.csv", "", &[""; 0]);
}

#[test]
fn a_value_that_equals_the_name_of_the_column_is_not_a_header() {
    let workspace = Workspace::new();
    for contents in [
        ",user,role\n0,ada,admin\n1,bob,user\n2,joe,guest\n",
        ",user,role\n0,ada,user\n1,bob,user\n2,joe,guest\n",
        ",user,role,\n0,ada,,\n1,bob,user,\n2,joe,guest,\n",
        ",user,role\na,ada,admin\nb,bob,user\nc,joe,guest\n",
        ",,user,role\n0,a,ada,user\n0,b,bob,user\n1,a,joe,guest\n",
        "\"\",\"user\",\"role\"\n\"1\",\"ada\",\"user\"\n\"2\",\"bob\",NA\n\"3\",\"joe\",NA\n",
        "user,role,\nada,a;user;b;c,\nbob,user,\njoe,guest,\n",
        "user,note,\nada,\"x\nuser,a,b,c\n\",\nbob,,\njoe,,\n",
    ] {
        workspace.assert_keys("--column user", "users.csv", contents, &["ada", "bob", "joe"]);
    }
    workspace.assert_fails(
        "build -o out --column user",
        ",name,role\n0,bob,user\n1,joe,guest\n",
        "line 2: \"user\" appears here below",
    );
}

#[test]
fn two_possible_headers_are_an_error_that_names_both_lines() {
    let workspace = Workspace::new();
    for (contents, second_line) in [
        (format!("Email,,\n{CLEAN}"), 2),
        (format!("Sorted by,Email,\n,,\n{CLEAN}"), 3),
        (format!("Email,,Person\n{CLEAN}"), 2),
        (format!(",Email,Person\n{CLEAN}"), 2),
        ("email,,type\na,1,phone\nb,2,email\n".into(), 3),
        ("email,,type\na,1,phone\nb,2,email,x\nc,3,phone,y\n".into(), 3),
        (",Email\n2024-01-02,\nid,email\n1,a\n".into(), 3),
        ("email\na\nb|email\n".into(), 3),
    ] {
        let expected_message = format!("line 1 and line {second_line} both contain \"email\"");
        workspace.assert_fails("build -o out --column email", &contents, &expected_message);
        let members: Vec<_> = contents.split_inclusive('\n').flat_map(compress).collect();
        workspace.assert_fails("build -o out --column email", members, &expected_message);
    }
}

#[test]
fn a_table_without_its_column_lists_the_columns() {
    let (workspace, columns) = (Workspace::new(), r#"the columns are ["id", "email", "name"]"#);
    workspace.write("users.CSV", format!("Users\n{CLEAN}"));
    workspace.write("users.tsv.gz", compress(CLEAN.replace(',', "\t")));
    workspace.assert_fails("build -o out users.CSV", "", &format!("with --column: {columns}"));
    workspace.assert_fails("build -o out users.tsv.gz", "", columns);
    workspace.assert_fails(
        "build -o out --column mail",
        CLEAN,
        &format!("no column is named \"mail\": {columns}"),
    );
    assert!(!workspace.get_path("out").exists());
}

#[test]
fn a_malformed_row_names_its_line_and_cause() {
    let workspace = Workspace::new();
    for (rows, cause) in [
        (
            "3,bob@example.org\n".into(),
            "the header has 3 fields separated by ',', but this row has 2",
        ),
        (
            "3,Smith, Bob,bob@example.org\n".into(),
            "the header has 3 fields separated by ',', but this row has 4",
        ),
        ("3, \"Smith, Bob\"\n".into(), "field 2 has whitespace before its opening quote"),
        ("email,id,name\n".into(), "the header is repeated with its columns in another order"),
        ("3,\"bob,Bob\n4,eve,Eve\n".into(), "a quote in this row is not closed"),
        (
            format!("3,\"bob,Bob\n{}", "4,eve,Eve\n".repeat(300_000)),
            "a quote in this row is not closed",
        ),
        ("3,\"bob,Bob\n4,\"eve\",Eve\n".into(), "field 2 has text after its closing quote"),
    ] {
        workspace.assert_fails(
            "build -o out --column email",
            CLEAN.to_owned() + &rows,
            &format!("standard input: line 4: {cause}"),
        );
    }
    workspace.assert_fails(
        "build -o out --column email",
        "Email,EMAIL\na,b\n",
        "line 1: 2 columns are named \"email\"",
    );
    workspace.assert_fails(
        "build -o out --column id",
        "id\tnote\n1\t\"\n2\t\"\n",
        "line 2: field 2 has quotes that enclose",
    );
    workspace.assert_fails(
        "build -o out --column email",
        "id,type\n1,phone\n2,email\n",
        "line 3: \"email\" appears here below",
    );
    assert!(!workspace.get_path("out").exists());
}

#[test]
fn a_query_prints_the_header_and_whole_rows() {
    let workspace = Workspace::new();
    workspace.run_ok("build -o known --seed 1", KEYS[0]);
    let [header, known, keyless, unknown] =
        ["id;Email\r\n", "\"1\n\"; ada@example.org\r\n", "2;\r\n", "3;\"bob\"\r\n"];
    workspace.write("a.csv", ["Title\r\n", header, known, keyless, unknown].concat());
    assert_eq!(
        workspace.run_ok("query known --column email a.csv a.csv", ""),
        [header, known, known].concat()
    );
    assert_eq!(
        workspace.run_ok("query known --column email -v a.csv", ""),
        [header, keyless, unknown].concat()
    );
    assert_eq!(workspace.run_ok("query known --column email -vc a.csv", ""), "2\n");
    assert_eq!(
        workspace.run_ok("uniq --false-positive-rate 1e-4 --column email a.csv a.csv", ""),
        [header, known, keyless, unknown, keyless].concat()
    );
}

proptest! {
    #![proptest_config(Config { cases: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// The rows are repeated until quoted line breaks fall on the boundaries of chunks.
    #[test]
    fn quoted_rows_are_printed_unchanged(
        rows in prop::collection::vec(("[a,;\"\n ]{0,40}", "[a-c,\"]{1,2}"), 1..30),
        terminator in prop::sample::select(&["\n", "\r\n"]),
    ) {
        let (workspace, quote) = (Workspace::new(), |text: &str| format!("\"{}\"", text.replace('"', "\"\"")));
        workspace.run_ok("build -o known --seed 1 --fingerprint-bits 32", &rows[0].1);
        let format_rows = |is_selected: &dyn Fn(&str) -> bool| {
            let selected = rows.iter().filter(|(_, key)| is_selected(key));
            let text: String = selected.map(|(note, key)| format!("{},{}{terminator}", quote(note), quote(key))).collect();
            format!("note,key{terminator}{}", text.repeat(500))
        };
        let output = workspace.run_ok("query known --column key", format_rows(&|_| true));
        prop_assert!(output == format_rows(&|key| key == rows[0].1));
    }
}
