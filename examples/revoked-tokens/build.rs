//! Compiles the C sources against `cuckoo.h` and the bundled SQLite's header.

use std::env;

fn main() {
    let sqlite_include = env::var_os("DEP_SQLITE3_INCLUDE").expect("set by libsqlite3-sys");
    cc::Build::new()
        .std("c99")
        .define("_POSIX_C_SOURCE", "200809L")
        .include("../../include")
        .include(sqlite_include)
        .files(["database", "guard", "main", "support"].map(|f| format!("src/{f}.c")))
        .cargo_metadata(false)
        .compile("revoked_tokens");
    println!("cargo::rustc-link-search=native={}", env::var("OUT_DIR").expect("set by Cargo"));
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=../../include/cuckoo.h");
}
