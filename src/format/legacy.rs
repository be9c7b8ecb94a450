//! The conversion of version 1 and 2 headers. Their tables and counter sections need none.

use bytemuck::Zeroable;

use super::layout::{BASE_SIZE, BaseBlock, LittleEndian, RawHeader, optional, required};
use crate::error::Corruption;

/// Returns the version 3 form of a header, without its total size and its checksums.
pub fn convert_header(old: &BaseBlock) -> Result<RawHeader, Corruption> {
    // Byte 21 names an extension, which gives the four words from byte 88 their meaning.
    let [.., first, second, third, unused, _]: [LittleEndian<8>; BASE_SIZE / 8] =
        bytemuck::cast(*old);
    let mut raw = RawHeader::zeroed();
    let fields = &mut raw.extension;
    let required_flags = match (old.version.get(), old.min_fold, unused.get()) {
        (1, 0, 0) if [first, second, third].map(LittleEndian::<8>::get) == [0; 3] => 0,
        (2, 1, 0) => {
            (fields.counter_count, fields.copy_count, fields.counter_checksum) =
                (first, second, third);
            required::COUNTERS
        }
        (2, 2, 0) => {
            (fields.ttl_ms, fields.time_ms, fields.sweep_tick) = (first, second, third);
            required::EXPIRY
        }
        _ => return Err(Corruption::Field("the extension is invalid for this version")),
    };
    // The format of existing keys is recorded as unknown, so that no later add decides it.
    let optional_flags = if old.used_slot_count.get() > 0 { optional::KEY_FORMAT } else { 0 };
    raw.base = BaseBlock {
        min_fold: 0,
        header_bytes: (BASE_SIZE as u32).into(),
        split_index: 0.into(),
        required_flags: required_flags.into(),
        optional_flags: optional_flags.into(),
        ..*old
    };
    Ok(raw)
}
