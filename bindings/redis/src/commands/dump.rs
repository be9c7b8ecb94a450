//! `CF.SCANDUMP` and `CF.LOADCHUNK`. The chunks, joined, are the library's file, and each one's
//! iterator is the offset of its end. So any file can be sent, cut anywhere after byte 128.

use cuckoo::{Corruption, Error, Filter};

use super::expiry::switch_to_server_clock;
use crate::arguments::{MAX_INTEGER, parse_flag, parse_integer};
use crate::failure::Failure;
use crate::host::{Arg, Call, Reply, allocate_filled_vec};
use crate::limits;
use crate::metadata::InfoMetadata;
use crate::upload::Upload;
use crate::value::{FilterKey, LoadedFilter, Value};

const CHUNK_BYTES: usize = 4 << 20;

pub fn scan_dump(_: &Call<'_>, key: &mut FilterKey<'_>, args: &[Arg]) -> Result<Reply, Failure> {
    let (iterator, options) = args.split_first().ok_or(Failure::Arity)?;
    let start = parse_integer("iterator", iterator, 0..=MAX_INTEGER)? as usize;
    let is_empty_dump_requested = parse_flag("WITHEMPTY", options)?;
    let LoadedFilter { filter, omits_empty_dump, .. } =
        key.get_filter()?.ok_or(Failure::NotFound)?;
    let total_bytes = filter.serialized_size();
    // Only the last chunk ends at another offset. A write that follows it can resize the file, and
    // must neither extend nor fail the complete dump.
    if !start.is_multiple_of(CHUNK_BYTES)
        || start == total_bytes
        || start == 0 && filter.is_empty() && *omits_empty_dump && !is_empty_dump_requested
    {
        return Ok(Reply::Chunk(0, None));
    }
    let remaining_bytes =
        total_bytes.checked_sub(start).ok_or(Failure::DumpInvalidated(total_bytes as u64))?;
    let mut chunk = allocate_filled_vec(0, CHUNK_BYTES.min(remaining_bytes))?;
    let end = start + filter.serialize_at(start, &mut chunk);
    Ok(Reply::Chunk(end as u64, Some(chunk)))
}

pub fn load_chunk(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    args: &[Arg],
) -> Result<Reply, Failure> {
    match args {
        [keyword] if keyword.is_keyword("ABORT") => abort_load(key)?,
        [end, chunk, options @ ..] => {
            // A file's header holds its seed or its hash key.
            call.redact_argument(chunk);
            let options = LoadOptions::parse(options)?;
            let end = parse_integer("iterator", end, 0..=MAX_INTEGER)?;
            accept_chunk(call, key, end, chunk.as_bytes(), options)
                .map_err(|failure| handle_chunk_failure(call, key, failure))?;
        }
        _ => return Err(Failure::Arity),
    }
    call.replicate();
    Ok(Reply::Ok)
}

fn abort_load(key: &mut FilterKey<'_>) -> Result<(), Failure> {
    match key.get_value_mut()? {
        Some(Value::Loaded(LoadedFilter { upload: upload @ Some(_), .. })) => *upload = None,
        Some(Value::Partial(_)) => key.delete(),
        _ => return Err(Failure::NoUpload),
    }
    Ok(())
}

/// A failure changes nothing.
fn accept_chunk(
    call: &Call<'_>,
    key: &mut FilterKey<'_>,
    end: u64,
    chunk: &[u8],
    options: LoadOptions,
) -> Result<(), Failure> {
    let (server, value) = (call.get_server(), key.get_value_mut()?);
    let start = end.checked_sub(chunk.len() as u64).ok_or(Failure::ForeignChunk)?;
    let filter = if start > 0 {
        let upload = value.and_then(Value::get_upload_mut).ok_or(Failure::NoUpload)?;
        let received_len = upload.get_received_bytes().len() as u64;
        (start == received_len).ok_or(Failure::ChunkOrder(received_len))?;
        let Some(filter) = upload.push_chunk(server, chunk)? else { return Ok(()) };
        filter
    } else {
        let total_bytes = Filter::serialized_size_of(chunk)?;
        limits::check_allocation(server, total_bytes)?;
        if end != total_bytes {
            let upload = Upload::from_first_chunk(server, chunk)?;
            match value {
                Some(Value::Loaded(loaded)) => {
                    limits::check_retention(server, &loaded.filter, total_bytes)?;
                    loaded.upload = Some(Box::new(upload));
                }
                _ => key.set_value(Value::Partial(upload))?,
            }
            return Ok(());
        }
        limits::build_filter(server, || Filter::from_bytes(chunk))?
    };
    let filter = switch_to_server_clock(call, filter)?;
    if options.allows_unsafe_removal {
        filter.set_allow_unsafe_removal(true);
    }
    let stats = filter.stats();
    let expansion = (stats.max_capacity > stats.capacity).into();
    let metadata = options.metadata.unwrap_or(InfoMetadata { expansion, ..InfoMetadata::DEFAULT });
    Ok(key.set_value(Value::Loaded(LoadedFilter::new(filter, metadata)))?)
}

/// Returns the error reply. If the key has a filter, it also frees an upload that failed its checksum.
fn handle_chunk_failure(call: &Call<'_>, key: &mut FilterKey<'_>, failure: Failure) -> Failure {
    use Corruption::{CounterChecksum, Counters, Empty, Foreign, TableChecksum};
    let Ok(Some(loaded)) = key.get_filter_mut() else { return failure };
    match (&failure, &loaded.upload) {
        (Failure::NoUpload | Failure::ForeignChunk, None)
        | (Failure::Library(Error::Corrupt(Empty | Foreign)), None) => Failure::UnrelatedChunk,
        (
            Failure::Library(Error::Corrupt(TableChecksum | CounterChecksum | Counters(_))),
            Some(_),
        ) => {
            loaded.upload = None;
            call.replicate_as(c"CF.LOADCHUNK", [&b"ABORT"[..]]);
            failure
        }
        _ => failure,
    }
}

/// The options of `CF.LOADCHUNK`. Only those of the last chunk take effect.
#[derive(Clone, Copy, Default)]
struct LoadOptions {
    /// A rewritten AOF sends it, because the file has no fields for it.
    metadata: Option<InfoMetadata>,
    allows_unsafe_removal: bool,
}

impl LoadOptions {
    fn parse(mut args: &[Arg]) -> Result<Self, Failure> {
        let mut options = Self::default();
        loop {
            args = match args {
                [] => return Ok(options),
                [name, rest @ ..] if name.is_keyword("ALLOWUNSAFEREMOVAL") => {
                    options.allows_unsafe_removal = true;
                    rest
                }
                [name, deleted, expansion, iterations, rest @ ..] if name.is_keyword("INFO") => {
                    let parse = |arg| parse_integer("each INFO value", arg, 0..=u64::MAX);
                    let numbers = [parse(deleted)?, parse(expansion)?, parse(iterations)?];
                    options.metadata = Some(InfoMetadata::from_array(numbers));
                    rest
                }
                _ => return Err(Failure::Syntax),
            };
        }
    }
}
