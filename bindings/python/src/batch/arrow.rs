//! Arrow arrays of strings, binary values and integers, which may be dictionary-encoded.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    BinaryType, BinaryViewType, Int64Type, LargeBinaryType, LargeUtf8Type, StringViewType,
    UInt64Type, Utf8Type,
};
use arrow_array::{Array, ArrayRef, downcast_dictionary_array, downcast_integer_array};
use arrow_schema::DataType;
use bytemuck::cast_slice;
use cuckoo::PackedKeys;
use pyo3::prelude::*;

use super::arrow_type::{check_key_type, create_type_error};
use super::column::{Chunk, Column, Visitor, visit_integers};
use crate::capsule::ExportedArray;
use crate::key::KeyName;
use crate::memory::collect_items;

pub struct ArrowColumn(ArrayRef);

impl ArrowColumn {
    /// Fails unless all values of `array` are keys. In the whole batch, the first has the index
    /// `batch_index`.
    pub fn new(array: ExportedArray<'_>, batch_index: usize) -> PyResult<Self> {
        check_key_type(array.get_schema())?;
        let array = array.import()?;
        match find_null(&array) {
            Some(index) => Err(KeyName(Some(batch_index + index)).create_null_error()),
            None => Ok(Self(array)),
        }
    }
}

/// Returns the index of the first null. `Array::logical_nulls` would allocate a bit for each key.
fn find_null(array: &dyn Array) -> Option<usize> {
    if !array.is_nullable() {
        return None;
    }
    let is_null = |array: &dyn Array, index| array.data_type().is_null() || array.is_null(index);
    downcast_dictionary_array!(
        array => array.keys_iter().position(|key| key.is_none_or(|key| is_null(array.values(), key))),
        _ => (0..array.len()).position(|index| is_null(array, index))
    )
}

impl Column for ArrowColumn {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn visit_chunk(
        &self,
        range: Range<usize>,
        batch_index: usize,
        visit: Visitor<'_>,
    ) -> PyResult<()> {
        let array = self.0.as_ref();
        macro_rules! visit_with_offsets {
            ($type:ty, $pack:ident) => {{
                let array = array.as_bytes::<$type>();
                let offsets = cast_slice(&array.value_offsets()[range.start..=range.end]);
                visit(Chunk::from_packed(PackedKeys::$pack(array.value_data(), offsets))?)
            }};
        }
        match array.data_type() {
            DataType::Utf8 => visit_with_offsets!(Utf8Type, from_offsets_u32),
            DataType::Binary => visit_with_offsets!(BinaryType, from_offsets_u32),
            DataType::LargeUtf8 => visit_with_offsets!(LargeUtf8Type, from_offsets_u64),
            DataType::LargeBinary => visit_with_offsets!(LargeBinaryType, from_offsets_u64),
            &DataType::FixedSizeBinary(width @ 1..) => {
                let (data, width) = (array.as_fixed_size_binary().value_data(), width as usize);
                let keys =
                    PackedKeys::from_fixed_width(&data[range.start * width..], width, range.len());
                visit(Chunk::from_packed(keys)?)
            }
            DataType::UInt64 => {
                visit(Chunk::Integers(&array.as_primitive::<UInt64Type>().values()[range]))
            }
            DataType::Int64 => {
                let keys = cast_slice(&array.as_primitive::<Int64Type>().values()[range]);
                visit_integers(keys, true, batch_index, visit)
            }
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let indices = gather_integers(dictionary.keys(), range)?;
                let indices = indices.into_iter().map(|index| index as usize);
                visit_gathered(dictionary.values(), indices, batch_index, visit)
            }
            _ => visit_gathered(array, range, batch_index, visit),
        }
    }
}

/// Passes the values of `array` at `indices` to `visit`.
fn visit_gathered(
    array: &dyn Array,
    indices: impl ExactSizeIterator<Item = usize>,
    batch_index: usize,
    visit: Visitor<'_>,
) -> PyResult<()> {
    macro_rules! gather_slices {
        ($array:expr) => {{
            let array = $array;
            collect_items(indices.map(|index| array.value(index).as_ref()))?
        }};
    }
    let keys: Vec<&[u8]> = match array.data_type() {
        DataType::Utf8 => gather_slices!(array.as_bytes::<Utf8Type>()),
        DataType::Binary => gather_slices!(array.as_bytes::<BinaryType>()),
        DataType::LargeUtf8 => gather_slices!(array.as_bytes::<LargeUtf8Type>()),
        DataType::LargeBinary => gather_slices!(array.as_bytes::<LargeBinaryType>()),
        DataType::Utf8View => gather_slices!(array.as_byte_view::<StringViewType>()),
        DataType::BinaryView => gather_slices!(array.as_byte_view::<BinaryViewType>()),
        DataType::FixedSizeBinary(_) => gather_slices!(array.as_fixed_size_binary()),
        data_type => {
            let keys = gather_integers(array, indices)?;
            return visit_integers(&keys, data_type.is_signed_integer(), batch_index, visit);
        }
    };
    visit(Chunk::Slices(&keys))
}

/// Returns the values of `array` at `indices`. A negative value keeps its sign.
#[allow(clippy::unnecessary_cast, reason = "the macro expands to every integer type")]
fn gather_integers(
    array: &dyn Array,
    indices: impl ExactSizeIterator<Item = usize>,
) -> PyResult<Vec<u64>> {
    downcast_integer_array!(
        array => Ok(collect_items(indices.map(|index| array.value(index) as u64))?),
        data_type => Err(create_type_error(data_type))
    )
}
