"""Calls that exhaust the address space, each in its own process."""

import textwrap

import pytest

from support import run_python

PRELUDE = """
import ctypes, itertools, os, pathlib, resource
import cuckoo

def limit_memory(free_bytes):
    page_count = int(pathlib.Path("/proc/self/statm").read_text().split()[0])
    limit = page_count * resource.getpagesize() + free_bytes
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))

def unlimit_memory(limits=(resource.RLIM_INFINITY, resource.RLIM_INFINITY)):
    resource.setrlimit(resource.RLIMIT_AS, limits)

# A second arena of glibc's allocator would reserve 64 MiB that the limit does not constrain.
M_ARENA_MAX = -8
libc = ctypes.CDLL(None)
libc.mallopt(M_ARENA_MAX, 1)

MIB = 1 << 20
subject = cuckoo.Filter(1000, seed=1)
subject.add("kept")
"""


def run_with_memory_limits(setup, call, free_mebibytes):
    """Return the set of the exception types, or "None", that call gives under the limits."""
    source = f"""
        for free_mebibytes in {list(free_mebibytes)}:
            limit_memory(int(free_mebibytes * MIB))
            try:
                {call}
                error_type = None
            except Exception as error:
                error_type = type(error)
            unlimit_memory()
            print(error_type and error_type.__name__)
            assert len(subject) == 1 and "kept" in subject
    """
    return set(run_python(f"{PRELUDE}\n{setup}\n{textwrap.dedent(source)}").split())


@pytest.mark.parametrize(
    "call",
    [
        "subject.add_many(range(10**8))",
        "subject.add_many_if_absent(itertools.repeat(b''))",
        "subject.remove_many(map(str, itertools.count()))",
        "subject.count_many(itertools.count())",
        "subject.merge_many(itertools.repeat(subject))",
        "cuckoo.Filter.from_keys(itertools.count())",
    ],
)
def test_an_endless_iterable_raises_memory_error(call):
    # Each limit makes another allocation fail first.
    limits = [index / 16 for index in range(48)]
    assert run_with_memory_limits("", call, limits) == {"MemoryError"}


NUMPY_KEYS = "import numpy; keys = numpy.broadcast_to(numpy.int16(5), 2 * MIB)"
ARROW_KEYS = """
import pyarrow
offset, data = {}, pyarrow.py_buffer(bytes(8 * MIB + 8))
keys = pyarrow.Array.from_buffers(pyarrow.int32(), 2 * MIB, [None, data[offset:]])
subject.count_many(keys[:1])
"""
ARROW_CHUNKS = "import pyarrow; keys = pyarrow.chunked_array([pyarrow.array([1])] * 100_000)"


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        ("keys = [1] * MIB", "subject.contains_many(keys)"),
        ("keys = [1] * MIB", "subject.count_many(keys)"),
        (NUMPY_KEYS, "subject.count_many(keys)"),
        (ARROW_KEYS.format(0), "subject.count_many(keys)"),
        (ARROW_KEYS.format(1), "subject.contains_many(keys)"),
        (ARROW_CHUNKS, "subject.contains_many(keys)"),
        ("key = type('Text', (str,), {})('a' * 8 * MIB)", "key in subject"),
        ("sources = [subject.new_like()] * 200_000", "subject.new_like().merge_many(sources)"),
    ],
    ids=["flags", "counts", "numpy", "arrow", "misaligned", "chunks", "subclass", "sources"],
)
def test_a_large_input_succeeds_or_raises_memory_error(setup, call):
    limits = [1, 2, 3, 4, 6, 8, 10, 12, 14, 256]
    assert run_with_memory_limits(setup, call, limits) == {"MemoryError", "None"}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("subject.save(text)", "OSError"),
        ("cuckoo.Filter.load(text)", "OSError"),
        ("cuckoo.Filter(1, clock=text)", "ValueError"),
        ("cuckoo.Filter(1, **{text: 1})", "TypeError"),
        ("cuckoo.Filter(text)", "TypeError"),
    ],
)
def test_an_error_message_does_not_copy_a_large_argument(call, expected):
    assert run_with_memory_limits("text = 'a' * 32 * MIB", call, [48]) == {expected}


def test_a_filter_survives_a_failed_conversion_to_its_thread_safe_form():
    source = """
        libc.malloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
        small_blocks = [libc.malloc(size) for size in range(8, 256, 8) for _ in range(4)]
        limit_memory(0)
        for size in [MIB, 4096, *range(1024, 0, -8)]:
            while libc.malloc(size):
                pass
        for block in small_blocks:
            libc.free(block)
        try:
            subject.clear()
        except MemoryError:
            unlimit_memory()
            print("kept" in subject, subject == subject.copy())
    """
    assert run_python(PRELUDE + textwrap.dedent(source)) == "True True"
