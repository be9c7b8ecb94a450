//! A table is a geometry and the memory of its buckets.

use super::geometry::TableGeometry;
use crate::error::AllocationError;
use crate::geometry::{Addressing, Extent, FilterParameters, TableSize};
use crate::memory::{BucketMemory, TableBuffer, TableBytes};

/// A table that owns its memory.
pub struct Table {
    pub geometry: TableGeometry,
    pub memory: TableBytes,
    /// The number of used slots at which the next new entry makes the table grow.
    pub growth_trigger: u64,
}

impl Table {
    /// Creates a table whose segments come from `create_segment`, in their serialized order.
    pub fn from_segments<E: From<AllocationError>>(
        parameters: &FilterParameters,
        size: TableSize,
        mut create_segment: impl FnMut(&Extent) -> Result<TableBuffer, E>,
    ) -> Result<Self, E> {
        let mut table = Self::without_segments(parameters, size)?;
        for extent in table.as_ref().iterate_extents() {
            table.memory.replace_segment(extent.segment_index, create_segment(&extent)?);
        }
        Ok(table)
    }

    pub(super) fn without_segments(
        parameters: &FilterParameters,
        size: TableSize,
    ) -> Result<Self, AllocationError> {
        let geometry = TableGeometry::new(parameters, size.fold);
        let memory = TableBytes::new(geometry.segments.get_directory_len())?;
        memory.store_split_index(size.split_index);
        Ok(Self { geometry, memory, growth_trigger: parameters.get_growth_trigger(size) })
    }

    pub fn allocate(
        parameters: &FilterParameters,
        size: TableSize,
    ) -> Result<Self, AllocationError> {
        Self::from_segments(parameters, size, |it| TableBuffer::allocate_zeroed(it.segment_bytes))
    }

    #[inline(always)]
    pub fn as_ref(&self) -> TableRef<'_, TableBytes> {
        TableRef { geometry: &self.geometry, memory: &self.memory }
    }

    #[inline(always)]
    pub fn as_mut(&mut self) -> TableMut<'_, TableBytes> {
        TableMut { geometry: &self.geometry, memory: &mut self.memory }
    }

    pub fn clear(&mut self) {
        for extent in self.as_ref().iterate_extents() {
            self.memory.get_segment_mut(Some(extent.segment_index as u32)).fill(0);
        }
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

impl<M: BucketMemory + ?Sized> TableRef<'_, M> {
    #[inline]
    pub fn get_size(self) -> TableSize {
        TableSize { fold: self.geometry.get_fold(), split_index: self.memory.get_split_index() }
    }

    pub fn get_bucket_count(self) -> u32 {
        self.geometry.segments.get_bucket_counts()[0] + self.memory.get_split_index()
    }

    pub fn get_addressing(self) -> Addressing {
        self.geometry.addressing.with_split_index(self.memory.get_split_index())
    }

    /// Yields the parts of the segments that are in use, in their serialized order.
    pub fn iterate_extents(self) -> impl Iterator<Item = Extent> + Clone + use<M> {
        self.geometry.segments.iterate_extents(self.memory.get_split_index())
    }
}

impl<'a> TableRef<'a, TableBytes> {
    /// Yields the consecutive parts of the serialized table.
    pub fn iterate_bytes(self) -> impl Iterator<Item = &'a [u8]> {
        self.iterate_extents().map(|Extent { segment_index, range, .. }| {
            &self.memory.get_segment(Some(segment_index as u32))
                [range.start as usize..range.end as usize]
        })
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
