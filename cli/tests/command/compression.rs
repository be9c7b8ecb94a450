//! Compressed input.

use crate::workspace::{Workspace, compress};

const KEYS: [&str; 2] = ["ada", "grace"];
/// The output of each program for the lines of `KEYS`, and the offset of a byte under a checksum.
const SAMPLES: [(&str, &str, usize); 6] = [
    ("gzip", "1f8b080099e1406b00034b4c49e44a2f4a4c4ee502005537a6c30a000000", 12),
    ("zstd", "28b52ffd04585100006164610a67726163650a0912cb7d", 10),
    ("pzstd", "502a4d18040000001700000028b52ffd04585100006164610a67726163650a0912cb7d", 22),
    (
        "xz",
        "fd377a585a000004e6d6b4460200210116000000742fe5a30100096164610a67726163650a000000f7d4bf32\
         0dea78410001220a151ae1671fb6f37d010000000004595a",
        28,
    ),
    (
        "bzip2",
        "425a6839314159265359531bc065000002418000102e8010002000310c01066a60883cf528bb9229c2848298\
         de0328",
        11,
    ),
    ("lz4", "04224d186440a70a0000806164610a67726163650a000000001425ade9", 12),
];

#[test]
fn every_format_is_decompressed_whatever_the_name_and_the_mode() {
    let workspace = Workspace::new();
    for (program, sample, _) in SAMPLES {
        let sample = hex::decode(sample).unwrap();
        for options in ["", "--raw"] {
            workspace.assert_keys(options, program, &sample, &KEYS);
        }
        let command = "query keys.cuckoo --raw";
        assert_eq!(workspace.run_ok(command, sample.repeat(2)), "ada\ngrace\n".repeat(2));
    }
    workspace.assert_keys("", "keys", "BZh9\nada\n", &["BZh9", "ada"]);
    workspace.write("keys.csv.zst", hex::decode(SAMPLES[1].1).unwrap());
    workspace.assert_fails("build -o out keys.csv.zst", "", "the file is a table");
}

#[test]
fn trailing_zero_padding_is_ignored_but_other_data_is_not() {
    let workspace = Workspace::new();
    for (program, sample, _) in SAMPLES {
        let sample = hex::decode(sample).unwrap();
        for padding_len in [1, 100_000] {
            let padded = [&sample[..], &vec![0; padding_len]].concat();
            workspace.assert_keys("", program, &padded, &KEYS);
            let extended = [&padded[..], b"edsger\n"].concat();
            workspace.assert_fails("build -o out", extended, "other data follows");
        }
    }
}

#[test]
fn truncated_or_damaged_data_is_an_error() {
    let workspace = Workspace::new();
    for (_, sample, offset) in SAMPLES {
        let mut sample = hex::decode(sample).unwrap();
        for len in [offset, sample.len() - 8, sample.len() - 4, sample.len() - 1] {
            workspace.assert_fails("build -o out --raw", &sample[..len], "cannot decompress");
        }
        sample[offset] ^= 1;
        workspace.assert_fails("build -o out --raw", sample, "cannot decompress");
    }
    workspace.assert_fails("build -o out --raw", compress(compress("ada\n")), "compressed twice");
}
