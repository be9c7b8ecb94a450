//! A table is a geometry and the memory of its buckets.

use super::geometry::TableGeometry;
use crate::error::AllocationError;
use crate::geometry::FilterParameters;
use crate::memory::{BucketMemory, TableBuffer};

/// A table that owns its memory.
pub struct Table {
    pub geometry: TableGeometry,
    pub bytes: TableBuffer,
}

impl Table {
    pub fn new(parameters: &FilterParameters, fold: u32, bytes: TableBuffer) -> Self {
        debug_assert_eq!(bytes.len() as u64, parameters.get_table_bytes(fold));
        Self { geometry: TableGeometry::new(parameters, fold), bytes }
    }

    #[inline(always)]
    pub fn as_ref(&self) -> TableRef<'_, [u8]> {
        TableRef { geometry: &self.geometry, memory: &self.bytes }
    }

    pub fn allocate(parameters: &FilterParameters, fold: u32) -> Result<Self, AllocationError> {
        let bytes = TableBuffer::allocate_zeroed(parameters.get_table_bytes(fold))?;
        Ok(Self::new(parameters, fold, bytes))
    }

    #[inline(always)]
    pub fn as_mut(&mut self) -> TableMut<'_, [u8]> {
        TableMut { geometry: &self.geometry, memory: &mut self.bytes }
    }
}

/// A table that can be read.
pub struct TableRef<'a, M: ?Sized> {
    pub geometry: &'a TableGeometry,
    pub memory: &'a M,
}

impl<M: ?Sized> Copy for TableRef<'_, M> {}

impl<M: ?Sized> Clone for TableRef<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

/// A table that can be read and written.
pub struct TableMut<'a, M: BucketMemory + ?Sized> {
    pub geometry: &'a TableGeometry,
    pub memory: M::Mut<'a>,
}

impl<M: BucketMemory + ?Sized> TableMut<'_, M> {
    #[inline(always)]
    pub fn as_ref(&self) -> TableRef<'_, M> {
        TableRef { geometry: self.geometry, memory: &self.memory }
    }
}
