//! The key format that the first add records.

use std::time::Duration;

use cuckoo::{Builder, Filter, FilterView, KeyFormat, Normalization, Options, PackedKeys, Verify};

use crate::{create_filled_filter, create_options};

fn get_saved_format(filter: &Filter) -> KeyFormat {
    let bytes = filter.to_bytes().unwrap();
    let format = FilterView::view(&bytes, Verify::All).unwrap().stats().key_format;
    assert_eq!([filter.stats().key_format, filter.clone().stats().key_format], [format; 2]);
    format
}

#[test]
fn the_first_add_records_its_format() {
    const TTL: Duration = Duration::from_hours(1);
    let [integers, digests] =
        [8, 16].map(|width| PackedKeys::from_fixed_width(&[7; 16], width, 1).unwrap());
    let strings = PackedKeys::from_offsets_u32(b"8 bytes!", &[0, 8]).unwrap();
    type Add<'a> = &'a dyn Fn(&mut Filter) -> bool;
    let cases: [(Add<'_>, KeyFormat); _] = [
        (&|filter| filter.add(1).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add_if_absent(1).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add_accepted(1).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add_with_ttl(1, TTL).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add_accepted_with_ttl(1, TTL).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add_many(&[&1], None).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add_packed(&integers, None).is_ok(), KeyFormat::Integer),
        (&|filter| filter.add([0; 8]).is_ok(), KeyFormat::Bytes),
        (&|filter| filter.add_if_absent_with_ttl("1", TTL).is_ok(), KeyFormat::Bytes),
        (&|filter| filter.add_many_if_absent(&["1"], None).is_ok(), KeyFormat::Bytes),
        (&|filter| filter.add_packed(&digests, None).is_ok(), KeyFormat::Bytes),
        (&|filter| filter.add_packed(&strings, None).is_ok(), KeyFormat::Bytes),
    ];
    let mut filter = create_filled_filter(&Options { ttl: Some(TTL), ..create_options(100) }, 0);
    for (index, (add, expected)) in cases.into_iter().enumerate() {
        assert_eq!(get_saved_format(&filter), KeyFormat::Unknown);
        assert!(add(&mut filter));
        filter.add(2).and(filter.add("2")).unwrap();
        assert_eq!(get_saved_format(&filter), expected, "case {index}");
        assert_eq!(filter.new_like().unwrap().stats().key_format, KeyFormat::Unknown);
        filter.clear();
    }
}

#[test]
fn a_build_records_the_format_of_its_first_key() {
    let mut builder = Builder::new(&Options::default()).unwrap();
    builder.add_many::<u64>(&[]).and(builder.add("1")).and(builder.add(1)).unwrap();
    assert_eq!(get_saved_format(&builder.build().unwrap()), KeyFormat::Bytes);
    let filter = Filter::from_keys(&create_options(0), &[1, 2]).unwrap();
    assert_eq!(get_saved_format(&filter), KeyFormat::Integer);
}

#[test]
fn a_merge_keeps_the_first_recorded_format() {
    let integers = create_filled_filter(&create_options(100), 1);
    let [mut target, mut strings] = [(); 2].map(|()| integers.new_like().unwrap());
    strings.add("1").unwrap();
    target.merge(&integers).and(target.merge(&strings)).unwrap();
    assert_eq!(get_saved_format(&target), KeyFormat::Integer);
}

#[test]
fn an_explicit_format_is_saved_and_changes_no_answer() {
    let mut normalization = Normalization::default();
    normalization.is_nfc = true;
    let mut filter = create_filled_filter(&create_options(100), 0);
    filter.set_key_format(KeyFormat::Hex, None);
    filter.add(42).unwrap();
    assert_eq!(get_saved_format(&filter), KeyFormat::Hex);
    let original = filter.clone();
    for format in [KeyFormat::Bytes, KeyFormat::Composite, KeyFormat::Unknown] {
        filter.set_key_format(format, Some(normalization));
        let loaded = Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap();
        assert_eq!(
            (get_saved_format(&loaded), loaded.stats().normalization),
            (format, Some(normalization))
        );
        assert!(loaded == original && loaded.contains(42) && !loaded.contains("42"));
    }
}
