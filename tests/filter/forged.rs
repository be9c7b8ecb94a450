//! Deliberately corrupted input with valid checksums.

use cuckoo::{Corruption, Error, Filter, FilterView, Options, Verify};
use proptest::prelude::*;
use twox_hash::XxHash3_64;

use crate::{
    collect_keys, create_filled_filter, create_growing_options, create_options,
    create_proptest_config,
};

fn repair_checksums(mut bytes: Vec<u8>) -> Vec<u8> {
    let table_checksum = XxHash3_64::oneshot(&bytes[128..]);
    bytes[80..88].copy_from_slice(&table_checksum.to_le_bytes());
    repair_header_checksum(bytes)
}

fn repair_header_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let header_checksum = XxHash3_64::oneshot(&bytes[..120]);
    bytes[120..128].copy_from_slice(&header_checksum.to_le_bytes());
    bytes
}

#[test]
fn each_invalid_header_field_is_named() {
    let filter = create_filled_filter(
        &Options { semi_sorted: true, ..create_growing_options(100, 10_000) },
        10,
    );
    let cases: [(usize, &[u8], &str); 17] = [
        (12, &[0, 0, 0, 0], "the bucket count is 0 or odd"),
        (12, &[1], "the bucket count is 0 or odd"),
        (14, &[0x7f], "the table size"),
        (16, &[3], "bucket_size is not"),
        (16, &[2], "semi-sorted buckets need"),
        (17, &[3], "fingerprint_bits is less than 4"),
        (19, &[9], "fold exceeds max_fold"),
        (20, &[20], "fingerprint_bits + max_fold, plus 4"),
        (21, &[1], "the encoding, the extension or a reserved byte"),
        (24, &[0], "seed is 0"),
        (32, &[0], "capacity is 0 or exceeds"),
        (34, &[1], "capacity is 0 or exceeds"),
        (43, &[1], "max_capacity exceeds"),
        (48, &1f64.to_le_bytes(), "load_factor"),
        (48, &[0; 8], "load_factor"),
        (56, &(filter.stats().slots + 1).to_le_bytes(), "used_slots exceeds"),
        (119, &[1], "the encoding, the extension or a reserved byte"),
    ];
    for (offset, value, field) in cases {
        let mut bytes = filter.to_bytes().unwrap();
        bytes[offset..offset + value.len()].copy_from_slice(value);
        let message = Filter::from_bytes(&repair_checksums(bytes)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("invalid header: {field}")), "{message}");
    }
}

#[test]
fn each_invalid_expiry_field_is_named() {
    let golden = include_bytes!("../golden/version-2/expiring.cuckoo");
    let cases: [(usize, &[u8], &str); 7] = [
        (8, &[1], "the encoding, the extension"),
        (17, &[29], "fingerprint_bits + max_fold, plus 4"),
        (22, &[1], "the count size"),
        (88, &[0; 8], "the table size"),
        (103, &[0x80], "time_ms exceeds"),
        (108, &[1], "the sweep tick is later than time_ms"),
        (112, &[1], "the encoding, the extension"),
    ];
    for (offset, value, expected) in cases {
        let mut bytes = golden.to_vec();
        bytes[offset..offset + value.len()].copy_from_slice(value);
        let message = Filter::from_bytes(&repair_checksums(bytes)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("invalid header: {expected}")), "{message}");
    }
}

#[test]
fn a_forged_length_is_saved_as_at_most_the_slot_count() {
    let mut bytes = create_filled_filter(&create_options(100), 0).to_bytes().unwrap();
    let slot_count = create_filled_filter(&create_options(100), 0).stats().slots;
    bytes[56..64].copy_from_slice(&slot_count.to_le_bytes());
    let mut filter = Filter::from_bytes(&repair_checksums(bytes)).unwrap();
    filter.merge(&create_filled_filter(&create_options(100), 1)).unwrap();
    assert_eq!(Filter::from_bytes(&filter.to_bytes().unwrap()).unwrap().len(), slot_count);
}

#[test]
fn each_defect_of_a_counter_section_is_named() {
    let mut filter = create_filled_filter(&create_options(100), 0);
    filter.add_many(&[1, 2, 3].repeat(50), None).unwrap();
    // Three records, each with a 3-byte id and a 1-byte count, and 12 bytes of padding.
    let section = filter.serialized_size() - 24;
    let cases: [(usize, &[u8], &str); 11] = [
        (8, &[1], "the extension"),
        (21, &[0], "the count size"),
        (22, &[5], "the count size"),
        (88, &[0], "the count size"),
        (95, &[1], "the number of counters"),
        (96, &[1], "the header's totals"),
        (112, &[1], "a reserved byte"),
        (section + 4, &[0, 0, 0], "out of order"),
        (section + 10, &[0xff], "out of range"),
        (section + 3, &[0], "a count is 0"),
        (section + 23, &[1], "a padding byte"),
    ];
    for (offset, value, expected) in cases {
        let mut bytes = filter.to_bytes().unwrap();
        bytes[offset..offset + value.len()].copy_from_slice(value);
        if offset >= section {
            assert!(matches!(
                Filter::from_bytes(&bytes),
                Err(Error::Corrupt(Corruption::CounterChecksum))
            ));
            let view = FilterView::view(&bytes, Verify::HeaderOnly).unwrap();
            assert!(matches!(view.to_bytes(), Err(Error::Corrupt(Corruption::CounterChecksum))));
        }
        let checksum = XxHash3_64::oneshot(&bytes[section..]);
        bytes[104..112].copy_from_slice(&checksum.to_le_bytes());
        let bytes = repair_header_checksum(bytes);
        let message = Filter::from_bytes(&bytes).unwrap_err().to_string();
        assert!(message.contains(expected), "{offset}: {message}");
        assert_eq!(FilterView::view(&bytes, Verify::All).unwrap_err().to_string(), message);
    }
}

#[test]
fn equal_tables_in_different_encodings_are_different_filters() {
    let plain =
        create_filled_filter(&Options { fingerprint_bits: Some(8), ..create_options(1) }, 6);
    let mut bytes = plain.to_bytes().unwrap();
    bytes[18] = 1;
    assert!(Filter::from_bytes(&repair_checksums(bytes)).unwrap() != plain);
}

proptest! {
    #![proptest_config(create_proptest_config(60))]

    #[test]
    fn a_forged_table_still_keeps_new_keys(
        (size, semi_sorted) in prop::sample::select(&[(2, false), (4, false), (4, true), (8, false)]),
        bits in 4..14u32,
        random_bytes in prop::collection::vec(any::<u8>(), 1..999),
        len in 0..250u8,
    ) {
        let (bucket_size, fingerprint_bits) = (Some(size), Some(bits));
        let options = Options { bucket_size, fingerprint_bits, semi_sorted, ..create_growing_options(10, 8200) };
        let mut bytes = create_filled_filter(&options, 0).to_bytes().unwrap();
        bytes[56] = len;
        bytes[128..].iter_mut().zip(random_bytes.iter().cycle()).for_each(|(byte, value)| *byte = *value);
        let mut filter = Filter::from_bytes(&repair_checksums(bytes)).unwrap();

        let added: Vec<_> = (0..30).filter(|&key| filter.add(key).is_ok()).collect();
        let _ = filter.merge(&filter.clone());
        filter.shrink_to_fit().unwrap();
        assert!(added.iter().all(|key| filter.contains(key)));
        filter.remove_many(&collect_keys(0..3000), None);
        assert!(Filter::from_bytes(&filter.to_bytes().unwrap()).is_ok());
    }
}
