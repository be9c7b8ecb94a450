//! The server's operations on a whole value: RDB files, `DUMP` payloads, AOF rewrites and copies.
//!
//! In an RDB file a value starts with its state. A filter follows as its metadata and its file, and
//! an upload as the start of a file. A file is a byte count, and then that many bytes in chunks.

use std::ffi::{CStr, c_int};
use std::io::{self, Read};

use cuckoo::Filter;

use crate::failure::Failure;
use crate::host::{DataType, Defragmenter, LoadedBytes, Server, Stream};
use crate::limits;
use crate::metadata::InfoMetadata;
use crate::upload::Upload;
use crate::value::{LoadedFilter, Value};

const LOADED: u64 = 0;
const PARTIAL: u64 = 1;
const DIVERGED: u64 = 2;
const LOADED_WITH_UPLOAD: u64 = 3;
const CHUNK_BYTES: usize = 256 << 10;

impl DataType for Value {
    type Error = Failure;

    const NAME: &CStr = c"cuckoo-cf";
    const ENCODING_VERSION: c_int = 1;
    const REWRITE_COMMAND: &CStr = c"CF.LOADCHUNK";
    const LOAD_WARNING: &str = "could not load or copy a cuckoo filter";

    fn load(stream: &Stream, encoding_version: c_int) -> Result<Self, Failure> {
        (encoding_version == Self::ENCODING_VERSION).ok_or(Failure::DamagedValue)?;
        match stream.load_number()? {
            LOADED => load_filter(stream).map(Self::Loaded),
            PARTIAL => load_upload(stream).map(Self::Partial),
            DIVERGED => Ok(Self::Diverged),
            LOADED_WITH_UPLOAD => {
                let loaded = load_filter(stream)?;
                let upload = Some(Box::new(load_upload(stream)?));
                Ok(Self::Loaded(LoadedFilter { upload, ..loaded }))
            }
            _ => Err(Failure::DamagedValue),
        }
    }

    fn save(&self, stream: &Stream) {
        stream.save_numbers(&[match self {
            Self::Loaded(LoadedFilter { upload: None, .. }) => LOADED,
            Self::Loaded(_) => LOADED_WITH_UPLOAD,
            Self::Partial(_) => PARTIAL,
            Self::Diverged => DIVERGED,
        }]);
        if let Self::Loaded(LoadedFilter { filter, metadata, .. }) = self {
            stream.save_numbers(&metadata.to_array());
            stream.save_numbers(&[filter.serialized_size() as u64]);
            for_each_filter_chunk(filter, |chunk, _| stream.save_bytes(chunk));
        }
        if let Some(upload) = self.get_upload() {
            stream.save_numbers(&[upload.get_received_bytes().len() as u64]);
            for_each_upload_chunk(upload, |chunk, _| stream.save_bytes(chunk));
        }
    }

    fn rewrite(&self, mut emit: impl FnMut(&[&[u8]])) {
        match self {
            Self::Loaded(LoadedFilter { filter, metadata, .. }) => {
                let numbers = metadata.to_array().map(|number| number.to_string());
                let [deleted, expansion, max_iterations] = numbers.each_ref().map(String::as_bytes);
                let total_bytes = filter.serialized_size();
                for_each_filter_chunk(filter, |chunk, end| {
                    let iterator = end.to_string();
                    let arguments =
                        [iterator.as_bytes(), chunk, b"INFO", deleted, expansion, max_iterations];
                    emit(if end == total_bytes { &arguments } else { &arguments[..2] });
                });
            }
            Self::Partial(_) => {}
            // No load can start with an empty chunk, and a replayed load that fails leaves this state.
            Self::Diverged => emit(&[b"0", b""]),
        }
        if let Some(upload) = self.get_upload() {
            for_each_upload_chunk(upload, |chunk, end| emit(&[end.to_string().as_bytes(), chunk]));
        }
    }

    fn digest(&self, mut visit: impl FnMut(&[u8])) {
        if let Self::Loaded(loaded) = self {
            for_each_filter_chunk(&loaded.filter, |chunk, _| visit(chunk));
        }
        if let Some(upload) = self.get_upload() {
            for_each_upload_chunk(upload, |chunk, _| visit(chunk));
        }
    }

    fn try_clone(&self, server: Server<'_>) -> Result<Self, Failure> {
        self.clone_with_limits(server)
    }

    fn get_memory_bytes(&self) -> usize {
        self.count_memory_bytes()
    }

    /// A table has few blocks, so like a string it is freed at once. Otherwise it would still count
    /// as used while the server went on to evict other keys.
    fn estimate_allocation_count(&self) -> usize {
        1 + self.estimate_counter_block_count()
    }

    /// An upload is temporary, so it is not moved.
    fn defragment(&mut self, defragmenter: &mut Defragmenter) {
        if let Self::Loaded(loaded) = self {
            loaded.filter.relocate(defragmenter);
        }
    }
}

/// Calls `visit` with each chunk of the filter's file, and the offset of its end.
fn for_each_filter_chunk(filter: &Filter, mut visit: impl FnMut(&[u8], usize)) {
    let (mut chunk, mut end) = (vec![0; CHUNK_BYTES.min(filter.serialized_size())], 0);
    while let len @ 1.. = filter.serialize_at(end, &mut chunk) {
        end += len;
        visit(&chunk[..len], end);
    }
}

fn for_each_upload_chunk(upload: &Upload, mut visit: impl FnMut(&[u8], usize)) {
    for (index, chunk) in upload.get_received_bytes().chunks(CHUNK_BYTES).enumerate() {
        visit(chunk, index * CHUNK_BYTES + chunk.len());
    }
}

fn load_filter(stream: &Stream) -> Result<LoadedFilter, Failure> {
    let metadata = [stream.load_number()?, stream.load_number()?, stream.load_number()?];
    let len = stream.load_number()?;
    let mut reader = ChunkReader { stream, chunk: stream.load_bytes()?, offset: 0 };
    let mut file = (&mut reader).take(len);
    let filter = limits::build_filter(stream.get_server(), || Filter::read_from(&mut file))?;
    if file.limit() != 0 || reader.offset != reader.chunk.len() {
        return Err(Failure::DamagedValue);
    }
    Ok(LoadedFilter::new(filter, InfoMetadata::from_array(metadata)))
}

fn load_upload(stream: &Stream) -> Result<Upload, Failure> {
    let (server, len) = (stream.get_server(), stream.load_number()?);
    let mut upload = Upload::from_first_chunk(server, &stream.load_bytes()?)?;
    while (upload.get_received_bytes().len() as u64) < len {
        if upload.push_chunk(server, &stream.load_bytes()?)?.is_some() {
            return Err(Failure::DamagedValue);
        }
    }
    (upload.get_received_bytes().len() as u64 == len).then_some(upload).ok_or(Failure::DamagedValue)
}

/// Reads consecutive saved strings as one.
struct ChunkReader<'a> {
    stream: &'a Stream,
    chunk: LoadedBytes,
    offset: usize,
}

impl Read for ChunkReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset == self.chunk.len() {
            self.chunk = self.stream.load_bytes().or(Err(io::ErrorKind::UnexpectedEof))?;
            self.offset = 0;
        }
        let len = (&self.chunk[self.offset..]).read(buffer)?;
        self.offset += len;
        Ok(len)
    }
}
