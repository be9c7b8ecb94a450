//! Batches of fixed-width keys in one buffer, beside integers.

use cuckoo::{Filter, PackedKeys};

use crate::contenders::sized;
use crate::keys;
use crate::page::{Table, amount, cells};
use crate::sweeps::SMALL;
use crate::timing::best_per_key;

pub fn measure_widths() -> String {
    let mut table = Table::new("Keys | bytes per key | add | lookup");
    for key_count in [SMALL, 4_000_000] {
        for width in [8, 16, 20, 32] {
            let words: Vec<_> = (0..key_count * width / 8).map(keys::scramble).collect();
            let keys = PackedKeys::from_fixed_width(bytemuck::cast_slice(&words), width, key_count)
                .unwrap();
            let create_filter = || {
                let mut filter = Filter::with_options(&sized(key_count)).unwrap();
                filter.add_packed(&keys, None).unwrap();
                filter
            };
            let (filter, mut found) = (create_filter(), vec![false; key_count]);
            let times = [
                best_per_key(key_count, create_filter),
                best_per_key(key_count, || filter.contains_packed(&keys, &mut found)),
            ];
            table.row(format!("{} | {width} | {}", amount(key_count), cells(&times)));
        }
    }
    table.finish()
}
