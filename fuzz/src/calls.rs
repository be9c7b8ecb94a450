//! Makes a sequence of calls through the C API, and checks each against a multiset.
//!
//! Every pointer here is to a live local or a live handle, which is all that the calls require.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ptr::{null, null_mut};

use arbitrary::{Result, Unstructured};
use cuckoo::capi::cuckoo_status::*;
use cuckoo::capi::*;

/// A handle, and the copies of each key that it must hold.
struct ModeledFilter {
    handle: *mut cuckoo_filter,
    model: BTreeMap<Vec<u8>, u32>,
    is_removal_unsafe: bool,
}

pub fn run(input: &[u8]) {
    // SAFETY: see the top of this file.
    let _ = unsafe { run_calls(&mut Unstructured::new(input)) };
}

unsafe fn run_calls(input: &mut Unstructured<'_>) -> Result<()> {
    let capacity = input.int_in_range(0..=700)?;
    let unsafe_removal_flag = *input.choose(&[CUCKOO_ALLOW_UNSAFE_REMOVAL, 0])?;
    let hash_flag = *input.choose(&[0, 0, CUCKOO_KEYED_HASH])?;
    let options = cuckoo_options {
        struct_size: size_of::<cuckoo_options>(),
        capacity,
        max_capacity: match input.int_in_range(0..=8)? {
            7 => capacity << 20,
            8 => CUCKOO_UNLIMITED,
            doublings => capacity << doublings,
        },
        load_factor: *input.choose(&[0.0, 0.0, 0.0, 0.1, 0.87, 0.97, 0.99])?,
        seed: input.int_in_range(1..=255)?,
        fingerprint_bits: input.int_in_range(0..=33)?,
        bucket_size: *input.choose(&[0, 4, 4, 2, 8])?,
        flags: input.int_in_range(0..=3)? | unsafe_removal_flag | hash_flag,
        hash_key: [u8::from(hash_flag != 0); 16],
        ..Default::default()
    };
    let [mut first, mut second] = [null_mut(); 2];
    // SAFETY: see the top of this file.
    unsafe {
        let status = cuckoo_new_with_options(&raw const options, &raw mut first);
        if status != CUCKOO_OK {
            assert!(status == CUCKOO_INVALID_ARGUMENT && first.is_null());
            return Ok(());
        }
        assert_eq!(
            cuckoo_new_like(first, !options.flags & CUCKOO_THREAD_SAFE, &raw mut second),
            CUCKOO_OK
        );
        let mut filters = [first, second].map(|handle| ModeledFilter {
            handle,
            model: BTreeMap::new(),
            is_removal_unsafe: false,
        });
        for _ in 0..24 {
            if input.is_empty() {
                break;
            }
            let [current, other] = &mut filters;
            match input.int_in_range(0..=12)? {
                0..=3 => current.add(&generate_keys(input)?, input.arbitrary()?),
                4 | 5 => current.remove(input.int_in_range(1..=4)?, input.arbitrary()?),
                6 => current.merge(other.handle, other.model.clone(), other.is_removal_unsafe),
                7 => current.merge(current.handle, current.model.clone(), false),
                8 => assert_eq!(cuckoo_shrink_to_fit(current.handle), CUCKOO_OK),
                9 => current.reload(input.int_in_range(0..=1)? * CUCKOO_THREAD_SAFE),
                10 if input.ratio(1, 4)? => {
                    assert_eq!(cuckoo_clear(current.handle), CUCKOO_OK);
                    current.model.clear();
                    current.is_removal_unsafe = false;
                }
                11 => current.merge_union_with_copy(),
                _ => std::mem::swap(current, other),
            }
            current.check_against_model();
        }
    }
    Ok(())
}

/// Returns consecutive keys of one length, each of which may be repeated.
fn generate_keys(input: &mut Unstructured<'_>) -> Result<Vec<Vec<u8>>> {
    let (start, count) = (input.int_in_range(0..=4000u64)?, input.int_in_range(0..=400)?);
    let (len, repeats) =
        (*input.choose(&[8, 8, 3, 1, 0, 17, 250])?, *input.choose(&[1, 1, 1, 2, 9, 300])?);
    let key = |index: u64| {
        (start + index / repeats).to_le_bytes().into_iter().cycle().take(len).collect()
    };
    Ok((0..count).map(key).collect())
}

fn to_c_keys<'a>(keys: impl IntoIterator<Item = &'a Vec<u8>>) -> Vec<cuckoo_key> {
    keys.into_iter().map(|key| cuckoo_key { data: key.as_ptr().cast(), len: key.len() }).collect()
}

fn as_integers(keys: &[Vec<u8>]) -> Option<Vec<u64>> {
    keys.iter().map(|key| Some(u64::from_le_bytes(key[..].try_into().ok()?))).collect()
}

#[allow(unsafe_op_in_unsafe_fn, reason = "nearly every line calls the C API")]
impl ModeledFilter {
    unsafe fn add(&mut self, keys: &[Vec<u8>], method: u8) {
        let (f, raw, mut added) = (self.handle, to_c_keys(keys), vec![false; keys.len()]);
        let (n, out) = (keys.len(), added.as_mut_ptr());
        let mut add_individually = |add: &dyn Fn(usize) -> cuckoo_status| {
            let statuses: Vec<_> = (0..n).map(add).collect();
            added = statuses.iter().map(|&status| status == CUCKOO_OK).collect();
            statuses.into_iter().max_by_key(|&status| status as i32).unwrap_or(CUCKOO_OK)
        };
        let status = match (method % 6, as_integers(keys)) {
            (0, Some(integers)) => cuckoo_add_many_u64(f, integers.as_ptr(), n, out),
            (1, Some(integers)) => add_individually(&|i| cuckoo_add_u64(f, integers[i])),
            (2, _) => add_individually(&|i| cuckoo_add(f, raw[i].data, raw[i].len)),
            (3, _) => add_individually(&|i| cuckoo_add_if_absent(f, raw[i].data, raw[i].len)),
            (4, _) => cuckoo_add_many_if_absent(f, raw.as_ptr(), n, out),
            _ => cuckoo_add_many(f, raw.as_ptr(), n, out),
        };
        assert!(
            [CUCKOO_OK, CUCKOO_ALREADY_PRESENT, CUCKOO_FULL, CUCKOO_TOO_MANY_COPIES]
                .contains(&status)
        );
        // A single call that is rejected leaves no mark, but a batch does.
        self.is_removal_unsafe |= match method % 6 {
            3 => {
                added.contains(&true)
                    || keys.iter().any(|key| cuckoo_contains(f, key.as_ptr().cast(), key.len()))
            }
            4 => n > 0,
            _ => false,
        };
        for (key, _) in keys.iter().zip(added).filter(|(_, added)| *added) {
            *self.model.entry(key.clone()).or_default() += 1;
        }
    }

    unsafe fn remove(&mut self, stride: usize, is_batch: bool) {
        let keys: Vec<_> = self.model.keys().step_by(stride).cloned().collect();
        let (f, raw) = (self.handle, to_c_keys(&keys));
        if self.is_removal_unsafe && self.get_flags() & CUCKOO_ALLOW_UNSAFE_REMOVAL == 0 {
            return assert_eq!(cuckoo_remove_u64(f, 0), CUCKOO_INCOMPATIBLE);
        }
        let is_removed = match (is_batch, as_integers(&keys)) {
            (true, Some(integer_keys)) => {
                cuckoo_remove_many_u64(f, integer_keys.as_ptr(), integer_keys.len(), null_mut())
                    == CUCKOO_OK
            }
            (true, None) => cuckoo_remove_many(f, raw.as_ptr(), raw.len(), null_mut()) == CUCKOO_OK,
            (false, Some(integer_keys)) => {
                integer_keys.iter().all(|&key| cuckoo_remove_u64(f, key) == CUCKOO_OK)
            }
            (false, None) => raw.iter().all(|key| cuckoo_remove(f, key.data, key.len) == CUCKOO_OK),
        };
        assert!(is_removed);
        keys.iter().for_each(|key| *self.model.get_mut(key).unwrap() -= 1);
        self.model.retain(|_, copies| *copies > 0);
    }

    unsafe fn merge(
        &mut self,
        source: *const cuckoo_filter,
        model: BTreeMap<Vec<u8>, u32>,
        is_marked: bool,
    ) {
        let contents = self.clone_filter();
        match cuckoo_merge_many(self.handle, &raw const source, 1, 0) {
            CUCKOO_OK => {
                model.into_iter().for_each(|(key, n)| *self.model.entry(key).or_default() += n);
                self.is_removal_unsafe |= is_marked;
            }
            CUCKOO_FULL | CUCKOO_TOO_MANY_COPIES => {
                assert!(cuckoo_equals(self.handle, contents.handle))
            }
            status => panic!("{status:?}"),
        }
    }

    unsafe fn clone_filter(&self) -> Self {
        let mut handle = null_mut();
        assert_eq!(cuckoo_clone(self.handle, 0, &raw mut handle), CUCKOO_OK);
        Self { handle, model: self.model.clone(), ..*self }
    }

    /// A union of the filter with itself and a copy must change no count.
    unsafe fn merge_union_with_copy(&mut self) {
        let copy = self.clone_filter();
        let sources = [copy.handle.cast_const(), self.handle];
        assert_eq!(
            cuckoo_merge_many(self.handle, sources.as_ptr(), 2, CUCKOO_MERGE_UNION),
            CUCKOO_OK
        );
        assert!(cuckoo_equals(self.handle, copy.handle));
        self.is_removal_unsafe = true;
    }

    unsafe fn get_flags(&self) -> u64 {
        let mut stats =
            cuckoo_stats { struct_size: size_of::<cuckoo_stats>(), ..std::mem::zeroed() };
        assert_eq!(cuckoo_get_stats(self.handle, &raw mut stats), CUCKOO_OK);
        stats.flags
    }

    unsafe fn serialize(&self) -> Vec<u8> {
        let mut bytes = vec![0; cuckoo_serialized_size(self.handle)];
        assert_eq!(
            cuckoo_serialize(self.handle, bytes.as_mut_ptr().cast(), bytes.len(), null_mut()),
            CUCKOO_OK
        );
        bytes
    }

    unsafe fn reload(&mut self, flags: u64) {
        let (bytes, mut view) = (self.serialize(), null_mut());
        assert_eq!(cuckoo_view(bytes.as_ptr().cast(), bytes.len(), 0, &raw mut view), CUCKOO_OK);
        assert!(cuckoo_equals(view, self.handle));
        assert_eq!(cuckoo_add(view, null(), 0), CUCKOO_READ_ONLY);
        cuckoo_free(view);
        cuckoo_free(self.handle);
        let status =
            cuckoo_deserialize(bytes.as_ptr().cast(), bytes.len(), flags, &raw mut self.handle);
        assert_eq!(status, CUCKOO_OK);
    }

    unsafe fn check_against_model(&self) {
        let (keys, mut found) = (to_c_keys(self.model.keys()), vec![false; self.model.len()]);
        assert_eq!(
            cuckoo_contains_many(self.handle, keys.as_ptr(), keys.len(), found.as_mut_ptr()),
            CUCKOO_OK
        );
        assert!(!found.contains(&false));
        assert_eq!(self.get_flags() & CUCKOO_IS_REMOVAL_UNSAFE != 0, self.is_removal_unsafe);
        for (key, &copies) in keys.iter().zip(self.model.values()) {
            assert!(
                (copies.into()..=cuckoo_len(self.handle))
                    .contains(&cuckoo_count(self.handle, key.data, key.len).into())
            );
        }
        assert_eq!(cuckoo_len(self.handle), u64::from(self.model.values().sum::<u32>()));
    }
}

impl Drop for ModeledFilter {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { cuckoo_free(self.handle) };
    }
}
