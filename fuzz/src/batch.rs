//! Passes arbitrary `cuckoo_batch` descriptors to the C API, and compares each call with single calls.
//!
//! Every array is a separate allocation of exactly its stated size, so a sanitizer sees any overrun.
#![allow(unsafe_code)]

use std::ptr::null_mut;

use arbitrary::{Result, Unstructured};
use cuckoo::capi::cuckoo_status::*;
use cuckoo::capi::*;

/// The memory that a descriptor points to.
struct Arrays {
    data: Box<[u8]>,
    offsets_32: Box<[u32]>,
    offsets_64: Box<[u64]>,
    structs: Box<[cuckoo_key]>,
}

pub fn run(input: &[u8]) {
    let _ = check_descriptor(&mut Unstructured::new(input));
}

fn check_descriptor(input: &mut Unstructured<'_>) -> Result<()> {
    let unsafe_removal_flag = *input.choose(&[CUCKOO_ALLOW_UNSAFE_REMOVAL, 0])?;
    let hash_flag = *input.choose(&[0, 0, CUCKOO_KEYED_HASH])?;
    let options = cuckoo_options {
        struct_size: size_of::<cuckoo_options>(),
        capacity: input.int_in_range(1..=300)?,
        max_capacity: 1000,
        fingerprint_bits: input.int_in_range(8..=28)?,
        flags: input.int_in_range(0..=3)? | CUCKOO_MANUAL_CLOCK | unsafe_removal_flag | hash_flag,
        hash_key: [u8::from(hash_flag != 0); 16],
        ttl_ms: *input.choose(&[0, 0, 1000])?,
        seed: 1,
        ..Default::default()
    };
    let (layout, key_count) = (input.int_in_range(0..=4)?, input.int_in_range(0..=300)?);
    let key_width = *input.choose(&[0, 1, 4, 8, 8, 12, 16, 20, 32, 33, usize::MAX / 2 + 2])?;
    let arrays = generate_arrays(input, key_count)?;
    // An odd start misaligns keys of width 8.
    let data = &arrays.data[input.int_in_range(0..=1)?.min(arrays.data.len())..];
    let mut batch = cuckoo_batch {
        struct_size: size_of::<cuckoo_batch>(),
        layout,
        key_count,
        data: data.as_ptr().cast(),
        data_len: data.len(),
        offsets: arrays.offsets_64.as_ptr().cast(),
        key_width,
    };
    let slice_between = |start: u64, end: u64| data.get(start as usize..end as usize);
    let keys: Option<Vec<&[u8]>> = match layout {
        CUCKOO_LAYOUT_KEYS => {
            (batch.data, batch.data_len) =
                (arrays.structs.as_ptr().cast(), size_of_val(&*arrays.structs));
            // SAFETY: `generate_arrays` created each struct from a slice of the data.
            let keys = arrays
                .structs
                .iter()
                .map(|key| unsafe { std::slice::from_raw_parts(key.data.cast(), key.len) });
            (arrays.structs.len() == key_count).then(|| keys.collect())
        }
        CUCKOO_LAYOUT_FIXED_WIDTH => (0..key_count)
            .map(|index| {
                data.get(index.checked_mul(key_width)?..)?
                    .get(..key_width)
                    .filter(|_| key_width > 0)
            })
            .collect(),
        CUCKOO_LAYOUT_OFFSETS_32 => {
            batch.offsets = arrays.offsets_32.as_ptr().cast();
            arrays
                .offsets_32
                .array_windows()
                .map(|&[start, end]| slice_between(start.into(), end.into()))
                .collect()
        }
        CUCKOO_LAYOUT_OFFSETS_64 => arrays
            .offsets_64
            .array_windows()
            .map(|&[start, end]| slice_between(start, end))
            .collect(),
        _ => None,
    };
    // SAFETY: the descriptor points to live arrays with the sizes that it states.
    unsafe { compare_calls(&options, &batch, keys.as_deref(), input.arbitrary()?) };
    Ok(())
}

/// The offsets ascend, except for at most one arbitrary value.
fn generate_arrays(input: &mut Unstructured<'_>, key_count: usize) -> Result<Arrays> {
    let pattern = input.int_in_range(1..=40).and_then(|len| input.bytes(len))?;
    let data: Box<[u8]> =
        pattern.iter().cycle().take(input.int_in_range(0..=6000)?).copied().collect();
    let (mut offset, mut lengths) = (0, pattern.iter().cycle());
    let mut offsets_64: Box<[u64]> = (0..=key_count)
        .map(|_| {
            offset += u64::from(lengths.next().unwrap() % 24);
            offset
        })
        .collect();
    if input.ratio(1, 4)? {
        offsets_64[input.int_in_range(0..=key_count)?] =
            input.arbitrary::<u64>()? >> input.int_in_range(0..=63)?;
    }
    let keys = offsets_64
        .array_windows()
        .filter_map(|&[start, end]| data.get(start as usize..end as usize));
    let structs =
        keys.map(|key| cuckoo_key { data: key.as_ptr().cast(), len: key.len() }).collect();
    let offsets_32 = offsets_64.iter().map(|&offset| offset as u32).collect();
    Ok(Arrays { data, offsets_32, offsets_64, structs })
}

/// `keys` is `None` if the descriptor is invalid.
#[allow(unsafe_op_in_unsafe_fn, reason = "nearly every line calls the C API")]
unsafe fn compare_calls(
    options: &cuckoo_options,
    batch: &cuckoo_batch,
    keys: Option<&[&[u8]]>,
    if_absent: bool,
) {
    let [mut actual, mut expected, mut built] = [null_mut(); 3];
    assert_eq!(cuckoo_new_with_options(options, &raw mut actual), CUCKOO_OK);
    assert_eq!(cuckoo_new_with_options(options, &raw mut expected), CUCKOO_OK);
    let [mut added, mut found, mut removed] = [(); 3].map(|()| vec![false; batch.key_count]);
    let mut counts = vec![0; batch.key_count];
    let add_flags = if if_absent { CUCKOO_IF_ABSENT } else { 0 };
    let statuses = [
        cuckoo_add_batch(actual, batch, add_flags, added.as_mut_ptr()),
        cuckoo_contains_batch(actual, batch, found.as_mut_ptr()),
        cuckoo_count_batch(actual, batch, counts.as_mut_ptr()),
        cuckoo_from_batch(options, batch, &raw mut built),
    ];
    // An invalid batch also reports every key as present.
    assert!(!found.contains(&false));
    if let Some(keys) = keys {
        assert!(
            statuses[1..] == [CUCKOO_OK; 3]
                && [CUCKOO_OK, CUCKOO_ALREADY_PRESENT].contains(&statuses[0])
        );
        let add = if if_absent { cuckoo_add_if_absent } else { cuckoo_add };
        assert!(
            keys.iter()
                .map(|key| add(expected, key.as_ptr().cast(), key.len()) == CUCKOO_OK)
                .eq(added)
        );
        assert!(cuckoo_equals(actual, expected));
        assert!(
            keys.iter()
                .map(|key| cuckoo_count(expected, key.as_ptr().cast(), key.len()))
                .eq(counts)
        );
        assert!(keys.iter().all(|key| cuckoo_contains(built, key.as_ptr().cast(), key.len())));
        cuckoo_remove_batch(actual, batch, removed.as_mut_ptr());
        assert!(
            keys.iter()
                .map(|key| cuckoo_remove(expected, key.as_ptr().cast(), key.len()) == CUCKOO_OK)
                .eq(removed)
        );
    } else {
        assert_eq!(statuses, [CUCKOO_INVALID_ARGUMENT; 4]);
        assert_ne!(cuckoo_remove_batch(actual, batch, removed.as_mut_ptr()), CUCKOO_OK);
        assert!(!added.contains(&true) && !removed.contains(&true) && built.is_null());
    }
    assert!(cuckoo_equals(actual, expected));
    for handle in [actual, expected, built] {
        cuckoo_free(handle);
    }
}
