"""The guard against deletes that could remove a different item."""

import pytest

from filters import (
    AOF_OPTIONS,
    append_to_aof,
    assert_all_found,
    assert_rejected,
    delete_items,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    load_chunk,
    reserve_filter,
    take_snapshot,
)
from library import create_file

UNSAFE_REMOVAL = "cannot be deleted after a union.*add-if-absent.*ALLOWUNSAFEREMOVAL"
FIRST_HALF, SECOND_HALF = generate_items(5000, "first"), generate_items(5000, "second")


def get_removal_flags(client, key):
    fields = get_info(client, key)
    return fields["Removal unsafe"], fields["Allow unsafe removal"]


def create_halves(client, *options):
    for key, item_list in {"first": FIRST_HALF, "second": SECOND_HALF}.items():
        reserve_filter(client, key, 10_000, "EXPANSION", 0, *options)
        insert_items(client, key, item_list)


@pytest.mark.parametrize(
    "command", ["CF.MERGEUNION all first second", "CF.MERGE all first second UNION"]
)
def test_a_delete_after_a_union_is_an_error(client, command):
    create_halves(client)
    client.execute_command(*command.split())
    assert get_info(client, "all")["Number of items inserted"] < 10_000, "some items collide"
    expected = take_snapshot(client)
    for item in (FIRST_HALF[0], "absent"):
        with assert_rejected(UNSAFE_REMOVAL):
            client.cf().delete("all", item)
    assert take_snapshot(client) == expected
    assert [get_removal_flags(client, key) for key in ("all", "first")] == [(1, 0), (0, 0)]


def test_deletes_after_a_sum_keep_the_other_items(client):
    create_halves(client)
    client.execute_command("CF.MERGESUM", "all", "first", "second")
    delete_items(client, "all", FIRST_HALF)
    assert_all_found(client, {"all": SECOND_HALF})


def test_adds_that_skip_present_items_do_not_mark_a_filter(cf):
    assert [cf.addnx("f", "a"), cf.addnx("f", "a"), cf.insertnx("f", ["a", "b"])] == [1, 0, [0, 1]]
    assert get_removal_flags(cf.client, "f") == (0, 0)
    assert [cf.delete("f", "a"), cf.delete("f", "b")] == [1, 1]


def test_the_mark_survives_copies_merges_and_restarts(client):
    client.cf().add("source", "a")
    client.execute_command("CF.MERGEUNION", "f", "source")
    client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    load_chunk(client, "loaded", dump_filter(client, "f"))
    client.execute_command("CF.MERGESUM", "source", "f")
    client.execute_command("CF.COMPACT", "f")
    client.execute_command("DEBUG", "RELOAD")
    for key in ("f", "copied", "restored", "loaded", "source"):
        with assert_rejected(UNSAFE_REMOVAL):
            client.cf().delete(key, "a")


def test_a_filter_can_allow_unsafe_removal_at_creation_or_at_a_load(start_server):
    primary, replica = start_server(*AOF_OPTIONS, tcp=True), start_server()
    client = primary.client
    replica.replicate_from(primary)
    create_halves(client, "ALLOWUNSAFEREMOVAL")
    client.execute_command("CF.MERGEUNION", "merged", "first", "second")
    file = create_file(FIRST_HALF[:10], "cuckoo_add_if_absent")
    load_chunk(client, "loaded", file)
    with assert_rejected(UNSAFE_REMOVAL):
        client.cf().delete("loaded", FIRST_HALF[0])
    for start, end in [(0, 500), (500, len(file))]:
        client.execute_command("CF.LOADCHUNK", "loaded", end, file[start:end], "ALLOWUNSAFEREMOVAL")
    for key in ("merged", "loaded"):
        assert client.cf().delete(key, FIRST_HALF[0]) == 1
        assert get_removal_flags(client, key) == (1, 1)
    expected = take_snapshot(client)
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


def test_a_replayed_delete_bypasses_the_guard_and_keeps_the_flags(start_server):
    server = start_server(*AOF_OPTIONS)
    client = server.client
    reserve_filter(client, "source", 1000)
    insert_items(client, "source", ["a", "b"])
    append_to_aof(server, "CF.MERGEUNION f source", "CF.DEL f a")
    server.restart()
    assert client.cf().mexists("f", "a", "b") == [0, 1]
    assert get_removal_flags(client, "f") == (1, 0)
    with assert_rejected(UNSAFE_REMOVAL):
        client.cf().delete("f", "b")


def test_a_replicated_delete_bypasses_the_guard_and_keeps_the_flags(start_server):
    primary, replica = start_server(tcp=True), start_server("--replica-read-only", "no")
    replica.replicate_from(primary)
    reserve_filter(primary.client, "f", 1000)
    insert_items(primary.client, "f", ["a", "b"])
    replica.wait_for_replication(primary)
    # Only the replica has the mark, as if its primary ran release 1.1.0.
    reserve_filter(replica.client, "empty", 1000)
    replica.client.execute_command("CF.MERGEUNION", "f", "empty")
    primary.client.cf().delete("f", "a")
    replica.wait_for_replication(primary)
    assert replica.client.cf().mexists("f", "a", "b") == [0, 1]
    assert get_removal_flags(replica.client, "f") == (1, 0)
