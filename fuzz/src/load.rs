//! Opens arbitrary bytes in every way, with their checksums repaired, and then uses the result.

use cuckoo::{Clock, Error, Filter, FilterView, MergeMode, Stats, Verify};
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
            mutate(filter, input.last_chunk::<32>().unwrap());
        }
        Err(_) => assert!(view.is_err() && streamed.is_err()),
    }
    if let Ok(unverified) = FilterView::view(&bytes, Verify::HeaderOnly) {
        assert!((0..50).all(|key| !unverified.contains(key) || unverified.count(key) > 0));
        assert_eq!(unverified.try_clone().is_ok(), Filter::from_bytes(&bytes).is_ok());
    }
}

fn write_u64(bytes: &mut [u8], offset: usize, value: u64) {
    bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
}

/// Fits the table to the header where that is small, so that most changes to the geometry load.
fn repair_input(input: &[u8]) -> Option<Vec<u8>> {
    let base = input.first_chunk::<128>()?;
    let is_legacy = base[8] < 3;
    let header_size = if is_legacy { 128 } else { 256 + usize::from(base[96] % 32 / 8) * 8 };
    let (header, table) = input.split_at_checked(header_size)?;
    // An old header's extension byte has the values of these two required flags.
    let flags = if is_legacy { base[21] } else { base[104] };
    let (has_counters, has_ttl) = (flags % 4 == 1, flags % 4 == 2);
    let bucket_count = u64::from(u32::from_le_bytes(*base[12..].first_chunk()?));
    let [size, bits, sorted, fold] = base[16..].first_chunk()?.map(u64::from);
    let get_bucket_bits = |fold: u64| {
        let slot_bits = 4 * u64::from(has_ttl) + bits + fold;
        slot_bits.saturating_sub(if slot_bits <= 32 { sorted } else { 0 }) * size
    };
    let unsplit_count = bucket_count.div_ceil(1 << (fold % 64));
    let split_index = match is_legacy {
        true => 0,
        false => {
            u64::from(u16::from_le_bytes([base[100] & !31, base[101]]))
                % unsplit_count.max(1).next_multiple_of(32)
        }
    };
    let table_bits = 2 * split_index * get_bucket_bits(fold.saturating_sub(1))
        + (unsplit_count - split_index) * get_bucket_bits(fold);
    let table_bytes = (table_bits.div_ceil(64) + 2) * 8;

    let mut bytes = header.to_vec();
    bytes.extend(table.iter().cycle().take(table_bytes.min(100_000) as usize));
    write_u64(&mut bytes, 72, table_bytes);
    let checksum = XxHash3_64::oneshot(&bytes[header_size..]);
    write_u64(&mut bytes, 80, checksum);
    let counter_offset = if is_legacy { 88 } else { 128 };
    let counter_count = if has_counters { bytes[counter_offset] } else { 0 };
    match is_legacy {
        true => bytes[if has_ttl { 112 } else { 88 }..120].fill(0),
        false => bytes[128..if has_ttl { 152 } else { 184 }].fill(0),
    }
    if counter_count > 0 {
        let id_bits = ((bucket_count / 2) << (bits % 33)).saturating_sub(1).bit_width();
        let fields = append_counter_section(&mut bytes, id_bits, counter_count.into(), table)?;
        bytes[counter_offset..][..24].copy_from_slice(fields.map(u64::to_le_bytes).as_flattened());
    }
    if !is_legacy {
        let (total_size, checksum) = (bytes.len(), XxHash3_64::oneshot(&bytes[128..header_size]));
        write_u64(&mut bytes, 88, total_size as u64);
        bytes[96..100].copy_from_slice(&(header_size as u32).to_le_bytes());
        bytes[100..104].copy_from_slice(&(split_index as u32).to_le_bytes());
        write_u64(&mut bytes, 112, checksum);
    }
    let checksum = XxHash3_64::oneshot(&bytes[..120]);
    write_u64(&mut bytes, 120, checksum);
    Some(bytes)
}

/// Appends records that are made from `data`, with ascending ids unless the last byte is 0xff.
/// Returns the header fields that describe them.
fn append_counter_section(
    bytes: &mut Vec<u8>,
    id_bits: u32,
    counter_count: u64,
    data: &[u8],
) -> Option<[u64; 3]> {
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
    Some([
        records.len() as u64,
        records.iter().map(|record| record.1).sum(),
        XxHash3_64::oneshot(&bytes[start..]),
    ])
}

/// Makes the calls that `script` selects on a filter and on a thread-safe copy.
fn mutate(mut filter: Filter, script: &[u8]) {
    let shared = filter.clone().into_sync().unwrap();
    for step in script.chunks(4) {
        let keys: Vec<u64> =
            (0..u64::from(step[1] % 48)).map(|key| key + u64::from(step[2])).collect();
        let key = u64::from(step[3]);
        if let Stats { ttl: Some(ttl), time_ms, .. } = filter.stats() {
            let time_ms = time_ms.saturating_add(ttl.as_millis() as u64 / 256 * key);
            match (filter.set_time(time_ms), shared.set_time(time_ms)) {
                (Ok(()), Ok(())) | (Err(Error::UnsetClock { .. }), Err(_)) => {}
                results => panic!("{results:?}"),
            }
        }
        match step[0] % 7 {
            0 if filter.add(key).is_ok() => {
                assert!(shared.add(key).is_ok() && filter.contains(key))
            }
            1 => assert_eq!(
                filter.try_remove_many(&keys, None).ok(),
                shared.try_remove_many(&keys, None).ok()
            ),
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
            // The initial table has a load of at least 1/8, and a TTL can double the key count.
            6 => assert!(
                filter.new_like().unwrap().stats().slots <= 16 * filter.stats().slots + 8 * 2048
            ),
            _ => return,
        }
        if filter.len() != shared.len() || filter.is_empty() {
            return;
        }
    }
}
