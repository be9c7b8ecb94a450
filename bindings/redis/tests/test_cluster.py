"""Routing, and slot migration between the nodes of a cluster."""

import pytest
import redis

from filters import (
    assert_all_found,
    assert_rejected,
    dump_filter,
    generate_items,
    insert_items,
    reserve_filter,
)
from servers import LOOPBACK

COMMANDS = [
    *("RESERVE f 9", "ADD f a", "ADDNX f a", "INSERT f ITEMS a", "INSERTNX f ITEMS a", "DEL f a"),
    *("EXISTS f a", "MEXISTS f a b", "COUNT f a", "INFO f", "SCANDUMP f 0", "LOADCHUNK f 1 a"),
    *("DEBUG f", "COMPACT f", "SWEEP f 1"),
]
# The slot of the hash tag {b}, which the first of three nodes starts with.
SLOT = 3300


def test_every_command_declares_its_key(client):
    for command in COMMANDS:
        assert client.execute_command("COMMAND GETKEYS", *f"CF.{command}".split()) == ["f"]


def test_a_merge_needs_all_its_keys_in_one_slot(nodes, cluster):
    for key in ("{b}1", "{b}2"):
        reserve_filter(cluster, key, 100)
        insert_items(cluster, key, [key])
    for command in ("CF.MERGE", "CF.MERGESUM", "CF.MERGEUNION"):
        destination = "{b}" + command
        assert cluster.execute_command(command, destination, "{b}1", "{b}2") == b"OK"
        assert_all_found(cluster, {destination: ["{b}1", "{b}2"]})
        # The server treats a final UNION as a key, whose slot belongs to another node.
        for last_argument in ("{a}", "UNION"):
            with pytest.raises(redis.exceptions.ClusterCrossSlotError):
                nodes[0].client.execute_command(command, destination, "{b}1", last_argument)


def test_a_slot_migrates_while_its_filters_are_written(nodes, cluster):
    source, target, _ = nodes
    migrating_keys = [f"{{b}}{number}" for number in range(3)]
    expected_items = {key: [] for key in migrating_keys + generate_items(12, "filter")}

    def write_to_all_filters(prefix):
        for key, item_list in expected_items.items():
            batch = generate_items(800, prefix)
            assert insert_items(cluster, key, batch) == batch
            item_list.extend(batch)
        assert_all_found(cluster, expected_items)

    write_to_all_filters("before")
    assert all(node.client.dbsize() for node in nodes)
    with assert_rejected(str(SLOT)):
        target.client.cf().exists(migrating_keys[0], "a")

    target.run_cluster_command("SETSLOT", SLOT, "IMPORTING", source.run_cluster_command("MYID"))
    source.run_cluster_command("SETSLOT", SLOT, "MIGRATING", target.run_cluster_command("MYID"))
    for key in migrating_keys:
        expected = dump_filter(cluster, key)
        source.client.migrate(LOOPBACK, target.port, key, 0, 60_000)
        assert dump_filter(cluster, key) == expected
        write_to_all_filters(f"after {key}")
    for node in (target, source, nodes[2]):
        node.run_cluster_command("SETSLOT", SLOT, "NODE", target.run_cluster_command("MYID"))

    write_to_all_filters("after")
    assert source.run_cluster_command("COUNTKEYSINSLOT", SLOT) == 0
    assert_all_found(target.client, {key: expected_items[key] for key in migrating_keys})


@pytest.mark.parametrize("setting", ["cuckoo.max-filter-size", "maxmemory"])
def test_migrate_leaves_a_filter_on_the_source_if_the_target_rejects_it(nodes, setting):
    source, target, _ = nodes
    target.client.config_set(setting, "16mb")
    reserve_filter(source.client, "{b}", 10_000_000)
    stored = insert_items(source.client, "{b}", generate_items(1000))
    target.run_cluster_command("SETSLOT", SLOT, "IMPORTING", source.run_cluster_command("MYID"))
    source.run_cluster_command("SETSLOT", SLOT, "MIGRATING", target.run_cluster_command("MYID"))
    with assert_rejected("Bad data"):
        source.client.migrate(LOOPBACK, target.port, "{b}", 0, 60_000)
    assert target.run_cluster_command("COUNTKEYSINSLOT", SLOT) == 0
    assert_all_found(source.client, {"{b}": stored})
