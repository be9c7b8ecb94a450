//! The value of a key of this module's type.

use cuckoo::Filter;

use crate::failure::Failure;
use crate::host::{Key, Server};
use crate::limits;
use crate::metadata::InfoMetadata;
use crate::upload::Upload;

/// The typical size of one allocation of overflow counters.
const COUNTER_BLOCK_BYTES: u64 = 512;

pub type FilterKey<'a> = Key<'a, Value>;

/// Only a loaded filter answers. The other states give errors, because "definitely not" could be
/// wrong.
#[expect(clippy::large_enum_variant, reason = "nearly every value is loaded, and already boxed")]
pub enum Value {
    Loaded(LoadedFilter),
    /// `CF.LOADCHUNK` has brought the start of a filter to a key that had none.
    Partial(Upload),
    /// A write that the primary acknowledged could not be repeated here.
    Diverged,
}

pub struct LoadedFilter {
    /// Its clock is manual, so that only replicated commands advance its time. Those follow the
    /// server's clock, so its file records the system clock.
    pub filter: Filter,
    pub metadata: InfoMetadata,
    /// The start of the filter that `CF.LOADCHUNK` will put in this one's place.
    pub upload: Option<Box<Upload>>,
    /// Whether `CF.SCANDUMP` returns no chunk while the filter is empty, as RedisBloom does. It is
    /// not saved or replicated, so a filter whose original options are unknown is always dumped.
    pub omits_empty_dump: bool,
}

impl LoadedFilter {
    pub fn new(filter: Filter, metadata: InfoMetadata) -> Self {
        let filter = filter.with_supplied_system_clock();
        Self { filter, metadata, upload: None, omits_empty_dump: false }
    }
}

impl Value {
    #[inline(always)]
    pub fn as_loaded(&self) -> Result<&LoadedFilter, Failure> {
        match self {
            Self::Loaded(loaded) => Ok(loaded),
            Self::Partial(_) => Err(Failure::PartlyLoaded),
            Self::Diverged => Err(Failure::Diverged),
        }
    }

    #[inline(always)]
    pub fn as_loaded_mut(&mut self) -> Result<&mut LoadedFilter, Failure> {
        match self {
            Self::Loaded(loaded) => Ok(loaded),
            Self::Partial(_) => Err(Failure::PartlyLoaded),
            Self::Diverged => Err(Failure::Diverged),
        }
    }

    pub fn get_upload(&self) -> Option<&Upload> {
        match self {
            Self::Loaded(loaded) => loaded.upload.as_deref(),
            Self::Partial(upload) => Some(upload),
            Self::Diverged => None,
        }
    }

    pub fn get_upload_mut(&mut self) -> Option<&mut Upload> {
        match self {
            Self::Loaded(loaded) => loaded.upload.as_deref_mut(),
            Self::Partial(upload) => Some(upload),
            Self::Diverged => None,
        }
    }

    /// Returns a copy, if the memory limits permit it.
    pub fn clone_with_limits(&self, server: Server<'_>) -> Result<Self, Failure> {
        let clone_upload = |upload: &Upload| upload.try_clone(server);
        Ok(match self {
            Self::Loaded(LoadedFilter { filter, metadata, upload, .. }) => {
                limits::check_allocation(server, filter.get_heap_usage().table_bytes)?;
                let filter = limits::build_filter(server, || filter.try_clone())?;
                let upload = upload.as_deref().map(clone_upload).transpose()?.map(Box::new);
                Self::Loaded(LoadedFilter { upload, ..LoadedFilter::new(filter, *metadata) })
            }
            Self::Partial(upload) => Self::Partial(clone_upload(upload)?),
            Self::Diverged => Self::Diverged,
        })
    }

    pub fn count_memory_bytes(&self) -> usize {
        size_of::<Self>()
            + self.as_loaded().map_or(0, |loaded| limits::count_heap_bytes(&loaded.filter)) as usize
            + self.get_upload().map_or(0, Upload::get_memory_bytes)
    }

    pub fn estimate_counter_block_count(&self) -> usize {
        let get_counter_bytes =
            |loaded: &LoadedFilter| loaded.filter.get_heap_usage().counter_bytes;
        (self.as_loaded().map_or(0, get_counter_bytes) / COUNTER_BLOCK_BYTES) as usize
    }
}

impl FilterKey<'_> {
    /// Returns the filter, if the key exists. A value that cannot answer is a failure.
    #[inline(always)]
    pub fn get_filter(&self) -> Result<Option<&LoadedFilter>, Failure> {
        self.get_value()?.map(Value::as_loaded).transpose()
    }

    #[inline(always)]
    pub fn get_filter_mut(&mut self) -> Result<Option<&mut LoadedFilter>, Failure> {
        self.get_value_mut()?.map(Value::as_loaded_mut).transpose()
    }
}
