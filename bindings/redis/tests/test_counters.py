"""Repeated items, whose copies are in overflow counters."""

import collections
import struct

import pytest
import xxhash

from filters import (
    AOF_OPTIONS,
    MIB,
    assert_all_found,
    assert_rejected,
    dump_chunks,
    dump_filter,
    generate_items,
    generate_zipf_stream,
    get_info,
    insert_items,
    insert_range,
    load_chunk,
    reserve_filter,
    take_snapshot,
)
from headers import HEADER_BYTES, has_counters, read_field, replace_fields
from servers import wait_until

MAX_COUNT = 2**32 - 1
SIZE_LIMIT = "cuckoo.max-filter-size"
# The table takes about 40 KB less than 1 MiB, and does not grow.
FIXED_OPTIONS_UNDER_1_MIB = (250_000, "ERRORRATE", 1e-8, "EXPANSION", 0)
REPEATED_ITEMS = generate_items(40_000)


def get_size(client, key):
    return client.cf().info(key).size


def get_used_memory(client):
    return client.info("memory")["used_memory"]


def get_counts(client, key, item_list):
    pipeline = client.pipeline(transaction=False)
    for item in item_list:
        pipeline.execute_command("CF.COUNT", key, item)
    return pipeline.execute()


def enable_counters(client, key):
    """Creates the first overflow counter, after which no repeat uses a slot."""
    assert client.cf().insert(key, ["repeated"] * 20) == [1] * 20


def create_counting_filter(client, key):
    """Creates a filter under 1 MiB that exceeds 1 MiB once `REPEATED_ITEMS` are added again."""
    reserve_filter(client, key, *FIXED_OPTIONS_UNDER_1_MIB)
    enable_counters(client, key)
    assert insert_items(client, key, REPEATED_ITEMS) == REPEATED_ITEMS
    assert get_size(client, key) < MIB


def add_individually(client, key, item_list):
    """Returns the reply or the error of `CF.ADD` for each item."""
    pipeline = client.pipeline(transaction=False)
    for item in item_list:
        pipeline.execute_command("CF.ADD", key, item)
    return pipeline.execute(raise_on_error=False)


def replace_only_count(file, count):
    """Returns a file whose single counter holds `count`, which needs 4 bytes."""
    table_end = HEADER_BYTES + read_field(file, "table_bytes")
    entry_id_and_count = file[table_end:].rstrip(b"\0")
    record = entry_id_and_count[:-1] + struct.pack("<I", count)
    section = record + bytes(-len(record) % 8 + 8)
    return replace_fields(
        file[:table_end] + section,
        count_bytes=4,
        copy_count=count,
        counter_checksum=xxhash.xxh3_64_intdigest(section),
        total_bytes=table_end + len(section),
    )


@pytest.mark.parametrize("options", [(), ("BUCKETSIZE", 2), ("SEMISORTED",), ("EXPANSION", 0)])
def test_counts_and_info_follow_a_zipf_stream(client, options):
    reserve_filter(client, "f", 1000, "ERRORRATE", 1e-6, *options)
    bucket_count = get_info(client, "f")["Number of buckets"]
    stream = generate_zipf_stream(900, 20_000)
    assert insert_items(client, "f", stream) == stream
    assert all(client.cf().delete("f", item) for item in stream[:2000])
    expected = collections.Counter(stream[2000:])
    assert get_counts(client, "f", generate_items(900)) == [
        expected[item] for item in generate_items(900)
    ]
    fields = get_info(client, "f")
    assert fields["Number of items inserted"] == 18_000
    assert fields["Number of items deleted"] == 2000
    assert fields["Number of buckets"] == bucket_count


def test_deleting_every_copy_frees_the_counters(client):
    reserve_filter(client, "f", 1000)
    # The first add records the key format.
    assert [client.cf().add("f", "a"), client.cf().delete("f", "a")] == [1, 1]
    empty_file, empty_size = dump_filter(client, "f"), get_size(client, "f")
    insert_items(client, "f", ["a"] * 300)
    assert has_counters(dump_filter(client, "f"))
    assert get_size(client, "f") > empty_size
    assert [client.cf().delete("f", "a") for _ in range(301)] == [1] * 300 + [0]
    assert (dump_filter(client, "f"), get_size(client, "f")) == (empty_file, empty_size)


def test_a_count_stops_at_the_maximum(client):
    cf = client.cf()
    reserve_filter(client, "f", 1000)
    enable_counters(client, "f")
    file = dump_filter(client, "f")
    table_copy_count = 20 - read_field(file, "copy_count")
    load_chunk(client, "f", replace_only_count(file, MAX_COUNT - table_copy_count - 1))
    assert cf.insert("f", ["repeated", "repeated", "a"]) == [1, -1, 1]
    with assert_rejected(f"would exceed {MAX_COUNT} copies"):
        cf.add("f", "repeated")
    assert cf.count("f", "repeated") == MAX_COUNT
    assert cf.info("f").insertedNum == MAX_COUNT + 1
    assert [cf.delete("f", "repeated"), cf.add("f", "repeated")] == [1, 1]


def test_memory_usage_includes_the_counters(client):
    create_counting_filter(client, "f")
    size, used_memory = get_size(client, "f"), get_used_memory(client)
    insert_items(client, "f", REPEATED_ITEMS)
    counter_bytes = get_size(client, "f") - size
    assert counter_bytes > 2 * len(REPEATED_ITEMS)
    assert 0 <= client.memory_usage("f") - get_size(client, "f") < 200
    assert get_used_memory(client) - used_memory > counter_bytes / 2


def test_only_a_filter_with_many_counters_is_freed_in_the_background(client):
    for key in ("few", "many"):
        create_counting_filter(client, key)
    insert_items(client, "many", REPEATED_ITEMS)
    client.unlink("few")
    memory = client.info("memory")
    assert (memory["lazyfree_pending_objects"], memory["lazyfreed_objects"]) == (0, 0)
    client.unlink("many")
    wait_until(lambda: client.info("memory")["lazyfreed_objects"] == 1, "the background free")


@pytest.mark.parametrize("command", ["CF.ADD", "CF.INSERT"])
def test_repeats_stop_at_the_size_limit(client, command):
    cf = client.cf()
    client.config_set(SIZE_LIMIT, MIB)
    create_counting_filter(client, "f")
    if command == "CF.ADD":
        replies = add_individually(client, "f", REPEATED_ITEMS)
        assert all(SIZE_LIMIT in str(reply) for reply in replies if reply != 1)
    else:
        replies = cf.insert("f", REPEATED_ITEMS)
    assert 0 < replies.count(1) < len(replies)
    assert MIB - 8192 < get_size(client, "f") <= MIB
    assert get_counts(client, "f", REPEATED_ITEMS) == [1 + (reply == 1) for reply in replies]

    rejected = [item for item, reply in zip(REPEATED_ITEMS, replies, strict=True) if reply != 1]
    # These adds exhaust the unused capacity that remains.
    assert SIZE_LIMIT in str(add_individually(client, "f", rejected[:5000])[-1])
    file = dump_filter(client, "f")
    with assert_rejected(SIZE_LIMIT):
        cf.add("f", rejected[4999])
    assert dump_filter(client, "f") == file
    client.config_set(SIZE_LIMIT, "2mb")
    assert insert_items(client, "f", rejected) == rejected


def test_a_filter_over_the_size_limit_accepts_adds_that_need_no_memory(client):
    create_counting_filter(client, "f")
    insert_items(client, "f", REPEATED_ITEMS)
    client.config_set(SIZE_LIMIT, MIB)
    size = get_size(client, "f")
    assert size > MIB
    # Near the capacity, some of these need the search queue, which is temporary.
    new_items = generate_items(209_000, "new")
    assert insert_items(client, "f", new_items) == new_items
    assert [client.cf().delete("f", "repeated"), client.cf().add("f", "repeated")] == [1, 1]
    assert get_size(client, "f") == size


def test_moving_repeats_from_slots_to_counters_is_limited(client):
    client.config_set(SIZE_LIMIT, MIB)
    reserve_filter(client, "f", *FIXED_OPTIONS_UNDER_1_MIB)
    stream = [item for item in generate_items(130_000) for _ in range(2)]
    accepted = insert_items(client, "f", stream)
    assert len(accepted) < len(stream)
    assert get_size(client, "f") <= MIB
    assert client.cf().info("f").insertedNum == len(accepted)
    assert_all_found(client, {"f": accepted})


def test_the_size_limit_covers_a_growing_table_together_with_its_counters(client):
    client.config_set(SIZE_LIMIT, MIB)
    accepted_counts = {}
    for key, repeated_items in {"distinct": [], "repeats": REPEATED_ITEMS * 2}.items():
        reserve_filter(client, key, 1000, "EXPANSION", 2, "ERRORRATE", 1e-8)
        assert insert_items(client, key, repeated_items) == repeated_items
        insert_range(client, key, 100_000, 300_000)
        accepted_counts[key] = client.cf().info(key).insertedNum - len(repeated_items) // 2
        assert 0.85 * MIB < get_size(client, key) <= MIB
        assert client.copy(key, f"{key}-copied")
        client.restore(f"{key}-restored", 0, client.dump(key))
    assert accepted_counts["repeats"] < 0.9 * accepted_counts["distinct"]


def test_repeats_stop_at_maxmemory(client):
    create_counting_filter(client, "f")
    # A script makes many adds with one check by the server, and needs no large query buffer.
    script = """
        for index = 0, ARGV[1] - 1 do
            local reply = redis.pcall('CF.ADD', KEYS[1], 'item:' .. index)
            if type(reply) == 'table' then return {index, reply.err} end
        end
    """
    client.eval(script, 1, "f", 1)
    client.config_set("maxmemory", get_used_memory(client) + 100_000)
    size = get_size(client, "f")
    accepted_count, message = client.eval(script, 1, "f", len(REPEATED_ITEMS))
    assert b"the filter would take the server past 'maxmemory'" in message
    assert 0 < get_size(client, "f") - size < 150_000
    assert client.cf().info("f").insertedNum == 21 + len(REPEATED_ITEMS) + accepted_count


@pytest.mark.parametrize("setting", [SIZE_LIMIT, "maxmemory"])
def test_counters_are_limited_in_loads_and_copies(server, client, setting):
    reserve_filter(client, "source", *FIXED_OPTIONS_UNDER_1_MIB)
    enable_counters(client, "source")
    insert_items(client, "source", generate_items(200_000) * 2)
    file, payload = dump_filter(client, "source"), client.dump("source")
    # Each limit permits the table alone.
    limit = MIB + 100_000
    client.config_set(setting, limit + (get_used_memory(client) if setting == "maxmemory" else 0))
    with assert_rejected("failed to copy"):
        client.copy("source", "f")
    assert setting in server.read_log().splitlines()[-1]
    with assert_rejected(setting):
        load_chunk(client, "f", file, 0, 128)
    with assert_rejected("Bad data|maxmemory"):
        client.restore("f", 0, payload)
    assert client.keys() == [b"source"]


@pytest.mark.parametrize("first_chunk_end", [None, 128])
def test_a_file_under_the_limit_is_rejected_if_its_filter_exceeds_it(client, first_chunk_end):
    # In memory, a few counters take more than in the file.
    reserve_filter(client, "source", 1_000_000, "EXPANSION", 0)
    enable_counters(client, "source")
    file = dump_filter(client, "source")
    client.config_set(SIZE_LIMIT, len(file))
    start = first_chunk_end or 0
    if first_chunk_end:
        load_chunk(client, "f", file, 0, first_chunk_end)
    with assert_rejected(SIZE_LIMIT):
        load_chunk(client, "f", file, start)
    client.config_set(SIZE_LIMIT, len(file) + 4096)
    load_chunk(client, "f", file, start)
    assert dump_filter(client, "f") == file


def test_restore_accepts_a_filter_under_the_limit_whose_file_exceeds_it(client):
    create_counting_filter(client, "source")
    # One large count widens every record in the file.
    insert_items(client, "source", REPEATED_ITEMS + ["repeated"] * 70_000)
    file, limit = dump_filter(client, "source"), get_size(client, "source") + 30_000
    assert len(file) > limit
    client.config_set(SIZE_LIMIT, limit)
    client.restore("f", 0, client.dump("source"))
    assert dump_filter(client, "f") == file


def test_replicas_and_the_aof_match_a_primary_that_rejects_items(start_server):
    primary = start_server(*AOF_OPTIONS, f"--{SIZE_LIMIT}", MIB, tcp=True)
    replica, client = start_server(), primary.client
    replica.replicate_from(primary)
    create_counting_filter(client, "limited")
    stream = generate_zipf_stream(60_000, 100_000) + REPEATED_ITEMS
    assert len(insert_items(client, "limited", stream)) < len(stream)

    reserve_filter(client, "full", 500, "MAXCAPACITY", 2000)
    stream = generate_zipf_stream(20_000, 24_000)
    for start_index in range(0, len(stream), 3000):
        part = stream[start_index : start_index + 3000]
        batch_replies = client.cf().insert("full", part[:2000])
        client.cf().insertnx("full", part[2000:2500])
        single_replies = add_individually(client, "full", part[2500:])
        for item, reply in zip(part[:100], batch_replies, strict=False):
            assert reply != 1 or client.cf().delete("full", item)
    assert -1 in batch_replies
    assert 0 < single_replies.count(1) < len(single_replies)

    expected = take_snapshot(client)
    assert [has_counters(file) for file, _ in expected.values()] == [True, True]
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


@pytest.mark.parametrize("rdb_preamble", ["yes", "no"])
def test_accepted_counters_are_exempt_from_the_size_limit(start_server, rdb_preamble):
    primary = start_server(*AOF_OPTIONS, "--aof-use-rdb-preamble", rdb_preamble, tcp=True)
    replica, client = start_server(f"--{SIZE_LIMIT}", MIB), primary.client
    create_counting_filter(client, "synced")
    insert_items(client, "synced", REPEATED_ITEMS)
    primary.rewrite_aof()
    replica.replicate_from(primary)
    create_counting_filter(client, "streamed")
    insert_items(client, "streamed", REPEATED_ITEMS)
    client.copy("streamed", "copied")
    client.restore("restored", 0, client.dump("streamed"))
    load_chunk(client, "loaded", dump_filter(client, "streamed"))
    assert all(get_size(client, key) > MIB for key in client.keys("*"))

    expected = take_snapshot(client)
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == expected
    primary.restart(f"--{SIZE_LIMIT}", MIB)
    assert take_snapshot(client) == expected


def create_filter_with_a_chunk_boundary_in_its_counters(client):
    reserve_filter(client, "f", 1_030_000, *FIXED_OPTIONS_UNDER_1_MIB[1:])
    assert len(dump_chunks(client, "f")) == 1
    enable_counters(client, "f")
    insert_items(client, "f", REPEATED_ITEMS * 2)
    assert len(dump_chunks(client, "f")) == 2


def test_counters_are_dumped_and_loaded_in_chunks(client):
    create_filter_with_a_chunk_boundary_in_its_counters(client)
    for chunk in dump_chunks(client, "f"):
        client.cf().loadchunk("g", *chunk)
    assert dump_chunks(client, "g") == dump_chunks(client, "f")
    assert set(get_counts(client, "g", REPEATED_ITEMS)) == {2}


@pytest.mark.parametrize("write", ["increment", "grow", "shrink"])
def test_a_dump_that_spans_a_change_of_counters_does_not_load(client, write):
    cf = client.cf()
    create_filter_with_a_chunk_boundary_in_its_counters(client)
    first_chunk = cf.scandump("f", 0)
    cf.loadchunk("g", *first_chunk)
    if write == "shrink":
        assert all(cf.delete("f", item) for item in generate_items(100))
        cf.loadchunk("g", *cf.scandump("f", first_chunk[0]))
    else:
        insert_items(
            client, "f", generate_items(100) if write == "increment" else ["repeated"] * 300
        )
        with assert_rejected(
            "counter section is damaged" if write == "increment" else "past the end"
        ):
            cf.loadchunk("g", *cf.scandump("f", first_chunk[0]))
    with assert_rejected("partly loaded"):
        cf.exists("g", "repeated")


@pytest.mark.parametrize("starts_with_counters", [False, True])
def test_a_write_after_the_last_chunk_leaves_the_dump_complete(client, starts_with_counters):
    cf = client.cf()
    reserve_filter(client, "f", 1000)
    cf.add("f", "a")
    if starts_with_counters:
        enable_counters(client, "f")
    iterator, file = cf.scandump("f", 0)
    if starts_with_counters:
        assert all(cf.delete("f", "repeated") for _ in range(20))
    else:
        enable_counters(client, "f")
    assert cf.scandump("f", 0)[0] != iterator
    assert list(cf.scandump("f", iterator)) == [0, None]
    load_chunk(client, "g", file)
    assert cf.count("g", "repeated") == (20 if starts_with_counters else 0)
