//! Cache prefetch hints. `std::hint::prefetch_read` is unstable.
#![allow(unsafe_code)]

/// Starts to load the cache line of `address`, which need not be valid.
#[inline(always)]
#[cfg_attr(false, mutants::skip)] // Changes only speed.
pub fn prefetch(address: *const u8) {
    std::cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch never faults and changes nothing, and every x86-64 CPU has it.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
        }
        target_arch = "aarch64" => {
            // SAFETY: a prefetch never faults and changes nothing.
            unsafe {
                std::arch::asm!(
                    "prfm pldl1keep, [{}]",
                    in(reg) address,
                    options(nostack, readonly, preserves_flags),
                );
            }
        }
        _ => {
            let _ = address;
        }
    }
}
