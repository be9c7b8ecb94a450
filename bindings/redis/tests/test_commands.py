"""Each command, through the methods of redis-py and as raw RESP."""

import json
import socket
import subprocess

import pytest
import redis
from redis.commands.bf.info import CFInfo

from filters import (
    OPTIONS_UNDER_1_MIB,
    assert_rejected,
    count_found,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    reserve_filter,
)


def test_add_count_and_delete_track_copies(cf):
    assert cf.create("f", 1000)
    assert [cf.add("f", "a"), cf.add("f", "a"), cf.addnx("f", "a")] == [1, 1, 0]
    assert [cf.exists("f", "a"), cf.count("f", "a")] == [1, 2]
    assert [cf.delete("f", "a") for _ in range(3)] == [1, 1, 0]
    assert [cf.exists("f", "a"), cf.count("f", "a"), cf.addnx("f", "a")] == [0, 0, 1]
    with assert_rejected("^item exists$"):
        cf.create("f", 1000)


@pytest.mark.parametrize("count", [3, 5000])
def test_batch_commands_return_one_reply_per_item(cf, count):
    reserve_filter(cf.client, "f", 1000, "ERRORRATE", 1e-7)
    old_items, new_items = generate_items(count), generate_items(count, "new")
    assert cf.insert("f", old_items) == [1] * count
    assert cf.mexists("f", *old_items, *new_items) == [1] * count + [0] * count
    assert (
        cf.insertnx("f", old_items + new_items + new_items)
        == [0] * count + [1] * count + [0] * count
    )
    assert get_info(cf.client, "f")["Number of items inserted"] == 2 * count


def test_adds_create_a_filter(cf):
    cf.add("add", "a")
    cf.addnx("addnx", "a")
    cf.insert("insert", ["a"])
    cf.insertnx("sized", ["a"], capacity=5000)
    cf.insert("sized", ["b"], capacity=9, nocreate=True)
    cf.client.config_set("cuckoo.default-capacity", 300)
    cf.add("configured", "a")
    keys = ["add", "addnx", "insert", "sized", "configured"]
    assert [get_info(cf.client, key)["Capacity"] for key in keys] == [1024, 1024, 1024, 5000, 300]
    assert all(cf.exists(key, "a") for key in keys)
    assert dump_filter(cf.client, "add") != dump_filter(cf.client, "addnx"), (
        "each filter has a different seed"
    )


def test_replies_for_a_missing_key(cf):
    assert [cf.exists("f", "a"), cf.count("f", "a")] == [0, 0]
    with assert_rejected("^Not found$"):
        cf.delete("f", "a")
    with assert_rejected("^Cuckoo filter was not found$"):
        cf.client.execute_command("CF.COMPACT", "f")
    assert cf.mexists("f", "a", "b") == [0, 0]
    for call in (
        lambda: cf.insert("f", ["a"], capacity=1000, nocreate=True),
        lambda: cf.insertnx("f", ["a"], nocreate=True),
        lambda: cf.info("f"),
        lambda: cf.scandump("f", 0),
        lambda: cf.client.execute_command("CF.DEBUG", "f"),
        lambda: cf.client.execute_command("CF.SWEEP", "f"),
    ):
        with assert_rejected("^not found$"):
            call()
    assert cf.client.dbsize() == 0


def test_replies_for_a_key_of_another_type(cf):
    cf.client.set("f", "text")
    assert [cf.mexists("f", "a"), cf.exists("f", "a"), cf.count("f", "a")] == [[0], 0, 0]
    for command in (
        *("RESERVE f 9", "ADD f a", "ADDNX f a", "INSERT f ITEMS a", "INSERTNX f ITEMS a"),
        *("DEL f a", "INFO f", "SCANDUMP f 0", "LOADCHUNK f 1 a", "LOADCHUNK f ABORT"),
        *("DEBUG f", "COMPACT f", "SWEEP f", "MERGE f g", "MERGE g f"),
    ):
        with assert_rejected("^WRONGTYPE"):
            cf.client.execute_command(*f"CF.{command}".split())
    assert cf.client.get("f") == b"text"


def test_info(cf):
    cf.create("f", 1000, expansion=3, bucket_size=2, max_iterations=50)
    cf.insert("f", ["a", "b", "c"])
    cf.delete("f", "a")
    fields = cf.info("f")
    if isinstance(fields, dict):  # Over RESP3, redis-py returns the map unparsed.
        fields = CFInfo([element for pair in fields.items() for element in pair])
    assert (fields.insertedNum, fields.deletedNum, fields.filterNum) == (2, 1, 1)
    assert (fields.bucketSize, fields.expansionRate, fields.maxIteration) == (2, 4, 50)
    assert 1000 <= fields.bucketNum * 2 <= fields.size < 40_000
    assert cf.client.execute_command("CF.DEBUG", "f").decode() == (
        f"bktsize:2 buckets:{fields.bucketNum} items:2 deletes:1 filters:1 max_iterations:50 "
        "expansion:4"
    )


def test_a_small_fixed_filter_takes_under_650_bytes(client):
    reserve_filter(client, "small-filter", 100, "EXPANSION", 0)
    assert client.memory_usage("small-filter") < 650


def test_a_full_filter_rejects_new_items_and_retains_stored_items(cf):
    reserve_filter(cf.client, "f", 1000, "EXPANSION", 0)
    size, item_list = get_info(cf.client, "f")["Size"], generate_items(2000)
    replies = cf.insert("f", item_list)
    rejected = False if cf.client.get_connection_kwargs()["protocol"] == 3 else -1
    assert (set(replies[:1000]), set(replies[1000:])) == ({1}, {1, rejected})
    stored = [item for item, reply in zip(item_list, replies, strict=True) if reply == 1]
    new_items = generate_items(2000, "more")
    replies = cf.insertnx("f", stored + new_items)
    assert replies[: len(stored)] == [0] * len(stored)
    assert [reply != -1 for reply in replies] == cf.mexists("f", *stored, *new_items)
    rejected_item = new_items[replies[len(stored) :].index(-1)]
    for add in (cf.add, cf.addnx):
        with assert_rejected("^Filter is full: .* a larger capacity or MAXCAPACITY"):
            add("f", rejected_item)
    assert count_found(cf.client, "f", stored) == len(stored)
    assert get_info(cf.client, "f")["Size"] == size


@pytest.mark.parametrize(
    ("requested_size", "bucket_size"), [(1, 2), (2, 2), (3, 4), (4, 4), (5, 8), (255, 8)]
)
def test_bucket_size_is_rounded_and_does_not_limit_copies(client, requested_size, bucket_size):
    reserve_filter(client, "f", 1000, "BUCKETSIZE", requested_size)
    cf = client.cf()
    assert cf.info("f").bucketSize == bucket_size
    assert cf.insert("f", ["a"] * 2000) == [1] * 2000
    assert [cf.add("f", "a"), cf.count("f", "a")] == [1, 2001]


@pytest.mark.parametrize(
    ("options", "rate"),
    [((), 0.01), (("BUCKETSIZE", 2), 0.01), (("BUCKETSIZE", 8), 0.01), (("SEMISORTED",), 0.01)]
    + [(("ERRORRATE", 0.001), 0.001)],
)
def test_the_false_positive_rate_holds_over_32_fold_growth(client, options, rate):
    reserve_filter(client, "f", 1024, *options)
    item_list, absent = generate_items(32 * 1024), generate_items(50_000, "absent")
    for part in (item_list[:1024], item_list[1024:]):
        assert insert_items(client, "f", part) == part
        assert get_info(client, "f")["False positives per billion"] <= rate * 1e9
    assert count_found(client, "f", item_list) == len(item_list)
    assert count_found(client, "f", absent) <= rate * len(absent) * 1.15


def test_options_determine_the_size(client):
    def create_filter(*options):
        client.delete("f")
        reserve_filter(client, "f", 1_000_000, *options)
        return get_info(client, "f")

    default, fixed = create_filter(), create_filter("EXPANSION", 0)
    # A growing table has a load of 0.86 at its capacity, and a fixed one has 0.96.
    assert default["Number of buckets"] < 1.01 * 0.96 / 0.86 * fixed["Number of buckets"]
    assert fixed["Max capacity"] == 1_000_000
    assert default["Max capacity"] == 32_000_000
    assert create_filter("expansion", 2)["Max capacity"] == 256_000_000
    assert create_filter("expansion", 33)["Max capacity"] == 64 * default["Max capacity"]
    assert create_filter("MAXCAPACITY", 1_234_567)["Max capacity"] == 1_234_567
    assert create_filter("SEMISORTED")["Size"] < 0.95 * default["Size"]
    assert create_filter("ERRORRATE", 1e-4)["Fingerprint bits"] > default["Fingerprint bits"]
    for bucket_size in (2, 4, 8):
        assert (
            create_filter("EXPANSION", 32768, "BUCKETSIZE", bucket_size)["Size"]
            < 4 * default["Size"]
        )


def test_max_iterations_does_not_affect_the_file(client):
    for iterations in (1, 65535):
        reserve_filter(client, iterations, 500, "MAXITERATIONS", iterations)
        insert_items(client, iterations, generate_items(3000))
    assert dump_filter(client, 1) == dump_filter(client, 65535)


INVALID_COMMANDS = {
    "wrong number": "RESERVE f|ADD f|ADD f a b|ADDNX f|EXISTS f|MEXISTS f|DEL f|COUNT f|INFO"
    "|SCANDUMP f|LOADCHUNK f 1|INSERT f ITEMS|INSERTNX f NOCREATE ITEMS|MERGE f|DEBUG f a"
    "|COMPACT f a",
    "syntax": "RESERVE f 9 BUCKETSIZE|RESERVE f 9 COLOUR 1|INSERT f a b|INSERT f CAPACITY 9"
    "|INFO f SIZE|LOADCHUNK f 1 a INFO 1|SCANDUMP f 0 ALL|SWEEP f 1 2",
    "must be an integer": "RESERVE f 0|RESERVE f -1|RESERVE f 1.5|RESERVE f 9223372036854775808"
    "|RESERVE f 9 BUCKETSIZE 0|RESERVE f 9 BUCKETSIZE 256|RESERVE f 9 MAXITERATIONS 0"
    "|RESERVE f 9 MAXITERATIONS 65536|RESERVE f 9 EXPANSION -1|RESERVE f 9 EXPANSION 32769"
    "|RESERVE f 9 SEED 0|INSERT f CAPACITY 0 ITEMS a|LOADCHUNK f -1 a|SCANDUMP f -1"
    "|RESERVE f 9 TTL 0|INSERT f TTL 0 ITEMS a|SWEEP f now",
    "dump from RedisBloom": "LOADCHUNK f 1 ab",
    "ERRORRATE": "RESERVE f 9 ERRORRATE 0|RESERVE f 9 ERRORRATE 1|RESERVE f 9 ERRORRATE nan",
    "is too low": "RESERVE f 9 ERRORRATE 1e-300",
    "less than capacity": "RESERVE f 9 MAXCAPACITY 8",
    "fixes the size": "RESERVE f 9 EXPANSION 0 MAXCAPACITY 10",
    "semi-sorted": "RESERVE f 9 SEMISORTED BUCKETSIZE 2",
    "exceeds the limit": "RESERVE f 9223372036854775807|RESERVE f 9 MAXCAPACITY 99999999999",
}


@pytest.mark.parametrize("message", INVALID_COMMANDS)
def test_invalid_arguments_create_no_key(client, message):
    for command in INVALID_COMMANDS[message].split("|"):
        with assert_rejected(message):
            client.execute_command(*f"CF.{command}".split())
    assert client.dbsize() == 0


def read_raw_reply(server, protocol, command):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(server.socket))
        connection.sendall(f"HELLO {protocol}\r\nPING\r\n{command}\r\nQUIT\r\n".encode())
        response = b"".join(iter(lambda: connection.recv(65536), b""))
    return response.split(b"+PONG\r\n")[1].removesuffix(b"+OK\r\n").decode().splitlines()


@pytest.mark.parametrize("protocol", [2, 3])
def test_reply_types(server, protocol):
    yes, no, null = (":1", ":0", "$-1") if protocol == 2 else ("#t", "#f", "_")
    server.client.set("text", "")
    for command, expected in [
        ("CF.RESERVE f 100 BUCKETSIZE 2 EXPANSION 0 SEED 7", ["+OK"]),
        ("CF.ADD f a", [yes]),
        ("CF.ADDNX f a", [no]),
        ("CF.ADDNX f b", [yes]),
        ("CF.INSERT f ITEMS a a a a", ["*4", yes, yes, yes, yes]),
        ("CF.INSERTNX f ITEMS a c", ["*2", ":0", ":1"]),
        ("CF.EXISTS f a", [yes]),
        ("CF.MEXISTS f a z", ["*2", yes, no]),
        ("CF.COUNT f a", [":5"]),
        ("CF.DEL f b", [yes]),
        ("CF.DEL f b", [no]),
        ("CF.DEL missing a", ["-Not found"]),
        ("CF.EXISTS missing a", [no]),
        ("CF.MEXISTS missing a", ["*1", no]),
        ("CF.COUNT missing a", [":0"]),
        ("CF.MEXISTS text a", ["*1", no]),
        ("CF.EXISTS text a", [no]),
        ("CF.COUNT text a", [":0"]),
        ("CF.COMPACT f", ["+OK"]),
        ("CF.MERGE merged f UNION", ["+OK"]),
    ]:
        assert read_raw_reply(server, protocol, command) == expected, command
    end = len(dump_filter(server.client, "f"))
    assert read_raw_reply(server, protocol, f"CF.SCANDUMP f {end}") == ["*2", ":0", null]
    fields = read_raw_reply(server, protocol, "CF.INFO f")
    assert fields[:2] == ["*16" if protocol == 2 else "%8", "+Size"]
    assert read_raw_reply(server, protocol, "CF.DEBUG f")[0].startswith("$")


def test_errors_that_clients_match_have_the_prefixes_of_redisbloom(server, client):
    # redis-py removes the prefix "ERR", so this compares the raw replies.
    reserve_filter(client, "f", 100, "EXPANSION", 0, "ERRORRATE", 1e-6)
    insert_items(client, "f", generate_items(2000))
    for command, expected in [
        ("CF.ADD f new", "-Filter is full"),
        ("CF.ADDNX f new", "-Filter is full"),
        ("CF.RESERVE f 100", "-ERR item exists"),
        ("CF.INFO missing", "-ERR not found"),
        ("CF.DEL missing a", "-Not found"),
        ("CF.COMPACT missing", "-Cuckoo filter was not found"),
        ("CF.LOADCHUNK f 1 a", "-Couldn't load chunk!"),
    ]:
        [reply] = read_raw_reply(server, 2, command)
        assert reply.split(":")[0] == expected, command


def test_every_command_is_documented(server):
    output = subprocess.check_output(
        ["redis-cli", "-s", server.socket, "--json", "COMMAND", "DOCS"]
    )
    commands = {name: doc for name, doc in json.loads(output).items() if name.startswith("cf.")}
    assert len(commands) == 18
    for name, doc in commands.items():
        assert {"summary", "since", "complexity"} <= set(doc), name
        assert (doc["arguments"][0]["type"], doc["arguments"][0]["key_spec_index"]) == ("key", 0)
    tokens = [argument.get("token") for argument in commands["cf.insert"]["arguments"]]
    assert tokens == [None, "CAPACITY", "NOCREATE", "TTL", "ITEMS", None]


@pytest.mark.parametrize(("protocol", "insert_reply"), [(2, ":-1"), (3, "#f")])
def test_replies_for_an_item_that_a_size_limit_rejects(server, client, protocol, insert_reply):
    client.config_set("cuckoo.max-filter-size", "1mb")
    reserve_filter(client, "f", *OPTIONS_UNDER_1_MIB)
    insert_items(client, "f", generate_items(250_000))
    assert read_raw_reply(server, protocol, "CF.INSERT f ITEMS a") == ["*1", insert_reply]
    assert read_raw_reply(server, protocol, "CF.INSERTNX f ITEMS a") == ["*1", ":-1"]
    for command in ("CF.ADD f a", "CF.ADDNX f a"):
        [reply] = read_raw_reply(server, protocol, command)
        assert reply.startswith("-ERR the filter would be larger")


def test_only_a_modification_aborts_a_watching_transaction(server, client):
    client.cf().add("f", "a")
    with server.connect() as other, other.pipeline() as transaction:
        transaction.watch("f")
        client.cf().addnx("f", "a")
        client.cf().insertnx("f", ["a"])
        transaction.multi()
        assert transaction.ping().execute() == [True]
        transaction.watch("f")
        client.cf().delete("f", "a")
        transaction.multi()
        with pytest.raises(redis.WatchError):
            transaction.ping().execute()


def test_modifications_raise_keyspace_events(client):
    client.config_set("notify-keyspace-events", "Kd")
    with client.pubsub() as events:
        events.subscribe("__keyspace@0__:f")
        assert events.get_message(timeout=60)["type"] == "subscribe"
        client.cf().add("f", "a")
        client.cf().addnx("f", "a")
        client.cf().delete("f", "a")
        assert [events.get_message(timeout=60)["data"] for _ in range(2)] == [b"cf.add", b"cf.del"]


def test_key_permissions_apply(server, client):
    client.cf().add("f", "a")
    client.execute_command("ACL", "SETUSER", "reader", "on", ">secret", "+@all", "%R~f")
    with server.connect(username="reader", password="secret") as reader:
        assert reader.cf().exists("f", "a")
        for call, key in ((reader.cf().add, "f"), (reader.cf().exists, "other")):
            with pytest.raises(redis.exceptions.NoPermissionError):
                call(key, "a")
