"""Files, bytes and pickles."""

import ctypes
import errno
import os
import pickle

import numpy as np
import pytest

import cuckoo

from support import create_filter

OPENERS = [cuckoo.Filter.load, cuckoo.Filter.map]


@pytest.fixture
def original():
    subject = create_filter()
    subject.add_many(["ada"] * 20 + ["grace"])
    subject.user_data = 7
    return subject


@pytest.fixture
def path(original, tmp_path):
    original.save(tmp_path / "filter")
    return tmp_path / "filter"


def test_every_form_round_trips(original, path):
    data = original.to_bytes()
    assert data == path.read_bytes()
    duplicates = [
        *(open_file(convert(path)) for open_file in OPENERS for convert in [str, os.fsencode]),
        *(cuckoo.Filter.from_bytes(convert(data)) for convert in [bytes, bytearray, memoryview]),
        *(pickle.loads(pickle.dumps(original, protocol)) for protocol in [0, 5]),
        pickle.loads(pickle.dumps(cuckoo.Filter.map(path))),
    ]
    for duplicate in duplicates:
        assert duplicate == original
        assert (duplicate.count("ada"), duplicate.user_data) == (20, 7)


def test_a_mapped_filter_is_read_only(original, path):
    mapped = cuckoo.Filter.map(path)
    assert mapped.stats().read_only
    for call in [
        lambda: mapped.add("a"),
        lambda: mapped.remove("a"),
        lambda: mapped.add_many(["a"]),
        lambda: mapped.remove_many(np.arange(5000)),
        lambda: mapped.merge(original),
        lambda: setattr(mapped, "user_data", 1),
        mapped.clear,
        mapped.shrink_to_fit,
    ]:
        with pytest.raises(cuckoo.ReadOnlyError):
            call()
    assert mapped.copy().remove("grace")


def test_a_mapped_filter_outlives_the_replacement_of_its_file(path):
    mapped = cuckoo.Filter.map(path)
    create_filter().save(path)
    assert "ada" in mapped
    assert "ada" not in cuckoo.Filter.map(path)


def test_file_errors_are_os_errors(original, tmp_path):
    missing = tmp_path / "missing" / "filter"
    for call in [*OPENERS, original.save]:
        with pytest.raises(FileNotFoundError) as raised:
            call(missing)
        assert (raised.value.errno, raised.value.filename) == (errno.ENOENT, str(missing))
        with pytest.raises(OSError, match=tmp_path.name):
            call(tmp_path)


def test_damaged_input_is_corrupt(path):
    data = bytearray(path.read_bytes())
    data[500] ^= 1
    path.write_bytes(data)
    for open_file in OPENERS:
        with pytest.raises(cuckoo.CorruptError, match="filter: the table is damaged"):
            open_file(path)
    with pytest.raises(cuckoo.CorruptError):
        cuckoo.Filter.map(path, verify=False).to_bytes()
    for damaged in [data, data[:200], b""]:
        with pytest.raises(cuckoo.CorruptError):
            cuckoo.Filter.from_bytes(damaged)
    with pytest.raises(TypeError, match="bytes-like"):
        cuckoo.Filter.from_bytes("filter")


def test_a_later_format_is_unsupported(original):
    data = bytearray(original.to_bytes())
    data[8] = 99
    with pytest.raises(cuckoo.UnsupportedVersionError, match="99"):
        cuckoo.Filter.from_bytes(data)


def test_an_exception_keeps_its_mask_when_pickled():
    with pytest.raises(cuckoo.Error) as raised:
        create_filter(1).add_many(range(100))
    restored = pickle.loads(pickle.dumps(raised.value))
    assert (type(restored), restored.added) == (cuckoo.FullError, raised.value.added)


def test_from_bytes_accepts_any_contiguous_buffer(original):
    data = original.to_bytes()
    data += bytes(-len(data) % 8)

    class Record(ctypes.Structure):
        _fields_ = (("data", ctypes.c_uint8 * len(data)),)

    for buffer in [
        ctypes.create_string_buffer(data),
        (ctypes.c_uint64 * (len(data) // 8)).from_buffer_copy(data),
        Record.from_buffer_copy(data),
        np.frombuffer(data, np.uint8).reshape(-1, 8),
    ]:
        assert cuckoo.Filter.from_bytes(buffer) == original
    with pytest.raises(TypeError, match="contiguous"):
        cuckoo.Filter.from_bytes(np.frombuffer(data, np.uint8).reshape(-1, 8).T)
