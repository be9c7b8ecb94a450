//! A reader written from `docs/format.md`. It shares no code with the library, not even the hash.

use twox_hash::XxHash3_64;

use crate::siphash::compute_siphash13;

const COUNTERS: u64 = 1;
const EXPIRY: u64 = 2;
const KEYED_HASH: u64 = 4;

pub struct Reader<'a> {
    /// The header, in the layout of version 3.
    header: Vec<u8>,
    pub table: &'a [u8],
    /// The id and the count of each counter.
    counters: Vec<(u64, u64)>,
}

fn read_integer(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// Returns the header in the layout of version 3, and the bytes after it.
fn split_header(file: &[u8]) -> (Vec<u8>, &[u8]) {
    assert_eq!(file[..8], [0x89, 0x43, 0x55, 0x43, 0x4B, 0x4F, 0x4F, 0x0A]);
    assert_eq!(read_integer(&file[120..128]), XxHash3_64::oneshot(&file[..120]));
    let (required_flags, extension_offset) = match (read_integer(&file[8..12]), file[21]) {
        (1, 0) => (0, 128),
        (2, 1) => (COUNTERS, 128),
        (2, 2) => (EXPIRY, 152),
        (3, _) => {
            let (header, body) = file.split_at(read_integer(&file[96..100]) as usize);
            assert_eq!(read_integer(&header[112..120]), XxHash3_64::oneshot(&header[128..]));
            assert_eq!(read_integer(&header[88..96]), file.len() as u64);
            return (header.to_vec(), body);
        }
        unknown => panic!("unknown version and extension: {unknown:?}"),
    };
    let mut header = file[..88].to_vec();
    header.resize(256, 0);
    (header[21], header[104]) = (0, required_flags as u8);
    header[extension_offset..][..24].copy_from_slice(&file[88..112]);
    (header, &file[128..])
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let (header, body) = split_header(file);
        let (table, counter_section) = body.split_at(read_integer(&header[72..80]) as usize);
        let mut reader = Self { header, table, counters: Vec::new() };
        assert!(reader.read_field(104, 4) < 32, "unknown required flag");
        assert_eq!(reader.has_flag(EXPIRY), reader.read_field(152, 8) > 0);
        match reader.has_flag(COUNTERS) {
            true => reader.counters = reader.read_counters(counter_section),
            false => assert!(counter_section.is_empty()),
        }
        assert_eq!(reader.read_field(80, 8), XxHash3_64::oneshot(table));
        let bucket_count = reader.get_bucket_count();
        assert_eq!(table.len() as u64, 8 * (reader.get_bucket(bucket_count).0.div_ceil(64) + 2));
        let tags = (0..bucket_count).flat_map(|bucket| reader.read_tags(bucket));
        assert_eq!(tags.filter(|&tag| tag != 0).count() as u64, reader.read_field(56, 8));
        reader
    }

    fn has_flag(&self, required_flag: u64) -> bool {
        self.read_field(104, 4) & required_flag != 0
    }

    pub fn read_field(&self, offset: usize, size: usize) -> u64 {
        read_integer(&self.header[offset..offset + size])
    }

    fn read_counters(&self, section: &[u8]) -> Vec<(u64, u64)> {
        let largest_id = ((self.read_field(12, 4) / 2) << self.read_field(17, 1)) - 1;
        let (id_size, count_size) =
            (largest_id.bit_width().div_ceil(8) as usize, self.read_field(22, 1) as usize);
        let (records, padding) =
            section.split_at(self.read_field(128, 8) as usize * (id_size + count_size));
        assert_eq!(section.len(), 8 * (records.len().div_ceil(8) + 1));
        assert!(padding.iter().all(|&byte| byte == 0));
        assert_eq!(self.read_field(144, 8), XxHash3_64::oneshot(section));

        let read_record =
            |record: &[u8]| (read_integer(&record[..id_size]), read_integer(&record[id_size..]));
        let counters: Vec<_> = records.chunks(id_size + count_size).map(read_record).collect();
        assert!(counters.is_sorted_by(|a, b| a.0 < b.0));
        assert_eq!(counters.iter().map(|&(_, count)| count).sum::<u64>(), self.read_field(136, 8));
        counters
    }

    /// Returns a key's fingerprint and its two virtual buckets.
    fn locate(&self, key: &[u8]) -> (u64, [u64; 2]) {
        let (m, f) = (self.read_field(12, 4), self.read_field(17, 1));
        let h = match self.has_flag(KEYED_HASH) {
            true => compute_siphash13(self.header[184..200].try_into().unwrap(), key),
            false => XxHash3_64::oneshot_with_seed(self.read_field(24, 8), key),
        };
        let fingerprint = (((h % (1 << 32)) * ((1 << f) - 1)) >> 32) + 1;
        let v1 = ((u128::from(h) * u128::from(m)) >> 64) as u64;
        let x = fingerprint * 0x9E37_79B1 % (1 << 32);
        let y = (x ^ (x >> 15)) * 0x85EB_CA6B % (1 << 32);
        let offset = ((y * m) >> 32) | 1;
        let v2 = (offset + m - v1) % m;
        (fingerprint, [v1, v2])
    }

    pub fn get_entry_id(&self, key: &[u8]) -> u64 {
        let (fingerprint, [v1, v2]) = self.locate(key);
        (if v1 % 2 == 0 { v1 } else { v2 }) / 2 * (1 << self.read_field(17, 1)) + fingerprint
    }

    /// Returns the slots of virtual bucket `v` that hold `fingerprint`, each shifted down to its stamp.
    fn find_stamps(&self, fingerprint: u64, v: u64) -> impl Iterator<Item = u64> {
        let (t, split_index) = self.get_table_size();
        let (fold, bucket) = match v >> t < split_index {
            true => (t - 1, v >> (t - 1)),
            false => (t, (v >> t) + split_index),
        };
        let expected_tag = u128::from(fingerprint * (1 << fold) + v % (1 << fold));
        let tag_range = 1 << (self.read_field(17, 1) + fold);
        let slots = self.read_tags(bucket).into_iter().map(u128::from);
        slots
            .filter(move |slot| slot % tag_range == expected_tag)
            .map(move |slot| (slot / tag_range) as u64)
    }

    pub fn count(&self, key: &[u8]) -> usize {
        let ((fingerprint, buckets), id) = (self.locate(key), self.get_entry_id(key));
        let counter = self.counters.binary_search_by_key(&id, |counter| counter.0);
        buckets.into_iter().flat_map(|v| self.find_stamps(fingerprint, v)).count()
            + counter.map_or(0, |index| self.counters[index].1 as usize)
    }

    /// Returns the first time at which a key of an expiring filter is no longer found.
    pub fn find_deadline_ms(&self, key: &[u8]) -> Option<u64> {
        let (fingerprint, buckets) = self.locate(key);
        let stamp = buckets.into_iter().flat_map(|v| self.find_stamps(fingerprint, v)).next()?;
        let last_tick = (self.read_field(168, 8)..).find(|tick| tick % 16 == stamp)?;
        Some((last_tick + 1) * self.read_field(152, 8).div_ceil(15))
    }

    /// Returns the fold and the split index.
    pub fn get_table_size(&self) -> (u64, u64) {
        (self.read_field(19, 1), self.read_field(100, 4))
    }

    fn get_bucket_count(&self) -> u64 {
        let (t, split_index) = self.get_table_size();
        self.read_field(12, 4).div_ceil(1 << t) + split_index
    }

    pub fn get_slot_width(&self, fold: u64) -> u64 {
        self.read_field(17, 1) + fold + if self.has_flag(EXPIRY) { 4 } else { 0 }
    }

    fn is_semi_sorted(&self, fold: u64) -> bool {
        self.read_field(18, 1) == 1 && self.get_slot_width(fold) <= 32
    }

    fn get_bucket_bits(&self, fold: u64) -> u64 {
        (self.get_slot_width(fold) - u64::from(self.is_semi_sorted(fold))) * self.read_field(16, 1)
    }

    /// Returns the first bit of a bucket, and its fold.
    fn get_bucket(&self, bucket: u64) -> (u64, u64) {
        let (t, split_index) = self.get_table_size();
        let split_count = bucket.min(2 * split_index);
        let start = split_count * self.get_bucket_bits(t.saturating_sub(1))
            + (bucket - split_count) * self.get_bucket_bits(t);
        (start, if bucket < 2 * split_index { t - 1 } else { t })
    }

    fn read_bits(&self, start: u64, len: u64) -> u64 {
        let bytes = self.table[(start / 8) as usize..].first_chunk().unwrap();
        ((u128::from_le_bytes(*bytes) >> (start % 8)) % (1 << len)) as u64
    }

    fn read_tags(&self, bucket: u64) -> Vec<u64> {
        let (start, fold) = self.get_bucket(bucket);
        let w = self.get_slot_width(fold);
        if !self.is_semi_sorted(fold) {
            return (0..self.read_field(16, 1)).map(|j| self.read_bits(start + j * w, w)).collect();
        }
        let mut code =
            (0..3).fold(0, |code, j| code * 16 + self.read_bits(start + j * w + w - 4, 4));
        let decode_tag = |j: u64| {
            let compute_term = |prefix: u64| compute_binomial(prefix + 3 - j, 4 - j);
            let prefix = (0..16).rfind(|&prefix| compute_term(prefix) <= code).unwrap();
            code -= compute_term(prefix);
            prefix << (w - 4) | self.read_bits(start + j * w, w - 4)
        };
        (0..4).map(decode_tag).collect()
    }
}

fn compute_binomial(n: u64, k: u64) -> u64 {
    (0..k).fold(1, |product, i| product * n.saturating_sub(i) / (i + 1))
}
