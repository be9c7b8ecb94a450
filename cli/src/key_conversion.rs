//! The conversion from input to keys that a filter records, so that later commands repeat it.

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::Args;
use cuckoo::{Filter, KeyFormat, Normalization, Stats, Storage};

use crate::input::{self, InputOptions};

#[derive(Clone, Copy, PartialEq)]
pub struct KeyConversion {
    format: KeyFormat,
    /// The command records this for text, and the library never does.
    normalization: Option<Normalization>,
}

/// A program added bytes, which can be text in any form, or digests.
const PROGRAM_BYTES: KeyConversion =
    KeyConversion { format: KeyFormat::Bytes, normalization: None };

impl KeyConversion {
    pub fn from_filter(filter: &Filter<impl Storage>) -> Self {
        Self::from_stats(&filter.stats())
    }

    pub fn from_stats(stats: &Stats) -> Self {
        Self { format: stats.key_format, normalization: stats.normalization }
    }

    pub fn from_input(options: &InputOptions) -> Self {
        let decoder = options.get_key_decoder();
        let format = match decoder.format {
            input::KeyFormat::Text => KeyFormat::Bytes,
            input::KeyFormat::Hex => KeyFormat::Hex,
            input::KeyFormat::U64 => KeyFormat::Integer,
        };
        let mut normalization = Normalization::default();
        normalization.is_trimmed = options.get_exact_terminator().is_none();
        // Without --normalize, a key that is not in NFC is rejected.
        normalization.is_nfc = decoder.normalization != Some(input::Normalization::None);
        Self { format, normalization: (format == KeyFormat::Bytes).then_some(normalization) }
    }

    /// Records this conversion, unless `filter` has no keys and any other could still follow.
    pub fn record_if_used(self, filter: &Filter) {
        if !filter.is_empty() {
            filter.set_key_format(self.format, self.normalization);
        }
    }

    /// Returns `options`, with the values of this conversion for those that the user omitted.
    pub fn complete_options(self, options: &InputOptions) -> Result<InputOptions> {
        let format = match (options.key_format, self.format) {
            (Some(format), _) => format,
            (None, KeyFormat::Unknown | KeyFormat::Bytes) => input::KeyFormat::Text,
            (None, KeyFormat::Integer) => input::KeyFormat::U64,
            (None, KeyFormat::Hex) => input::KeyFormat::Hex,
            (None, _) => {
                bail!("the filter's key format is {self}: pass encoded keys with --key-format hex")
            }
        };
        let mut options = InputOptions { key_format: Some(format), ..options.clone() };
        if let (input::KeyFormat::Text, Some(recorded)) = (format, self.normalization) {
            options.is_raw_implied = !recorded.is_trimmed && !options.selects_line_mode();
            options.normalize.get_or_insert(match recorded.is_nfc {
                true => input::Normalization::Nfc,
                false => input::Normalization::None,
            });
        }
        Ok(options)
    }

    /// Returns the conversion that reads the keys of both, or `None` if there is none.
    fn combine(self, other: Self) -> Option<Self> {
        if self == other || [self.format, other.format].contains(&KeyFormat::Unknown) {
            return Some(self);
        }
        let specific = match (self, other) {
            (PROGRAM_BYTES, specific) | (specific, PROGRAM_BYTES) => specific,
            _ => return None,
        };
        match (specific.format, specific.normalization) {
            // The program's keys may not be in NFC, so a decomposed key must remain an error.
            (KeyFormat::Bytes, Some(Normalization { is_nfc: true, .. })) => Some(PROGRAM_BYTES),
            (KeyFormat::Bytes | KeyFormat::Hex, _) => Some(specific),
            _ => None,
        }
    }
}

impl fmt::Display for KeyConversion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let normalization = self.normalization.map(|it| (it.is_trimmed, it.is_nfc));
        formatter.write_str(match (self.format, normalization) {
            (KeyFormat::Bytes, None) => "text or other bytes",
            (KeyFormat::Bytes, Some((true, true))) => "text (trimmed, NFC)",
            (KeyFormat::Bytes, Some((true, false))) => "text (trimmed, not normalized)",
            (KeyFormat::Bytes, Some((false, _))) => "text (exact bytes)",
            (KeyFormat::Integer, _) => "integer",
            (KeyFormat::Hex, _) => "hex",
            (KeyFormat::Composite, _) => "composite",
            _ => "unknown",
        })
    }
}

#[derive(Args)]
pub struct MixedKeyOptions {
    /// Accept keys in another format or normalization than the recorded one. A query finds them only
    /// if it repeats their input options
    #[arg(long)]
    allow_mixed_keys: bool,
}

impl MixedKeyOptions {
    /// Returns the input options of a write to `filter`, and the conversion to record after an add.
    pub fn prepare_write(
        &self,
        filter: &Filter,
        path: &Path,
        options: &InputOptions,
    ) -> Result<(InputOptions, KeyConversion)> {
        let recorded = KeyConversion::from_filter(filter);
        let options = recorded.complete_options(options)?;
        let written = KeyConversion::from_input(&options);
        let combined = if filter.is_empty() { Some(written) } else { recorded.combine(written) };
        ensure!(
            combined.is_some() || self.allow_mixed_keys,
            "the key format of {} is {recorded}, but the input options select {written}, so later \
             queries could miss keys: use the filter's format, or --allow-mixed-keys",
            path.display()
        );
        Ok((options, combined.unwrap_or(recorded)))
    }

    /// Returns the conversion to record after `source` is merged into keys that have `previous`.
    pub fn prepare_merge(
        &self,
        previous: Option<KeyConversion>,
        source: &Filter<impl Storage>,
        path: &Path,
    ) -> Result<Option<KeyConversion>> {
        let added = (!source.is_empty()).then(|| KeyConversion::from_filter(source));
        let Some((previous, added)) = previous.zip(added) else { return Ok(previous.or(added)) };
        let combined = previous.combine(added);
        ensure!(
            combined.is_some() || self.allow_mixed_keys,
            "the key format of {} is {added}, but that of the earlier sources is {previous}, so \
             later queries could miss keys: build every source with the same input options, or use \
             --allow-mixed-keys",
            path.display()
        );
        Ok(combined.or(Some(previous)))
    }
}
