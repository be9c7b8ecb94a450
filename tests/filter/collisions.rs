//! Keys whose entries collide under the seed 1.

use twox_hash::XxHash3_64;

/// Inverts the last steps of XXH3 for a key of 8 bytes.
fn unmix_hash(hash: u64) -> u64 {
    // An odd number to the power 2^64 - 1 is its inverse.
    let inverse = (0..64)
        .fold(1u64, |power, _| power.wrapping_mul(power).wrapping_mul(0x9fb2_1c65_1e98_df25));
    let value = (hash ^ hash >> 28 ^ hash >> 56).wrapping_mul(inverse);
    let value = (value ^ ((value >> 35) + 8)).wrapping_mul(inverse);
    // This step is the identity when it is repeated 64 times.
    (0..63).fold(value, |value, _| value ^ value.rotate_left(49) ^ value.rotate_left(24))
}

/// Returns keys with one fingerprint and adjacent virtual buckets in an unlimited filter. They have
/// distinct entries, but share their buckets in any table that is folded a few times.
pub fn generate_hostile_keys(key_count: u64) -> Vec<u64> {
    let compute_hash = |key: u64| XxHash3_64::oneshot_with_seed(1, &key.to_le_bytes());
    let create_key = |index: u64| {
        let hash = (0x4000_0010 + index) << 32 | 0x1234_5678;
        let key = (unmix_hash(hash) ^ unmix_hash(compute_hash(0))).rotate_left(32);
        assert_eq!(compute_hash(key), hash);
        key
    };
    (0..key_count).map(create_key).collect()
}
