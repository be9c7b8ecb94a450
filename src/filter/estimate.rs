//! The size of a filter that has not been created.

use crate::error::Error;
use crate::geometry::FilterParameters;
use crate::options::Options;

/// The table that some [`Options`] give. Repeated keys and threads need a little more memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The size of the table when the filter is created.
    pub initial_table_bytes: u64,
    /// The size of the table at `max_capacity`.
    pub max_table_bytes: u64,
    /// The expected fraction of absent keys that are answered with "maybe" at `max_capacity`.
    pub max_false_positive_rate: f64,
    /// The width of a fingerprint.
    pub fingerprint_bits: u32,
}

impl Options {
    /// Validates the options and sizes their filter, without allocating it.
    ///
    /// ```
    /// let options = cuckoo::Options { capacity: 10_000_000_000, ..Default::default() };
    /// assert_eq!(options.estimate()?.max_table_bytes / 1_000_000_000, 16);
    /// # Ok::<(), cuckoo::Error>(())
    /// ```
    pub fn estimate(&self) -> Result<Estimate, Error> {
        let parameters = FilterParameters::from_options(self)?;
        Ok(Estimate {
            initial_table_bytes: parameters.get_table_bytes(parameters.get_initial_size()),
            max_table_bytes: parameters.get_table_bytes(parameters.get_final_size()),
            max_false_positive_rate: parameters.get_max_false_positive_rate(),
            fingerprint_bits: parameters.fingerprint_bits,
        })
    }
}
