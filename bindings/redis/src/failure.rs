//! Error replies. None of them repeats a client's text.

use std::collections::TryReserveError;

use cuckoo::{Error, Refusal};

use crate::host::{ReadError, WrongType};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("ERR wrong number of arguments")]
    Arity,
    #[error("ERR syntax error")]
    Syntax,
    #[error("ERR {name} must be an integer from {min} to {max}")]
    Integer { name: &'static str, min: u64, max: u64 },
    #[error("ERR ERRORRATE must be a number between 0 and 1")]
    Rate,
    #[error("ERR EXPANSION 0 fixes the size, so MAXCAPACITY cannot differ from the capacity")]
    FixedButGrowing,
    #[error("ERR HASHKEY must be 32 hexadecimal digits, and not all zeros")]
    HashKey,
    #[error("ERR SEED cannot be combined with KEYEDHASH or HASHKEY: a keyed hash has no seed")]
    SeedWithKeyedHash,

    #[error("WRONGTYPE Operation against a key holding the wrong kind of value")]
    WrongType,
    #[error("ERR the filter is only partly loaded")]
    PartlyLoaded,
    #[error("ERR the filter missed a write from its primary or the AOF: load it again")]
    Diverged,

    // Clients compare these texts with RedisBloom's.
    #[error("ERR not found")]
    NotFound,
    #[error("ERR item exists")]
    Exists,
    #[error("Not found")]
    DeleteTargetNotFound,
    #[error("Cuckoo filter was not found")]
    CompactTargetNotFound,
    #[error("Couldn't load chunk!")]
    UnrelatedChunk,
    #[error(
        "Couldn't create filter! The chunk is longer than its iterator, which must be the offset \
         of its end. This module cannot load a dump from RedisBloom"
    )]
    ForeignChunk,

    #[error("ERR no load is in progress: start again from the first chunk")]
    NoUpload,
    #[error("ERR the chunk is out of order: the next one starts at byte {0}")]
    ChunkOrder(u64),
    #[error("ERR the chunk goes past the end of the filter at byte {0}")]
    PastTheEnd(u64),
    #[error("ERR the filter changed during the dump, and its file now ends at byte {0}")]
    DumpInvalidated(u64),
    #[error(
        "ERR the file has a manual clock at time_ms {file_time_ms}, so all its items would be \
         expired at the server's time_ms {server_time_ms}: set its clock to the Unix time before \
         adding them"
    )]
    ManualClockBehind { file_time_ms: u64, server_time_ms: u64 },
    #[error("ERR the stored value is damaged")]
    DamagedValue,

    #[error("ERR the filter's items do not expire: create it with CF.RESERVE and TTL")]
    NotExpiring,
    #[error("ERR items cannot be deleted from a filter with TTL {0}: they can only expire")]
    NotRemovable(u64),
    #[error(
        "ERR items cannot be deleted after a union, or from a file that was built with \
         add-if-absent, because a delete could also remove a different item: merge with \
         CF.MERGESUM, or create or load the filter with ALLOWUNSAFEREMOVAL"
    )]
    UnsafeRemoval,

    #[error("ERR a source filter was not found")]
    SourceNotFound,
    #[error("ERR the filters have different seeds: create all of them with the same SEED")]
    SeedMismatch,
    #[error("ERR the filters have different hash keys: create all of them with the same HASHKEY")]
    HashKeyMismatch,
    #[error(
        "ERR only some of the filters have a keyed hash: create all of them with the same HASHKEY \
         or the same SEED"
    )]
    HashFunctionMismatch,
    #[error(
        "ERR {0}. Create all of them with the same capacity, ERRORRATE, EXPANSION, MAXCAPACITY, \
         BUCKETSIZE and TTL"
    )]
    OptionMismatch(Error),

    // Clients match the start of RedisBloom's error, which has no `ERR` prefix.
    #[error(
        "Filter is full: delete items, or reserve a new filter with a larger capacity or \
         MAXCAPACITY. With EXPANSION 2, a filter grows up to cuckoo.max-filter-size"
    )]
    Full,
    #[error("Filter is full for this item: its count would exceed 4294967295 copies")]
    TooManyCopies,
    #[error("ERR the filter would be larger than cuckoo.max-filter-size: raise that setting")]
    SizeLimit,
    #[error("OOM the filter would take the server past 'maxmemory'")]
    MaxMemory,
    #[error("OOM out of memory for the filter")]
    OutOfMemory,

    #[error("ERR {0}")]
    Library(Error),
}

impl From<WrongType> for Failure {
    fn from(_: WrongType) -> Self {
        Self::WrongType
    }
}

impl From<TryReserveError> for Failure {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl From<ReadError> for Failure {
    fn from(_: ReadError) -> Self {
        Self::DamagedValue
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::TooManyCopies => Self::TooManyCopies,
            Refusal::Full => Self::Full,
            Refusal::OutOfMemory => Self::OutOfMemory,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal.into(),
            Error::OutOfMemory { .. } => Self::OutOfMemory,
            Error::NotExpiring => Self::NotExpiring,
            Error::NotRemovable { ttl_ms } => Self::NotRemovable(ttl_ms),
            Error::UnsafeRemoval => Self::UnsafeRemoval,
            Error::Incompatible { field: "seed", .. } => Self::SeedMismatch,
            Error::Incompatible { field: "hash_key", .. } => Self::HashKeyMismatch,
            Error::Incompatible { field: "keyed_hash", .. } => Self::HashFunctionMismatch,
            Error::Incompatible { .. } => Self::OptionMismatch(error),
            error => Self::Library(error),
        }
    }
}
