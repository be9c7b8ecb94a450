"""What is particular to the arrays of NumPy, pandas, PyArrow and Polars.

No library is imported here: an object can only belong to one that is already loaded.
"""

import sys
from array import array
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cuckoo._native import ResultColumn


def is_instance(keys: object, module_name: str, *class_names: str) -> bool:
    module = sys.modules.get(module_name)
    return any(isinstance(keys, getattr(module, name, ())) for name in class_names)


def is_pandas_column(keys: object) -> bool:
    return is_instance(keys, "pandas", "Series", "Index") or is_instance(
        keys, "pandas.api.extensions", "ExtensionArray"
    )


def unwrap_column(keys: Any) -> object:
    """Return the object from which the native module reads the keys of a batch."""
    if is_instance(keys, "numpy", "ndarray"):
        return unwrap_numpy_array(keys)
    if is_pandas_column(keys):
        values = getattr(keys, "array", keys)
        if is_instance(values, "pandas.arrays", "ArrowExtensionArray"):
            return unwrap_column(values.__arrow_array__())
        reject_nulls(values.isna())
        return unwrap_numpy_array(values.to_numpy())
    if is_instance(keys, "polars", "Series"):
        # These types have no standard Arrow form.
        is_special = str(keys.dtype) in {"Object", "Null", "Int128", "UInt128"}
        return keys.to_list() if is_special else keys
    if is_instance(keys, "pyarrow", "Array", "ChunkedArray"):
        return keys
    # Iterating over these would silently give column names, characters or byte values as keys.
    if hasattr(type(keys), "columns"):
        raise TypeError("keys is a table: select one of its columns")
    if is_single_key(keys):
        raise TypeError(
            f"keys is a single {type(keys).__name__}, but must be an iterable of keys: "
            "pass [key] for one key"
        )
    reject_padded_bytes(keys)
    return keys


def is_single_key(keys: Any) -> bool:
    if isinstance(keys, str) or is_instance(keys, "numpy", "generic"):
        return True
    try:
        return not isinstance(keys, array) and memoryview(keys).itemsize == 1
    except TypeError:
        return False


def unwrap_numpy_array(keys: Any) -> object:
    numpy = sys.modules["numpy"]
    if is_instance(keys, "numpy.ma", "MaskedArray"):
        reject_nulls(numpy.ma.getmaskarray(keys).any(axis=tuple(range(1, keys.ndim))))
        keys = keys.data
    reject_padded_bytes(keys)
    if keys.ndim == 2 and keys.dtype == numpy.uint8 and keys.shape[1] > 1:
        return numpy.ascontiguousarray(keys).view(f"V{keys.shape[1]}")[:, 0]
    if keys.ndim != 1:
        raise TypeError(f"keys has the shape {keys.shape}, but must have one dimension")
    if keys.dtype.kind == "V":
        return numpy.ascontiguousarray(keys)
    # Iterating would create NumPy scalars, which are several times slower than strings.
    return keys.tolist() if keys.dtype.kind == "U" else keys


def reject_padded_bytes(keys: object) -> None:
    """Reject NumPy's type S, which the arrays of other libraries, such as Dask, also use."""
    dtype: Any = getattr(keys, "dtype", None)
    if getattr(dtype, "kind", None) == "S" and is_instance(dtype, "numpy", "dtype"):
        raise TypeError(
            f"keys has the NumPy type {dtype}, in which trailing NUL bytes are ambiguous: "
            f"pass numpy.asarray(keys).view('V{dtype.itemsize}') to keep them, "
            "or numpy.asarray(keys).tolist() to drop them"
        )


def reject_nulls(null_mask: Any) -> None:
    if null_mask.any():
        raise ValueError(
            f"the key at index {null_mask.argmax()} is null: drop or fill the nulls first"
        )


def wrap_results(keys: Any, results: "ResultColumn") -> object:
    """Return results as an array of the library of keys, or else as a list."""
    if is_instance(keys, "numpy", "ndarray") or is_pandas_column(keys):
        values = sys.modules["numpy"].frombuffer(results.to_bytearray(), results.dtype)
        if is_instance(keys, "pandas", "Series"):
            return sys.modules["pandas"].Series(values, keys.index, name=keys.name, copy=False)
        return values
    if is_instance(keys, "pyarrow", "Array", "ChunkedArray"):
        return sys.modules["pyarrow"].array(results)
    if is_instance(keys, "polars", "Series"):
        return sys.modules["polars"].Series(keys.name, results)
    return results.to_list()
