//! The locking protocol, with one thread acting as each party in turn.

use super::*;
use crate::bucket::BucketLayout;
use crate::memory::{TableBuffer, TableBytes};
use crate::testing::create_parameters;

type Snapshot = BucketSnapshot<'static, u64, u64>;

/// 1,000 buckets of 48 bits.
struct Fixture {
    table: SeqlockMemory,
}

fn locate_bucket(bucket_index: u32) -> Location<'static> {
    let (layout, bit) =
        (BucketLayout::get(&create_parameters((12, 4, false), 1000, 0), 0), 48 * bucket_index);
    Location {
        layout,
        bucket_index,
        segment_index: None,
        word_index: bit as usize / 64,
        bit_offset: bit % 64,
    }
}

fn create_buffer(byte: u8, len: usize) -> TableBuffer {
    let mut buffer = TableBuffer::allocate_zeroed(len as u64).unwrap();
    buffer.fill(byte);
    buffer
}

fn create_memory(byte: u8, len: usize) -> SeqlockMemory {
    let mut bytes = TableBytes::new(0).unwrap();
    bytes.replace_segment(0, create_buffer(byte, len));
    SeqlockMemory::new(len as u64, || SharedSegments::new(0, 1, Some(&mut bytes))).unwrap()
}

impl Fixture {
    fn new() -> Self {
        Self { table: create_memory(0, 6016) }
    }

    fn try_load(&self, buckets: [u32; 2]) -> Option<[Snapshot; 2]> {
        self.table.try_load(buckets.map(locate_bucket))
    }

    fn load(&self, bucket: u32) -> Snapshot {
        self.try_load([bucket; 2]).unwrap()[0]
    }

    fn commit(&self, snapshot: Snapshot) -> bool {
        SeqlockMemory::try_commit(&mut &self.table, (snapshot, XorMask(1)))
    }

    fn commit_pair(&self, snapshots: [Snapshot; 2]) -> bool {
        SeqlockMemory::try_commit_pair(&mut &self.table, snapshots.map(|it| (it, XorMask(1))))
    }
}

#[test]
fn a_write_invalidates_earlier_reads_of_its_own_stripe_only() {
    let fixture = Fixture::new();
    let [first, last, next] = [0, 31, 32].map(|bucket| fixture.load(bucket));
    assert!(fixture.commit(first) && !fixture.commit(last) && fixture.commit(next));
    assert_eq!([0, 31, 32].map(|bucket| fixture.load(bucket).encoded.0 & 1), [1, 0, 1]);
}

#[test]
fn a_locked_stripe_cannot_be_read_or_locked() {
    let fixture = Fixture::new();
    for version in [0, 2, 4] {
        let snapshot = fixture.load(0);
        assert!(snapshot.version == version && fixture.table.try_lock(&snapshot));
        assert!(!fixture.table.try_lock(&snapshot));
        let is_readable = |buckets| fixture.try_load(buckets).is_some();
        assert_eq!(
            [[0, 40], [40, 0], [0, 1], [40, 80]].map(is_readable),
            [false, false, false, true]
        );
        fixture.table.unlock(&snapshot);
    }
}

#[test]
fn two_updates_are_committed_atomically() {
    for buckets in [[0, 40], [40, 0], [0, 1]] {
        for stale in buckets {
            let fixture = Fixture::new();
            let snapshot = fixture.try_load(buckets).unwrap();
            assert!(fixture.commit(fixture.load(stale)) && fixture.commit(fixture.load(stale)));
            assert!(!fixture.commit_pair(snapshot));
            // The lower stripe is locked first, so its failure leaves the higher one untouched.
            assert!(stale == 40 || fixture.load(40).version == 0);
            assert!(fixture.commit_pair(fixture.try_load(buckets).unwrap()));
            assert_eq!(buckets.map(|bucket| fixture.load(bucket).encoded.0 & 1), [1, 1]);
        }
    }
}

#[test]
fn no_word_is_written_under_two_locks() {
    let last_words = [0, 1, 31, 32].map(|index| get_last_word_index(locate_bucket(index)));
    assert_eq!(last_words, [0, 1, 23, 24]);
}

const MEBIBYTE: usize = 1 << 20;

/// Counts the bytes of the words that consist of `byte`.
fn count_bytes(memory: &SeqlockMemory, byte: u8) -> usize {
    8 * memory
        .segments
        .get_words(None)
        .iter()
        .filter(|word| word.load(Relaxed).to_le_bytes() == [byte; 8])
        .count()
}

#[test]
fn overwriting_and_clearing_cover_the_whole_table() {
    let len = 4 * MEBIBYTE + 8;
    let memory = create_memory(1, len);
    #[allow(unsafe_code)]
    // SAFETY: no other thread has the memory.
    unsafe {
        memory.segments.store_segment(0, create_buffer(2, len))
    };
    assert_eq!(count_bytes(&memory, 2), len);
    memory.segments.clear_segment(0);
    assert_eq!(count_bytes(&memory, 0), len);
}

#[test]
#[cfg(target_os = "linux")]
fn a_released_table_counts_only_its_remaining_memory() {
    let memory = create_memory(1, MEBIBYTE);
    let version_bytes = 2048 * 8;
    assert_eq!(memory.get_heap_bytes(0..1), MEBIBYTE + version_bytes);
    memory.segments.release_segment(0);
    assert!(count_bytes(&memory, 0) > MEBIBYTE / 2);
    assert_eq!(memory.get_heap_bytes(0..0), count_bytes(&memory, 1) + version_bytes);
}
