//! A `OnceLock` whose publication the model checker can see. `loom` does not provide one.

use std::sync::atomic::Ordering::{Acquire, Release};

use super::AtomicUsize;

pub struct OnceLock<T> {
    is_initialized: AtomicUsize,
    value: std::sync::OnceLock<T>,
}

#[cfg_attr(false, mutants::skip)] // Not compiled in the mutation build.
impl<T> OnceLock<T> {
    pub fn new() -> Self {
        Self { is_initialized: AtomicUsize::new(0), value: std::sync::OnceLock::new() }
    }

    pub fn get(&self) -> Option<&T> {
        (self.is_initialized.load(Acquire) != 0).then(|| self.value.wait())
    }

    pub fn get_or_init(&self, create: impl FnOnce() -> T) -> &T {
        let value = self.value.get_or_init(create);
        self.is_initialized.store(1, Release);
        value
    }
}
