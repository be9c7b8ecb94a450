"""`CF.MERGE`."""

import collections
import random

import pytest
import redis

from filters import (
    MIB,
    assert_all_found,
    assert_rejected,
    delete_items,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    insert_range,
    load_chunk,
    reserve_filter,
    take_snapshot,
)


def merge_filters(client, *arguments):
    return client.execute_command("CF.MERGE", *arguments)


def create_source_filter(client, key, item_list, *options):
    reserve_filter(client, key, 1000, "ERRORRATE", 1e-6, *options)
    assert insert_items(client, key, item_list) == item_list


@pytest.mark.parametrize("mode", [(), ("UNION",)], ids=["sum", "union"])
@pytest.mark.parametrize("source_len", [20, 3000])
def test_counts_match_a_model(client, mode, source_len):
    generator, expected = random.Random(1), collections.Counter()
    for key, length in [("all", 500), ("a", source_len), ("b", source_len)]:
        item_list = generator.choices(generate_items(2000), k=length)
        create_source_filter(client, key, item_list)
        counts = collections.Counter(item_list)
        expected = expected | counts if mode else expected + counts
    sources = [dump_filter(client, key) for key in ("a", "b")]
    assert merge_filters(client, "all", "a", "b", *mode) == b"OK"
    assert {item: client.cf().count("all", item) for item in expected} == expected
    assert get_info(client, "all")["Number of items inserted"] == expected.total()
    assert [dump_filter(client, key) for key in ("a", "b")] == sources


def test_a_missing_destination_is_created_like_the_first_source(client):
    create_source_filter(client, "a", ["a", "deleted"], "MAXITERATIONS", 7, "SEMISORTED")
    create_source_filter(client, "b", ["b"])
    delete_items(client, "a", ["deleted"])
    merge_filters(client, "all", "a", "b")
    actual, expected = get_info(client, "all"), get_info(client, "a")
    for fields in (actual, expected):
        del fields["False positives per billion"]
    assert actual == expected | {"Number of items inserted": 2, "Number of items deleted": 0}
    assert_all_found(client, {"all": ["a", "b"]})


def test_the_destination_keeps_its_metadata_and_its_time_to_live(client):
    create_source_filter(client, "all", ["deleted"], "MAXITERATIONS", 7)
    create_source_filter(client, "a", ["a"])
    delete_items(client, "all", ["deleted"])
    client.expire("all", 1000)
    merge_filters(client, "all", "a")
    fields = get_info(client, "all")
    assert (fields["Max iterations"], fields["Number of items deleted"]) == (7, 1)
    assert client.ttl("all") > 0


def test_each_filter_is_counted_once(client):
    for key in ("all", "a"):
        create_source_filter(client, key, [key])
    merge_filters(client, "all", "a", "all", "a")
    merge_filters(client, "all", "all")
    assert [client.cf().count("all", item) for item in ("all", "a")] == [1, 1]


def test_a_failed_merge_changes_nothing(client):
    for key in ("all", "a"):
        create_source_filter(client, key, generate_items(900, key), "EXPANSION", 0)
    client.cf().create("other-seed", 1000)
    reserve_filter(client, "other-size", 2000, "ERRORRATE", 1e-6, "EXPANSION", 0)
    expected = take_snapshot(client)
    load_chunk(client, "partial", dump_filter(client, "a"), 0, 200)
    for destination in ("all", "new"):
        for source, message in [
            ("other-seed", "same SEED"),
            ("other-size", "differ in slots .* the same capacity"),
            ("missing", "source filter was not found"),
            ("partial", "partly loaded"),
            ("a", "Filter is full"),
        ]:
            with assert_rejected(message):
                merge_filters(client, destination, "all", source)
    with assert_rejected("source filter was not found"):
        merge_filters(client, "new", "new")
    client.delete("partial")
    assert take_snapshot(client) == expected


def test_the_size_limit_covers_the_merged_table_and_counters(client):
    for key, first in [("a", 0), ("b", 200_000)]:
        reserve_filter(client, key, 200_000, "ERRORRATE", 1e-8, "MAXCAPACITY", 400_100)
        insert_range(client, key, first, first + 150_000)
    client.copy("a", "repeats")
    client.cf().insert("repeats", ["repeated"] * 20)
    insert_range(client, "repeats", 0, 100_000)
    client.config_set("cuckoo.max-filter-size", MIB)
    expected = take_snapshot(client)
    for source in ("b", "repeats"):
        with assert_rejected("max-filter-size"):
            merge_filters(client, "a", source)
    assert take_snapshot(client) == expected


@pytest.mark.parametrize("arguments", ["d a", "d a b c", "d a b union", "d UNION"])
def test_every_argument_is_declared_as_a_key(client, arguments):
    keys = arguments.split()
    assert client.execute_command("COMMAND GETKEYS", "CF.MERGE", *keys) == keys


@pytest.mark.parametrize(("command", "count"), [("CF.MERGESUM", 2), ("CF.MERGEUNION", 1)])
def test_the_explicit_commands_take_only_keys(client, command, count):
    for key in ("a", "UNION"):
        create_source_filter(client, key, ["item"])
    keys = ["d", "a", "UNION"]
    assert client.execute_command("COMMAND GETKEYS", command, *keys) == keys
    assert client.execute_command(command, *keys) == b"OK"
    assert client.cf().count("d", "item") == count


def test_sources_need_only_read_permission(server, client):
    for key in ("shared", "secret"):
        create_source_filter(client, key, [key])
    client.execute_command("ACL", "SETUSER", "user", "on", ">word", "+@all", "~own", "%R~shared")
    with server.connect(username="user", password="word") as user:
        assert merge_filters(user, "own", "shared") == b"OK"
        assert user.execute_command("CF.MERGEUNION", "own", "shared") == b"OK"
        for arguments in (("shared", "own"), ("own", "shared", "secret")):
            with pytest.raises(redis.exceptions.NoPermissionError):
                merge_filters(user, *arguments)
