"""The settings and the statistics of a filter."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, SupportsIndex, TypedDict


class Options(TypedDict, total=False):
    """The keyword arguments of Filter and Filter.from_keys. None selects the default.

    max_capacity: The number of distinct keys up to which the filter grows, or math.inf.
        The default is math.inf for a Filter without a capacity, and otherwise the capacity.
    ttl: The seconds after which a key expires. By default keys never expire.
    clock: With "manual", only set_time and merges advance the time. The default is "system".
    time: The starting time, as a datetime or in Unix seconds. It implies the manual clock.
    seed: The nonzero seed of the hash, which merged filters must share. The default is random.
    keyed_hash: Whether to hash with SipHash-1-3 under a secret key, instead of with the seed.
    hash_key: The 16 bytes of that key, which implies keyed_hash. The default is random.
    allow_unsafe_removal: Whether keys can be removed after add_if_absent or a union.
    semi_sorted: Whether to store one bit less per slot, at some cost in speed.
    fingerprint_bits: The width of a fingerprint, 4 to 32, instead of false_positive_rate.
    bucket_size: The number of slots in a bucket: 2, 4 or 8. The default is 4.
    load_factor: The fraction of slots in use at capacity.
    """

    max_capacity: SupportsIndex | float | None
    ttl: float | timedelta | None
    clock: Literal["system", "manual"] | None
    time: float | datetime | None
    seed: SupportsIndex | None
    keyed_hash: bool | None
    hash_key: bytes | bytearray | memoryview | None
    allow_unsafe_removal: bool | None
    semi_sorted: bool | None
    fingerprint_bits: int | None
    bucket_size: int | None
    load_factor: float | None


@dataclass(frozen=True, kw_only=True, slots=True)
class Stats:
    """A filter's settings and current state."""

    len: int
    """The total number of copies of all keys, which can exceed the capacity."""
    capacity: int
    max_capacity: int
    slots: int
    """The number of slots in the table at its current size."""
    used_slots: int
    memory_bytes: int
    """All the memory that the filter holds, including a mapped file."""
    seed: int = field(repr=False)
    """The seed of the hash. It is omitted from repr, so that it stays out of logs."""
    current_load_factor: float
    current_false_positive_rate: float
    max_false_positive_rate: float
    """The false-positive rate at max_capacity."""
    fingerprint_bits: int
    bucket_size: int
    semi_sorted: bool
    user_data: int
    read_only: bool
    ttl: float | None
    """The seconds after which a key expires, if it does."""
    time: float | None
    """The current Unix time of an expiring filter, in seconds."""
    clock: Literal["system", "manual"]
    keyed_hash: bool
    """Whether keys are hashed with SipHash-1-3 under a secret key. The seed is then 0."""
    is_removal_unsafe: bool
    """Whether add_if_absent or a union has been used, after which a removal can lose other keys."""
    allow_unsafe_removal: bool
    key_format: Literal["bytes", "integer", "hex", "composite"] | None
    """The format of the first key, if known. The cuckoo command reads its input accordingly."""
    is_trimmed: bool | None
    """Whether the cuckoo command removed surrounding whitespace, if it recorded text keys."""
    is_nfc: bool | None
    """Whether the cuckoo command converted to Unicode's NFC, if it recorded text keys."""


def create_stats(fields: dict[str, Any]) -> Stats:
    return Stats(**fields)
