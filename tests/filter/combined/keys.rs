//! A fixed set of keys, and batches of them in every layout.

use cuckoo::PackedKeys;

use crate::workloads::Random;

const DIGEST_BYTES: usize = 20;

/// Key `index` is an integer, a digest or a text, by its remainder modulo 3.
pub fn create_key(index: usize) -> Vec<u8> {
    let bytes = (index as u64).to_le_bytes().into_iter().cycle();
    bytes.take([8, DIGEST_BYTES, 9 + index * 7 % 11 + index % 64 / 63 * 300][index % 3]).collect()
}

#[derive(Clone, Copy)]
pub enum Layout {
    Single,
    Slices,
    Integers,
    FixedWidth(usize),
    Offsets32,
    Offsets64,
}

/// The form in which a call receives its keys.
pub enum Arguments<'a> {
    Single(&'a [&'a [u8]]),
    Slices(&'a [&'a [u8]]),
    Integers(&'a [u64]),
    Packed(&'a PackedKeys<'a>),
}

pub struct Batch {
    pub indices: Vec<usize>,
    layout: Layout,
}

impl Batch {
    /// Draws consecutive keys, scattered keys, or a few keys many times.
    pub fn generate(random: &mut Random, key_count: usize) -> Self {
        let (layout, kind) = match random.draw_below(8) {
            0 => (Layout::Single, None),
            1 => (Layout::Slices, None),
            2 | 3 => (Layout::Integers, Some(0)),
            4 => (Layout::FixedWidth(8), Some(0)),
            5 => (Layout::FixedWidth(DIGEST_BYTES), Some(1)),
            6 => (Layout::Offsets32, None),
            _ => (Layout::Offsets64, None),
        };
        let (stride, offset) = kind.map_or((1, 0), |kind| (3, kind));
        let choice_count = key_count / stride;
        let len = random.draw_below(key_count / 3) >> (random.draw_below(4) * 2);
        let (start, spread) = (random.draw_below(choice_count), random.draw_below(4));
        let draw_index = |position: usize| {
            let distance = match spread {
                0 | 1 => position,
                2 => random.draw_below(choice_count),
                _ => random.draw_below(1 + len / 12),
            };
            (start + distance) % choice_count * stride + offset
        };
        Self { indices: (0..len).map(draw_index).collect(), layout }
    }

    /// Passes the keys to `call` in the batch's layout.
    pub fn with_arguments<R>(&self, keys: &[Vec<u8>], call: impl FnOnce(Arguments<'_>) -> R) -> R {
        let slices: Vec<&[u8]> = self.indices.iter().map(|&index| &keys[index][..]).collect();
        let get_offsets = || {
            let lengths = [0].into_iter().chain(slices.iter().map(|key| key.len() as u32));
            lengths.scan(0, |end, len| Some(std::mem::replace(end, *end + len) + len))
        };
        match self.layout {
            Layout::Single => call(Arguments::Single(&slices)),
            Layout::Slices => call(Arguments::Slices(&slices)),
            Layout::Integers => {
                let integers: Vec<_> = self.indices.iter().map(|&index| index as u64).collect();
                call(Arguments::Integers(&integers))
            }
            Layout::FixedWidth(width) => call(Arguments::Packed(
                &PackedKeys::from_fixed_width(&slices.concat(), width, slices.len()).unwrap(),
            )),
            Layout::Offsets32 => call(Arguments::Packed(
                &PackedKeys::from_offsets_u32(&slices.concat(), &get_offsets().collect::<Vec<_>>())
                    .unwrap(),
            )),
            Layout::Offsets64 => {
                let offsets: Vec<_> = get_offsets().map(u64::from).collect();
                call(Arguments::Packed(
                    &PackedKeys::from_offsets_u64(&slices.concat(), &offsets).unwrap(),
                ))
            }
        }
    }
}
