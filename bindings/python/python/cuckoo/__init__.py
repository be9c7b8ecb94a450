"""A cuckoo filter that removes and expires keys, with NumPy and Arrow batches."""

# The first batch would otherwise import this, which raises ImportError if memory is exhausted.
from cuckoo import _columns  # noqa: F401
from cuckoo._errors import (
    CorruptError,
    Error,
    FullError,
    IncompatibleError,
    ReadOnlyError,
    TooManyCopiesError,
    UnsupportedVersionError,
)
from cuckoo._native import Filter, __version__
from cuckoo._types import Options, Stats

__all__ = [
    "CorruptError",
    "Error",
    "Filter",
    "FullError",
    "IncompatibleError",
    "Options",
    "ReadOnlyError",
    "Stats",
    "TooManyCopiesError",
    "UnsupportedVersionError",
    "__version__",
]
