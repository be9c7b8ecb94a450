//! Opening, locking and replacing filter files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use cuckoo::{Corruption, Error, Filter, FilterView, Storage, Verify};

use crate::clock::ClockOptions;
use crate::key_conversion::KeyConversion;
use crate::lock::PathLock;

/// This exceeds the size of a filter's header.
const HEADER_PROBE_BYTES: u64 = 1024;

#[derive(Args)]
pub struct OpenOptions {
    /// Map the filter instead of loading it. No program may write into the file meanwhile
    #[arg(long)]
    pub mmap: bool,

    #[command(flatten)]
    pub clock: ClockOptions,
}

/// Evaluates `$body` with the filter at `$path`, which is either loaded or mapped.
macro_rules! with_filter {
    ($path:expr, $options:expr, |$filter:ident| $body:expr) => {
        if $options.mmap {
            $crate::filter_file::map_filter($path, &$options.clock).and_then(|$filter| $body)
        } else {
            $crate::filter_file::load_filter($path, &$options.clock).and_then(|$filter| $body)
        }
    };
}
pub(crate) use with_filter;

pub fn load_filter(path: &Path, clock: &ClockOptions) -> Result<Filter> {
    finish_opening(Filter::load(path), path, clock)
}

#[allow(unsafe_code)]
pub fn map_filter(path: &Path, clock: &ClockOptions) -> Result<FilterView<'static>> {
    // SAFETY: the user of `--mmap` guarantees that nothing writes into the file. This command and
    // the library only ever replace one.
    finish_opening(unsafe { FilterView::map(path, Verify::All) }, path, clock)
}

/// Returns an empty filter with the settings of the one at `path`, and that one's key conversion.
pub fn load_template(path: &Path, clock: &ClockOptions) -> Result<(Filter, KeyConversion)> {
    let template = Filter::load(path).with_context(|| path.display().to_string())?;
    Ok((finish_opening(template.new_like(), path, clock)?, KeyConversion::from_filter(&template)))
}

fn finish_opening<S: Storage>(
    result: Result<Filter<S>, Error>,
    path: &Path,
    clock: &ClockOptions,
) -> Result<Filter<S>> {
    let apply_clock = || clock.apply_to_filter(result?);
    apply_clock().with_context(|| path.display().to_string())
}

/// The exclusive right, among `cuckoo` commands, to replace the filter at a path.
pub struct LockedPath {
    path: Box<Path>,
    _lock: PathLock,
    exists: bool,
}

impl LockedPath {
    pub fn acquire(path: &Path) -> Result<Self> {
        ensure!(!path.exists() || path.is_file(), "{}: not a regular file", path.display());
        let lock = PathLock::acquire(path).with_context(|| path.display().to_string())?;
        // After a crash during a save on Windows, the library finds the filter under a backup name.
        if !path.exists()
            && let Ok(backup) = Filter::load(path)
        {
            backup.save(path).with_context(|| format!("cannot restore {}", path.display()))?;
        }
        Ok(Self { path: path.into(), _lock: lock, exists: path.exists() })
    }

    /// Like [`Self::acquire`], but refuses a file that holds something other than a filter.
    pub fn acquire_output(path: &Path) -> Result<Self> {
        let (locked, mut start) = (Self::acquire(path)?, Vec::new());
        if locked.exists {
            File::open(path)?.take(HEADER_PROBE_BYTES).read_to_end(&mut start)?;
            if let Err(Error::Corrupt(Corruption::Foreign)) = Filter::serialized_size_of(&start) {
                bail!(
                    "{} exists and is not a cuckoo filter, so it is not replaced",
                    path.display()
                );
            }
        }
        Ok(locked)
    }

    /// Whether the file exists and is not empty, as it is after `mktemp`.
    pub fn has_contents(&self) -> Result<bool> {
        Ok(self.exists && self.path.metadata()?.len() > 0)
    }

    /// Fails if a filter without keys would replace one that has some, or that cannot be loaded.
    /// `cause` says why the new filter has none.
    pub fn ensure_no_keys(&self, cause: &str) -> Result<()> {
        ensure!(
            !self.has_contents()? || Filter::load(&self.path).is_ok_and(|it| it.is_empty()),
            "{cause}, so {} is not replaced: use --force to lose its keys",
            self.path.display()
        );
        Ok(())
    }

    pub fn save(&self, filter: &Filter) -> Result<()> {
        filter.save(&self.path).with_context(|| format!("cannot save {}", self.path.display()))
    }
}
