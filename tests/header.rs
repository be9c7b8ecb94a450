//! Checks the generated files: `include/cuckoo.h` and the gem's version. `make header` rewrites them.

use std::path::{Path, PathBuf};
use std::{env, fs};

/// The modules of `src/capi/`, in the order of their declarations in the header.
const SOURCES: [&str; 9] = [
    "types",
    "handle",
    "lifetime",
    "keys",
    "batches",
    "expiry",
    "whole_filter",
    "storage",
    "messages",
];

fn resolve_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)
}

fn check_generated_file(relative_path: &str, expected: &[u8]) {
    let path = resolve_path(relative_path);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, expected).unwrap();
    }
    assert!(fs::read(path).unwrap() == expected, "{relative_path} is stale: run `make header`");
}

#[test]
fn the_header_is_current() {
    let mut config = cbindgen::Config::from_file(resolve_path("cbindgen.toml")).unwrap();
    config.after_includes = Some(format!(
        "\n/**\n * The version of this header. The major version changes only with the ABI, as the SONAME does.\n */\n\
         #define CUCKOO_VERSION_MAJOR {}\n#define CUCKOO_VERSION_MINOR {}\n#define CUCKOO_VERSION_PATCH {}",
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ));
    let builder =
        SOURCES.iter().fold(cbindgen::Builder::new().with_config(config), |builder, name| {
            builder.with_src(resolve_path(&format!("src/capi/{name}.rs")))
        });
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    check_generated_file("include/cuckoo.h", &header);
}

#[test]
fn the_gem_version_is_current() {
    let version = env!("CARGO_PKG_VERSION");
    let source = format!(
        "# frozen_string_literal: true\n\n# Generated from Cargo.toml by `make header`.\n\
         module Cuckoo\n  VERSION = \"{version}\"\nend\n"
    );
    check_generated_file("bindings/ruby/lib/cuckoo/version.rb", source.as_bytes());
}
