//! Telling repeated keys from fingerprint collisions.
//!
//! Both put *surplus* copies of an entry in the table, and no single copy shows which it is. The
//! number of collisions is Poisson-distributed, however, so an excess proves that keys repeat.

use super::parameters::FilterParameters;

/// A scan for surplus copies reads at most this many slots, which bounds its duration.
const MAX_SAMPLED_SLOTS: u64 = 1 << 18;

/// The surplus copies among some of a table's entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    pub entry_count: u64,
    pub surplus_count: u64,
}

/// Returns a deviation from `mean` that a Poisson variable exceeds with a probability below 1e-9.
fn get_max_deviation(mean: f64) -> f64 {
    6.0 * mean.sqrt() + 6.0
}

impl FilterParameters {
    /// Returns how many buckets, from the first, represent a table of `bucket_count` in a sample.
    pub fn get_sampled_bucket_count(&self, bucket_count: u32) -> u32 {
        bucket_count.min(MAX_SAMPLED_SLOTS as u32 / self.bucket_size)
    }

    fn get_sampled_fraction(&self, bucket_count: u32) -> f64 {
        f64::from(self.get_sampled_bucket_count(bucket_count)) / f64::from(bucket_count)
    }

    /// Returns the expected surplus among `entry_count` entries of a table of distinct keys.
    fn estimate_collisions(&self, used_slot_count: u64, entry_count: u64) -> f64 {
        entry_count as f64 * self.get_false_positive_rate(used_slot_count) / 2.0
    }

    /// Whether `sample` has more surplus copies than collisions can explain.
    pub fn proves_repeats(&self, used_slot_count: u64, sample: Sample) -> bool {
        let mean = self.estimate_collisions(used_slot_count, sample.entry_count);
        sample.surplus_count as f64 > mean + get_max_deviation(mean)
    }

    /// Returns how many slots repeats can occupy without the table's sample proving them.
    pub fn get_max_undetected_repeats(&self, bucket_count: u32, used_slot_count: u64) -> u64 {
        let fraction = self.get_sampled_fraction(bucket_count);
        let mean = self.estimate_collisions(used_slot_count, used_slot_count) * fraction;
        // The copies of one key share two buckets, so a partial sample can miss many at once.
        let sampling_error = if fraction < 1.0 { 80.0 * f64::from(self.bucket_size) } else { 0.0 };
        ((2.0 * get_max_deviation(mean) + sampling_error) / fraction).ceil() as u64
    }

    /// Returns a lower bound on the number of distinct keys in a table, given its sample.
    pub fn get_min_distinct_keys(
        &self,
        bucket_count: u32,
        used_slot_count: u64,
        sample: Sample,
    ) -> u64 {
        let (fraction, surplus) =
            (self.get_sampled_fraction(bucket_count), sample.surplus_count as f64);
        let mean = self.estimate_collisions(used_slot_count, sample.entry_count);
        let max_repeats = if fraction < 1.0 {
            let undetected_repeats =
                self.get_max_undetected_repeats(bucket_count, used_slot_count) / 2;
            ((surplus - mean) / fraction) as u64 + undetected_repeats
        } else {
            (surplus - (mean - get_max_deviation(mean)).max(0.0)) as u64
        };
        used_slot_count.saturating_sub(max_repeats)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::create_parameters;

    #[test]
    fn a_sample_that_proves_nothing_bounds_the_repeats_by_the_undetected_count() {
        for (bits, bucket_count) in
            [(8, 200), (13, 25_000), (8, 25_000), (13, 1 << 22), (30, 1 << 22)]
        {
            let parameters = create_parameters((bits, 4, false), bucket_count, 0);
            let used_slot_count = parameters.get_slot_count(parameters.get_final_size()) * 96 / 100;
            let entry_count =
                u64::from(parameters.get_sampled_bucket_count(bucket_count)) * 4 * 96 / 100;
            let samples = (0..).map(|surplus_count| Sample { entry_count, surplus_count });
            let largest = samples
                .take_while(|&it| !parameters.proves_repeats(used_slot_count, it))
                .last()
                .unwrap();
            let max_repeats = used_slot_count
                - parameters.get_min_distinct_keys(bucket_count, used_slot_count, largest);
            let undetected = parameters.get_max_undetected_repeats(bucket_count, used_slot_count);
            assert!(
                (undetected / 3..=undetected).contains(&max_repeats),
                "{bits} bits, {bucket_count} buckets"
            );
        }
    }

    #[test]
    fn the_undetected_repeats_are_a_small_fraction_of_a_large_table() {
        let counts = [13, 8].map(|bits| {
            create_parameters((bits, 4, false), 25_000_000, 0)
                .get_max_undetected_repeats(25_000_000, 96_000_000)
        });
        assert_eq!(counts.map(|count| count / 10_000), [17, 40]);
    }
}
