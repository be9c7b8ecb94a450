//! A reader written from `docs/format.md`. It shares no code with the library, not even the hash.

use twox_hash::XxHash3_64;

pub struct Reader<'a> {
    header: &'a [u8],
    table: &'a [u8],
    /// The id and the count of each counter.
    counters: Vec<(u64, u64)>,
}

fn read_integer(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        let (header, body) = file.split_at(128);
        let (table, counter_section) = body.split_at(read_integer(&header[72..80]) as usize);
        let mut reader = Self { header, table, counters: Vec::new() };
        assert_eq!(header[..8], [0x89, 0x43, 0x55, 0x43, 0x4B, 0x4F, 0x4F, 0x0A]);
        match (reader.read_field(8, 4), reader.read_field(21, 1)) {
            (1, 0) => assert!(counter_section.is_empty()),
            (2, 2) => assert!(counter_section.is_empty() && reader.read_field(88, 8) > 0),
            (2, 1) => reader.counters = reader.read_counters(counter_section),
            unknown => panic!("unknown version and extension: {unknown:?}"),
        }
        assert_eq!(reader.read_field(120, 8), XxHash3_64::oneshot(&header[..120]));
        assert_eq!(reader.read_field(80, 8), XxHash3_64::oneshot(table));
        assert_eq!(reader.read_field(72, 8), table.len() as u64);
        assert_eq!(
            reader.read_field(72, 8),
            8 * ((reader.get_bucket_count() * reader.get_bucket_bits()).div_ceil(64) + 2)
        );
        let tags = (0..reader.get_bucket_count()).flat_map(|bucket| reader.read_tags(bucket));
        assert_eq!(tags.filter(|&tag| tag != 0).count() as u64, reader.read_field(56, 8));
        reader
    }

    pub fn read_field(&self, offset: usize, size: usize) -> u64 {
        read_integer(&self.header[offset..offset + size])
    }

    fn read_counters(&self, section: &[u8]) -> Vec<(u64, u64)> {
        let largest_id = ((self.read_field(12, 4) / 2) << self.read_field(17, 1)) - 1;
        let (id_size, count_size) =
            (largest_id.bit_width().div_ceil(8) as usize, self.read_field(22, 1) as usize);
        let (records, padding) =
            section.split_at(self.read_field(88, 8) as usize * (id_size + count_size));
        assert_eq!(section.len(), 8 * (records.len().div_ceil(8) + 1));
        assert!(padding.iter().all(|&byte| byte == 0));
        assert_eq!(self.read_field(104, 8), XxHash3_64::oneshot(section));

        let read_record =
            |record: &[u8]| (read_integer(&record[..id_size]), read_integer(&record[id_size..]));
        let counters: Vec<_> = records.chunks(id_size + count_size).map(read_record).collect();
        assert!(counters.is_sorted_by(|a, b| a.0 < b.0));
        assert_eq!(counters.iter().map(|&(_, count)| count).sum::<u64>(), self.read_field(96, 8));
        counters
    }

    /// Returns a key's fingerprint and its two virtual buckets.
    fn locate(&self, key: &[u8]) -> (u64, [u64; 2]) {
        let (m, f) = (self.read_field(12, 4), self.read_field(17, 1));
        let h = XxHash3_64::oneshot_with_seed(self.read_field(24, 8), key);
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

    pub fn count(&self, key: &[u8]) -> usize {
        let ((fingerprint, [v1, v2]), t) = (self.locate(key), self.read_field(19, 1));
        let count_slots = |v: u64| {
            let expected_tag = fingerprint * (1 << t) + v % (1 << t);
            self.read_tags(v >> t).into_iter().filter(|&tag| tag == expected_tag).count()
        };
        let id = self.get_entry_id(key);
        let counter = self.counters.iter().find(|counter| counter.0 == id);
        count_slots(v1) + count_slots(v2) + counter.map_or(0, |counter| counter.1 as usize)
    }

    /// Returns the first time at which a key of an expiring filter is no longer found.
    pub fn find_deadline_ms(&self, key: &[u8]) -> Option<u64> {
        let ((fingerprint, buckets), t) = (self.locate(key), self.read_field(19, 1));
        let tag_range = 1 << (self.get_slot_width() - 4);
        let slot = buckets.into_iter().find_map(|v| {
            let expected_tag = fingerprint * (1 << t) + v % (1 << t);
            self.read_tags(v >> t).into_iter().find(|slot| slot % tag_range == expected_tag)
        })?;
        let last_tick = (self.read_field(104, 8)..).find(|tick| tick % 16 == slot / tag_range)?;
        Some((last_tick + 1) * self.read_field(88, 8).div_ceil(15))
    }

    fn get_bucket_count(&self) -> u64 {
        self.read_field(12, 4).div_ceil(1 << self.read_field(19, 1))
    }

    fn get_slot_width(&self) -> u64 {
        self.read_field(17, 1)
            + self.read_field(19, 1)
            + if self.read_field(21, 1) == 2 { 4 } else { 0 }
    }

    fn get_bucket_bits(&self) -> u64 {
        (self.get_slot_width() - self.read_field(18, 1)) * self.read_field(16, 1)
    }

    fn read_bits(&self, start: u64, len: u64) -> u64 {
        let read_bit = |i: u64| u64::from(self.table[(i / 8) as usize] >> (i % 8) & 1);
        (0..len).map(|i| read_bit(start + i) << i).sum()
    }

    fn read_tags(&self, bucket: u64) -> Vec<u64> {
        let (start, w) = (bucket * self.get_bucket_bits(), self.get_slot_width());
        if self.read_field(18, 1) == 0 {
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
