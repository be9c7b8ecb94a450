//! Saving, loading and mapping, compared with plain file access.

use std::fs::{self, File};
use std::io::Write;

use cuckoo::{Filter, FilterView, Verify};

use crate::keys;
use crate::page::Table;
use crate::subjects::*;
use crate::timing::{Subject, measure_ns};

fn measure_best_ms<T>(mut work: impl FnMut() -> T) -> f64 {
    (0..3).map(|_| measure_ns(&mut work).0).fold(f64::MAX, f64::min) / 1e6
}

pub fn measure_storage() -> String {
    let mut table =
        Table::new("ms | save | write and sync | load | read | map | map without verifying");
    // Not the system's temporary directory, which may be in memory.
    let directory = tempfile::tempdir_in(env!("CARGO_MANIFEST_DIR")).unwrap();
    let (saved, plain) = (directory.path().join("filter"), directory.path().join("plain"));
    for (name, len) in [("1 MB", 591_000), ("1 GB", 591_000_000)] {
        let mut filter = create_cuckoo_subject(&create_options(len), BATCH_SIZE);
        // Enough keys to touch every page.
        filter.add_all(&keys::generate_integers(len / 100).stored);
        let (filter, bytes) = (&filter.filter, filter.filter.to_bytes().unwrap());
        let write = || {
            let mut file = File::create(&plain).unwrap();
            file.write_all(&bytes).and_then(|()| file.sync_all()).unwrap();
        };
        // SAFETY: nothing writes to the file while it is mapped.
        let map = |verify| measure_best_ms(|| unsafe { FilterView::map(&saved, verify) }.unwrap());
        let times = [
            measure_best_ms(|| filter.save(&saved).unwrap()),
            measure_best_ms(write),
            measure_best_ms(|| Filter::load(&saved).unwrap()),
            measure_best_ms(|| fs::read(&plain).unwrap()),
            map(Verify::All),
            map(Verify::HeaderOnly),
        ];
        table.add_row(format!("{name} | {}", times.map(|time| format!("{time:.3}")).join(" | ")));
    }
    table.finish()
}
