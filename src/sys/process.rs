//! Process-wide services: randomness and scheduling.

use std::io;

pub fn generate_random_bytes<const LEN: usize>() -> io::Result<[u8; LEN]> {
    let mut bytes = [0; LEN];
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn generate_random_u64() -> io::Result<u64> {
    Ok(getrandom::u64()?)
}

#[cfg_attr(false, mutants::skip)] // Changes only the duration of a wait.
pub fn yield_thread() {
    std::thread::yield_now();
}

#[cfg_attr(false, mutants::skip)] // Changes only the duration of a wait.
pub fn sleep_microseconds(duration: u32) {
    std::thread::sleep(std::time::Duration::from_micros(duration.into()));
}
