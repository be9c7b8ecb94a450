"""Writes the sizing archive in fixtures/release-1.1.0 if it is missing. It never replaces it.

Usage: fixtures_1_1_0_sizing.py SERVER MODULE, with Redis 7.0 and the module of release 1.1.0.

In the archive, dimensions.json has the dimensions that `CF.RESERVE` gave, by its arguments.
overfilled.aof fills filters past their maximum capacity, and accepted.json has their items by key.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import redis

from filters import AOF_OPTIONS, get_info, reserve_filter
from fixtures_1_1_0 import ARCHIVE_PATH, LONG_TTL_MS, write_archive
from headers import read_field
from servers import Server

SIZING_ARCHIVE_PATH = ARCHIVE_PATH.with_name("sizing.tar.xz")
LAYOUTS = ["", "BUCKETSIZE 2", "BUCKETSIZE 8", "SEMISORTED"]


def generate_reserve_arguments() -> Iterator[str]:
    ttl_options = ["", "TTL 60000"]
    # The default maximum capacity of a very small filter depends on the size of its table.
    small = [range(1, 520), LAYOUTS, ["", "ERRORRATE 0.001", "ERRORRATE 1e-7"], ttl_options]
    large = [
        [1, 100, 1000, 1024, 5000, 123_456, 1_000_000],
        ["EXPANSION 0", "EXPANSION 1", "EXPANSION 2", "EXPANSION 64", "MAXCAPACITY 3000000"],
        LAYOUTS,
        ["", "ERRORRATE 0.1", "ERRORRATE 0.001", "ERRORRATE 0.0001"],
        ttl_options,
    ]
    for parts in itertools.chain(itertools.product(*small), itertools.product(*large)):
        yield " ".join(str(part) for part in parts if part)


def read_dimensions(client: redis.Redis, arguments: str) -> list[int]:
    """Returns the maximum capacity, bucket size, fingerprint width and virtual bucket count."""
    script = """
        redis.call('CF.RESERVE', KEYS[1], unpack(ARGV))
        return string.sub(redis.call('CF.SCANDUMP', KEYS[1], 0, 'WITHEMPTY')[2], 1, 128)
    """
    client.delete("f")
    header = client.eval(script, 1, "f", *arguments.split())
    names = ["max_capacity", "bucket_size", "fingerprint_bits", "virtual_bucket_count"]
    return [read_field(header, name) for name in names]


def collect_dimensions(client: redis.Redis) -> dict[str, list[int]]:
    dimensions = {}
    for arguments in generate_reserve_arguments():
        try:
            dimensions[arguments] = read_dimensions(client, arguments)
        except redis.ResponseError as error:
            if "is too low" not in str(error):
                raise
    return dimensions


def overfill_filters(client: redis.Redis) -> dict[str, list[int]]:
    accepted = {}
    for layout, max_capacity, mode in itertools.product(
        LAYOUTS, [2000, 5000, 12_000], ["distinct", "repeated", "expiring", "item-ttl"]
    ):
        key = f"{mode} {max_capacity} {layout}"
        ttl = ("TTL", LONG_TTL_MS)
        options = (*layout.split(), *(ttl if mode in ("expiring", "item-ttl") else ()))
        reserve_filter(client, key, 100, "MAXCAPACITY", max_capacity, "ERRORRATE", 0.02, *options)
        items = list(range(max_capacity * 5 // 4))
        if mode == "repeated":
            items = [item for item in items for _ in range(1 + (item % 50 == 0))]
        item_options = ttl if mode == "item-ttl" else ()
        replies = client.execute_command("CF.INSERT", key, *item_options, "ITEMS", *items)
        accepted[key] = [item for item, reply in zip(items, replies, strict=True) if reply == 1]
        assert get_info(client, key)["Max capacity"] < len(accepted[key]) < len(items), key
    return accepted


def generate_files(executable: str, module: Path) -> dict[str, bytes]:
    with Server(executable, module=module) as server:
        files = {"dimensions.json": json.dumps(collect_dimensions(server.client)).encode()}
    with Server(executable, *AOF_OPTIONS, module=module) as server:
        files["accepted.json"] = json.dumps(overfill_filters(server.client)).encode()
        [aof] = server.directory.glob("appendonlydir/*.incr.aof")
        return files | {"overfilled.aof": aof.read_bytes()}


if __name__ == "__main__" and not SIZING_ARCHIVE_PATH.exists():
    write_archive(SIZING_ARCHIVE_PATH, generate_files(sys.argv[1], Path(sys.argv[2]).absolute()))
