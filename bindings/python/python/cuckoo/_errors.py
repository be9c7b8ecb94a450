"""The exceptions of the package."""

from typing import Any


class Error(Exception):
    """The base class of the exceptions that are specific to filters."""

    __module__ = "cuckoo"


class FullError(Error):
    """A key was rejected, so the filter does not report it. No other key was lost."""

    __module__ = "cuckoo"

    added: Any = None
    """After a batch, the mask of the keys that were stored."""


class TooManyCopiesError(FullError):
    """The count of a key would exceed 2**32 - 1."""

    __module__ = "cuckoo"


class CorruptError(Error):
    """The input is not a complete, unaltered filter."""

    __module__ = "cuckoo"


class UnsupportedVersionError(Error):
    """The input has the format of a later release."""

    __module__ = "cuckoo"


class IncompatibleError(Error):
    """A merge or a removal is not possible, or the call does not apply to the TTL or clock."""

    __module__ = "cuckoo"


class ReadOnlyError(Error):
    """The call would change a mapped filter."""

    __module__ = "cuckoo"
