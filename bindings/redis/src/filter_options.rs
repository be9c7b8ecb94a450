//! From the arguments that create a filter to the library's options, and back for replicas.

use std::num::NonZeroU64;
use std::time::Duration;

use cuckoo::{Clock, Error, Options};

use crate::arguments::{parse_hash_key, parse_integer, parse_positive, parse_ttl};
use crate::failure::Failure;
use crate::host::Arg;
use crate::max_capacity::resolve_max_capacity;
use crate::metadata::InfoMetadata;
use crate::settings::DEFAULT_CAPACITY;

const REDISBLOOM_OPTIONS: [&str; 3] = ["BUCKETSIZE", "MAXITERATIONS", "EXPANSION"];
const DEFAULT_RATE: f64 = 0.01;
const DEFAULT_BUCKET_SIZE: u32 = 4;

/// Everything that determines a new filter.
pub struct FilterOptions {
    /// Every default is resolved, except for the seed.
    pub options: Options,
    pub metadata: InfoMetadata,
    /// Whether the command had an option that RedisBloom lacks.
    pub has_extension: bool,
}

impl FilterOptions {
    /// Returns the options of a filter that an add creates.
    pub fn for_first_add(capacity: Option<u64>, ttl: Option<Duration>) -> Self {
        let mut result = Self::new(capacity.unwrap_or(DEFAULT_CAPACITY.get_value()));
        result.options.ttl = ttl;
        result.has_extension = ttl.is_some();
        result.resolve_max_capacity(capacity.is_none());
        result
    }

    /// Parses the arguments of `CF.RESERVE` that follow the key.
    pub fn parse(args: &[Arg]) -> Result<Self, Failure> {
        let mut args = args.iter();
        let mut result = Self::new(parse_positive("capacity", args.next().ok_or(Failure::Arity)?)?);
        while let Some(name) = args.next() {
            result.has_extension |=
                !REDISBLOOM_OPTIONS.iter().any(|option| name.is_keyword(option));
            if name.is_keyword("SEMISORTED") {
                result.options.semi_sorted = true;
            } else if name.is_keyword("KEYEDHASH") {
                result.options.keyed_hash = true;
            } else if name.is_keyword("ALLOWUNSAFEREMOVAL") {
                result.options.allow_unsafe_removal = true;
            } else {
                result.set_option(name, args.next().ok_or(Failure::Syntax)?)?;
            }
        }
        result.resolve_hash_key()?;
        let Options { capacity, max_capacity, .. } = result.options;
        match (result.metadata.expansion, max_capacity) {
            (0, Some(max_capacity)) if max_capacity != capacity => {
                return Err(Failure::FixedButGrowing);
            }
            (_, Some(_)) => {}
            (0, None) => result.options.max_capacity = Some(capacity),
            (expansion, None) => result.resolve_max_capacity(expansion >= 2),
        }
        Ok(result)
    }

    fn new(capacity: u64) -> Self {
        let options = Options {
            capacity,
            false_positive_rate: Some(DEFAULT_RATE),
            bucket_size: Some(DEFAULT_BUCKET_SIZE),
            clock: Clock::Manual,
            ..Options::default()
        };
        Self { options, metadata: InfoMetadata::DEFAULT, has_extension: false }
    }

    fn set_option(&mut self, name: &Arg, value: &Arg) -> Result<(), Failure> {
        let Self { options, metadata, .. } = self;
        if name.is_keyword("BUCKETSIZE") {
            let slot_count = parse_integer("BUCKETSIZE", value, 1..=255)? as u32;
            options.bucket_size = Some(slot_count.next_power_of_two().clamp(2, 8));
        } else if name.is_keyword("MAXITERATIONS") {
            metadata.max_iterations = parse_integer("MAXITERATIONS", value, 1..=65535)? as u32;
        } else if name.is_keyword("EXPANSION") {
            let expansion = parse_integer("EXPANSION", value, 0..=32768)? as u32;
            metadata.expansion = if expansion == 0 { 0 } else { expansion.next_power_of_two() };
        } else if name.is_keyword("MAXCAPACITY") {
            options.max_capacity = Some(parse_positive("MAXCAPACITY", value)?);
        } else if name.is_keyword("ERRORRATE") {
            let rate = value.parse().filter(|&rate| rate > 0.0 && rate < 1.0);
            options.false_positive_rate = Some(rate.ok_or(Failure::Rate)?);
        } else if name.is_keyword("SEED") {
            options.seed = NonZeroU64::new(parse_integer("SEED", value, 1..=u64::MAX)?);
        } else if name.is_keyword("HASHKEY") {
            (options.keyed_hash, options.hash_key) = (true, Some(parse_hash_key(value)?));
        } else if name.is_keyword("TTL") {
            options.ttl = Some(parse_ttl(value)?);
        } else {
            return Err(Failure::Syntax);
        }
        Ok(())
    }

    /// Generates the default key here, because replicas need it and the library never reveals one.
    fn resolve_hash_key(&mut self) -> Result<(), Failure> {
        let Options { keyed_hash, seed, hash_key, .. } = &mut self.options;
        (!*keyed_hash || seed.is_none()).ok_or(Failure::SeedWithKeyedHash)?;
        if *keyed_hash && hash_key.is_none() {
            getrandom::fill(hash_key.insert([0; 16])).map_err(|error| Error::Io(error.into()))?;
        }
        Ok(())
    }

    fn resolve_max_capacity(&mut self, grows_to_size_limit: bool) {
        let Self { options, metadata, .. } = self;
        // As in release 1.1.0, so that the filter merges with those that the same command created.
        if grows_to_size_limit {
            options.bucket_size = options.bucket_size.min(Some(DEFAULT_BUCKET_SIZE));
        }
        options.max_capacity =
            Some(resolve_max_capacity(options, metadata.expansion, grows_to_size_limit));
    }

    /// Returns the arguments after the key with which `CF.RESERVE` creates the same filter, whatever
    /// a server's settings and defaults.
    pub fn to_replication_arguments(&self, seed: u64) -> Vec<String> {
        let Self { options, metadata, .. } = self;
        let named_values = [
            ("BUCKETSIZE", options.bucket_size.map(|size| size.to_string())),
            ("MAXITERATIONS", Some(metadata.max_iterations.to_string())),
            ("EXPANSION", Some(metadata.expansion.to_string())),
            ("MAXCAPACITY", options.max_capacity.map(|capacity| capacity.to_string())),
            // Rust prints the shortest text that parses back to the same number.
            ("ERRORRATE", options.false_positive_rate.map(|rate| format!("{rate:?}"))),
            ("SEED", (!options.keyed_hash).then(|| seed.to_string())),
            ("HASHKEY", options.hash_key.map(hex::encode)),
            ("TTL", options.ttl.map(|ttl| ttl.as_millis().to_string())),
        ];
        let pairs =
            named_values.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?]));
        let mut arguments = vec![options.capacity.to_string()];
        arguments.extend(pairs.flatten());
        arguments.extend(options.semi_sorted.then(|| "SEMISORTED".to_owned()));
        arguments.extend(options.allow_unsafe_removal.then(|| "ALLOWUNSAFEREMOVAL".to_owned()));
        arguments
    }
}
