//! Batches of fixed-width keys in one buffer, compared with integers.

use cuckoo::{Filter, PackedKeys};

use crate::keys;
use crate::page::{Table, format_cells, format_count};
use crate::subjects::create_options;
use crate::sweeps::SMALL_KEY_COUNT;
use crate::timing::measure_best_ns_per_key;

pub fn measure_widths() -> String {
    let mut table = Table::new("Keys | bytes per key | add | lookup");
    for key_count in [SMALL_KEY_COUNT, 4_000_000] {
        for width in [8, 16, 20, 32] {
            let words: Vec<_> = (0..key_count * width / 8).map(keys::hash_index).collect();
            let keys = PackedKeys::from_fixed_width(bytemuck::cast_slice(&words), width, key_count)
                .unwrap();
            let create_filter = || {
                let mut filter = Filter::with_options(&create_options(key_count)).unwrap();
                filter.add_packed(&keys, None).unwrap();
                filter
            };
            let (filter, mut found) = (create_filter(), vec![false; key_count]);
            let times = [
                measure_best_ns_per_key(key_count, create_filter),
                measure_best_ns_per_key(key_count, || filter.contains_packed(&keys, &mut found)),
            ];
            table.add_row(format!(
                "{} | {width} | {}",
                format_count(key_count),
                format_cells(&times)
            ));
        }
    }
    table.finish()
}
