//! The conversion of a new table to huge pages, once it is dense enough to gain from them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crate::memory::TableMemory;
use crate::sys::{self, PageAdvice};
use crate::table::TableRef;

const DISARMED: u64 = i64::MAX as u64;
/// Each step converts this much of the table, so that no add takes long.
const BYTES_PER_STEP: usize = 4 << 20;
/// The steps are this far apart, so that no short run of adds takes long either.
const SLOTS_PER_STEP: u64 = 8192;

/// It changes no result, and is not saved.
pub struct PageTrigger {
    /// The number of used slots at which an add takes the next step.
    used_slot_count: AtomicU64,
    step_count: AtomicUsize,
}

impl PageTrigger {
    pub fn new(used_slot_count: Option<u64>) -> Self {
        Self { used_slot_count: used_slot_count.unwrap_or(DISARMED).into(), step_count: 0.into() }
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.used_slot_count.load(Relaxed)
    }

    /// Whether the conversion is incomplete, and the result of `count_slots` reaches the trigger.
    #[inline(always)]
    pub fn is_due(&self, count_slots: impl FnOnce() -> u64) -> bool {
        let trigger = self.get();
        trigger != DISARMED && count_slots() >= trigger
    }

    #[cold]
    pub fn convert_next_pages<M: TableMemory>(&self, table: TableRef<'_, M>) {
        // A step starts at a multiple of its size, so that it divides no huge page.
        let mut steps = table
            .iterate_segments()
            .flat_map(|segment| {
                let first_start = segment.start.addr() - segment.start.addr() % BYTES_PER_STEP;
                (first_start..segment.end.addr())
                    .step_by(BYTES_PER_STEP)
                    .map(move |start| (segment.clone(), start))
            })
            .skip(self.step_count.fetch_add(1, Relaxed));
        let step = steps.next();
        let increment = if steps.next().is_some() { SLOTS_PER_STEP } else { DISARMED };
        self.used_slot_count.update(Relaxed, Relaxed, |count| (count + increment).min(DISARMED));
        if let Some((segment, start)) = step {
            let start = segment.start.with_addr(start);
            if start <= segment.start {
                sys::advise_page_size(segment.clone(), PageAdvice::Huge);
            }
            table.collapse_pages(
                start.max(segment.start)..start.wrapping_add(BYTES_PER_STEP).min(segment.end),
            );
        }
    }
}
