"""How far a filter grows, its memory as it grows, and `CF.COMPACT`."""

import math

import pytest

from filters import (
    AOF_OPTIONS,
    HOUR_MS,
    MIB,
    assert_all_found,
    assert_rejected,
    count_found,
    delete_items,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    insert_range,
    reserve_filter,
    take_snapshot,
)
from headers import read_field

SIZE_LIMIT = "cuckoo.max-filter-size"


def get_full_table_bytes(fields):
    return fields["Max capacity"] * fields["Fingerprint bits"] / 8 / 0.96


def get_max_table_bytes(fields, item_count):
    """Returns the library's bound on the memory of a filter, without its constant of 4 MiB."""
    slot_bits = fields["Fingerprint bits"] + (4 if fields["TTL"] else 0)
    return (
        item_count * (slot_bits + math.log2(fields["Max capacity"] / item_count) + 0.5) / 0.82 / 8
    )


def test_expansion_2_accepts_a_thousand_times_the_capacity_at_its_rate(client):
    reserve_filter(client, "f", 1000, "EXPANSION", 2)
    assert insert_range(client, "f", 0, 1_000_000) == 1_000_000
    assert_all_found(client, {"f": [f"item:{number}" for number in range(0, 1_000_000, 97)]})
    assert count_found(client, "f", generate_items(20_000, "absent")) <= 0.01 * 20_000


@pytest.mark.parametrize(
    "command",
    ["CF.ADD f a", "CF.ADDNX f a", "CF.INSERT f ITEMS a", f"CF.INSERTNX f TTL {HOUR_MS} ITEMS a"],
)
def test_a_filter_without_an_explicit_capacity_grows_up_to_the_size_limit(client, command):
    client.execute_command(*command.split())
    assert get_info(client, "f")["Max capacity"] == 1024 << 18
    assert insert_range(client, "f", 0, 70_000) == 70_000


@pytest.mark.parametrize("limit", [512 * MIB, 2048 * MIB])
@pytest.mark.parametrize(
    "options", [(), ("BUCKETSIZE", 1), ("BUCKETSIZE", 8), ("ERRORRATE", 1e-4), ("SEMISORTED",)]
)
def test_the_final_table_is_the_largest_one_within_the_size_limit(client, limit, options):
    client.config_set(SIZE_LIMIT, limit)
    reserve_filter(client, "f", 1000, "EXPANSION", 2, *options)
    fields = get_info(client, "f")
    assert 0.44 * limit < get_full_table_bytes(fields) < 1.11 * limit
    assert fields["Size"] < 32_000


@pytest.mark.parametrize("rate", [1e-6, 1e-8, 1e-10])
def test_a_filter_with_a_very_low_rate_starts_small_and_grows_to_the_size_limit(client, rate):
    reserve_filter(client, "f", 1000, "EXPANSION", 2, "ERRORRATE", rate)
    fields = get_info(client, "f")
    assert fields["Size"] < 32_000
    assert get_full_table_bytes(fields) > 0.44 * 512 * MIB
    assert insert_range(client, "f", 0, 50_000) == 50_000
    assert_all_found(client, {"f": generate_items(50_000)})


def test_a_rate_below_that_of_the_widest_fingerprint_works(client):
    reserve_filter(client, "f", 1000, "MAXCAPACITY", 1_000_000, "ERRORRATE", 1e-12)
    assert client.memory_usage("f") < 32_000
    assert insert_range(client, "f", 0, 50_000) == 50_000
    assert_all_found(client, {"f": generate_items(50_000)})


@pytest.mark.parametrize("options", [(), ("TTL", HOUR_MS, "ERRORRATE", 1e-7)], ids=["1%", "wide"])
def test_memory_usage_follows_the_item_count(client, options):
    reserve_filter(client, "f", 1000, "EXPANSION", 2, *options)
    fields, step = get_info(client, "f"), 100_000
    for item_count in range(step, 1_200_000, step):
        assert insert_range(client, "f", item_count - step, item_count) == step
        # The library's bound allows 4 MiB more, which would hide a doubling at these sizes.
        assert client.memory_usage("f") <= get_max_table_bytes(fields, item_count) + MIB / 4


@pytest.mark.parametrize("options", [(), ("ERRORRATE", 1e-7)], ids=["1%", "wide"])
def test_a_large_filter_meets_the_memory_bound_at_any_split_index(client, options):
    for capacity in range(20_000_000, 64_000_000, 1_300_000):
        client.delete("f")
        reserve_filter(client, "f", capacity, "MAXCAPACITY", 1_000_000_000, *options)
        max_bytes = get_max_table_bytes(get_info(client, "f"), capacity) + 4 * MIB
        assert client.memory_usage("f") <= max_bytes, capacity


def test_an_explicit_capacity_sets_the_default_max_capacity(client):
    for capacity, max_capacity in [(4, 128), (50, 16_384), (1000, 32_000)]:
        reserve_filter(client, f"reserved:{capacity}", capacity)
        client.cf().insert(f"inserted:{capacity}", ["a"], capacity=capacity)
        for key in (f"reserved:{capacity}", f"inserted:{capacity}"):
            assert get_info(client, key)["Max capacity"] == max_capacity


def test_growth_stops_at_a_low_size_limit_and_resumes_when_it_is_raised(client):
    client.config_set(SIZE_LIMIT, MIB)
    reserve_filter(client, "f", 1000, "EXPANSION", 2)
    accepted_count = insert_range(client, "f", 0, 400_000)
    assert 0.9 * MIB < get_info(client, "f")["Size"] <= MIB
    with assert_rejected(f"{SIZE_LIMIT}: raise that setting"):
        client.cf().add("f", "a")
    client.config_set(SIZE_LIMIT, 2 * MIB)
    assert insert_range(client, "f", 400_000, 410_000) == 10_000
    assert get_info(client, "f")["Number of items inserted"] == accepted_count + 10_000


@pytest.mark.parametrize(
    "options",
    [(), ("TTL", HOUR_MS), ("SEMISORTED",), ("BUCKETSIZE", 2), ("BUCKETSIZE", 8)]
    + [("ERRORRATE", 1e-8)],
    ids=str,
)
def test_replicas_and_the_aof_match_a_partly_split_table(start_server, options):
    primary, streamed, synced = start_server(*AOF_OPTIONS, tcp=True), start_server(), start_server()
    client = primary.client
    streamed.replicate_from(primary)
    reserve_filter(client, "f", 1000, "MAXCAPACITY", 1 << 22, *options)

    def read_table_size():
        file = dump_filter(client, "f")
        return read_field(file, "fold"), read_field(file, "split_index")

    initial_fold, _ = read_table_size()
    insert_range(client, "f", 0, 50_000)
    # This replica starts from a snapshot in the middle of a round of splits.
    snapshot_fold, split_index = read_table_size()
    assert split_index > 0
    synced.replicate_from(primary)
    insert_range(client, "f", 50_000, 95_000)
    transaction = client.pipeline()
    for number in range(3000):
        transaction.execute_command("CF.ADD", "f", f"item:{95_000 + number}")
        transaction.execute_command("CF.ADD", "f", f"item:{number}")
        if "TTL" not in options and number % 3 == 0:
            transaction.execute_command("CF.DEL", "f", f"item:{94_999 - number}")
    assert set(transaction.execute()) == {1}
    client.cf().insertnx("f", generate_items(105_000)[97_000:])
    fold, split_index = read_table_size()
    assert split_index > 0
    assert fold < snapshot_fold <= initial_fold - 3
    assert_all_found(client, {"f": generate_items(92_000)[::7]})

    expected = take_snapshot(client)
    for replica in (streamed, synced):
        replica.wait_for_replication(primary)
        assert take_snapshot(replica.client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


def test_the_segments_of_a_table_are_counted_and_freed_with_its_key(client):
    insert_range(client, "f", 0, 400_000)
    used_memory, size = client.info("memory")["used_memory"], client.memory_usage("f")
    assert len(dump_filter(client, "f")) < size < 1.15 * len(dump_filter(client, "f"))
    client.delete("f")
    assert used_memory - client.info("memory")["used_memory"] > 0.8 * size


@pytest.mark.parametrize("options", [(), ("SEMISORTED",), ("BUCKETSIZE", 2)])
def test_compact_shrinks_a_filter_and_keeps_its_items(client, options):
    reserve_filter(client, "f", 5000, *options)
    initial = get_info(client, "f")
    insert_items(client, "f", generate_items(30_000))
    delete_items(client, "f", generate_items(30_000)[1000:])
    assert get_info(client, "f")["Size"] > 2.5 * initial["Size"]
    assert client.execute_command("CF.COMPACT", "f") == b"OK"
    fields = get_info(client, "f")
    assert (fields["Size"], fields["Number of items inserted"]) == (initial["Size"], 1000)
    assert_all_found(client, {"f": generate_items(1000)})
    assert insert_items(client, "f", generate_items(30_000, "new")) == generate_items(30_000, "new")


def test_compact_works_above_maxmemory(client):
    delete_items(client, "f", insert_items(client, "f", generate_items(5000)))
    size = get_info(client, "f")["Size"]
    client.config_set("maxmemory", 1)
    client.execute_command("CF.COMPACT", "f")
    assert get_info(client, "f")["Size"] < size / 2
