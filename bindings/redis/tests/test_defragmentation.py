"""The server's active defragmentation."""

import pytest
import redis

from filters import assert_all_found, dump_filter, generate_items, insert_range, reserve_filter
from headers import read_field
from servers import wait_until

SETTINGS = {
    "hz": 100,
    "active-defrag-ignore-bytes": 1,
    "active-defrag-threshold-lower": 0,
    "active-defrag-cycle-min": 40,
    "active-defrag-cycle-max": 50,
    # A filter with more blocks than this is visited in several calls.
    "active-defrag-max-scan-fields": 10,
}


@pytest.fixture
def client(client):
    try:
        client.config_set("activedefrag", "yes")
    except redis.ResponseError:
        pytest.skip("needs a server with its own jemalloc: see `make test-redis8`")
    client.config_set("activedefrag", "no")
    return client


def get_fragmented_bytes(client):
    return client.info("memory")["allocator_frag_bytes"]


def delete_three_quarters(client):
    client.delete(*(key for key in client.keys("*") if int(key) % 4))


def defragment_until(client, condition):
    digest = client.execute_command("DEBUG", "DIGEST")
    for name, value in [*SETTINGS.items(), ("activedefrag", "yes")]:
        client.config_set(name, value)
    wait_until(condition, "the defragmentation")
    assert client.execute_command("DEBUG", "DIGEST") == digest


def test_small_filters_release_their_fragmented_memory(client):
    client.eval(
        "for n = 1, 24000 do redis.call('CF.INSERT', n, 'CAPACITY', 200, 'ITEMS', n) end", 0
    )
    delete_three_quarters(client)
    # The values alone leave over 5 MB unused, and the tables over 15 MB.
    wait_until(lambda: get_fragmented_bytes(client) > 20_000_000, "the statistics")
    defragment_until(client, lambda: get_fragmented_bytes(client) < 4_000_000)


def test_counters_are_moved(client):
    for key in range(24):
        reserve_filter(client, key, 20_000, "ERRORRATE", 1e-6)
        client.cf().insert(key, ["repeated"] * 20)
    # Interleaving the filters mixes their counters in memory.
    for first in range(0, 16_000, 1000):
        for key in [*range(24)] * 2:
            insert_range(client, key, first, first + 1000)
    delete_three_quarters(client)
    # Without their counters, the remaining keys have fewer than 50 blocks.
    defragment_until(client, lambda: client.info("stats")["active_defrag_hits"] > 200)


def test_the_segments_of_partly_split_tables_are_moved(client):
    # Narrow slots make a segment smaller than the largest block that the allocator moves.
    options = (6500, "MAXCAPACITY", 9900, "BUCKETSIZE", 2, "ERRORRATE", 0.02)
    for key in range(4000):
        reserve_filter(client, key, *options)
    assert read_field(dump_filter(client, 0), "split_index") > 0
    delete_three_quarters(client)
    # The values and the directories leave under 2 MB unused.
    wait_until(lambda: get_fragmented_bytes(client) > 8_000_000, "the statistics")
    defragment_until(client, lambda: get_fragmented_bytes(client) < 3_000_000)
    for key in client.keys("*")[:10]:
        insert_range(client, key, 0, 9000)
        assert_all_found(client, {key: generate_items(9000)})
