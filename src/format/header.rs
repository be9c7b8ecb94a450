//! The meaning of the header that precedes a serialized table.

use std::cmp::Ordering;

use bytemuck::Zeroable;

use super::checksum::get_checksums;
use super::counters::CounterSection;
use super::layout::{
    BaseBlock, ExtensionBlock, HEADER_SIZE, HintBlock, MAGIC, RawHeader, VERSION, optional,
    required,
};
use super::legacy;
use crate::access::{Checksums, Metadata, Snapshot};
use crate::error::{Corruption, Error};
use crate::geometry::{
    BucketClass, FilterParameters, MAX_FINGERPRINT_BITS, MAX_TIME_MS, MIN_FINGERPRINT_BITS,
    SPLIT_ALIGNMENT, TableSize,
};
use crate::key::HashFunction;
use crate::options::Clock;
use crate::overflow::CounterSummary;
use crate::usage::{KeyFormat, Normalization, Usage};

pub struct Header {
    /// The size of the header itself, which depends on the release that wrote it.
    pub size: usize,
    pub parameters: FilterParameters,
    pub table_size: TableSize,
    pub metadata: Metadata,
    pub usage: Usage,
    pub counter_summary: CounterSummary,
    pub checksums: Checksums,
}

impl Header {
    pub fn from_snapshot(
        parameters: &FilterParameters,
        snapshot: &Snapshot<'_>,
        usage: Usage,
    ) -> Self {
        let table_size = snapshot.table.get_size();
        // Only a filter that was loaded with a forged count can appear to use more slots than it has.
        let used_slot_count =
            snapshot.metadata.used_slot_count.min(parameters.get_slot_count(table_size));
        let time_ms = parameters.clamp_time_ms(usage.time_ms, snapshot.metadata.sweep_tick);
        Self {
            size: HEADER_SIZE,
            parameters: *parameters,
            table_size,
            metadata: Metadata { used_slot_count, ..snapshot.metadata },
            usage: Usage { time_ms, ..usage },
            counter_summary: snapshot.counters.summarize(),
            checksums: get_checksums(parameters, snapshot),
        }
    }

    pub fn get_table_bytes(&self) -> u64 {
        self.parameters.get_table_bytes(self.table_size)
    }

    pub fn get_counter_section(&self) -> CounterSection {
        CounterSection::new(&self.parameters, self.counter_summary)
    }

    /// Returns the size of the whole serialized filter.
    pub fn get_total_bytes(&self) -> u64 {
        self.size as u64 + self.get_table_bytes() + self.get_counter_section().get_bytes()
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
        let body = buffer.get(header.size..end).ok_or(header.create_truncation_error())?;
        Ok((header, body))
    }

    pub fn encode(&self) -> [u8; HEADER_SIZE] {
        self.to_raw().into_bytes()
    }

    fn to_raw(&self) -> RawHeader {
        let Self { parameters, usage, .. } = self;
        let CounterSummary { counter_count, copy_count, count_bytes } = self.counter_summary;
        let (has_counters, has_ttl) = (counter_count > 0, parameters.is_expiring());
        let hash_key = parameters.hash_function.get_key();
        let required_flags = combine_flags([
            (required::COUNTERS, has_counters),
            (required::EXPIRY, has_ttl),
            (required::KEYED_HASH, hash_key.is_some()),
            (required::MANUAL_CLOCK, has_ttl && usage.clock == Clock::Manual),
            (required::REMOVAL_UNSAFE, usage.is_removal_unsafe),
        ]);
        let optional_flags = combine_flags([
            (optional::ALLOW_UNSAFE_REMOVAL, usage.allows_unsafe_removal),
            (optional::KEY_FORMAT, usage.key_format.is_some()),
            (optional::NORMALIZATION, usage.normalization.is_some()),
            (optional::CLOCK_LAG, usage.clock_lag_ms > 0),
        ]);
        let write_if = |is_present: bool, value: u64| if is_present { value } else { 0 }.into();
        RawHeader {
            base: BaseBlock {
                magic: MAGIC,
                version: VERSION.into(),
                virtual_bucket_count: parameters.virtual_bucket_count.into(),
                bucket_size: parameters.bucket_size as u8,
                fingerprint_bits: parameters.fingerprint_bits as u8,
                encoding: parameters.semi_sorted.into(),
                fold: self.table_size.fold as u8,
                split_index: self.table_size.split_index.into(),
                min_fold: parameters.min_fold as u8,
                max_fold: parameters.max_fold as u8,
                count_bytes: count_bytes as u8,
                seed: parameters.hash_function.get_seed().into(),
                capacity: parameters.capacity.into(),
                max_capacity: parameters.max_capacity.into(),
                load_factor: parameters.load_factor.to_bits().into(),
                used_slot_count: self.metadata.used_slot_count.into(),
                user_data: self.metadata.user_data.into(),
                table_bytes: self.get_table_bytes().into(),
                table_checksum: self.checksums.table.into(),
                total_bytes: self.get_total_bytes().into(),
                header_bytes: (self.size as u32).into(),
                required_flags: required_flags.into(),
                optional_flags: optional_flags.into(),
                ..BaseBlock::zeroed()
            },
            extension: ExtensionBlock {
                counter_count: counter_count.into(),
                copy_count: write_if(has_counters, copy_count),
                counter_checksum: write_if(has_counters, self.checksums.counters),
                ttl_ms: parameters.ttl_ms.into(),
                time_ms: write_if(has_ttl, usage.time_ms),
                sweep_tick: write_if(has_ttl, self.metadata.sweep_tick),
                start_time_ms: write_if(has_ttl, usage.start_time_ms),
                hash_key: hash_key.unwrap_or_default(),
            },
            hints: HintBlock {
                key_format: usage.key_format.unwrap_or_default() as u8,
                normalization: usage.normalization.map_or(0, Normalization::to_bits),
                clock_lag_ms: usage.clock_lag_ms.into(),
                ..HintBlock::zeroed()
            },
        }
    }

    fn from_raw(RawHeader { base, extension, hints }: &RawHeader) -> Self {
        let is_required = |flag: u32| base.required_flags.get() & flag != 0;
        let has_option = |flag: u32| base.optional_flags.get() & flag != 0;
        Self {
            size: base.header_bytes.get() as usize,
            parameters: FilterParameters {
                virtual_bucket_count: base.virtual_bucket_count.get(),
                bucket_size: base.bucket_size.into(),
                fingerprint_bits: base.fingerprint_bits.into(),
                semi_sorted: base.encoding == 1,
                max_fold: base.max_fold.into(),
                min_fold: base.min_fold.into(),
                hash_function: match is_required(required::KEYED_HASH) {
                    true => HashFunction::SipHash13 { key: extension.hash_key },
                    false => HashFunction::Xxh3 { seed: base.seed.get() },
                },
                ttl_ms: extension.ttl_ms.get(),
                capacity: base.capacity.get(),
                max_capacity: base.max_capacity.get(),
                load_factor: f64::from_bits(base.load_factor.get()),
            },
            table_size: TableSize { fold: base.fold.into(), split_index: base.split_index.get() },
            metadata: Metadata {
                used_slot_count: base.used_slot_count.get(),
                user_data: base.user_data.get(),
                sweep_tick: extension.sweep_tick.get(),
            },
            usage: Usage {
                clock: if is_required(required::MANUAL_CLOCK) {
                    Clock::Manual
                } else {
                    Clock::System
                },
                start_time_ms: extension.start_time_ms.get(),
                time_ms: extension.time_ms.get(),
                clock_lag_ms: if has_option(optional::CLOCK_LAG) {
                    hints.clock_lag_ms.get()
                } else {
                    0
                },
                key_format: has_option(optional::KEY_FORMAT)
                    .then(|| KeyFormat::from_code(hints.key_format.into()).unwrap_or_default()),
                normalization: Normalization::from_bits(hints.normalization)
                    .filter(|_| has_option(optional::NORMALIZATION)),
                is_removal_unsafe: is_required(required::REMOVAL_UNSAFE),
                allows_unsafe_removal: has_option(optional::ALLOW_UNSAFE_REMOVAL),
            },
            counter_summary: CounterSummary {
                counter_count: extension.counter_count.get(),
                copy_count: extension.copy_count.get(),
                count_bytes: base.count_bytes.into(),
            },
            checksums: Checksums {
                table: base.table_checksum.get(),
                counters: extension.counter_checksum.get(),
            },
        }
    }

    /// Decodes and validates the header at the start of `input`.
    pub fn decode(input: &[u8]) -> Result<Self, Error> {
        let base = BaseBlock::read(input)?;
        let is_legacy = base.version.get() < VERSION;
        let raw =
            if is_legacy { legacy::convert_header(&base) } else { RawHeader::read(&base, input) }?;
        let header = Self::from_raw(&raw);
        header.validate_fields()?;
        let expected = header.to_raw();
        require(
            expected.base.table_bytes == base.table_bytes,
            "the table size does not match the dimensions",
        )?;
        require(
            is_legacy || expected.base.total_bytes == base.total_bytes,
            "the total size does not match the sizes of the sections",
        )?;
        // Every field but these must be exactly as this release would write it.
        let BaseBlock {
            version, total_bytes, optional_flags, extension_checksum, checksum, ..
        } = raw.base;
        let expected_base = BaseBlock {
            version,
            total_bytes,
            optional_flags,
            extension_checksum,
            checksum,
            ..expected.base
        };
        require(
            (expected_base, expected.extension) == (raw.base, raw.extension),
            "the encoding, a reserved byte, or a field that does not match its flag is invalid",
        )?;
        Ok(header)
    }

    /// Returns the size of the filter whose first 128 bytes or more are `start`.
    pub fn decode_total_bytes(start: &[u8]) -> Result<u64, Error> {
        match BaseBlock::read(start)? {
            base if start.len() < base.get_header_size() => Ok(base.total_bytes.get()),
            _ => Ok(Self::decode(start)?.get_total_bytes()),
        }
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
            min_fold,
            ..
        } = self.parameters;
        BucketClass::new(bucket_size)
            .map_err(|_| Corruption::Field("bucket_size is not 2, 4 or 8"))?;
        require(fingerprint_bits >= MIN_FINGERPRINT_BITS, "fingerprint_bits is less than 4")?;
        require(
            self.parameters.get_slot_bits(0) <= MAX_FINGERPRINT_BITS,
            "fingerprint_bits, plus 4 with a TTL, exceeds 32",
        )?;
        require(
            !self.parameters.is_expiring()
                || self.metadata.sweep_tick <= self.parameters.get_tick(self.usage.time_ms),
            "the sweep tick is later than time_ms",
        )?;
        require(
            self.usage.time_ms.max(self.usage.start_time_ms) <= MAX_TIME_MS,
            "time_ms exceeds 2^63 - 1",
        )?;
        require(
            !self.parameters.semi_sorted || bucket_size == 4,
            "semi-sorted buckets need bucket_size 4",
        )?;
        require(
            virtual_bucket_count > 0 && virtual_bucket_count.is_multiple_of(2),
            "the bucket count is 0 or odd",
        )?;
        let TableSize { fold, split_index } = self.table_size;
        require(max_fold < u32::BITS, "max_fold exceeds 31")?;
        require(fold <= max_fold, "fold exceeds max_fold")?;
        require(fold >= min_fold, "fold is less than min_fold")?;
        let unsplit_count = self.parameters.get_bucket_count(TableSize::unsplit(fold));
        require(
            split_index.is_multiple_of(SPLIT_ALIGNMENT) && split_index < unsplit_count,
            "the split index is not a multiple of 32 below the bucket count",
        )?;
        require(split_index == 0 || fold > min_fold, "the split index is not 0 at the final fold")?;
        require(self.parameters.hash_function != HashFunction::Xxh3 { seed: 0 }, "seed is 0")?;
        require(
            max_capacity <= self.parameters.get_slot_count(self.parameters.get_final_size()),
            "max_capacity exceeds the slot count at full size",
        )?;
        require((1..=max_capacity).contains(&capacity), "capacity is 0 or exceeds max_capacity")?;
        // An empty copy is sized for the capacity, so the table in the input must justify it.
        require(
            capacity <= self.parameters.get_slot_count(self.table_size),
            "capacity exceeds the slot count",
        )?;
        require(load_factor > 0.0 && load_factor < 1.0, "load_factor is not between 0 and 1")?;
        let CounterSummary { counter_count, count_bytes, .. } = self.counter_summary;
        require(
            counter_count <= self.parameters.get_slot_count(self.parameters.get_final_size()),
            "the number of counters exceeds the slot count",
        )?;
        require(
            counter_count == 0 || !self.parameters.is_expiring(),
            "an expiring filter has counters",
        )?;
        require(
            count_bytes <= 4 && (count_bytes == 0) == (counter_count == 0),
            "the count size is not 1 to 4 bytes with counters, or 0 without",
        )?;
        require(
            self.metadata.used_slot_count <= self.parameters.get_slot_count(self.table_size),
            "used_slots exceeds the slot count",
        )
    }
}

fn require(is_valid: bool, violation: &'static str) -> Result<(), Corruption> {
    is_valid.ok_or(Corruption::Field(violation))
}

fn combine_flags<const N: usize>(flags: [(u32, bool); N]) -> u32 {
    flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).sum()
}
