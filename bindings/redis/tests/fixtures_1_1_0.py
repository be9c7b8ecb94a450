"""Writes the archive in fixtures/release-1.1.0 if it is missing. It never replaces it.

Usage: fixtures_1_1_0.py SERVER MODULE, with Redis 7.0 and the module of release 1.1.0.

The archive has an RDB file, a command log and a rewritten AOF of the same filters. Its file
expected.json has the count of each item by key, where the item at index N is the decimal string N.
One archive stores the large table, which two of the files contain, only once.
"""

import collections
import io
import json
import sys
import tarfile
from collections.abc import Iterable
from pathlib import Path

import redis

from filters import (
    AOF_OPTIONS,
    HOUR_MS,
    append_to_aof,
    count_numbered_items,
    delete_items,
    dump_filter,
    get_info,
    insert_items,
    load_chunk,
    reserve_filter,
)
from servers import Server

ARCHIVE_PATH = Path(__file__).parent / "fixtures/release-1.1.0/files.tar.xz"
# No item in a filter with this rate is a false positive, so its counts are exact.
LOW_RATE = ("ERRORRATE", 1e-6)
# An item with this TTL does not expire, whenever the tests run.
LONG_TTL_MS = 200 * 365 * 24 * HOUR_MS
# A table of this capacity is large enough to double in steps.
LARGE_CAPACITY = 260_000


class TrackedFilter:
    """A filter on the server, and a model of its counts."""

    def __init__(self, client: redis.Redis, key: str, has_exact_counts: bool) -> None:
        self.client, self.key, self.has_exact_counts = client, key, has_exact_counts
        self.counts: collections.Counter[int] = collections.Counter()

    def insert(self, numbers: Iterable[int]) -> None:
        numbers = list(numbers)
        assert insert_items(self.client, self.key, numbers) == numbers
        self.counts.update(numbers)

    def add_individually(self, command: str, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.counts[number] += self.client.execute_command(command, self.key, number)

    def delete(self, numbers: Iterable[int]) -> None:
        numbers = [number for number in numbers if self.counts[number]]
        delete_items(self.client, self.key, numbers)
        self.counts.subtract(numbers)

    def get_bucket_count(self) -> int:
        return get_info(self.client, self.key)["Number of buckets"]

    def export_expectation(self) -> dict[str, object]:
        """Checks the model against the server, and returns it as an entry of expected.json."""
        counts = [self.counts[number] for number in range(max(self.counts) + 1)]
        actual = count_numbered_items(self.client, self.key, len(counts))
        assert all(a >= b for a, b in zip(actual, counts, strict=True)), self.key
        assert actual == counts or not self.has_exact_counts, self.key
        assert get_info(self.client, self.key)["Number of items inserted"] == sum(counts), self.key
        return {"counts": counts, "has_exact_counts": self.has_exact_counts}


class Dataset:
    """Creates the filters of the fixtures."""

    def __init__(self, client: redis.Redis) -> None:
        self.client = client
        self.filters: list[TrackedFilter] = []

    def track(self, key: str, has_exact_counts: bool = True) -> TrackedFilter:
        self.filters.append(TrackedFilter(self.client, key, has_exact_counts))
        return self.filters[-1]

    def reserve(self, key: str, *arguments: object) -> TrackedFilter:
        reserve_filter(self.client, key, *arguments)
        return self.track(key, has_exact_counts=LOW_RATE[1] in arguments)

    def create_basic_filters(self) -> None:
        self.reserve("plain", 300, "EXPANSION", 0, *LOW_RATE).insert(range(300))
        self.track("created-by-add", False).add_individually("CF.ADD", range(1500))
        for key, options in {
            "grown": (),
            "grown-semi-sorted": ("SEMISORTED",),
            "grown-two-slots": ("BUCKETSIZE", 2),
        }.items():
            grown = self.reserve(key, 500, *options, *LOW_RATE)
            bucket_count = grown.get_bucket_count()
            grown.insert(range(5000))
            grown.delete(range(20))
            assert grown.get_bucket_count() > bucket_count, key

        repeated = self.reserve("repeated", 500, *LOW_RATE)
        repeated.insert([0] * 300 + [n for n in range(1, 800) for _ in range(1 + n % 5)])
        repeated.delete(range(100))

        compacted = self.reserve("compacted", 500, *LOW_RATE)
        compacted.insert([*range(2500), *[0] * 20])
        compacted.delete(range(200, 2500))
        bucket_count = compacted.get_bucket_count()
        self.client.execute_command("CF.COMPACT", compacted.key)
        assert compacted.get_bucket_count() < bucket_count
        compacted.insert(range(2500, 3500))

    def create_deduplicated_filters(self) -> None:
        # At the high rate, CF.ADDNX also skips false positives. A replay that skipped other items
        # would delete the wrong fingerprints.
        for key, rate in {"addnx": LOW_RATE, "addnx-high-rate": ("ERRORRATE", 0.1)}.items():
            deduplicated = self.reserve(key, 500, "MAXCAPACITY", 2000, *rate)
            deduplicated.add_individually("CF.ADDNX", [*range(1500), *range(100)])
            assert deduplicated.has_exact_counts or deduplicated.counts.total() < 1500
            deduplicated.delete(range(0, 1500, 3))

    def create_merged_filters(self) -> None:
        first, second = (self.reserve(key, 500, *LOW_RATE) for key in ("source-1", "source-2"))
        first.insert([*range(450), *[200] * 20])
        second.insert([*range(200, 900), *[200] * 30])
        total, union = self.track("sum"), self.reserve("union", 500, *LOW_RATE)
        union.insert(range(850, 950))
        self.client.execute_command("CF.MERGE", total.key, first.key, second.key)
        self.client.execute_command("CF.MERGE", union.key, first.key, second.key, "UNION")
        total.counts = first.counts + second.counts
        union.counts |= first.counts | second.counts
        union.delete(range(150, 300))

    def create_expiring_filters(self, file_with_expired_items: bytes) -> None:
        expiring = self.reserve("expiring", 500, "TTL", LONG_TTL_MS, *LOW_RATE)
        expiring.insert(range(1200))
        self.client.execute_command(
            "CF.INSERT", expiring.key, "TTL", LONG_TTL_MS // 2, "ITEMS", 1200
        )
        expiring.counts[1200] = 1

        swept = self.track("swept")
        load_chunk(self.client, swept.key, file_with_expired_items)
        assert self.client.execute_command("CF.SWEEP", swept.key) == 100
        swept.counts.update(range(100, 200))
        swept.insert(range(200, 300))

    def create_doubling_filter(self) -> None:
        # These options give narrow slots, and therefore a small archive.
        options = ("MAXCAPACITY", 2 * LARGE_CAPACITY, "ERRORRATE", 0.07)
        doubling = self.reserve("doubling", LARGE_CAPACITY, *options)
        initial = get_info(self.client, doubling.key)
        doubling.insert(range(LARGE_CAPACITY))
        while get_info(self.client, doubling.key)["Size"] < 2 * initial["Size"]:
            doubling.insert(range(len(doubling.counts), len(doubling.counts) + 100))
        doubling.insert(range(0, 200_000, 2000))
        doubling.delete(range(1, 200_000, 2000))
        fields = get_info(self.client, doubling.key)
        assert fields["Size"] > 2 * initial["Size"], "the next table is allocated"
        assert fields["Number of buckets"] == initial["Number of buckets"]


def create_file_with_expired_items(executable: str, module: Path) -> bytes:
    """Returns a filter from 1970, in which items 0 to 99 have expired, and 100 to 199 have not."""
    with Server(executable, *AOF_OPTIONS, module=module) as server:
        reserve_filter(server.client, "f", 500, "TTL", LONG_TTL_MS, *LOW_RATE)
        append_to_aof(
            server,
            "CF.SWEEP f 1",
            "CF.INSERT f TTL 1 ITEMS " + " ".join(map(str, range(100))),
            "CF.INSERT f ITEMS " + " ".join(map(str, range(100, 200))),
        )
        server.restart()
        return dump_filter(server.client, "f")


def generate_files(executable: str, module: Path) -> dict[str, bytes]:
    with Server(executable, *AOF_OPTIONS, "--aof-use-rdb-preamble", "no", module=module) as server:
        dataset = Dataset(server.client)
        dataset.create_basic_filters()
        dataset.create_deduplicated_filters()
        dataset.create_merged_filters()
        dataset.create_expiring_filters(create_file_with_expired_items(executable, module))
        dataset.create_doubling_filter()
        expected = {tracked.key: tracked.export_expectation() for tracked in dataset.filters}
        [command_log] = server.directory.glob("appendonlydir/*.incr.aof")
        files = {"expected.json": json.dumps(expected).encode()}
        files["commands.aof"] = command_log.read_bytes()
        server.client.save()
        files["dump.rdb"] = (server.directory / "dump.rdb").read_bytes()
        server.rewrite_aof()
        [rewritten] = server.directory.glob("appendonlydir/*.base.aof")
        return files | {"rewritten.aof": rewritten.read_bytes()}


def write_archive(path: Path, files: dict[str, bytes]) -> None:
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "x:xz", preset=9) as archive:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))


if __name__ == "__main__" and not ARCHIVE_PATH.exists():
    write_archive(ARCHIVE_PATH, generate_files(sys.argv[1], Path(sys.argv[2]).absolute()))
