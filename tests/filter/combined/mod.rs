//! Random combinations of repeats, expiry, growth, merges, threads, batch layouts and reloads,
//! against an exact model. `make soak` runs a billion adds and removals. `CUCKOO_FIRST_SEED`
//! selects the scenario to start with.

mod keys;
mod model;
mod scenario;
mod splits;
mod subject;

use crate::guarantees::select_length;
use scenario::{Scenario, Totals};

#[test]
fn every_combination_of_features_matches_the_model() {
    let first_seed = std::env::var("CUCKOO_FIRST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut totals, mut seed) = (Totals::default(), first_seed - 1);
    while totals.write_count < select_length(2_000_000, 1_000_000_000) {
        seed += 1;
        let run = std::panic::AssertUnwindSafe(|| Scenario::new(seed).run(&mut totals));
        assert!(std::panic::catch_unwind(run).is_ok(), "the scenario with the seed {seed} failed");
    }
    println!("seeds {first_seed} to {seed}: {totals:?}");
    assert!(totals.rejection_count > 0 && totals.merge_count > 0 && totals.threaded_step_count > 0);
    assert!(totals.partly_split_reload_count > 0);
}
