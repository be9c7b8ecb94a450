//! The command line. Its doc comments are the help text and the manual.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{build, inspect, merge, plan, query, uniq, update};

/// Builds, queries and merges cuckoo filter files.
///
/// A filter is a compact summary of a set of keys, which answers "definitely not" or "maybe". It
/// never forgets a key that it has stored. The files are the same as those of the cuckoo library.
#[derive(Parser)]
#[command(
    name = "cuckoo",
    version,
    propagate_version = true,
    after_help = "Examples:
  cuckoo build --output seen.cuckoo keys.txt
  cuckoo query seen.cuckoo candidates.txt
  tail -f access.log | cuckoo uniq

The exit status is 0 for success, 1 if a query selects nothing or a file fails
verification, and 2 for an error."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Build a filter that stores each distinct key once
    ///
    /// By default the filter is sized for the keys, and has no space for more. With --max-capacity
    /// unlimited, it grows as keys are added.
    #[command(after_help = "Examples:
  cuckoo build --output seen.cuckoo keys.txt more-keys.txt.gz
  cuckoo build --output users.cuckoo --column email --max-capacity unlimited users.csv
  cuckoo build --output shard-1.cuckoo --like template.cuckoo shard-1.txt")]
    Build(build::BuildArguments),

    /// Create an empty filter
    ///
    /// By default it starts small and grows as needed. --capacity or --max-capacity saves memory.
    #[command(after_help = "Examples:
  cuckoo create seen.cuckoo
  cuckoo create revoked.cuckoo --capacity 500k --ttl 24h
  cuckoo create shard-2.cuckoo --like shard-1.cuckoo")]
    Create(build::CreateArguments),

    /// Add keys to a filter, all or nothing
    ///
    /// Each occurrence of a key stores one copy of it, or extends its life in a filter with a TTL.
    /// Other commands that change the file wait for this one.
    #[command(after_help = "Example:\n  cuckoo add seen.cuckoo new-keys.txt")]
    Add(update::AddArguments),

    /// Remove keys from a filter, all or nothing
    ///
    /// Each occurrence of a key removes one copy of it. Remove only keys that were added, because
    /// removing any other key can lose a stored one. A key that is not in the filter is an error,
    /// and so is any removal after `add --if-absent`, `uniq` or `merge --union`.
    #[command(after_help = "Example:\n  cuckoo remove seen.cuckoo deleted-keys.txt")]
    Remove(update::RemoveArguments),

    /// Print the input lines whose keys may be in a filter
    ///
    /// The exit status is 0 if a line is selected, 1 if none is, and 2 for an error.
    #[command(after_help = "Examples:
  cuckoo query seen.cuckoo candidates.txt
  cuckoo query users.cuckoo --invert --column email signups.csv > new-users.csv
  cuckoo query seen.cuckoo --quiet --key ada && echo maybe")]
    Query(query::QueryArguments),

    /// Drop repeated lines from a stream, without sorting it
    ///
    /// A line whose key was printed before is dropped. So is another line if its 63-bit hash
    /// collides (59 bits with --ttl), or with a probability of at most --false-positive-rate if that
    /// is given. Unless --raw is given, blank lines are dropped too, and
    /// surrounding whitespace is ignored. Rows of a table that have no key are always printed.
    #[command(after_help = "Examples:
  cuckoo uniq urls.txt
  cuckoo uniq --false-positive-rate 0.01% --max-capacity 100M urls.txt
  tail -f alerts.log | cuckoo uniq --ttl 1h --state alerts.cuckoo")]
    Uniq(uniq::UniqArguments),

    /// Merge filters that were created with --like
    #[command(after_help = "Example:
  cuckoo create template.cuckoo
  cuckoo build --like template.cuckoo --output a.cuckoo a.txt
  cuckoo build --like template.cuckoo --output b.cuckoo b.txt
  cuckoo merge --output all.cuckoo a.cuckoo b.cuckoo")]
    Merge(merge::MergeArguments),

    /// Print the settings and statistics of a filter
    #[command(after_help = "Example:\n  cuckoo info seen.cuckoo --json")]
    Info(inspect::InspectArguments),

    /// Check that a filter file is complete and undamaged
    ///
    /// The exit status is 0 if it is, 1 if it is not, and 2 if it cannot be read.
    #[command(after_help = "Example:\n  cuckoo verify seen.cuckoo")]
    Verify(inspect::InspectArguments),

    /// Print the memory and the rate of a filter, and of alternatives, without creating it
    ///
    /// For a growing filter, it also prints them at each power of ten of the key count.
    #[command(after_help = "Examples:
  cuckoo plan
  cuckoo plan --capacity 2G --false-positive-rate 0.01%")]
    Plan(plan::PlanArguments),

    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(cuckoo completions bash)")]
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },

    /// Write the manual pages into a directory
    #[command(hide = true)]
    ManPages { output_directory: PathBuf },
}
