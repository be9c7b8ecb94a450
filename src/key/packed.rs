//! Keys that lie side by side in one buffer, as in an Arrow column or an array of digests.

use super::batch::{KeyBatch, Keys};
use super::hasher::{HashFunction, HashKeys};
use crate::error::{Error, InvalidBatch};
use crate::usage::KeyFormat;

/// A validated batch of keys that borrows one buffer, instead of having a reference per key.
///
/// ```
/// use cuckoo::{Filter, PackedKeys};
///
/// let keys = PackedKeys::from_offsets_u32(b"adagrace", &[0, 3, 8])?;
/// let mut filter = Filter::new(1_000, 0.001)?;
/// filter.add_packed(&keys, None)?;
/// assert!(filter.contains("grace"));
/// # Ok::<(), cuckoo::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PackedKeys<'a> {
    data: &'a [u8],
    bounds: Bounds<'a>,
    len: usize,
}

#[derive(Clone, Copy, Debug)]
enum Bounds<'a> {
    FixedWidth(usize),
    Offsets32(&'a [u32]),
    Offsets64(&'a [u64]),
}

impl<'a> PackedKeys<'a> {
    /// Takes the first `key_count` keys of `key_width` bytes each from `data`. A key of width 8 is
    /// the same as the `u64` with those little-endian bytes, and a filter records it as an integer.
    pub fn from_fixed_width(
        data: &'a [u8],
        key_width: usize,
        key_count: usize,
    ) -> Result<Self, Error> {
        (key_width > 0 || key_count == 0).ok_or(InvalidBatch::ZeroWidth)?;
        let error = InvalidBatch::DataTooShort { key_count, key_width, data_len: data.len() };
        let data = key_count.checked_mul(key_width).and_then(|len| data.get(..len)).ok_or(error)?;
        Ok(Self { data, bounds: Bounds::FixedWidth(key_width), len: key_count })
    }

    /// Key `i` is `data[offsets[i]..offsets[i + 1]]`. The first offset need not be 0.
    pub fn from_offsets_u32(data: &'a [u8], offsets: &'a [u32]) -> Result<Self, Error> {
        Ok(Self { data, bounds: Bounds::Offsets32(offsets), len: count_keys(offsets, data.len())? })
    }

    /// Like [`Self::from_offsets_u32`], for 64-bit offsets.
    pub fn from_offsets_u64(data: &'a [u8], offsets: &'a [u64]) -> Result<Self, Error> {
        Ok(Self { data, bounds: Bounds::Offsets64(offsets), len: count_keys(offsets, data.len())? })
    }

    /// Returns the number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Yields the bytes of each key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let Self { data, bounds, len } = *self;
        (0..len).map(move |index| match bounds {
            Bounds::FixedWidth(width) => &data[index * width..][..width],
            Bounds::Offsets32(offsets) => {
                &data[offsets[index] as usize..offsets[index + 1] as usize]
            }
            Bounds::Offsets64(offsets) => {
                &data[offsets[index] as usize..offsets[index + 1] as usize]
            }
        })
    }
}

impl Keys for PackedKeys<'_> {
    fn as_batch<'a>(&'a self, function: &'a HashFunction) -> KeyBatch<'a> {
        let integers = bytemuck::try_cast_slice(self.data).ok().filter(|_| {
            matches!(self.bounds, Bounds::FixedWidth(8)) && cfg!(target_endian = "little")
        });
        KeyBatch::from_keys(self, integers, self.len, function)
    }

    fn get_format(&self) -> KeyFormat {
        match self.bounds {
            Bounds::FixedWidth(8) => KeyFormat::Integer,
            _ => KeyFormat::Bytes,
        }
    }
}

/// Validates `offsets`, and returns the number of keys that they delimit.
fn count_keys<T: Copy + Ord + Into<u64>>(
    offsets: &[T],
    data_len: usize,
) -> Result<usize, InvalidBatch> {
    if !offsets.is_sorted() {
        let index =
            1 + offsets.array_windows().take_while(|[previous, next]| previous <= next).count();
        return Err(InvalidBatch::DecreasingOffset {
            index,
            offset: offsets[index].into(),
            previous: offsets[index - 1].into(),
        });
    }
    let (index, offset) =
        (offsets.len().saturating_sub(1), offsets.last().map_or(0, |&last| last.into()));
    (offset <= data_len as u64).ok_or(InvalidBatch::OffsetOutOfBounds {
        index,
        offset,
        data_len,
    })?;
    Ok(index)
}

impl HashKeys for PackedKeys<'_> {
    fn hash_keys(&self, function: &HashFunction, start: usize, hashes: &mut [u64]) {
        // With a constant width, the hash function has no branch.
        macro_rules! hash_by_width {
            ($width:ident: $($constant:literal)*) => {
                match $width {
                    $($constant => function.hash_each(self.data.as_chunks::<$constant>().0[start..].iter().map(|key| &key[..]), hashes),)*
                    _ => function.hash_each(self.data[start * $width..].chunks($width), hashes),
                }
            };
        }
        match self.bounds {
            Bounds::FixedWidth(width) => hash_by_width!(width: 4 8 12 16 20 32),
            Bounds::Offsets32(offsets) => {
                let keys = offsets[start..]
                    .array_windows()
                    .map(|&[start, end]| &self.data[start as usize..end as usize]);
                function.hash_each(keys, hashes);
            }
            Bounds::Offsets64(offsets) => {
                let keys = offsets[start..]
                    .array_windows()
                    .map(|&[start, end]| &self.data[start as usize..end as usize]);
                function.hash_each(keys, hashes);
            }
        }
    }
}
