//! The 128 bytes that precede a serialized table.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use super::checksum::get_checksums;
use super::counters::CounterSection;
use crate::access::{Checksums, Metadata, Snapshot};
use crate::error::{Corruption, Error};
use crate::geometry::{BucketClass, FilterParameters, MAX_TIME_MS, MIN_FINGERPRINT_BITS};
use crate::key::HashFunction;
use crate::overflow::CounterSummary;

pub const HEADER_SIZE: usize = size_of::<RawHeader>();
/// The first byte is not ASCII and the last is a line feed, so a transfer in text mode is detected.
const MAGIC: [u8; 8] = *b"\x89CUCKOO\n";
/// A filter without an extension is written as version 1, which every release reads.
const VERSIONS: [u32; 2] = [1, 2];
/// The values of the `extension` field.
const NO_EXTENSION: u8 = 0;
const COUNTER_EXTENSION: u8 = 1;
const EXPIRY_EXTENSION: u8 = 2;

/// The layout of the header. Multi-byte fields are little-endian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawHeader {
    magic: [u8; 8],
    version: [u8; 4],
    virtual_bucket_count: [u8; 4],
    bucket_size: u8,
    fingerprint_bits: u8,
    encoding: u8,
    fold: u8,
    max_fold: u8,
    extension: u8,
    count_bytes: u8,
    reserved_byte: u8,
    seed: [u8; 8],
    capacity: [u8; 8],
    max_capacity: [u8; 8],
    load_factor: [u8; 8],
    used_slot_count: [u8; 8],
    user_data: [u8; 8],
    table_bytes: [u8; 8],
    table_checksum: [u8; 8],
    /// Their meaning depends on `extension`.
    extension_words: [[u8; 8]; 4],
    header_checksum: [u8; 8],
}

impl RawHeader {
    fn compute_checksum(&self) -> [u8; 8] {
        xxh3_64(&bytemuck::bytes_of(self)[..HEADER_SIZE - 8]).to_le_bytes()
    }
}

pub struct Header {
    pub parameters: FilterParameters,
    pub fold: u32,
    pub metadata: Metadata,
    /// The time at which an expiring filter was saved, or else 0.
    pub time_ms: u64,
    pub counter_summary: CounterSummary,
    pub checksums: Checksums,
}

impl Header {
    pub fn from_snapshot(
        parameters: &FilterParameters,
        snapshot: &Snapshot<'_>,
        time_ms: u64,
    ) -> Self {
        let fold = snapshot.table.geometry.get_fold();
        // Only a filter that was loaded with a forged count can appear to use more slots than it has.
        let used_slot_count =
            snapshot.metadata.used_slot_count.min(parameters.get_slot_count(fold));
        Self {
            parameters: *parameters,
            fold,
            metadata: Metadata { used_slot_count, ..snapshot.metadata },
            time_ms: parameters.clamp_time_ms(time_ms, snapshot.metadata.sweep_tick),
            counter_summary: snapshot.counters.summarize(),
            checksums: get_checksums(parameters, snapshot),
        }
    }

    pub fn get_table_bytes(&self) -> u64 {
        self.parameters.get_table_bytes(self.fold)
    }

    pub fn get_counter_section(&self) -> CounterSection {
        CounterSection::new(&self.parameters, self.counter_summary)
    }

    /// Returns the size of the whole serialized filter.
    pub fn get_total_bytes(&self) -> u64 {
        HEADER_SIZE as u64 + self.get_table_bytes() + self.get_counter_section().get_bytes()
    }

    pub fn create_truncation_error(&self) -> Corruption {
        Corruption::Truncated { needed: self.get_total_bytes() }
    }

    /// Checks that a file of `file_size` bytes holds this filter and nothing else.
    pub fn check_file_size(&self, file_size: u64) -> Result<(), Corruption> {
        match file_size.cmp(&self.get_total_bytes()) {
            Ordering::Less => Err(self.create_truncation_error()),
            Ordering::Equal => Ok(()),
            Ordering::Greater => Err(Corruption::TrailingBytes { end: self.get_total_bytes() }),
        }
    }

    /// Decodes the header at the start of `buffer`, and returns it with the rest of its filter.
    pub fn split_buffer(buffer: &[u8]) -> Result<(Self, &[u8]), Error> {
        let header = Self::decode(buffer)?;
        let end = header.get_total_bytes().try_into().unwrap_or(usize::MAX);
        let body = buffer.get(HEADER_SIZE..end).ok_or(header.create_truncation_error())?;
        Ok((header, body))
    }

    pub fn encode(&self) -> [u8; HEADER_SIZE] {
        let parameters = &self.parameters;
        let CounterSummary { counter_count, copy_count, count_bytes } = self.counter_summary;
        let (extension, extension_words) = match counter_count {
            _ if parameters.is_expiring() => {
                (EXPIRY_EXTENSION, [parameters.ttl_ms, self.time_ms, self.metadata.sweep_tick, 0])
            }
            0 => (NO_EXTENSION, [0; 4]),
            _ => (COUNTER_EXTENSION, [counter_count, copy_count, self.checksums.counters, 0]),
        };
        let mut raw = RawHeader {
            magic: MAGIC,
            version: VERSIONS[usize::from(extension != NO_EXTENSION)].to_le_bytes(),
            virtual_bucket_count: parameters.virtual_bucket_count.to_le_bytes(),
            bucket_size: parameters.bucket_size as u8,
            fingerprint_bits: parameters.fingerprint_bits as u8,
            encoding: parameters.semi_sorted.into(),
            fold: self.fold as u8,
            max_fold: parameters.max_fold as u8,
            seed: parameters.hash_function.get_seed().to_le_bytes(),
            capacity: parameters.capacity.to_le_bytes(),
            max_capacity: parameters.max_capacity.to_le_bytes(),
            load_factor: parameters.load_factor.to_le_bytes(),
            used_slot_count: self.metadata.used_slot_count.to_le_bytes(),
            user_data: self.metadata.user_data.to_le_bytes(),
            table_bytes: self.get_table_bytes().to_le_bytes(),
            table_checksum: self.checksums.table.to_le_bytes(),
            extension,
            count_bytes: count_bytes as u8,
            extension_words: extension_words.map(u64::to_le_bytes),
            ..RawHeader::zeroed()
        };
        raw.header_checksum = raw.compute_checksum();
        bytemuck::cast(raw)
    }

    /// Decodes and validates the header at the start of `input`.
    pub fn decode(input: &[u8]) -> Result<Self, Error> {
        if input.is_empty() {
            return Err(Corruption::Empty.into());
        }
        if !MAGIC.starts_with(&input[..input.len().min(MAGIC.len())]) {
            return Err(Corruption::Foreign.into());
        }
        // A later version may change the layout of everything that follows.
        match input.get(8..12).and_then(<[u8]>::as_array).map(|&bytes| u32::from_le_bytes(bytes)) {
            Some(version) if !VERSIONS.contains(&version) => {
                return Err(Error::UnsupportedVersion(version));
            }
            _ => {}
        }
        let bytes: &[u8; HEADER_SIZE] =
            input.first_chunk().ok_or(Corruption::Truncated { needed: HEADER_SIZE as u64 })?;
        let raw: RawHeader = bytemuck::cast(*bytes);
        if raw.compute_checksum() != raw.header_checksum {
            return Err(Corruption::HeaderChecksum.into());
        }
        let get_words = |extension: u8| match raw.extension == extension {
            true => raw.extension_words.map(u64::from_le_bytes),
            false => [0; 4],
        };
        let [counter_count, copy_count, counter_checksum, _] = get_words(COUNTER_EXTENSION);
        let [ttl_ms, time_ms, sweep_tick, _] = get_words(EXPIRY_EXTENSION);
        let header = Self {
            parameters: FilterParameters {
                virtual_bucket_count: u32::from_le_bytes(raw.virtual_bucket_count),
                bucket_size: raw.bucket_size.into(),
                fingerprint_bits: raw.fingerprint_bits.into(),
                semi_sorted: raw.encoding == 1,
                max_fold: raw.max_fold.into(),
                hash_function: HashFunction::Xxh3 { seed: u64::from_le_bytes(raw.seed) },
                ttl_ms,
                capacity: u64::from_le_bytes(raw.capacity),
                max_capacity: u64::from_le_bytes(raw.max_capacity),
                load_factor: f64::from_le_bytes(raw.load_factor),
            },
            fold: raw.fold.into(),
            metadata: Metadata {
                used_slot_count: u64::from_le_bytes(raw.used_slot_count),
                user_data: u64::from_le_bytes(raw.user_data),
                sweep_tick,
            },
            time_ms,
            counter_summary: CounterSummary {
                counter_count,
                copy_count,
                count_bytes: raw.count_bytes.into(),
            },
            checksums: Checksums {
                table: u64::from_le_bytes(raw.table_checksum),
                counters: counter_checksum,
            },
        };
        header.validate_fields()?;
        require(
            header.get_table_bytes() == u64::from_le_bytes(raw.table_bytes),
            "the table size does not match the dimensions",
        )?;
        require(
            header.encode() == *bytes,
            "the encoding, the extension or a reserved byte is invalid for this version",
        )?;
        Ok(header)
    }

    /// A checksum does not prevent forgery, so every field must be in the range that the code expects.
    fn validate_fields(&self) -> Result<(), Corruption> {
        let FilterParameters {
            capacity,
            max_capacity,
            load_factor,
            virtual_bucket_count,
            fingerprint_bits,
            bucket_size,
            max_fold,
            ..
        } = self.parameters;
        let class = BucketClass::new(bucket_size)
            .map_err(|_| Corruption::Field("bucket_size is not 2, 4 or 8"))?;
        require(fingerprint_bits >= MIN_FINGERPRINT_BITS, "fingerprint_bits is less than 4")?;
        require(
            self.parameters.get_slot_bits(max_fold) <= class.max_slot_bits,
            "fingerprint_bits + max_fold, plus 4 with a TTL, exceeds 32, or 16 with bucket_size 8",
        )?;
        require(
            !self.parameters.is_expiring()
                || self.metadata.sweep_tick <= self.parameters.get_tick(self.time_ms),
            "the sweep tick is later than time_ms",
        )?;
        require(self.time_ms <= MAX_TIME_MS, "time_ms exceeds 2^63 - 1")?;
        require(
            !self.parameters.semi_sorted || bucket_size == 4,
            "semi-sorted buckets need bucket_size 4",
        )?;
        require(
            virtual_bucket_count > 0 && virtual_bucket_count.is_multiple_of(2),
            "the bucket count is 0 or odd",
        )?;
        require(self.fold <= max_fold, "fold exceeds max_fold")?;
        require(self.parameters.hash_function.get_seed() != 0, "seed is 0")?;
        require(
            max_capacity <= self.parameters.get_slot_count(0),
            "max_capacity exceeds the slot count at full size",
        )?;
        require((1..=max_capacity).contains(&capacity), "capacity is 0 or exceeds max_capacity")?;
        require(load_factor > 0.0 && load_factor < 1.0, "load_factor is not between 0 and 1")?;
        let CounterSummary { counter_count, count_bytes, .. } = self.counter_summary;
        require(
            counter_count <= self.parameters.get_slot_count(0),
            "the number of counters exceeds the slot count",
        )?;
        require(
            count_bytes <= 4 && (count_bytes == 0) == (counter_count == 0),
            "the count size is not 1 to 4 bytes with counters, or 0 without",
        )?;
        require(
            self.metadata.used_slot_count <= self.parameters.get_slot_count(self.fold),
            "used_slots exceeds the slot count",
        )
    }
}

fn require(is_valid: bool, violation: &'static str) -> Result<(), Corruption> {
    is_valid.ok_or(Corruption::Field(violation))
}
