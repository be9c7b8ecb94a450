//! SipHash-1-3 for the independent reader, which must not use the library's implementation.

fn run_round(v: &mut [u64; 4]) {
    for (target, source, rotation) in [(0, 1, 13), (2, 3, 16), (0, 3, 21), (2, 1, 17)] {
        v[target] = v[target].wrapping_add(v[source]);
        v[source] = v[source].rotate_left(rotation) ^ v[target];
        if source == 1 {
            v[target] = v[target].rotate_left(32);
        }
    }
}

pub fn compute_siphash13(key: [u8; 16], message: &[u8]) -> u64 {
    let key = u128::from_le_bytes(key);
    let constants = b"somepseudorandomlygeneratedbytes".as_chunks().0;
    let mut v =
        [0, 1, 2, 3].map(|i| u64::from_be_bytes(constants[i]) ^ (key >> (i % 2 * 64)) as u64);
    let (words, remainder) = message.as_chunks();
    let mut last_word = [0, 0, 0, 0, 0, 0, 0, message.len() as u8];
    last_word[..remainder.len()].copy_from_slice(remainder);
    for word in words.iter().copied().chain([last_word]).map(u64::from_le_bytes) {
        v[3] ^= word;
        run_round(&mut v);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    (0..3).for_each(|_| run_round(&mut v));
    v[0] ^ v[1] ^ v[2] ^ v[3]
}

/// The expected bytes are the output of OpenSSL 3.0 for the key 0 to 15 and the message 0 to `len - 1`:
/// `openssl mac -macopt hexkey:KEY -macopt c-rounds:1 -macopt d-rounds:3 -macopt size:8 SIPHASH`.
#[test]
fn the_reference_hash_matches_openssl() {
    let vectors = [
        (0, 0xDCC4_0F05_5801_ACAB),
        (1, 0x93CA_577D_F39B_F4C9),
        (7, 0x4011_B19B_987D_92D3),
        (8, 0x8E9A_298D_1195_9036),
        (15, 0x5699_512A_6DD8_20D3),
        (63, 0xA8B3_BBB7_6290_199D),
    ];
    let key = std::array::from_fn(|index| index as u8);
    for (len, expected) in vectors {
        let hash = compute_siphash13(key, &Vec::from_iter(0..len));
        assert_eq!(hash.to_le_bytes(), u64::to_be_bytes(expected), "{len} bytes");
    }
}
