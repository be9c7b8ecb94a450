"""What a filter records about its use: the key format, the removal guard and the keyed hash."""

import array
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import cuckoo

from support import create_filter

EIGHT_BYTES = b"12345678"
HASH_KEY = b"0123456789abcdef"

SCALARS = {
    "integer": [7, 2**64 - 1, np.int8(7), np.uint64(7), type("Identifier", (int,), {})(7)],
    "bytes": ["12345678", EIGHT_BYTES, bytearray(8), np.str_("12345678"), np.void(EIGHT_BYTES)],
}
BATCHES = {
    "integer": [
        [7],
        (np.int64(7), "a"),
        range(10_000),
        array.array("H", [7]),
        np.arange(10_000),
        np.array([7], dtype=">i4"),
        np.array([7], dtype=object),
        pa.array([7], pa.uint8()),
        pa.array([7]).dictionary_encode(),
        pa.chunked_array([[], [7]], pa.int64()),
        pd.Series([7], dtype="Int64"),
        pd.Series([7], dtype="category"),
        pl.Series([7]),
        pl.Series([7], dtype=pl.Int128),
    ],
    "bytes": [
        [EIGHT_BYTES],
        ["a", *range(10_000)],
        np.array(["12345678"]),
        np.arange(10_000, dtype=np.uint64).view("V8"),
        np.zeros((1, 8), dtype=np.uint8),
        pa.array([EIGHT_BYTES], pa.binary(8)),
        pa.array([EIGHT_BYTES], pa.binary(8)).dictionary_encode(),
        pa.array(["12345678"], pa.large_string()),
        pd.Series(["12345678"]),
        pl.Series(["12345678"]),
    ],
}


@pytest.mark.parametrize("expected", SCALARS)
@pytest.mark.parametrize("method", ["add", "add_if_absent"])
@pytest.mark.parametrize("ttl", [None, 60])
def test_a_single_add_records_the_key_format(expected, method, ttl):
    for key in SCALARS[expected]:
        subject = create_filter(ttl=ttl)
        getattr(subject, method)(key, ttl=ttl)
        assert (subject.stats().key_format, key in subject) == (expected, True), key


@pytest.mark.parametrize("expected", BATCHES)
def test_a_batch_records_the_format_of_its_first_key(expected):
    for keys in BATCHES[expected]:
        assert cuckoo.Filter.from_keys(keys).stats().key_format == expected, keys
        for method in ["add_many", "add_many_if_absent"]:
            subject = create_filter(20_000)
            getattr(subject, method)(keys)
            assert subject.stats().key_format == expected, keys


def test_the_first_format_lasts_until_clear():
    subject = cuckoo.Filter.from_keys([], 10)
    subject.add_many(np.array([], dtype=np.int64))
    assert subject.stats().key_format is None
    subject.add_many([7])
    subject.remove(7)
    subject.add_many(["a"])
    stats = pickle.loads(pickle.dumps(subject)).stats()
    assert (stats.key_format, stats.is_trimmed, stats.is_nfc) == ("integer", None, None)
    subject.clear()
    subject.add_many(["a"])
    assert subject.stats().key_format == "bytes"


def test_removal_after_a_union_raises_and_loses_no_key():
    words = [f"word-{index}" for index in range(20_000)]
    first, second = words[:10_000], words[10_000:]
    options = {"capacity": len(words), "false_positive_rate": 0.01, "seed": 1}
    subject = cuckoo.Filter.from_keys(first, **options)
    subject.merge(cuckoo.Filter.from_keys(second, **options), union=True)
    for target in [subject, subject.copy(), pickle.loads(pickle.dumps(subject))]:
        with pytest.raises(cuckoo.IncompatibleError, match="add-if-absent or a union"):
            target.remove_many(first)
        with pytest.raises(cuckoo.IncompatibleError, match="add-if-absent or a union"):
            target.remove(first[0])
        assert all(target.contains_many(words))


def test_unsafe_removal_can_be_allowed(tmp_path):
    subject = create_filter()
    subject.add_if_absent("ada")
    assert (subject.stats().is_removal_unsafe, subject.allow_unsafe_removal) == (True, False)
    subject.allow_unsafe_removal = True
    subject.save(tmp_path / "filter")
    assert cuckoo.Filter.load(tmp_path / "filter").remove("ada")
    with pytest.raises(cuckoo.ReadOnlyError):
        cuckoo.Filter.map(tmp_path / "filter").allow_unsafe_removal = False

    subject = create_filter(allow_unsafe_removal=True)
    subject.add_many_if_absent(["ada"])
    assert subject.remove("ada")


def test_keyed_filters_merge_only_with_the_same_key():
    subject = cuckoo.Filter.from_keys(["ada"], 100, hash_key=HASH_KEY)
    subject.merge(cuckoo.Filter.from_keys([7], 100, hash_key=bytearray(HASH_KEY)))
    assert all(pickle.loads(pickle.dumps(subject)).contains_many(["ada", 7]))
    assert (subject.stats().keyed_hash, subject.stats().seed) == (True, 0)
    with pytest.raises(cuckoo.IncompatibleError, match="same hash_key"):
        subject.merge(cuckoo.Filter(100, keyed_hash=True))


@pytest.mark.parametrize(
    ("hash_key", "error_type"),
    [(HASH_KEY[:-1], ValueError), (HASH_KEY.decode(), TypeError), (bytes(16), ValueError)],
)
def test_an_invalid_hash_key_is_not_quoted(hash_key, error_type):
    with pytest.raises(error_type, match=r"^hash_key") as raised:
        cuckoo.Filter(100, hash_key=hash_key)
    assert "0123" not in str(raised.value)
