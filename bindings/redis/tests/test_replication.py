"""Replicas end with the primary's bytes."""

import pytest
import redis

from filters import (
    UNDER_1_MIB,
    assert_none_lost,
    dump,
    fill_with_every_kind,
    insert,
    items,
    load,
    refused,
    reserve,
    state,
)


@pytest.mark.parametrize("diskless_load", ["disabled", "swapdb"])
def test_a_promoted_replica_has_every_item(start, diskless_load):
    primary = start(tcp=True)
    replica = start("--cuckoo.default-capacity", 5, "--repl-diskless-load", diskless_load)
    kept = fill_with_every_kind(primary.client, "synced:")
    replica.follow(primary)
    kept |= fill_with_every_kind(primary.client, "streamed:")
    replica.catch_up(primary)
    assert state(replica.client) == state(primary.client)
    with pytest.raises(redis.ReadOnlyError):
        replica.client.cf().add("synced:grown", "a")

    primary.kill()
    replica.client.replicaof("NO", "ONE")
    more = items(10_000, "more")
    assert insert(replica.client, "streamed:grown", more) == more
    kept["streamed:grown"] = kept["streamed:grown"] + more
    assert_none_lost(replica.client, kept)


def test_a_replica_applies_no_limit_of_its_own(start):
    primary, replica = start(tcp=True), start("--cuckoo.max-filter-size", "1mb")
    client = primary.client
    client.cf().insert("synced", ["a"], capacity=1_000_000)
    replica.follow(primary)
    client.cf().insert("streamed", ["a"], capacity=1_000_000)
    client.copy("synced", "copied")
    client.restore("restored", 0, client.dump("synced"))
    load(client, "loaded", dump(client, "synced"))
    replica.catch_up(primary)
    assert state(replica.client) == state(client)


def test_a_replica_does_not_store_what_the_primary_refused(start):
    primary, replica = start("--cuckoo.max-filter-size", "1mb", tcp=True), start()
    replica.follow(primary)
    reserve(primary.client, "f", *UNDER_1_MIB)
    assert 150_000 <= len(insert(primary.client, "f", items(155_000))) < 155_000
    with refused("max-filter-size"):
        primary.client.cf().add("f", "a")
    replica.catch_up(primary)
    assert state(replica.client) == state(primary.client)


def test_scripts_transactions_and_a_load_in_progress_replicate(start):
    primary, replica = start(tcp=True), start()
    client = primary.client
    client.cf().add("source", "a")
    file = dump(client, "source")
    load(client, "loaded", file, 0, 500)
    replica.follow(primary)
    with refused("partly loaded"):
        replica.client.cf().exists("loaded", "a")
    load(client, "loaded", file, 500)
    client.eval("return redis.call('CF.ADD', KEYS[1], 'a')", 1, "scripted")
    client.pipeline().execute_command("CF.INSERT", "queued", "ITEMS", "a", "b").execute()
    replica.catch_up(primary)
    assert state(replica.client) == state(client)
