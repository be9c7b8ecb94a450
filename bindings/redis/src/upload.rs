//! A stored filter that is arriving in chunks.

use cuckoo::Filter;

use crate::failure::Failure;
use crate::host::Server;
use crate::limits;

/// The start of a stored filter: at least its first 128 bytes, and never all of it.
pub struct Upload {
    received: Vec<u8>,
    total_bytes: u64,
}

impl Upload {
    pub fn from_first_chunk(server: Server<'_>, chunk: &[u8]) -> Result<Self, Failure> {
        let total_bytes = Filter::serialized_size_of(chunk)?;
        if chunk.len() as u64 >= total_bytes {
            return Err(Failure::PastTheEnd(total_bytes));
        }
        let mut upload = Self { received: Vec::new(), total_bytes };
        upload.append_chunk(server, chunk)?;
        Ok(upload)
    }

    /// Takes the next chunk, and returns the filter if that was the last.
    /// A failure changes nothing, so it need not be replicated.
    pub fn push_chunk(
        &mut self,
        server: Server<'_>,
        chunk: &[u8],
    ) -> Result<Option<Filter>, Failure> {
        let old_len = self.received.len();
        self.append_chunk(server, chunk)?;
        if (self.received.len() as u64) < self.total_bytes {
            return Ok(None);
        }
        let filter = limits::build_filter(server, || Filter::from_bytes(&self.received));
        self.received.truncate(old_len);
        Ok(Some(filter?))
    }

    /// Memory follows what has arrived, not what the header claims.
    fn append_chunk(&mut self, server: Server<'_>, chunk: &[u8]) -> Result<(), Failure> {
        let (len, needed) = (self.received.len(), self.received.len() + chunk.len());
        if needed as u64 > self.total_bytes {
            return Err(Failure::PastTheEnd(self.total_bytes));
        }
        if needed > self.received.capacity() {
            let capacity = (needed.max(2 * len) as u64).min(self.total_bytes);
            limits::check_allocation(server, capacity)?;
            self.received.try_reserve_exact(capacity as usize - len)?;
        }
        self.received.extend_from_slice(chunk);
        // A header can span chunks. If an invalid one were kept, an RDB file with it would not load.
        Filter::serialized_size_of(&self.received).inspect_err(|_| self.received.truncate(len))?;
        Ok(())
    }

    pub fn try_clone(&self, server: Server<'_>) -> Result<Self, Failure> {
        Self::from_first_chunk(server, &self.received)
    }

    pub fn get_received_bytes(&self) -> &[u8] {
        &self.received
    }

    pub fn get_memory_bytes(&self) -> usize {
        size_of::<Self>() + self.received.capacity()
    }
}
