//! Converting a filter's statistics to a `cuckoo.Stats`.

use cuckoo::{KeyFormat, Stats};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::callbacks::ImportedFunction;
use crate::time::get_clock_name;

pub fn convert_stats<'py>(
    py: Python<'py>,
    stats: &Stats,
    is_read_only: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let fields = PyDict::new(py);
    macro_rules! copy_fields {
        ($($name:ident)*) => { $(fields.set_item(stringify!($name), stats.$name)?;)* };
    }
    copy_fields! {
        len capacity max_capacity slots used_slots memory_bytes seed current_load_factor
        current_false_positive_rate max_false_positive_rate fingerprint_bits bucket_size
        semi_sorted user_data keyed_hash is_removal_unsafe allow_unsafe_removal
    }
    fields.set_item("read_only", is_read_only)?;
    fields.set_item("ttl", stats.ttl.map(|ttl| ttl.as_secs_f64()))?;
    fields.set_item("time", stats.ttl.map(|_| stats.time_ms as f64 / 1000.0))?;
    fields.set_item("clock", get_clock_name(stats.clock))?;
    fields.set_item("key_format", get_format_name(stats.key_format))?;
    fields.set_item("is_trimmed", stats.normalization.map(|it| it.is_trimmed))?;
    fields.set_item("is_nfc", stats.normalization.map(|it| it.is_nfc))?;
    static CREATE_STATS: ImportedFunction = ImportedFunction::new("cuckoo._types", "create_stats");
    CREATE_STATS.call(py, (fields,))
}

fn get_format_name(format: KeyFormat) -> Option<&'static str> {
    match format {
        KeyFormat::Bytes => Some("bytes"),
        KeyFormat::Integer => Some("integer"),
        KeyFormat::Hex => Some("hex"),
        KeyFormat::Composite => Some("composite"),
        _ => None,
    }
}
