//! Opens arbitrary bytes in every way, with their checksums repaired, and then uses the result.

use cuckoo::{Clock, Filter, FilterView, MergeMode, Stats, Verify};
use twox_hash::XxHash3_64;

pub fn run(input: &[u8]) {
    assert_eq!(Filter::from_bytes(input).is_ok(), Filter::read_from(input).is_ok());
    let Some(bytes) = repair_input(input) else { return };
    let (view, streamed) = (FilterView::view(&bytes, Verify::All), Filter::read_from(&bytes[..]));
    match Filter::from_bytes(&bytes) {
        Ok(filter) => {
            let (view, filter) =
                (view.unwrap().with_clock(Clock::Manual), filter.with_clock(Clock::Manual));
            assert!(view == filter && streamed.unwrap().with_clock(Clock::Manual) == filter);
            assert!(view.to_bytes().unwrap() == filter.to_bytes().unwrap());
            mutate(filter, &input[88..120]);
        }
        Err(_) => assert!(view.is_err() && streamed.is_err()),
    }
    if let Ok(unverified) = FilterView::view(&bytes, Verify::HeaderOnly) {
        assert!((0..50).all(|key| !unverified.contains(key) || unverified.count(key) > 0));
        assert_eq!(unverified.try_clone().is_ok(), Filter::from_bytes(&bytes).is_ok());
    }
}

/// Fits the table to the header where that is small, so that most changes to the geometry load.
/// The reserved bytes are cleared, and serve as the script for [`mutate`].
fn repair_input(input: &[u8]) -> Option<Vec<u8>> {
    let (header, table) = input.split_first_chunk::<128>()?;
    let bucket_count = u64::from(u32::from_le_bytes(*header[12..].first_chunk()?));
    let [size, bits, sorted, fold] = header[16..].first_chunk()?.map(u64::from);
    let stamp_bits = if header[21] == 2 { 4 } else { 0 };
    let bucket_bits = (stamp_bits + bits + fold).checked_sub(sorted)? * size;
    let table_bytes =
        ((bucket_count.div_ceil(1 << (fold % 64)) * bucket_bits).div_ceil(64) + 2) * 8;

    let mut bytes = header.to_vec();
    bytes.extend(table.iter().cycle().take(table_bytes.min(8192) as usize));
    bytes[72..80].copy_from_slice(&table_bytes.to_le_bytes());
    let checksum = XxHash3_64::oneshot(&bytes[128..]);
    bytes[80..88].copy_from_slice(&checksum.to_le_bytes());
    let counter_count = if bytes[21] == 1 { bytes[88] } else { 0 };
    bytes[if stamp_bits > 0 { 112 } else { 88 }..120].fill(0);
    if counter_count > 0 {
        let id_bits = ((bucket_count / 2) << (bits % 33)).saturating_sub(1).bit_width();
        append_counter_section(&mut bytes, id_bits, counter_count.into(), table)?;
    }
    let checksum = XxHash3_64::oneshot(&bytes[..120]);
    bytes[120..128].copy_from_slice(&checksum.to_le_bytes());
    Some(bytes)
}

/// Appends records that are made from `data`, with ascending ids unless the last byte is 0xff.
fn append_counter_section(
    bytes: &mut Vec<u8>,
    id_bits: u32,
    counter_count: u64,
    data: &[u8],
) -> Option<()> {
    let (id_bytes, count_bytes) = (id_bits.div_ceil(8) as usize, usize::from(bytes[22]).min(4));
    let (start, mut data) = (bytes.len(), data.iter().copied().rev().cycle().peekable());
    let is_sorted = *data.peek()? != 0xff;
    let mut read_integer =
        |len: usize| data.by_ref().take(len).fold(0, |value, byte| value << 8 | u64::from(byte));
    let mut records: Vec<_> = (0..counter_count)
        .map(|_| (read_integer(8).unbounded_shr(65 - id_bits), read_integer(count_bytes).max(1)))
        .collect();
    if is_sorted {
        records.sort_unstable();
        records.dedup_by_key(|record| record.0);
    }
    for (id, count) in &records {
        bytes
            .extend(id.to_le_bytes()[..id_bytes].iter().chain(&count.to_le_bytes()[..count_bytes]));
    }
    bytes.resize(start + (bytes.len() - start).next_multiple_of(8) + 8, 0);
    let totals = [
        records.len() as u64,
        records.iter().map(|record| record.1).sum(),
        XxHash3_64::oneshot(&bytes[start..]),
    ];
    bytes[88..112].copy_from_slice(totals.map(u64::to_le_bytes).as_flattened());
    Some(())
}

fn mutate(mut filter: Filter, script: &[u8]) {
    let shared = filter.clone().into_sync().unwrap();
    for step in script.chunks(4) {
        let keys: Vec<u64> =
            (0..u64::from(step[1] % 48)).map(|key| key + u64::from(step[2])).collect();
        let key = u64::from(step[3]);
        if let Stats { ttl: Some(ttl), time_ms, .. } = filter.stats() {
            let time_ms = time_ms.saturating_add(ttl.as_millis() as u64 / 256 * key);
            filter.set_time(time_ms).and(shared.set_time(time_ms)).unwrap();
        }
        match step[0] % 7 {
            0 if filter.add(key).is_ok() => {
                assert!(shared.add(key).is_ok() && filter.contains(key))
            }
            1 => assert_eq!(filter.remove_many(&keys, None), shared.remove_many(&keys, None)),
            2 => {
                let (mut found, mut shared_found) =
                    (vec![false; keys.len()], vec![true; keys.len()]);
                filter.contains_many(&keys, &mut found);
                shared.contains_many(&keys, &mut shared_found);
                assert_eq!(found, shared_found);
            }
            // From here on, a forged count can make the two differ.
            3 => {
                return drop((
                    filter.merge_many([&shared], MergeMode::Union),
                    shared.merge(&shared),
                    filter == shared,
                ));
            }
            4 => return filter.shrink_to_fit().and(shared.shrink_to_fit()).unwrap(),
            5 => {
                // A rejection below capacity runs an extended search, so the batch ends at the first.
                let mut trial = filter.clone();
                let rejected_index = keys.iter().position(|key| trial.add(key).is_err());
                let keys = &keys[..rejected_index.map_or(keys.len(), |index| index + 1)];
                let _ = (filter.add_many(keys, None), shared.add_many_if_absent(keys, None));
                return assert!(Filter::from_bytes(&filter.to_bytes().unwrap()).is_ok());
            }
            6 => assert!(filter.new_like().unwrap().stats().slots <= filter.stats().slots),
            _ => return,
        }
        if filter.len() != shared.len() || filter.is_empty() {
            return;
        }
    }
}
