"""Replication: each replica's filters are byte-identical to the primary's."""

import pytest
import redis

from filters import (
    OPTIONS_UNDER_1_MIB,
    assert_all_found,
    assert_rejected,
    create_filters_of_every_kind,
    dump_filter,
    generate_items,
    insert_items,
    load_chunk,
    reserve_filter,
    take_snapshot,
)


@pytest.mark.parametrize("diskless_load", ["disabled", "swapdb"])
def test_a_promoted_replica_has_every_item(start_server, diskless_load):
    primary = start_server(tcp=True)
    replica = start_server("--cuckoo.default-capacity", 5, "--repl-diskless-load", diskless_load)
    expected_items = create_filters_of_every_kind(primary.client, "synced:")
    replica.replicate_from(primary)
    expected_items |= create_filters_of_every_kind(primary.client, "streamed:")
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == take_snapshot(primary.client)
    with pytest.raises(redis.ReadOnlyError):
        replica.client.cf().add("synced:grown", "a")

    primary.kill()
    replica.client.replicaof("NO", "ONE")
    new_items = generate_items(10_000, "more")
    assert insert_items(replica.client, "streamed:grown", new_items) == new_items
    expected_items["streamed:grown"] = expected_items["streamed:grown"] + new_items
    assert_all_found(replica.client, expected_items)


def test_a_replica_ignores_its_size_limit_for_replicated_data(start_server):
    primary, replica = start_server(tcp=True), start_server("--cuckoo.max-filter-size", "1mb")
    client = primary.client
    client.cf().insert("synced", ["a"], capacity=1_000_000)
    replica.replicate_from(primary)
    client.cf().insert("streamed", ["a"], capacity=1_000_000)
    client.copy("synced", "copied")
    client.restore("restored", 0, client.dump("synced"))
    load_chunk(client, "loaded", dump_filter(client, "synced"))
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == take_snapshot(client)


def test_a_replica_does_not_store_items_that_the_primary_rejected(start_server):
    primary, replica = start_server("--cuckoo.max-filter-size", "1mb", tcp=True), start_server()
    replica.replicate_from(primary)
    reserve_filter(primary.client, "f", *OPTIONS_UNDER_1_MIB)
    assert 150_000 <= len(insert_items(primary.client, "f", generate_items(250_000))) < 250_000
    with assert_rejected("max-filter-size"):
        primary.client.cf().add("f", "a")
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == take_snapshot(primary.client)


def test_scripts_transactions_and_a_load_in_progress_replicate(start_server):
    primary, replica = start_server(tcp=True), start_server()
    client = primary.client
    client.cf().add("source", "a")
    file = dump_filter(client, "source")
    load_chunk(client, "loaded", file, 0, 500)
    replica.replicate_from(primary)
    with assert_rejected("partly loaded"):
        replica.client.cf().exists("loaded", "a")
    load_chunk(client, "loaded", file, 500)
    client.eval("return redis.call('CF.ADD', KEYS[1], 'a')", 1, "scripted")
    client.pipeline().execute_command("CF.INSERT", "queued", "ITEMS", "a", "b").execute()
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == take_snapshot(client)
