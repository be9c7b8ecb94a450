//! What AVX-512 gains, shown by a second build of this program that leaves it out.

use std::process::{Command, Stdio};

use crate::page::{Table, amount, cells};
use crate::sweeps::{LARGE, SMALL, default_batches};
use crate::timing::OPERATIONS;

/// The argument that makes the second build print its [`times`].
pub const TIMES_ONLY: &str = "--times-only";

pub fn times() -> String {
    cells([SMALL, LARGE].map(default_batches).as_flattened())
}

pub fn compare() -> String {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx512dq") {
        return "This machine has no AVX-512, so every figure on this page is for AVX2.".into();
    }
    let second_build = Command::new(env!("CARGO"))
        .args(["run", "--release", "--target-dir", "target/no-avx512", "--", TIMES_ONLY])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("RUSTFLAGS", "--cfg no_avx512")
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    assert!(second_build.status.success());
    let [small, large] = [SMALL, LARGE].map(amount);
    let mut table =
        Table::new(&format!("Build | {small} keys: {OPERATIONS} | {large} keys: {OPERATIONS}"));
    table.row(format!("default | {}", times()));
    table
        .row(format!("without AVX-512 | {}", String::from_utf8_lossy(&second_build.stdout).trim()));
    table.finish()
}
