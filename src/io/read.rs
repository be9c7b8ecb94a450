//! Reading a filter from a stream or a buffer into memory of its own.

use std::io::{self, Read};

use xxhash_rust::xxh3::Xxh3Default;

use super::CHUNK_SIZE;
use crate::access::{Checksums, Owned};
use crate::error::Error;
use crate::filter::Filter;
use crate::format::{
    self, BASE_SIZE, BaseBlock, CounterValidator, Header, MAX_HEADER_SIZE, RECORD_BUFFER_BYTES,
};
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

/// Reads all that follows the header. The table's buffer starts with at most `initial_allocation`
/// bytes, and doubles as it fills.
pub fn read_body(
    header: &Header,
    reader: &mut dyn Read,
    initial_allocation: u64,
) -> Result<Filter, Error> {
    let mut read_exact = |buffer: &mut [u8]| match read_until_full(reader, buffer)? {
        bytes_read if bytes_read == buffer.len() => Ok(()),
        _ => Err(Error::from(header.create_truncation_error())),
    };
    let (buffer, table_checksum) =
        read_table(header.get_table_bytes(), initial_allocation, &mut read_exact)?;
    let counters = read_counters(header, table_checksum, &mut read_exact)?;
    let table = Table::new(&header.parameters, header.fold, buffer);
    let storage = Owned::new(table, counters, header.metadata);
    Ok(Filter::from_storage(header.parameters, &header.usage, storage))
}

type ReadExact<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<(), Error>;

/// Returns the table's bytes and their checksum.
fn read_table(
    table_bytes: u64,
    initial_allocation: u64,
    read_exact: ReadExact<'_>,
) -> Result<(TableBuffer, u64), Error> {
    let mut buffer = TableBuffer::allocate_zeroed(initial_allocation.min(table_bytes))?;
    let (mut checksum, mut bytes_read) = (Xxh3Default::new(), 0);
    loop {
        for chunk in buffer[bytes_read..].chunks_mut(CHUNK_SIZE) {
            read_exact(chunk)?;
            checksum.update(chunk);
        }
        bytes_read = buffer.len();
        if bytes_read as u64 == table_bytes {
            return Ok((buffer, checksum.digest()));
        }
        buffer.extend_to(table_bytes.min(2 * bytes_read as u64))?;
    }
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
