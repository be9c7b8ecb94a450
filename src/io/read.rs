//! Reading a filter from a stream or a buffer into memory of its own.

use std::io::{self, Read};
use std::ops::Range;

use xxhash_rust::xxh3::Xxh3Default;

use super::CHUNK_SIZE;
use crate::access::{Checksums, Owned};
use crate::error::Error;
use crate::filter::Filter;
use crate::format::{
    self, BASE_SIZE, BaseBlock, CounterValidator, Header, MAX_HEADER_SIZE, RECORD_BUFFER_BYTES,
};
use crate::geometry::Extent;
use crate::memory::TableBuffer;
use crate::overflow::{Counters, PADDING_BYTES, Records};
use crate::table::Table;

/// The most memory that a stream's header alone can make the reader allocate.
pub const INITIAL_STREAM_ALLOCATION: u64 = 4096;

impl Filter {
    /// Reads exactly one filter. It allocates at most about twice the number of bytes read so far.
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        let header = read_header(&mut reader)?;
        read_body(&header, &mut reader, INITIAL_STREAM_ALLOCATION)
    }

    /// Copies the filter at the start of `buffer`, which may have more bytes after it.
    pub fn from_bytes(buffer: &[u8]) -> Result<Self, Error> {
        let (header, mut body) = Header::split_buffer(buffer)?;
        read_body(&header, &mut body, u64::MAX)
    }
}

pub fn read_header(reader: &mut dyn Read) -> Result<Header, Error> {
    let mut bytes = [0; MAX_HEADER_SIZE];
    let mut bytes_read = read_until_full(reader, &mut bytes[..BASE_SIZE])?;
    let header_size = BaseBlock::read(&bytes[..bytes_read])?.get_header_size();
    bytes_read += read_until_full(reader, &mut bytes[BASE_SIZE..header_size])?;
    Header::decode(&bytes[..bytes_read])
}

/// Reads all that follows the header. A segment's buffer starts with at most `initial_allocation`
/// bytes, or as many as have been read, and doubles as it fills.
pub fn read_body(
    header: &Header,
    reader: &mut dyn Read,
    initial_allocation: u64,
) -> Result<Filter, Error> {
    let mut read_exact = |buffer: &mut [u8]| match read_until_full(reader, buffer)? {
        bytes_read if bytes_read == buffer.len() => Ok(()),
        _ => Err(Error::from(header.create_truncation_error())),
    };
    let (table, table_checksum) = read_table(header, initial_allocation, &mut read_exact)?;
    let counters = read_counters(header, table_checksum, &mut read_exact)?;
    let storage = Owned::new(table, counters, header.metadata);
    Ok(Filter::from_storage(header.parameters, &header.usage, storage))
}

type ReadExact<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<(), Error>;

/// Returns the table and its checksum.
fn read_table(
    header: &Header,
    initial_allocation: u64,
    read_exact: ReadExact<'_>,
) -> Result<(Table, u64), Error> {
    let (mut checksum, mut bytes_read) = (Xxh3Default::new(), 0);
    let mut table = Table::from_segments(&header.parameters, header.table_size, |extent| {
        let Extent { segment_bytes, range: Range { mut start, end }, .. } = *extent;
        let mut buffer =
            TableBuffer::allocate_zeroed(initial_allocation.max(bytes_read).min(segment_bytes))?;
        bytes_read += end - start;
        loop {
            let filled_len = end.min(buffer.len() as u64);
            for chunk in buffer[start as usize..filled_len as usize].chunks_mut(CHUNK_SIZE) {
                read_exact(chunk)?;
                checksum.update(chunk);
            }
            if filled_len == end {
                return Ok::<_, Error>(buffer);
            }
            start = filled_len;
            buffer.extend_to(segment_bytes.min(2 * filled_len))?;
        }
    })?;
    // Only now does the input justify the space for the buckets that later splits will write.
    for Extent { segment_index, segment_bytes, .. } in table.as_ref().iterate_extents() {
        let mut buffer = table.memory.take_segment(segment_index);
        buffer.extend_to(segment_bytes)?;
        table.memory.replace_segment(segment_index, buffer);
    }
    table.as_ref().collapse_all_pages();
    Ok((table, checksum.digest()))
}

/// Reads the counter section, if there is one, and then verifies both checksums.
fn read_counters(
    header: &Header,
    table_checksum: u64,
    read_exact: ReadExact<'_>,
) -> Result<Option<Box<Counters>>, Error> {
    let section = header.get_counter_section();
    let mut remaining_count = section.summary.counter_count;
    if remaining_count == 0 {
        format::compare_checksums(
            Checksums { table: table_checksum, counters: 0 },
            header.checksums,
        )?;
        return Ok(None);
    }
    let mut counters = Counters::new(header.parameters.get_entry_id_bits())?;
    let (mut checksum, mut validator) = (Xxh3Default::new(), CounterValidator::new(section));
    let (mut buffer, record_bytes) =
        ([0; RECORD_BUFFER_BYTES + PADDING_BYTES], section.format.get_record_bytes());
    while remaining_count > 0 {
        let len = remaining_count.min((RECORD_BUFFER_BYTES / record_bytes) as u64) as usize;
        read_exact(&mut buffer[..len * record_bytes])?;
        checksum.update(&buffer[..len * record_bytes]);
        for (id, count) in (Records { bytes: &buffer, len, format: section.format }).iterate_from(0)
        {
            if validator.check_record(id, count) {
                counters.increase(id, count)?;
            }
        }
        remaining_count -= len as u64;
    }
    let padding = &mut buffer[..section.get_padding_bytes()];
    read_exact(padding)?;
    checksum.update(padding);
    format::compare_checksums(
        Checksums { table: table_checksum, counters: checksum.digest() },
        header.checksums,
    )?;
    validator.finish(padding)?;
    Ok(Some(counters))
}

/// Like `read_exact`, but returns the number of bytes read if the input ends early.
pub fn read_until_full(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut bytes_read = 0;
    while bytes_read < buffer.len() {
        match reader.read(&mut buffer[bytes_read..]) {
            Ok(0) => break,
            Ok(count) => bytes_read += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(bytes_read)
}
