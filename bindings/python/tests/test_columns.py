"""Batches from NumPy, PyArrow, Polars and pandas."""

import array
import ctypes
import tracemalloc
import uuid
from types import SimpleNamespace

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cuckoo

from support import create_filter, run_python

# This is more than two chunks, and enough to release the GIL.
KEY_COUNT = 20_000
INTEGERS = [index * 7 % 127 for index in range(KEY_COUNT)]
STRINGS = [f"é{index}" * (index % 5) for index in range(KEY_COUNT)]
BINARIES = [text.encode() for text in STRINGS]
DIGESTS = [uuid.UUID(int=index << 64).bytes for index in range(KEY_COUNT)]
INTEGER_TYPES = [f"{sign}int{bits}" for sign in ["", "u"] for bits in [8, 16, 32, 64]]

COLUMNS = {
    **{f"arrow-{name}": (INTEGERS, pa.array(INTEGERS, name)) for name in INTEGER_TYPES},
    **{
        f"arrow-{name}": (keys, pa.array(keys, getattr(pa, name)()))
        for keys, kind in [(STRINGS, "string"), (BINARIES, "binary")]
        for name in [kind, f"large_{kind}", f"{kind}_view"]
    },
    "arrow-fixed": (DIGESTS, pa.array(DIGESTS, pa.binary(16))),
    "arrow-uuid": (DIGESTS, pa.array(DIGESTS, pa.uuid())),
    "arrow-dictionary-string": (STRINGS, pa.array(STRINGS).dictionary_encode()),
    "arrow-dictionary-integer": (INTEGERS, pa.array(INTEGERS).dictionary_encode()),
    "arrow-dictionary-fixed": (DIGESTS, pa.array(DIGESTS, pa.binary(16)).dictionary_encode()),
    "arrow-chunked": (STRINGS, pa.chunked_array([STRINGS[:5], [], STRINGS[5:]], pa.string())),
    "polars-string": (STRINGS, pl.Series(STRINGS)),
    "polars-binary": (BINARIES, pl.Series(BINARIES)),
    "polars-categorical": (STRINGS, pl.Series(STRINGS, dtype=pl.Categorical)),
    "polars-int128": (INTEGERS, pl.Series(INTEGERS, dtype=pl.Int128)),
    "polars-empty": ([], pl.Series([])),
    "polars-object": (STRINGS, pl.Series(STRINGS, dtype=pl.Object)),
    "polars-chunked": (INTEGERS, pl.Series(INTEGERS[:9]).append(pl.Series(INTEGERS[9:]))),
    **{
        f"pandas-{dtype}": (keys, pd.Series(keys, dtype=dtype))
        for keys, dtypes in [
            (INTEGERS, ["int32", "UInt64", "int64[pyarrow]", "category", "Sparse[int]"]),
            (STRINGS, ["str", "object", "string[python]"]),
        ]
        for dtype in dtypes
    },
    "pandas-index": (STRINGS, pd.Index(STRINGS)),
    "pandas-range-index": (list(range(KEY_COUNT)), pd.RangeIndex(KEY_COUNT)),
    "pandas-array": (INTEGERS, pd.array(INTEGERS)),
    "numpy-unicode": (STRINGS, np.array(STRINGS)),
    "numpy-object": (BINARIES, np.array(BINARIES, object)),
    "numpy-void": (DIGESTS, np.array(DIGESTS).view("V16")),
    "numpy-void-strided": (DIGESTS[::-1], np.array(DIGESTS).view("V16")[::-1]),
    "numpy-rows": (DIGESTS, np.frombuffer(b"".join(DIGESTS), np.uint8).reshape(-1, 16)),
    "numpy-masked": (INTEGERS, np.ma.array(INTEGERS)),
    "array": (INTEGERS, array.array("H", INTEGERS)),
}


def assert_same_keys(column, keys):
    expected, actual = create_filter(KEY_COUNT), create_filter(KEY_COUNT)
    expected.add_many(keys)
    actual.add_many(column)
    assert actual == expected
    assert len(cuckoo.Filter.from_keys(column)) == len(set(keys))
    for subject in [expected, actual]:
        subject.remove_many(keys[::3])
    for name in ["contains_many", "count_many", "remove_many", "add_many_if_absent"]:
        assert np.asarray(getattr(actual, name)(column)).tolist() == getattr(expected, name)(keys)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_has_the_same_keys_as_a_list(name):
    keys, column = COLUMNS[name]
    for selection in [slice(None), slice(3, -2), slice(11, 40), slice(6, 6)]:
        assert_same_keys(column[selection], keys[selection])


@given(
    st.data(),
    st.sampled_from(INTEGER_TYPES),
    st.sampled_from("<>"),
    st.sampled_from([1, -1, 3]),
    st.integers(0, 1),
)
def test_numpy_integers_may_have_any_layout(data, type_name, byte_order, step, misalignment):
    dtype = np.dtype(type_name).newbyteorder(byte_order)
    keys = data.draw(st.lists(st.integers(0, np.iinfo(dtype).max), max_size=30))
    buffer = bytes(misalignment) + np.array(keys, dtype).tobytes()
    assert_same_keys(np.frombuffer(buffer, dtype, offset=misalignment)[::step], keys[::step])


def test_numpy_arrays_may_be_long_views():
    integers = np.arange(2 * KEY_COUNT)
    for column in [integers[::-2], integers[:KEY_COUNT], np.broadcast_to(np.int16(5), KEY_COUNT)]:
        assert_same_keys(column, column.tolist())


def test_results_are_masks_for_their_own_library():
    subject = create_filter()
    subject.add_many([1, 3])
    integers = np.arange(4)
    assert integers[~subject.contains_many(integers)].tolist() == [0, 2]
    assert subject.count_many(integers).dtype == np.uint32

    table = pa.table({"id": integers})
    assert table.filter(subject.contains_many(table["id"]))["id"].to_pylist() == [1, 3]

    frame = pl.DataFrame({"id": integers})
    assert frame.filter(~subject.contains_many(frame["id"]))["id"].to_list() == [0, 2]
    is_present = pl.col("id").map_batches(subject.contains_many, return_dtype=pl.Boolean)
    assert frame.lazy().filter(is_present).collect()["id"].to_list() == [1, 3]

    frame = pd.DataFrame({"id": integers}, index=[9, 8, 7, 6])
    assert frame[subject.contains_many(frame["id"])].index.tolist() == [8, 6]


def wrap_as_array_producer(column):
    return SimpleNamespace(__arrow_c_array__=column.__arrow_c_array__)


def wrap_as_stream_producer(*chunks):
    return SimpleNamespace(__arrow_c_stream__=pa.chunked_array(chunks).__arrow_c_stream__)


def test_any_arrow_producer_is_accepted():
    subject = create_filter()
    subject.add("b")
    assert subject.contains_many(wrap_as_stream_producer(["a"], ["b"])) == [False, True]
    assert subject.contains_many(wrap_as_array_producer(pa.array(["a", "b"]))) == [False, True]


def test_the_error_of_an_arrow_stream_is_reported():
    def generate_batches():
        raise OSError("the source failed")
        yield

    reader = pa.RecordBatchReader.from_batches(pa.schema([("id", "int8")]), generate_batches())
    with pytest.raises(ValueError, match="the source failed"):
        create_filter().add_many(reader)


BOOL8 = pa.array([1, 0], pa.bool8())
BOOL8_DICTIONARY = pa.DictionaryArray.from_arrays([0, 1], BOOL8)


@pytest.mark.parametrize(
    "create_column",
    [
        lambda: BOOL8,
        lambda: BOOL8_DICTIONARY,
        lambda: pa.chunked_array([BOOL8_DICTIONARY]),
        lambda: wrap_as_array_producer(BOOL8),
        lambda: wrap_as_stream_producer(BOOL8),
        lambda: pl.Series(BOOL8),
        lambda: pd.Series(pd.arrays.ArrowExtensionArray(BOOL8)),
    ],
    ids=["array", "dictionary", "chunked-dictionary", "capsule", "stream", "polars", "pandas"],
)
def test_an_extension_type_of_integers_is_rejected(create_column):
    with pytest.raises(TypeError, match=r"arrow\.bool8"):
        create_filter().add_many(create_column())


@pytest.mark.parametrize(
    "wrap_array",
    [np.asarray, pd.Series, lambda values: pd.Series(values).array, da.from_array],
    ids=["numpy", "pandas-series", "pandas-array", "dask"],
)
def test_padded_bytes_are_rejected_and_both_remedies_work(wrap_array):
    subject, keys = create_filter(), wrap_array(np.array([b"ab\0\0"], "S4"))
    with pytest.raises(TypeError, match=r"trailing NUL.*numpy\.asarray\(keys\)\.view\('V4'\)"):
        subject.add_many(keys)
    subject.add_many(np.asarray(keys).view("V4"))
    assert subject.contains_many([b"ab\0\0", b"ab"]) == [True, False]
    subject.add_many(np.asarray(keys).tolist())
    assert subject.count_many([b"ab\0\0", b"ab"]) == [1, 1]


@pytest.mark.parametrize(
    "item_type", [ctypes.c_int16, ctypes.c_uint64, ctypes.c_int32.__ctype_be__]
)
def test_a_ctypes_array_has_the_same_keys_as_a_list(item_type):
    assert_same_keys((item_type * KEY_COUNT)(*INTEGERS), INTEGERS)


def test_a_ctypes_array_of_unions_is_rejected():
    class Value(ctypes.Union):
        _fields_ = (("integer", ctypes.c_int64), ("real", ctypes.c_double))

    with pytest.raises(TypeError, match="Value"):
        create_filter().add_many((Value * 2)())


def test_a_full_filter_reports_a_mask_of_the_same_library():
    subject, integers = create_filter(100), np.arange(KEY_COUNT)
    with pytest.raises(cuckoo.FullError) as raised:
        subject.add_many(integers)
    assert (raised.value.added == subject.contains_many(integers)).all()


NULL_AT_END = [*INTEGERS, None]
NEGATIVE_AT_END = [*INTEGERS, -3]


@pytest.mark.parametrize(
    ("column", "description"),
    [
        (np.array(NEGATIVE_AT_END), "is -3"),
        (np.array(NEGATIVE_AT_END, ">i2"), "is -3"),
        (pa.array(NEGATIVE_AT_END, "int8"), "is -3"),
        (pa.array(NEGATIVE_AT_END).dictionary_encode(), "is -3"),
        (pa.chunked_array([INTEGERS, [-3]]), "is -3"),
        (pa.chunked_array([STRINGS[:1], [*STRINGS[1:], None]]), "is null"),
        (pa.array([None, *NULL_AT_END])[1:], "is null"),
        (pa.array(NULL_AT_END).dictionary_encode(null_encoding="encode"), "is null"),
        (pl.Series([*STRINGS, None]), "is null"),
        (pd.Series([*STRINGS, None]), "is null"),
        (pd.Series(NULL_AT_END, dtype="Int64"), "is null"),
        # A null makes pandas convert integers to floats.
        (pd.Series(NULL_AT_END), "is null"),
        (np.ma.masked_less(NEGATIVE_AT_END, 0), "is null"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_null_or_a_negative_integer_raises_before_any_change(column, description):
    subject = create_filter(KEY_COUNT)
    for method in [subject.add_many, subject.contains_many, cuckoo.Filter.from_keys]:
        with pytest.raises(ValueError, match=f"the key at index {KEY_COUNT} {description}"):
            method(column)
    with pytest.raises(ValueError, match=f"the key at index 9 {description}"):
        subject.add_many(column[-10:])
    assert len(subject) == 0


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (np.ones(2), "float64"),
        (np.ones(2, bool), "bool"),
        (np.ones((2, 2), int), "must have one dimension"),
        (np.ones((2, 1), np.uint8), "must have one dimension"),
        (np.array([b"a\0"]), "trailing NUL"),
        (np.zeros(2, "i4,i4"), "void"),
        (pa.array([1], pa.bool8()), "bool8"),
        (dd.from_pandas(pd.DataFrame({"id": [1]})), "select one of its columns"),
        (np.ones(2, "datetime64[s]"), "datetime64"),
        (pa.array([1.5]), "Float64"),
        (pa.array([1], pa.date32()), "Date32"),
        (pl.Series([True]), "Boolean"),
        (pa.table({"id": [1]}), "select one of its columns"),
        (pl.DataFrame({"id": [1]}), "select one of its columns"),
        (pd.DataFrame({"id": [1]}), "select one of its columns"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_columns_are_rejected(column, message):
    with pytest.raises(TypeError, match=message):
        create_filter().add_many(column)


@pytest.mark.parametrize(
    "name", ["arrow-string", "arrow-chunked", "polars-string", "pandas-str", "pandas-range-index"]
)
def test_a_column_creates_no_object_per_key(name):
    subject, (_, column) = create_filter(KEY_COUNT), COLUMNS[name]
    subject.contains_many(column)
    tracemalloc.start()
    subject.contains_many(column)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 2 * KEY_COUNT


def test_arrow_memory_is_released():
    subject, allocated_bytes = create_filter(), pa.total_allocated_bytes()
    subject.contains_many(pa.array(STRINGS))
    subject.contains_many(pa.chunked_array([STRINGS]))
    assert pa.total_allocated_bytes() == allocated_bytes


@pytest.mark.parametrize(
    ("missing_modules", "library", "column"),
    [
        ("numpy pyarrow", "array", "array.array('q', [1, 2])"),
        ("numpy pyarrow", "polars", "polars.Series([1, 2])"),
        ("numpy", "pyarrow", "pyarrow.array([1, 2])"),
        ("pyarrow", "pandas", "pandas.Series([1, 2], dtype='Int64')"),
    ],
)
def test_each_library_is_optional(missing_modules, library, column):
    source = f"""
        import sys
        sys.modules.update(dict.fromkeys(sys.argv[1:]))
        import cuckoo, {library}
        print(*cuckoo.Filter.from_keys([2], seed=1).contains_many({column}))
    """
    assert run_python(source, *missing_modules.split()) == "False True"
