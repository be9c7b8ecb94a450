//! The deduplication of `uniq --state`, which remembers only delivered lines.
//!
//! A line is delivered when it is in the output file, or when the reader of the pipe has read it.

use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use cuckoo::Filter;

use super::pending::PendingKeys;
use super::selection::Rejection;
use crate::filter_file::LockedPath;
use crate::input::Batch;
use crate::key_conversion::KeyConversion;
use crate::output::{Backlog, RecordBuffer, StandardOutput};

/// `PIPE_BUF` on Linux. A write of this size is atomic, so an exit leaves no partial line in a pipe.
const ATOMIC_WRITE_BYTES: usize = 4096;
/// A reader that exits early discards its own input buffer, which is assumed to be at most this large.
const READER_BUFFER_BYTES: u64 = 128 << 10;
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// After a signal, the wait for the reader ends when it has read nothing for this long.
const STALL_TIMEOUT: Duration = Duration::from_secs(2);
/// The limit of that wait, which leaves time to save before a supervisor sends SIGKILL.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// The main thread prints batches, and a signal's thread can save meanwhile. No write to the output
/// holds the mutex, because it can block forever.
pub struct SharedState {
    output: StandardOutput,
    state: Mutex<State>,
}

struct State {
    filter: Filter,
    conversion: KeyConversion,
    /// It is `None` after the final save.
    path: Option<LockedPath>,
    pending_keys: PendingKeys,
    /// The number of output bytes that were selected, and the number of those that were written.
    selected_len: u64,
    written_len: u64,
    is_writing: bool,
    has_write_failed: bool,
    is_terminating: bool,
}

impl SharedState {
    pub fn new(
        filter: Filter,
        conversion: KeyConversion,
        path: LockedPath,
        output: StandardOutput,
    ) -> Self {
        let state = State {
            filter,
            conversion,
            path: Some(path),
            pending_keys: PendingKeys::default(),
            selected_len: 0,
            written_len: 0,
            is_writing: false,
            has_write_failed: false,
            is_terminating: false,
        };
        Self { output, state: Mutex::new(state) }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no thread panics with the lock")
    }

    /// Locks the state for the main thread. After a signal, it blocks until the process exits.
    fn lock_unless_terminating(&self) -> MutexGuard<'_, State> {
        let state = self.lock();
        if !state.is_terminating {
            return state;
        }
        drop(state);
        loop {
            thread::park();
        }
    }

    /// Prints the new lines of `batch`. It stops at a key that the filter cannot hold.
    pub fn print_new_lines(
        &self,
        batch: &Batch<'_>,
        records: &mut RecordBuffer,
    ) -> Result<Option<Rejection>> {
        let mut state = self.lock_unless_terminating();
        let backlog = self.output.get_backlog()?;
        let margin_len = if self.output.is_regular_file { 0 } else { READER_BUFFER_BYTES };
        let delivered_len = match backlog.is_closed {
            true => 0,
            false => state.written_len.saturating_sub(backlog.unread_len + margin_len),
        };
        state.commit(delivered_len)?;
        let State { filter, pending_keys, selected_len, .. } = &mut *state;
        let rejection = pending_keys.select_new_lines(filter, batch, records, *selected_len)?;
        *selected_len += records.bytes.len() as u64;
        drop(state);

        let max_len = if self.output.is_regular_file { usize::MAX } else { ATOMIC_WRITE_BYTES };
        for part in records.split_into_parts(max_len) {
            self.lock_unless_terminating().is_writing = true;
            let result = self.output.write(part);
            let mut state = self.lock();
            (state.is_writing, state.has_write_failed) = (false, result.is_err());
            result?;
            state.written_len += part.len() as u64;
        }
        Ok(rejection)
    }

    /// Waits until the reader has read all the output or has exited, and then saves.
    pub fn save_at_end(&self) -> Result<()> {
        loop {
            let mut state = self.lock_unless_terminating();
            let backlog = self.output.get_backlog()?;
            if state.is_settled(backlog) {
                return state.save_delivered_lines(backlog, &self.output);
            }
            drop(state);
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Stops the output, waits a limited time for the reader, and then saves.
    pub fn save_on_signal(&self) -> Result<()> {
        self.lock().is_terminating = true;
        let signal_time = Instant::now();
        let (mut last_position, mut progress_time) = (None, signal_time);
        loop {
            let mut state = self.lock();
            let backlog = self.output.get_backlog()?;
            let position = Some((state.written_len, backlog));
            if position != last_position {
                (last_position, progress_time) = (position, Instant::now());
            }
            if state.is_settled(backlog)
                || progress_time.elapsed() >= STALL_TIMEOUT
                || signal_time.elapsed() >= SHUTDOWN_TIMEOUT
            {
                return state.save_delivered_lines(backlog, &self.output);
            }
            drop(state);
            thread::sleep(POLL_INTERVAL);
        }
    }
}

impl State {
    fn commit(&mut self, delivered_len: u64) -> Result<()> {
        Ok(self.pending_keys.commit(delivered_len, &mut self.filter)?)
    }

    /// Whether waiting cannot deliver any more lines.
    fn is_settled(&self, backlog: Backlog) -> bool {
        backlog.is_closed || backlog.unread_len == 0 && !self.is_writing
    }

    /// Saves the filter and releases its lock, unless that has already happened.
    fn save_delivered_lines(&mut self, backlog: Backlog, output: &StandardOutput) -> Result<()> {
        let Some(path) = self.path.take() else { return Ok(()) };
        let read_len = self.written_len.saturating_sub(backlog.unread_len);
        let has_reader_exited_early = !output.is_regular_file && self.has_write_failed
            || backlog.is_closed && read_len < self.selected_len;
        let commit_result = if has_reader_exited_early { Ok(()) } else { self.commit(read_len) };
        std::mem::take(&mut self.pending_keys).roll_back(&mut self.filter)?;
        self.conversion.record_if_used(&self.filter);
        output.sync()?;
        path.save(&self.filter).and(commit_result)
    }
}
