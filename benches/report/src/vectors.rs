//! The speedup from AVX-512, measured against a second build of this program without it.

use std::process::{Command, Stdio};

use crate::page::{Table, format_cells, format_count};
use crate::sweeps::{LARGE_KEY_COUNT, SMALL_KEY_COUNT, measure_default_batches};
use crate::timing::OPERATIONS;

/// The argument that makes the second build print its [`measure_times`].
pub const TIMES_ONLY: &str = "--times-only";

pub fn measure_times() -> String {
    format_cells([SMALL_KEY_COUNT, LARGE_KEY_COUNT].map(measure_default_batches).as_flattened())
}

pub fn measure_vectors() -> String {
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
    let [small, large] = [SMALL_KEY_COUNT, LARGE_KEY_COUNT].map(format_count);
    let mut table =
        Table::new(&format!("Build | {small} keys: {OPERATIONS} | {large} keys: {OPERATIONS}"));
    table.add_row(format!("default | {}", measure_times()));
    table.add_row(format!(
        "without AVX-512 | {}",
        String::from_utf8_lossy(&second_build.stdout).trim()
    ));
    table.finish()
}
