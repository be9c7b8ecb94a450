//! Deliberately corrupted input with valid checksums.

use cuckoo::{Corruption, Error, Filter, FilterView, KeyFormat, Options, Verify};
use proptest::prelude::*;
use twox_hash::XxHash3_64;

use crate::reader::Reader;
use crate::{
    HEADER_SIZE, collect_keys, create_filled_filter, create_growing_options, create_options,
    create_proptest_config,
};

const MISMATCH: &str = "the encoding, a reserved byte, or a field that does not match its flag";

fn write_u64(bytes: &mut [u8], offset: usize, value: u64) {
    bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
}

/// It needs a filter without counters.
fn repair_checksums(mut bytes: Vec<u8>) -> Vec<u8> {
    let table_checksum = XxHash3_64::oneshot(&bytes[HEADER_SIZE..]);
    write_u64(&mut bytes, 80, table_checksum);
    repair_header_checksums(bytes, HEADER_SIZE)
}

fn repair_header_checksums(mut bytes: Vec<u8>, header_size: usize) -> Vec<u8> {
    if header_size > 128 {
        let checksum = XxHash3_64::oneshot(&bytes[128..header_size]);
        write_u64(&mut bytes, 112, checksum);
    }
    let checksum = XxHash3_64::oneshot(&bytes[..120]);
    write_u64(&mut bytes, 120, checksum);
    bytes
}

/// Each case is an offset, the bytes to write there, and the start of the expected message.
#[track_caller]
fn check_invalid_fields(file: &[u8], header_size: usize, cases: &[(usize, &[u8], &str)]) {
    for &(offset, value, expected) in cases {
        let mut bytes = file.to_vec();
        bytes[offset..offset + value.len()].copy_from_slice(value);
        let result = Filter::from_bytes(&repair_header_checksums(bytes, header_size));
        let message = result.unwrap_err().to_string();
        assert!(message.starts_with(&format!("invalid header: {expected}")), "{offset}: {message}");
    }
}

#[test]
fn each_invalid_header_field_is_named() {
    let filter = create_filled_filter(
        &Options { semi_sorted: true, ..create_growing_options(100, 10_000) },
        10,
    );
    let cases: [(usize, &[u8], &str); _] = [
        (12, &[0, 0, 0, 0], "the bucket count is 0 or odd"),
        (12, &[1], "the bucket count is 0 or odd"),
        (14, &[0x7f], "the table size"),
        (16, &[3], "bucket_size is not"),
        (16, &[2], "semi-sorted buckets need"),
        (17, &[3], "fingerprint_bits is less than 4"),
        (19, &[9], "fold exceeds max_fold"),
        (20, &[32], "max_fold exceeds 31"),
        (17, &[33], "fingerprint_bits, plus 4"),
        (100, &[1], "the split index is not a multiple of 32"),
        (100, &[0, 1], "the split index is not a multiple of 32 below"),
        (21, &[9], "fold is less than min_fold"),
        (24, &[0], "seed is 0"),
        (32, &[0], "capacity is 0 or exceeds"),
        (34, &[1], "capacity is 0 or exceeds"),
        (32, &9000u64.to_le_bytes(), "capacity exceeds the slot count"),
        (43, &[1], "max_capacity exceeds"),
        (48, &1f64.to_le_bytes(), "load_factor"),
        (48, &[0; 8], "load_factor"),
        (56, &(filter.stats().slots + 1).to_le_bytes(), "used_slots exceeds"),
        (23, &[1], MISMATCH),
        (95, &[1], "the total size"),
        (96, &[248, 0], "the header length"),
        (96, &[4, 1], "the header length"),
        (96, &[8, 16], "the header length"),
        (104, &[1], MISMATCH),
        (104, &[2], MISMATCH),
        (104, &[4], MISMATCH),
        (104, &[8], MISMATCH),
        (136, &[1], MISMATCH),
        (176, &[1], MISMATCH),
        (184, &[1], MISMATCH),
    ];
    check_invalid_fields(&filter.to_bytes().unwrap(), HEADER_SIZE, &cases);
}

#[test]
fn each_invalid_expiry_field_is_named() {
    let golden = include_bytes!("../golden/version-2/expiring.cuckoo");
    let old_cases: [(usize, &[u8], &str); _] = [
        (8, &[1], "the extension is invalid"),
        (21, &[3], "the extension is invalid"),
        (22, &[1], "the count size"),
        (88, &[0; 8], "the table size"),
        (103, &[0x80], "time_ms exceeds"),
        (108, &[1], "the sweep tick is later than time_ms"),
        (112, &[1], "the extension is invalid"),
    ];
    check_invalid_fields(golden, 128, &old_cases);
    let cases: [(usize, &[u8], &str); _] = [
        (17, &[29], "fingerprint_bits, plus 4"),
        (104, &[0], MISMATCH),
        (128, &[1], "an expiring filter has counters"),
        (152, &[0; 8], "the table size"),
        (167, &[0x80], "time_ms exceeds"),
        (172, &[1], "the sweep tick is later than time_ms"),
        (183, &[0x80], "time_ms exceeds"),
    ];
    let converted = Filter::from_bytes(golden).unwrap().to_bytes().unwrap();
    check_invalid_fields(&converted, HEADER_SIZE, &cases);
}

/// The library itself writes only multiples of 2,048.
#[test]
fn a_table_grows_from_any_valid_split_index() {
    let options = Options { fingerprint_bits: Some(13), ..create_growing_options(1000, 40_000) };
    let header = &create_filled_filter(&options, 0).to_bytes().unwrap()[..HEADER_SIZE];
    let (fold, bucket_count) = (u64::from(header[19]), 10_418u64.div_ceil(1 << header[19]));
    for split_index in (32..bucket_count).step_by(32) {
        let slot_bits = 2 * split_index * (12 + fold) + (bucket_count - split_index) * (13 + fold);
        let table_bytes = 8 * ((4 * slot_bits).div_ceil(64) + 2);
        let mut bytes = [header, &vec![0; table_bytes as usize]].concat();
        write_u64(&mut bytes, 72, table_bytes);
        write_u64(&mut bytes, 88, HEADER_SIZE as u64 + table_bytes);
        bytes[100..104].copy_from_slice(&(split_index as u32).to_le_bytes());
        let mut filter = Filter::from_bytes(&repair_checksums(bytes)).unwrap();
        for keys in collect_keys(0..3000).chunks(1000) {
            filter.add_many(keys, None).unwrap();
            let bytes = filter.to_bytes().unwrap();
            let reader = Reader::new(&bytes);
            assert!((0..filter.len()).all(|key| reader.count(&key.to_le_bytes()) > 0));
        }
    }
}

#[test]
fn an_unknown_required_flag_is_rejected_by_name() {
    for bit in 5..32 {
        let mut bytes = create_filled_filter(&create_options(100), 10).to_bytes().unwrap();
        bytes[104 + bit / 8] |= 1 << (bit % 8);
        let bytes = repair_checksums(bytes);
        let errors = [
            Filter::from_bytes(&bytes).unwrap_err(),
            Filter::read_from(&bytes[..]).unwrap_err(),
            Filter::serialized_size_of(&bytes[..128]).unwrap_err(),
            FilterView::view(&bytes, Verify::HeaderOnly).unwrap_err(),
        ];
        for error in errors {
            assert!(matches!(error, Error::UnsupportedFlag(actual) if actual as usize == bit));
            assert!(error.to_string().contains(&format!("flag {:#x} (bit {bit})", 1u32 << bit)));
        }
    }
}

#[test]
fn unknown_optional_flags_and_header_bytes_are_ignored() {
    let mut filter = create_filled_filter(&create_options(100), 50);
    filter.add_many(&[0; 20], None).unwrap();
    let (original_bytes, directory) = (filter.to_bytes().unwrap(), tempfile::tempdir().unwrap());
    for header_size in [HEADER_SIZE, HEADER_SIZE + 8, 4096] {
        let mut bytes = original_bytes.clone();
        bytes.splice(202..HEADER_SIZE, vec![0xee; header_size - 202]);
        let total_size = bytes.len() as u64;
        write_u64(&mut bytes, 88, total_size);
        bytes[96..100].copy_from_slice(&(header_size as u32).to_le_bytes());
        bytes[108] |= 0xf0;
        bytes[109..112].fill(0xff);
        let bytes = repair_header_checksums(bytes, header_size);

        assert_eq!(Reader::new(&bytes).count(&[0; 8]), 21);
        assert_eq!(Filter::serialized_size_of(&bytes[..128]).unwrap(), total_size);
        let path = directory.path().join(header_size.to_string());
        std::fs::write(&path, &bytes).unwrap();
        for copy in [Filter::from_bytes(&bytes), Filter::read_from(&bytes[..]), Filter::load(&path)]
        {
            assert!(copy.unwrap().to_bytes().unwrap() == original_bytes);
        }
        #[allow(unsafe_code)]
        // SAFETY: nothing else writes to the file.
        let mapped = unsafe { FilterView::map(&path, Verify::All) };
        for view in [FilterView::view(&bytes, Verify::All), mapped].map(Result::unwrap) {
            assert!(view == filter && view.to_bytes().unwrap() == original_bytes);
        }
    }
}

#[test]
fn a_later_key_format_and_normalization_are_unknown() {
    let mut bytes = create_filled_filter(&create_options(100), 10).to_bytes().unwrap();
    (bytes[108], bytes[200], bytes[201]) = (2 | 4, 200, 5);
    let mut filter = Filter::from_bytes(&repair_checksums(bytes)).unwrap();
    filter.add("key").unwrap();
    assert_eq!(
        (filter.stats().key_format, filter.stats().normalization),
        (KeyFormat::Unknown, None)
    );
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
    let cases: [(usize, &[u8], &str); _] = [
        (104, &[0], MISMATCH),
        (22, &[5], "the count size"),
        (128, &[0], "the count size"),
        (135, &[1], "the number of counters"),
        (136, &[1], "the header's totals"),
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
        write_u64(&mut bytes, 144, checksum);
        let bytes = repair_header_checksums(bytes, HEADER_SIZE);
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
        bytes[HEADER_SIZE..].iter_mut().zip(random_bytes.iter().cycle()).for_each(|(byte, value)| *byte = *value);
        let mut filter = Filter::from_bytes(&repair_checksums(bytes)).unwrap();

        let added: Vec<_> = (0..30).filter(|&key| filter.add(key).is_ok()).collect();
        let _ = filter.merge(&filter.clone());
        filter.shrink_to_fit().unwrap();
        assert!(added.iter().all(|key| filter.contains(key)));
        filter.remove_many(&collect_keys(0..3000), None);
        assert!(Filter::from_bytes(&filter.to_bytes().unwrap()).is_ok());
    }
}
