//! The Arrow types whose values are keys.

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::DataType;
use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::capsule::convert_arrow_error;

/// Fails unless the values of `schema`, or of its dictionary, are keys or have the type `Null`.
pub fn check_key_type(schema: &FFI_ArrowSchema) -> PyResult<()> {
    // The format of a struct is compared as text, because parsing it would copy all its fields.
    let value_schema = schema.dictionary().unwrap_or(schema);
    if value_schema.format() == "+s" {
        return Err(PyTypeError::new_err(
            "keys is a table or a struct column: select one of its columns",
        ));
    }
    match DataType::try_from(value_schema).map_err(convert_arrow_error)? {
        data_type if data_type.is_integer() => {
            reject_extension_type(schema)?;
            schema.dictionary().map_or(Ok(()), reject_extension_type)
        }
        DataType::Null
        | DataType::Utf8
        | DataType::LargeUtf8
        | DataType::Utf8View
        | DataType::Binary
        | DataType::LargeBinary
        | DataType::BinaryView
        | DataType::FixedSizeBinary(_) => Ok(()),
        data_type => Err(create_type_error(&data_type)),
    }
}

#[cold]
pub fn create_type_error(data_type: &DataType) -> PyErr {
    PyTypeError::new_err(format!(
        "keys has the Arrow type {data_type}, but must have a string, binary or integer type"
    ))
}

/// The integers of an extension type represent other values, such as booleans or periods.
fn reject_extension_type(schema: &FFI_ArrowSchema) -> PyResult<()> {
    match schema.metadata().map_err(convert_arrow_error)?.get(EXTENSION_TYPE_NAME_KEY) {
        Some(name) => Err(PyTypeError::new_err(format!(
            "keys has the Arrow extension type {name}: pass its storage to use its integers as keys"
        ))),
        None => Ok(()),
    }
}
