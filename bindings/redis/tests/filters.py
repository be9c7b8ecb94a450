"""Helpers that fill, read and compare filters on a server."""

import json
import random

import pytest
from redis import ResponseError

from headers import has_counters

AOF_OPTIONS = ("--appendonly", "yes", "--appendfsync", "always")
HOUR_MS = 3_600_000
MIB = 1 << 20
BATCH_SIZE = 10_000
# `CF.RESERVE` arguments for a table that is under 1 MiB at its capacity, and over it
# with 250,000 items.
OPTIONS_UNDER_1_MIB = (150_000, "ERRORRATE", 2e-8, "MAXCAPACITY", 600_100)


def generate_items(count, prefix="item"):
    return [f"{prefix}:{number}" for number in range(count)]


def generate_zipf_stream(distinct_count: int, length: int) -> list[str]:
    """Draws from `generate_items(distinct_count)` with a seeded Zipf(0.99) distribution."""
    weights = [rank**-0.99 for rank in range(1, distinct_count + 1)]
    return random.Random(1).choices(generate_items(distinct_count), weights, k=length)


def read_server_time_ms(client):
    seconds, microseconds = client.time()
    return seconds * 1000 + microseconds // 1000


def split_into_batches(item_list):
    return (item_list[start : start + BATCH_SIZE] for start in range(0, len(item_list), BATCH_SIZE))


def reserve_filter(client, key, *arguments):
    """Sends `CF.RESERVE` with `arguments`, which redis-py may not support, and a fixed seed."""
    client.execute_command("CF.RESERVE", key, *arguments, "SEED", 7)


def insert_items(client, key, item_list):
    """Returns the items that the server acknowledged."""
    replies = [
        reply for batch in split_into_batches(item_list) for reply in client.cf().insert(key, batch)
    ]
    return [item for item, reply in zip(item_list, replies, strict=True) if reply == 1]


def insert_range(client, key, start, end):
    """Adds `generate_items(end)[start:]` in a script, for speed. Returns the accepted count."""
    script = """
        local accepted_count = 0
        for first = tonumber(ARGV[1]), ARGV[2] - 1, 1000 do
            local items = {}
            for n = first, math.min(first + 1000, ARGV[2]) - 1 do
                items[#items + 1] = string.format('item:%d', n)
            end
            for _, reply in ipairs(redis.call('CF.INSERT', KEYS[1], 'ITEMS', unpack(items))) do
                if reply == 1 then accepted_count = accepted_count + 1 end
            end
        end
        return accepted_count
    """
    return client.eval(script, 1, key, start, end)


def delete_items(client, key, item_list):
    script = "for _, item in ipairs(ARGV) do assert(redis.call('CF.DEL', KEYS[1], item) == 1) end"
    for batch in split_into_batches(item_list):
        client.eval(script, 1, key, *batch)


def append_to_aof(server, *commands):
    """Stops the server, and appends commands to its AOF. Each is a string or a list of bytes."""
    server.kill()
    with next(server.directory.glob("appendonlydir/*.incr.aof")).open("ab") as aof:
        for command in commands:
            arguments = command.encode().split() if isinstance(command, str) else command
            aof.write(b"*%d\r\n" % len(arguments))
            aof.writelines(b"$%d\r\n%b\r\n" % (len(argument), argument) for argument in arguments)


def count_found(client, key, item_list):
    return sum(sum(client.cf().mexists(key, *batch)) for batch in split_into_batches(item_list))


def count_numbered_items(client, key, item_count):
    """Returns `CF.COUNT` for each decimal number below `item_count`."""
    script = """
        local counts = {}
        for n = 1, ARGV[1] do counts[n] = redis.call('CF.COUNT', KEYS[1], n - 1) end
        return cjson.encode(counts)
    """
    return json.loads(client.eval(script, 1, key, item_count))


def get_info(client, key):
    # redis-py's parser for this command drops the extra fields, so a script sends it.
    reply = client.eval("return redis.call('CF.INFO', KEYS[1], 'FULL')", 1, key)
    elements = [element.decode() if isinstance(element, bytes) else element for element in reply]
    return dict(zip(elements[::2], elements[1::2], strict=True))


def dump_chunks(client, key):
    chunks, iterator = [], 0
    while True:
        iterator, data = client.execute_command("CF.SCANDUMP", key, iterator, "WITHEMPTY")
        if iterator == 0:
            return chunks
        chunks.append((iterator, data))


def dump_filter(client, key):
    return b"".join(data for _, data in dump_chunks(client, key))


def load_chunk(client, key, file, start=0, end=None):
    """Sends the bytes of a file from `start` to `end` as one chunk."""
    end = len(file) if end is None else end
    return client.cf().loadchunk(key, end, file[start:end])


def assert_rejected(message):
    return pytest.raises(ResponseError, match=message)


def create_filters_of_every_kind(client, prefix=""):
    """Creates filters with every command and option. Returns the expected items by key."""
    cf, expected_items = client.cf(), {}
    kinds = {
        "grown": (500, "EXPANSION", 4, "MAXITERATIONS", 77),
        "semi-sorted": (500, "SEMISORTED", "ERRORRATE", 0.000123456789),
        "two-slots": (500, "BUCKETSIZE", 2),
        "eight-slots": (500, "BUCKETSIZE", 8),
        "keyed": (500, "KEYEDHASH", "ALLOWUNSAFEREMOVAL"),
        "overfilled": (500, "EXPANSION", 0),
        "several-chunks": (400_000,),
    }
    for name, arguments in kinds.items():
        # No seed, so the server must replicate the seed or hash key that it generates.
        client.execute_command("CF.RESERVE", prefix + name, *arguments)
    for key in (prefix + name for name in (*kinds, "by-insert")):
        stored = insert_items(client, key, generate_items(3000))
        assert all(cf.delete(key, item) for item in stored[:20])
        expected_items[key] = stored[20:]

    for name in ("grown", "semi-sorted", "two-slots", "eight-slots", "keyed", "overfilled"):
        key = f"{prefix}{name}-zipf"
        client.execute_command("CF.RESERVE", key, *kinds[name])
        stored = insert_items(client, key, generate_zipf_stream(3000, 8000))
        assert all(cf.delete(key, item) for item in stored[:20])
        assert has_counters(dump_filter(client, key))
        expected_items[key] = list(set(stored[20:]))
    load_chunk(client, prefix + "zipf-by-loadchunk", dump_filter(client, prefix + "grown-zipf"))
    client.copy(prefix + "grown-zipf", prefix + "zipf-by-copy")
    client.restore(prefix + "zipf-by-restore", 0, client.dump(prefix + "grown-zipf"))
    for name in ("zipf-by-loadchunk", "zipf-by-copy", "zipf-by-restore"):
        assert dump_filter(client, prefix + name) == dump_filter(client, prefix + "grown-zipf")
        expected_items[prefix + name] = expected_items[prefix + "grown-zipf"]

    for name, options in {
        "expiring": (),
        "expiring-keyed": ("KEYEDHASH",),
        "expiring-overfilled": ("EXPANSION", 0),
    }.items():
        key = prefix + name
        client.execute_command("CF.RESERVE", key, 500, "TTL", HOUR_MS, *options)
        expected_items[key] = insert_items(client, key, generate_items(3000))
        client.execute_command(
            "CF.INSERT", key, "TTL", HOUR_MS // 2, "ITEMS", *generate_items(100, "short")
        )
    for name in ("grown-zipf", "keyed-zipf", "expiring"):
        key = f"{prefix}{name}-by-merge"
        for command in ("CF.MERGE", "CF.MERGEUNION", "CF.MERGESUM"):
            client.execute_command(command, key, prefix + name)
        expected_items[key] = expected_items[prefix + name]
    delete_items(
        client,
        prefix + "compacted",
        insert_items(client, prefix + "compacted", generate_items(3000))[100:],
    )
    client.execute_command("CF.COMPACT", prefix + "compacted")
    expected_items[prefix + "compacted"] = generate_items(100)

    special_items = [b"", b"\r\n*1\r\n$8\r\nFLUSHALL\r\n", b"%s%n", b"\0\xff", b"ITEMS"]
    assert all(cf.add(prefix + "by-add %s\r\n", item) for item in special_items)
    assert cf.addnx(prefix + "by-addnx", "a")
    cf.insertnx(prefix + "by-insertnx", generate_items(2000) * 2, capacity=1)
    cf.insert(prefix + "copies", ["a"] * 40 + special_items)
    load_chunk(client, prefix + "by-loadchunk", dump_filter(client, prefix + "grown"))
    client.copy(prefix + "grown", prefix + "by-copy")
    client.restore(prefix + "by-restore", 0, client.dump(prefix + "grown"))
    expected_items |= {
        prefix + "by-add %s\r\n": special_items,
        prefix + "by-addnx": ["a"],
        prefix + "copies": ["a"],
    }
    return expected_items | {
        prefix + name: expected_items[prefix + "grown"]
        for name in ("by-loadchunk", "by-copy", "by-restore")
    }


def take_snapshot(client):
    """Returns the file and the `CF.INFO` fields of every filter, by key."""
    states = {
        key: (dump_filter(client, key), vars(client.cf().info(key))) for key in client.keys("*")
    }
    for file, fields in states.values():
        # The unused capacity of counters depends on the order in which they were created.
        if has_counters(file):
            del fields["size"]
    return states


def assert_all_found(client, expected_items):
    for key, item_list in expected_items.items():
        assert count_found(client, key, item_list) == len(item_list), key
