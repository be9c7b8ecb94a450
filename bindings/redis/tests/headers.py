"""Reads and modifies the header of a filter's file, as docs/format.md describes it."""

import xxhash

BASE_BYTES = 128
HEADER_BYTES = 256
# The offset and the size of each field in format version 3.
FIELDS = {
    "version": (8, 4),
    "virtual_bucket_count": (12, 4),
    "bucket_size": (16, 1),
    "fingerprint_bits": (17, 1),
    "fold": (19, 1),
    "count_bytes": (22, 1),
    "seed": (24, 8),
    "max_capacity": (40, 8),
    "table_bytes": (72, 8),
    "table_checksum": (80, 8),
    "total_bytes": (88, 8),
    "split_index": (100, 4),
    "required_flags": (104, 4),
    "optional_flags": (108, 4),
    "counter_count": (128, 8),
    "copy_count": (136, 8),
    "counter_checksum": (144, 8),
    "ttl_ms": (152, 8),
    "time_ms": (160, 8),
    "hash_key": (184, 16),
    "normalization": (201, 1),
}
MANUAL_CLOCK_FLAG = 8
NORMALIZATION_FLAG = 4


def read_field(file: bytes, name: str) -> int:
    offset, size = FIELDS[name]
    return int.from_bytes(file[offset : offset + size], "little")


def has_counters(file: bytes) -> bool:
    return read_field(file, "counter_count") > 0


def append_checksum(start: bytes) -> bytes:
    return start + xxhash.xxh3_64_digest(start)[::-1]


def replace_fields(file: bytes, **values: int) -> bytes:
    """Returns `file` with other field values, and with recomputed header checksums."""
    header = bytearray(file[:HEADER_BYTES])
    for name, value in values.items():
        offset, size = FIELDS[name]
        header[offset : offset + size] = value.to_bytes(size, "little")
    extension = bytes(header[BASE_BYTES:])
    base = append_checksum(bytes(header[:112]) + xxhash.xxh3_64_digest(extension)[::-1])
    return base + extension + file[HEADER_BYTES:]


def convert_to_legacy_format(file: bytes) -> bytes:
    """Returns the file that release 1.1.0 writes for the same table, in format version 1 or 2."""
    if has_counters(file):
        version, extension, words = 2, 1, file[128:152]
    elif read_field(file, "ttl_ms"):
        version, extension, words = 2, 2, file[152:176]
    else:
        version, extension, words = 1, 0, bytes(24)
    start = file[:8] + version.to_bytes(4, "little") + file[12:21] + bytes([extension])
    return append_checksum(start + file[22:88] + words + bytes(8)) + file[HEADER_BYTES:]
