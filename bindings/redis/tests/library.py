"""Creates and opens files with the C library, as a program outside the server does."""

import ctypes
import functools
from ctypes import byref, c_double, c_size_t, c_uint32, c_uint64

from servers import ROOT

MANUAL_CLOCK = 16
KEYED_HASH = 128


class Options(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("capacity", c_uint64),
        ("max_capacity", c_uint64),
        ("false_positive_rate", c_double),
        ("load_factor", c_double),
        ("seed", c_uint64),
        ("fingerprint_bits", c_uint32),
        ("bucket_size", c_uint32),
        ("flags", c_uint64),
        ("ttl_ms", c_uint64),
        ("thread_count", c_uint64),
        ("time_ms", c_uint64),
    ]


@functools.cache
def load_library():
    library = ctypes.CDLL(ROOT / "target/stage/lib/libcuckoo.so")
    library.cuckoo_contains.restype = ctypes.c_bool
    library.cuckoo_serialized_size.restype = c_size_t
    return library


def to_key_arguments(item):
    return item.encode(), c_size_t(len(item))


def create_file(item_list, add_function="cuckoo_add", user_data=0, **options):
    """Returns the file of a new filter. The items are strings, or integers for `cuckoo_add_u64`."""
    library, handle = load_library(), ctypes.c_void_p()
    options = Options(ctypes.sizeof(Options), **{"capacity": 1000, "seed": 7} | options)
    assert library.cuckoo_new_with_options(byref(options), byref(handle)) == 0
    for item in item_list:
        arguments = [c_uint64(item)] if isinstance(item, int) else to_key_arguments(item)
        assert getattr(library, add_function)(handle, *arguments) == 0
    assert library.cuckoo_set_user_data(handle, c_uint64(user_data)) == 0
    size = c_size_t(library.cuckoo_serialized_size(handle))
    buffer = ctypes.create_string_buffer(size.value)
    assert library.cuckoo_serialize(handle, buffer, size, byref(size)) == 0
    library.cuckoo_free(handle)
    return buffer.raw


def look_up_in_file(path, item_list):
    """Opens a file with `cuckoo_load` and no flags, and returns the answer for each item."""
    library, handle = load_library(), ctypes.c_void_p()
    assert library.cuckoo_load(bytes(path), c_uint64(0), byref(handle)) == 0
    answers = [library.cuckoo_contains(handle, *to_key_arguments(item)) for item in item_list]
    library.cuckoo_free(handle)
    return answers
