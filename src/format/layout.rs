//! The bytes of the header, and the checks that do not depend on the meaning of its fields.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Corruption, Error};

/// The size of the first block, which every version has.
pub const BASE_SIZE: usize = size_of::<BaseBlock>();
/// The size of the header that this release writes.
pub const HEADER_SIZE: usize = size_of::<RawHeader>();
pub const MAX_HEADER_SIZE: usize = 4096;
/// The first byte is not ASCII and the last is a line feed, so a transfer in text mode is detected.
pub const MAGIC: [u8; 8] = *b"\x89CUCKOO\n";
pub const VERSION: u32 = 3;

/// The flags that a reader must understand.
pub mod required {
    pub const COUNTERS: u32 = 1;
    pub const EXPIRY: u32 = 2;
    pub const KEYED_HASH: u32 = 4;
    pub const MANUAL_CLOCK: u32 = 8;
    pub const REMOVAL_UNSAFE: u32 = 16;
    pub const ALL: u32 = 31;
}

/// The flags that a reader may ignore.
pub mod optional {
    pub const ALLOW_UNSAFE_REMOVAL: u32 = 1;
    pub const KEY_FORMAT: u32 = 2;
    pub const NORMALIZATION: u32 = 4;
    pub const CLOCK_LAG: u32 = 8;
}

/// An integer in little-endian order, at any alignment.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct LittleEndian<const SIZE: usize>([u8; SIZE]);

macro_rules! implement_conversions {
    ($($type:ty: $size:literal),*) => {$(
        impl LittleEndian<$size> {
            pub fn get(self) -> $type {
                <$type>::from_le_bytes(self.0)
            }
        }

        impl From<$type> for LittleEndian<$size> {
            fn from(value: $type) -> Self {
                Self(value.to_le_bytes())
            }
        }
    )*};
}
implement_conversions!(u32: 4, u64: 8);

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct RawHeader {
    pub base: BaseBlock,
    pub extension: ExtensionBlock,
    pub hints: HintBlock,
}

/// It has its own checksum, and gives the sizes of the header and of the whole filter.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct BaseBlock {
    pub magic: [u8; 8],
    pub version: LittleEndian<4>,
    pub virtual_bucket_count: LittleEndian<4>,
    pub bucket_size: u8,
    pub fingerprint_bits: u8,
    pub encoding: u8,
    pub fold: u8,
    pub max_fold: u8,
    pub min_fold: u8,
    pub count_bytes: u8,
    pub reserved: u8,
    pub seed: LittleEndian<8>,
    pub capacity: LittleEndian<8>,
    pub max_capacity: LittleEndian<8>,
    pub load_factor: LittleEndian<8>,
    pub used_slot_count: LittleEndian<8>,
    pub user_data: LittleEndian<8>,
    pub table_bytes: LittleEndian<8>,
    pub table_checksum: LittleEndian<8>,
    pub total_bytes: LittleEndian<8>,
    pub header_bytes: LittleEndian<4>,
    pub split_index: LittleEndian<4>,
    pub required_flags: LittleEndian<4>,
    pub optional_flags: LittleEndian<4>,
    /// It covers the header from the end of this block.
    pub extension_checksum: LittleEndian<8>,
    pub checksum: LittleEndian<8>,
}

/// The fields of the required flags. They are 0 unless their flag is set.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct ExtensionBlock {
    pub counter_count: LittleEndian<8>,
    pub copy_count: LittleEndian<8>,
    pub counter_checksum: LittleEndian<8>,
    pub ttl_ms: LittleEndian<8>,
    pub time_ms: LittleEndian<8>,
    pub sweep_tick: LittleEndian<8>,
    pub start_time_ms: LittleEndian<8>,
    pub hash_key: [u8; 16],
}

/// The fields of the optional flags, including those of later releases.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct HintBlock {
    pub key_format: u8,
    pub normalization: u8,
    pub padding: [u8; 6],
    pub clock_lag_ms: LittleEndian<8>,
    pub reserved: [u8; 40],
}

impl BaseBlock {
    /// Validates the magic number, the version, the checksum and the flags at the start of `input`.
    pub fn read(input: &[u8]) -> Result<Self, Error> {
        (!input.is_empty()).ok_or(Corruption::Empty)?;
        MAGIC.starts_with(&input[..input.len().min(MAGIC.len())]).ok_or(Corruption::Foreign)?;
        // A later version may change the layout of everything that follows.
        if let Some(&bytes) = input.get(8..12).and_then(<[u8]>::as_array) {
            let version = u32::from_le_bytes(bytes);
            (1..=VERSION).contains(&version).ok_or(Error::UnsupportedVersion(version))?;
        }
        let bytes: &[u8; BASE_SIZE] =
            input.first_chunk().ok_or(Corruption::Truncated { needed: BASE_SIZE as u64 })?;
        let base: Self = bytemuck::cast(*bytes);
        (base.compute_checksum() == base.checksum).ok_or(Corruption::HeaderChecksum)?;
        if base.version.get() == VERSION {
            if let Some(bit) = (base.required_flags.get() & !required::ALL).lowest_one() {
                return Err(Error::UnsupportedFlag(bit));
            }
            let size = base.get_header_size();
            ((HEADER_SIZE..=MAX_HEADER_SIZE).contains(&size) && size.is_multiple_of(8)).ok_or(
                Corruption::Field("the header length is not a multiple of 8 from 256 to 4096"),
            )?;
        }
        Ok(base)
    }

    pub fn get_header_size(&self) -> usize {
        if self.version.get() == VERSION { self.header_bytes.get() as usize } else { BASE_SIZE }
    }

    fn compute_checksum(&self) -> LittleEndian<8> {
        xxh3_64(&bytemuck::bytes_of(self)[..BASE_SIZE - 8]).into()
    }
}

impl RawHeader {
    /// Validates the rest of a version 3 header, whose first block is `base`.
    pub fn read(base: &BaseBlock, input: &[u8]) -> Result<Self, Corruption> {
        let size = base.get_header_size();
        let bytes = input.get(..size).ok_or(Corruption::Truncated { needed: size as u64 })?;
        (xxh3_64(&bytes[BASE_SIZE..]) == base.extension_checksum.get())
            .ok_or(Corruption::HeaderChecksum)?;
        Ok(bytemuck::pod_read_unaligned(&bytes[..HEADER_SIZE]))
    }

    pub fn into_bytes(mut self) -> [u8; HEADER_SIZE] {
        self.base.extension_checksum = xxh3_64(&bytemuck::bytes_of(&self)[BASE_SIZE..]).into();
        self.base.checksum = self.base.compute_checksum();
        bytemuck::cast(self)
    }
}
