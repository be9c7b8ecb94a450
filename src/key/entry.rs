//! The entry, which is all that a filter keeps of a key.

/// A fingerprint, and either one of the key's two buckets in the
/// full-size table. The other bucket can be computed from these, at any table size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub virtual_bucket: u32,
    /// Never zero, because zero marks an empty slot. In an expiring filter, the bits above it hold
    /// the entry's stamp.
    pub fingerprint: u32,
}

impl Entry {
    /// The entry must not have a stamp yet.
    #[inline(always)]
    pub fn with_stamp(self, stamp: u32, fingerprint_bits: u32) -> Self {
        Self { fingerprint: stamp << fingerprint_bits | self.fingerprint, ..self }
    }

    #[inline(always)]
    pub fn without_stamp(self, fingerprint_bits: u32) -> Self {
        Self { fingerprint: self.fingerprint % (1 << fingerprint_bits), ..self }
    }

    #[inline(always)]
    pub fn get_stamp(self, fingerprint_bits: u32) -> u32 {
        self.fingerprint >> fingerprint_bits
    }
}
