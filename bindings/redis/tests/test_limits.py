"""Memory accounting and limits, and malformed input, which must not crash the server."""

import collections
import contextlib
import random
import re
import resource

import pytest
import redis
import xxhash

from filters import (
    MIB,
    OPTIONS_UNDER_1_MIB,
    assert_rejected,
    count_found,
    dump_filter,
    generate_items,
    insert_items,
    insert_range,
    load_chunk,
    reserve_filter,
)
from headers import HEADER_BYTES, replace_fields
from servers import ServerExitedError, wait_until


def get_used_memory(client):
    return client.info("memory")["used_memory"]


def update_checksums(file):
    """Returns `file` with recomputed table and header checksums."""
    return replace_fields(file, table_checksum=xxhash.xxh3_64_intdigest(file[HEADER_BYTES:]))


def corrupt_bytes(data, generator, end):
    data = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        data[generator.randrange(end)] = generator.choice([0, 1, 255, generator.randrange(256)])
    return bytes(data)


def test_used_memory_includes_a_filter_until_it_is_freed(client):
    initial_bytes = get_used_memory(client)
    reserve_filter(client, "f", 5_000_000, "EXPANSION", 0)
    size = len(dump_filter(client, "f"))
    assert size <= client.memory_usage("f") <= size + 1000
    assert size <= client.cf().info("f").size <= size + 1000
    assert get_used_memory(client) - initial_bytes >= size
    client.flushall(asynchronous=True)
    wait_until(lambda: get_used_memory(client) - initial_bytes < MIB, "the filter to be freed")


def test_the_default_limit_rejects_a_huge_filter_without_allocating(client):
    assert client.config_get("cuckoo.max-filter-size") == {"cuckoo.max-filter-size": str(512 * MIB)}
    for capacity in (300_000_000, 16_000_000_000):
        with assert_rejected("max-filter-size"):
            client.cf().create("f", capacity)
        with assert_rejected("max-filter-size"):
            client.cf().insert("f", ["a"], capacity=capacity)
    assert client.info("memory")["used_memory_peak"] < 16 * MIB


@pytest.mark.parametrize(
    ("setting", "message"), [("cuckoo.max-filter-size", "max-filter-size"), ("maxmemory", "maxmem")]
)
def test_a_limit_applies_to_every_command_that_creates_a_filter(client, setting, message):
    reserve_filter(client, "large", 5_000_000)
    file, payload = dump_filter(client, "large"), client.dump("large")
    client.config_set(setting, 4 * MIB + (get_used_memory(client) if setting == "maxmemory" else 0))
    with assert_rejected(message):
        reserve_filter(client, "f", 5_000_000)
    with assert_rejected(message):
        load_chunk(client, "f", file, 0, 128)
    with assert_rejected("Bad data"):
        client.restore("f", 0, payload)
    with assert_rejected("failed to copy"):
        client.copy("large", "f")
    with assert_rejected(message):
        client.execute_command("CF.MERGE", "f", "large")
    assert client.keys() == [b"large"]
    assert client.cf().add("large", "a"), "a filter that exists still works"


@pytest.mark.parametrize("setting", ["cuckoo.max-filter-size", "maxmemory"])
def test_growth_stops_at_a_limit_and_resumes_when_it_is_raised(client, setting):
    reserve_filter(client, "f", *OPTIONS_UNDER_1_MIB)
    # The server itself checks maxmemory only once for a script.
    script = """
        for index = 0, 600000 do
            local reply = redis.pcall('CF.ADD', KEYS[1], 'item:' .. index)
            if type(reply) == 'table' then return {index, reply.err} end
        end
    """
    client.config_set(setting, MIB + (get_used_memory(client) if setting == "maxmemory" else 0))
    accepted_count, message = client.eval(script, 1, "f")
    assert re.search(f"the filter would .*{setting}", message.decode())
    client.config_set(setting, "64mb")
    assert client.cf().info("f").insertedNum == accepted_count > 150_000
    item_count = accepted_count + 100_000
    assert insert_range(client, "f", accepted_count, item_count) == 100_000
    assert client.cf().info("f").size > MIB
    assert count_found(client, "f", generate_items(item_count)) == item_count


def test_only_reads_and_deletes_succeed_above_maxmemory(client):
    cf = client.cf()
    cf.add("f", "a")
    client.config_set("maxmemory", 1)
    with assert_rejected("maxmemory"):
        cf.add("f", "b")
    assert [cf.exists("f", "a"), cf.delete("f", "a")] == [1, 1]


def test_an_eviction_policy_frees_memory_for_new_filters(start_server):
    client = start_server("--maxmemory", "16mb", "--maxmemory-policy", "allkeys-lru").client
    for key in range(12):
        reserve_filter(client, key, 1_500_000)
    assert 3 <= client.dbsize() < 12
    with assert_rejected("maxmemory"):
        reserve_filter(client, "f", 10_000_000)


def test_growth_stops_before_it_would_evict_the_filter(start_server):
    client = start_server("--maxmemory-policy", "allkeys-lru").client
    reserve_filter(client, "f", 1000, "EXPANSION", 2, "ERRORRATE", 1e-8)
    client.config_set("maxmemory", get_used_memory(client) + 4 * MIB)
    accepted_count = sum(insert_range(client, "f", n, n + 1000) for n in range(0, 900_000, 1000))
    with assert_rejected("maxmemory"):
        client.cf().add("f", "a")
    assert client.cf().info("f").insertedNum == accepted_count
    assert client.cf().info("f").size > 3 * MIB


def test_a_load_does_not_evict_the_previous_filter(start_server):
    client = start_server("--maxmemory-policy", "allkeys-lru").client
    reserve_filter(client, "f", 2_500_000)
    client.cf().add("f", "a")
    file = dump_filter(client, "f")
    client.config_set("maxmemory", 2 * len(file))
    with assert_rejected("maxmemory"):
        load_chunk(client, "f", file, 0, 128)
    assert client.cf().exists("f", "a")


def test_a_filter_whose_counters_reached_the_size_limit_can_be_copied(client):
    client.config_set("cuckoo.max-filter-size", MIB)
    reserve_filter(client, "f", 200_000)
    assert insert_range(client, "f", 0, 200_000) == 200_000
    assert insert_range(client, "f", 0, 200_000) < 200_000
    assert client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    assert (
        dump_filter(client, "copied") == dump_filter(client, "restored") == dump_filter(client, "f")
    )


def test_a_header_chunk_does_not_allocate_the_table(client):
    reserve_filter(client, "large", 5_000_000)
    load_chunk(client, "f", dump_filter(client, "large"), 0, 128)
    assert client.memory_usage("f") < 1000


def test_a_failed_allocation_is_an_error_reply(server, client):
    client.config_set("cuckoo.max-filter-size", "100gb")
    resource.prlimit(server.process.pid, resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))
    with assert_rejected("out of memory"):
        reserve_filter(client, "f", 4_000_000_000)
    assert client.cf().add("f", "a")


def test_an_invalid_setting_prevents_startup(start_server):
    with pytest.raises(ServerExitedError, match="setting is not valid"):
        start_server("--cuckoo.max-filter-size", "1kb")


def test_corrupted_files_with_valid_checksums_are_rejected_or_usable(client):
    generator, cf, outcomes = random.Random(1), client.cf(), collections.Counter()
    client.config_set("cuckoo.max-filter-size", "1mb")
    reserve_filter(client, "source", 100, "SEMISORTED")
    insert_items(client, "source", generate_items(400))
    file = dump_filter(client, "source")
    for _ in range(600):
        modified_file = update_checksums(
            corrupt_bytes(file, generator, generator.choice([HEADER_BYTES, len(file)]))
        )
        try:
            load_chunk(client, "f", modified_file)
            replies = cf.insert("f", generate_items(40, "new"))
        except redis.ResponseError:
            outcomes["rejected"] += 1
        else:
            outcomes["loaded"] += 1
            found = cf.mexists("f", *generate_items(40, "new"))
            assert all(
                is_found for is_found, reply in zip(found, replies, strict=True) if reply == 1
            )
    assert min(outcomes["rejected"], outcomes["loaded"]) > 50


def test_corrupted_restore_payloads_are_rejected_or_usable(start_server):
    client, generator, rejection_count = (
        start_server("--rdbcompression", "no").client,
        random.Random(2),
        0,
    )
    client.execute_command("DEBUG", "SET-SKIP-CHECKSUM-VALIDATION", 1)
    reserve_filter(client, "complete", 10, "EXPANSION", 0)
    load_chunk(client, "partial", dump_filter(client, "complete"), 0, HEADER_BYTES + 22)
    # The server writes the prefix (type and module ID) and the suffix (version and checksum).
    for payload in (client.dump("complete"), client.dump("partial")):
        prefix, body, suffix = payload[:10], payload[10:-10], payload[-10:]
        bodies = [body[:length] for length in range(len(body) - 1)]
        bodies += [corrupt_bytes(body, generator, 30) for _ in range(500)]
        for modified_body in bodies:
            try:
                client.restore("f", 0, prefix + modified_body + suffix, replace=True)
                client.cf().add("f", "a")
            except redis.ResponseError:
                rejection_count += 1
            else:
                assert client.cf().exists("f", "a")
    assert rejection_count > 1000


def test_random_commands_get_replies(client):
    generator = random.Random(3)
    names = "RESERVE ADD ADDNX INSERT INSERTNX EXISTS MEXISTS DEL COUNT INFO SCANDUMP LOADCHUNK"
    names += " DEBUG COMPACT SWEEP MERGE"
    options = [
        "TTL",
        "BUCKETSIZE",
        "MAXITERATIONS",
        "EXPANSION",
        "MAXCAPACITY",
        "ERRORRATE",
        "SEED",
        "HASHKEY",
        "KEYEDHASH",
        "ALLOWUNSAFEREMOVAL",
        "CAPACITY",
    ]
    values = [0, 1, 2, 8, 255, 32768, -1, 2**32, 2**63 - 1, 2**64, 0.5, 1e-9, "", b"\xff\r\n"]
    client.config_set("cuckoo.max-filter-size", "1mb")
    success_count = 0
    for _ in range(6000):
        arguments = [f"CF.{generator.choice(names.split())}", generator.randrange(2000)]
        arguments += generator.choices(values, k=generator.randint(0, 1))
        for _ in range(generator.randint(0, 2)):
            arguments += [generator.choice([*options, "ITEMS"]), generator.choice(values)]
        with contextlib.suppress(redis.ResponseError):
            client.execute_command(*arguments)
            success_count += 1
    assert success_count > 500
    assert client.ping()
