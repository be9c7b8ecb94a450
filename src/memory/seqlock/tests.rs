//! The locking protocol, with one thread acting as each party in turn.

use super::*;
use crate::testing::create_parameters;

/// 1,000 buckets of 48 bits.
struct Fixture {
    table: SeqlockMemory,
    layout: BucketLayout,
}

impl Fixture {
    fn new() -> Self {
        let parameters = create_parameters((12, 4, false), 1000, 0);
        let table = SeqlockMemory::take_from(
            &mut TableBuffer::allocate_zeroed(parameters.get_table_bytes(0)).unwrap(),
        )
        .unwrap();
        Self { table, layout: *BucketLayout::get(&parameters, 0) }
    }

    fn try_load(&self, buckets: [u32; 2]) -> Option<[BucketSnapshot<u64, u64>; 2]> {
        self.table.try_load(buckets.map(|bucket| SeqlockMemory::get_offset(&self.layout, bucket)))
    }

    fn load(&self, bucket: u32) -> BucketSnapshot<u64, u64> {
        self.try_load([bucket; 2]).unwrap()[0]
    }

    fn commit(&self, snapshot: BucketSnapshot<u64, u64>) -> bool {
        SeqlockMemory::try_commit(&mut &self.table, &self.layout, (snapshot, XorMask(1)))
    }

    fn commit_pair(&self, snapshot: [BucketSnapshot<u64, u64>; 2]) -> bool {
        SeqlockMemory::try_commit_pair(
            &mut &self.table,
            &self.layout,
            snapshot.map(|snapshot| (snapshot, XorMask(1))),
        )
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
    let layout = Fixture::new().layout;
    let last_words = [0, 1, 31, 32]
        .map(|index| get_last_word_index(&layout, SeqlockMemory::get_offset(&layout, index)));
    assert_eq!(last_words, [0, 1, 23, 24]);
}

const MEBIBYTE: usize = 1 << 20;

fn create_buffer(byte: u8, len: usize) -> TableBuffer {
    TableBuffer::from_bytes(&vec![byte; len]).unwrap()
}

/// Counts the bytes of the words that consist of `byte`.
fn count_bytes(memory: &SeqlockMemory, byte: u8) -> usize {
    8 * memory.words.iter().filter(|word| word.load(Relaxed).to_le_bytes() == [byte; 8]).count()
}

#[test]
fn overwriting_and_clearing_cover_the_whole_table() {
    let len = 4 * MEBIBYTE + 8;
    let memory = SeqlockMemory::take_from(&mut create_buffer(1, len)).unwrap();
    memory.overwrite(create_buffer(2, len));
    assert_eq!(count_bytes(&memory, 2), len);
    memory.clear();
    assert_eq!(count_bytes(&memory, 0), len);
}

#[test]
#[cfg(target_os = "linux")]
fn a_released_table_counts_only_its_remaining_memory() {
    let memory = SeqlockMemory::take_from(&mut create_buffer(1, MEBIBYTE)).unwrap();
    let version_bytes = 2048 * 8;
    assert_eq!(memory.get_heap_bytes(false), MEBIBYTE + version_bytes);
    memory.release_pages();
    assert!(count_bytes(&memory, 0) > MEBIBYTE / 2);
    assert_eq!(memory.get_heap_bytes(true), count_bytes(&memory, 1) + version_bytes);
}
