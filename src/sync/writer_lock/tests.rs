use std::thread;

use super::*;

/// Counts inserts until the lock reports that the total has reached `limit`.
fn count_inserts_until(lock: &WriterLock, limit: u64) -> usize {
    let try_insert = |_: &u32| {
        let mut guard = lock.lock_shared();
        guard.used_slot_delta = (!guard.has_reached(limit)).into();
        guard.used_slot_delta == 1
    };
    (0..5000).take_while(try_insert).count()
}

fn add_to_other_shard(lock: &WriterLock, slot_count: u64) {
    lock.0.shards[!get_thread_id() & 1].state.fetch_add(slot_count << SLOT_COUNT_SHIFT, Relaxed);
}

#[test]
fn a_single_writer_reaches_the_limit_exactly() {
    let lock = WriterLock::new(2, 5).unwrap();
    assert_eq!((count_inserts_until(&lock, 700), lock.get_used_slot_count()), (695, 700));
    assert_eq!(lock.get_heap_bytes(), 256 + Registered::<LockState>::HEAP_BYTES);
}

#[test]
fn other_shards_are_read_after_the_unchecked_inserts_or_an_exclusive_lock() {
    for (takes_exclusive_lock, expected) in [(false, MAX_UNCHECKED_INSERTS as usize), (true, 0)] {
        let lock = WriterLock::new(2, 0).unwrap();
        assert!(!lock.lock_shared().has_reached(1000));
        add_to_other_shard(&lock, 1000);
        if takes_exclusive_lock {
            drop(lock.lock_exclusive());
        }
        assert_eq!(count_inserts_until(&lock, 1000), expected);
    }
}

#[test]
fn an_exclusive_lock_resets_the_threshold_after_removals() {
    let lock = WriterLock::new(2, 0).unwrap();
    add_to_other_shard(&lock, 1600);
    lock.lock_shared().used_slot_delta = -600;
    drop(lock.lock_exclusive());
    assert_eq!((lock.get_used_slot_count(), count_inserts_until(&lock, 1000)), (1000, 0));
}

#[test]
fn thread_ids_are_stable_and_unique() {
    let thread_id = get_thread_id();
    assert_ne!(thread::spawn(get_thread_id).join().unwrap(), thread_id);
    assert_eq!(get_thread_id(), thread_id);
}

#[test]
fn a_waiting_writer_runs_between_two_exclusive_locks() {
    let is_writer_first = |_: &u32| {
        let lock = WriterLock::new(1, 0).unwrap();
        let guard = lock.lock_exclusive();
        thread::scope(|scope| {
            let writer = scope.spawn(|| lock.lock_shared().used_slot_delta = 1);
            Backoff::wait_until(|| lock.0.exclusive_lock.has_waiters());
            drop(guard);
            let used_slot_count = (lock.lock_exclusive(), lock.get_used_slot_count()).1;
            writer.join().unwrap();
            used_slot_count == 1
        })
    };
    // The fairness wait is bounded, so a trial can fail on a loaded machine.
    assert!((0..40).filter(is_writer_first).count() > 20);
}

#[test]
fn a_forked_child_keeps_only_the_locks_of_its_own_thread() {
    for is_own_lock in [false, true] {
        let lock = WriterLock::new(2, 5).unwrap();
        let leak_guards = || std::mem::forget((lock.lock_saves(), lock.lock_exclusive()));
        match is_own_lock {
            true => leak_guards(),
            false => thread::scope(|scope| scope.spawn(leak_guards).join().unwrap()),
        }
        lock.0.prepare_fork();
        assert!(lock.0.shards.iter().all(|shard| shard.try_lock(FORKING).is_none()));
        lock.0.finish_fork(true);

        let flags = lock.0.shards[0].state.load(Relaxed) & (EXCLUSIVE | FORKING);
        assert_eq!(flags, if is_own_lock { EXCLUSIVE } else { 0 });
        if !is_own_lock {
            drop((lock.lock_saves(), lock.lock_exclusive()));
        }
    }
}
