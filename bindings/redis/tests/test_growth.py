"""How far a filter grows, doubling in steps, and `CF.COMPACT`."""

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

SIZE_LIMIT = "cuckoo.max-filter-size"
# A table of this capacity is large enough to double in steps.
LARGE_CAPACITY = 260_000


def get_full_table_bytes(fields):
    return fields["Max capacity"] * fields["Fingerprint bits"] / 8 / 0.96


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
def test_the_last_doubling_is_the_last_one_within_the_size_limit(client, limit, options):
    client.config_set(SIZE_LIMIT, limit)
    reserve_filter(client, "f", 1000, "EXPANSION", 2, *options)
    fields = get_info(client, "f")
    assert 0.44 * limit < get_full_table_bytes(fields) < 1.11 * limit
    assert fields["Size"] < 2 * MIB


def test_a_growing_filter_with_a_very_low_rate_has_a_small_initial_table(client):
    reserve_filter(client, "f", 1000, "EXPANSION", 2, "ERRORRATE", 1e-8)
    fields = get_info(client, "f")
    assert fields["Size"] < 2.1 * MIB
    assert fields["Max capacity"] > 1_000_000


def test_an_explicit_capacity_sets_the_default_max_capacity(client):
    for capacity, max_capacity in [(4, 128), (50, 16_384), (1000, 32_000)]:
        reserve_filter(client, f"reserved:{capacity}", capacity)
        client.cf().insert(f"inserted:{capacity}", ["a"], capacity=capacity)
        for key in (f"reserved:{capacity}", f"inserted:{capacity}"):
            assert get_info(client, key)["Max capacity"] == max_capacity


def test_growth_stops_at_a_low_size_limit_and_resumes_when_it_is_raised(client):
    client.config_set(SIZE_LIMIT, MIB)
    reserve_filter(client, "f", 1000, "EXPANSION", 2)
    accepted_count = insert_range(client, "f", 0, 300_000)
    assert MIB / 2 < get_info(client, "f")["Size"] <= MIB
    with assert_rejected(f"{SIZE_LIMIT}: raise that setting"):
        client.cf().add("f", "a")
    client.config_set(SIZE_LIMIT, 2 * MIB)
    assert insert_range(client, "f", 300_000, 310_000) == 10_000
    assert get_info(client, "f")["Number of items inserted"] == accepted_count + 10_000


def start_doubling(client, key, *options):
    """Adds items until the next table is allocated. Returns their number."""
    reserve_filter(client, key, LARGE_CAPACITY, *options)
    initial = get_info(client, key)
    item_count = insert_range(client, key, 0, LARGE_CAPACITY)
    assert get_info(client, key)["Size"] < 1.02 * initial["Size"]
    while (fields := get_info(client, key))["Size"] < 2 * initial["Size"]:
        item_count += insert_range(client, key, item_count, item_count + 100)
    assert fields["Number of buckets"] == initial["Number of buckets"]
    return item_count


@pytest.mark.parametrize("options", [(), ("TTL", HOUR_MS)], ids=["plain", "expiring"])
def test_the_progress_of_a_doubling_does_not_affect_the_bytes(start_server, options):
    primary, streamed, synced = start_server(*AOF_OPTIONS, tcp=True), start_server(), start_server()
    client = primary.client
    streamed.replicate_from(primary)
    item_count = start_doubling(client, "f", *options)
    bucket_count = get_info(client, "f")["Number of buckets"]
    # The snapshot of this replica has no next table, and the fork happens during the doubling.
    synced.replicate_from(primary)
    transaction = client.pipeline()
    for number in range(3000):
        transaction.execute_command("CF.ADD", "f", f"item:{item_count + number}")
        transaction.execute_command("CF.ADD", "f", f"item:{number}")
        if not options and number % 3 == 0:
            transaction.execute_command("CF.DEL", "f", f"item:{item_count - 1 - number}")
    assert set(transaction.execute()) == {1}
    assert get_info(client, "f")["Number of buckets"] >= 2 * bucket_count - 1
    assert_all_found(client, {"f": generate_items(item_count - 3000)[::29]})

    expected = take_snapshot(client)
    for replica in (streamed, synced):
        replica.wait_for_replication(primary)
        assert take_snapshot(replica.client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


def test_the_next_table_is_counted_and_freed_with_its_key(client):
    start_doubling(client, "f")
    used_memory, size = client.info("memory")["used_memory"], client.memory_usage("f")
    assert size > 2.5 * len(dump_filter(client, "f"))
    client.delete("f")
    assert used_memory - client.info("memory")["used_memory"] > 0.8 * size


@pytest.mark.parametrize("options", [(), ("SEMISORTED",), ("BUCKETSIZE", 2)])
def test_compact_shrinks_a_filter_and_keeps_its_items(client, options):
    reserve_filter(client, "f", 5000, *options)
    initial = get_info(client, "f")
    insert_items(client, "f", generate_items(30_000))
    delete_items(client, "f", generate_items(30_000)[1000:])
    assert get_info(client, "f")["Size"] > 3 * initial["Size"]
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
