"""Filters whose items expire. No test depends on a command finishing within a short time."""

import pytest
import redis

from filters import (
    AOF_OPTIONS,
    HOUR_MS,
    append_to_aof,
    assert_all_found,
    assert_rejected,
    count_found,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    load_chunk,
    read_server_time_ms,
    reserve_filter,
    take_snapshot,
)
from headers import MANUAL_CLOCK_FLAG, convert_to_legacy_format, read_field, replace_fields
from library import MANUAL_CLOCK, create_file, look_up_in_file
from servers import wait_until

MINUTE_MS = 60_000


def wait_for_next_millisecond(client):
    start_ms = read_server_time_ms(client)
    wait_until(lambda: read_server_time_ms(client) > start_ms, "the clock")


@pytest.fixture
def server_with_old_items(start_server):
    """Has a filter "f" with a TTL of an hour, whose items were added in the past."""
    server = start_server(*AOF_OPTIONS, tcp=True)
    reserve_filter(server.client, "f", 1000, "TTL", HOUR_MS, "ERRORRATE", 1e-6)
    now_ms = read_server_time_ms(server.client)
    append_to_aof(
        server,
        f"CF.SWEEP f {now_ms - 70 * MINUTE_MS}",
        "CF.INSERT f ITEMS expired extended",
        f"CF.SWEEP f {now_ms - 30 * MINUTE_MS}",
        "CF.INSERT f ITEMS live extended",
        f"CF.INSERT f TTL {20 * MINUTE_MS} ITEMS short live",
    )
    server.restart()
    return server


def test_an_item_expires_one_ttl_after_its_last_add(server_with_old_items):
    cf = server_with_old_items.client.cf()
    expected = {"expired": 0, "short": 0, "live": 1, "extended": 1}
    assert cf.mexists("f", *expected) == list(expected.values())
    assert cf.mexists("f", *list(expected) * 50) == list(expected.values()) * 50
    for look_up in (cf.exists, cf.count):
        assert {item: look_up("f", item) for item in expected} == expected
    assert cf.insertnx("f", list(expected)) == [1, 1, 0, 0]
    assert cf.mexists("f", *expected) == [1] * 4


def test_lookups_and_skipped_adds_change_nothing(server_with_old_items):
    client, cf = server_with_old_items.client, server_with_old_items.client.cf()
    [aof] = server_with_old_items.directory.glob("appendonlydir/*.incr.aof")
    expected, aof_bytes = take_snapshot(client), aof.stat().st_size
    for call in (cf.exists, cf.mexists, cf.count):
        call("f", "expired")
    assert [cf.addnx("f", "live"), cf.insertnx("f", ["live", "extended"])] == [0, [0, 0]]
    client.execute_command("CF.DEBUG", "f")
    client.execute_command("DEBUG", "RELOAD")
    client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    load_chunk(client, "loaded", dump_filter(client, "f"))
    assert take_snapshot(client) == dict.fromkeys(
        [b"f", b"copied", b"restored", b"loaded"], expected[b"f"]
    )
    assert b"CF.SWEEP" not in aof.read_bytes()[aof_bytes:]


@pytest.mark.parametrize(
    ("command", "item_count"),
    [
        ("CF.SWEEP f", 2),
        ("CF.COMPACT f", 2),
        ("CF.MERGE f other", 2),
        ("CF.ADD f live", 2),
        ("CF.ADDNX f new", 3),
        ("CF.INSERT f TTL 1000000 ITEMS new", 3),
        ("CF.INSERTNX f ITEMS live new", 3),
    ],
)
def test_every_sweep_is_replicated(start_server, server_with_old_items, command, item_count):
    client, replica = server_with_old_items.client, start_server()
    replica.replicate_from(server_with_old_items)
    client.copy("f", "other")
    assert replica.client.cf().mexists("f", "expired", "live") == [0, 1]
    assert get_info(client, "f")["Number of items inserted"] == 4
    client.execute_command(*command.split())
    assert get_info(client, "f")["Number of items inserted"] == item_count
    expected = take_snapshot(client)
    replica.wait_for_replication(server_with_old_items)
    assert take_snapshot(replica.client) == expected
    server_with_old_items.restart()
    assert take_snapshot(client) == expected


def test_sweep_counts_the_expired_items_and_never_passes_the_clock(server_with_old_items):
    client = server_with_old_items.client
    assert client.execute_command("CF.SWEEP", "f", 1) == 0
    assert client.execute_command("CF.SWEEP", "f", 2**62) == 2
    assert client.cf().mexists("f", "live", "extended") == [1, 1]


def test_replicas_and_the_aof_match_across_many_ticks(start_server):
    primary, replica = start_server(*AOF_OPTIONS, tcp=True), start_server()
    client = primary.client
    replica.replicate_from(primary)
    reserve_filter(client, "growing", 100, "TTL", 30)
    reserve_filter(client, "full", 100, "TTL", 30, "EXPANSION", 0)
    for step in range(60):
        for key in ("growing", "full"):
            batch = generate_items(300, step)
            client.execute_command("CF.INSERT", key, "TTL", 1 + step % 30, "ITEMS", *batch[:200])
            client.cf().insertnx(key, batch[100:])
            if step % 20 == 19:
                client.execute_command("CF.COMPACT", key)
        wait_for_next_millisecond(client)
    expected = take_snapshot(client)
    for server in (primary, replica):
        wait_until(
            lambda server=server: (
                count_found(server.client, "growing", generate_items(300, 59)) == 0
            ),
            "expiry",
        )
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == take_snapshot(client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


@pytest.mark.parametrize("command", ["CF.ADD f new", "CF.INSERT f ITEMS new"])
def test_the_sweep_of_a_rejected_add_is_replicated(start_server, command):
    primary, replica = start_server(tcp=True), start_server()
    client = primary.client
    replica.replicate_from(primary)
    reserve_filter(client, "f", 100, "TTL", HOUR_MS, "EXPANSION", 0, "ERRORRATE", 1e-6)
    insert_items(client, "f", generate_items(2000))
    # The file's time is several ticks after its last sweep, and ahead of the clock.
    file = replace_fields(
        dump_filter(client, "f"), time_ms=read_server_time_ms(client) + 30 * MINUTE_MS
    )
    load_chunk(client, "f", file)
    [reply] = client.pipeline().execute_command(*command.split()).execute(raise_on_error=False)
    assert reply == [-1] or isinstance(reply, redis.ResponseError)
    replica.wait_for_replication(primary)
    assert dump_filter(replica.client, "f") == dump_filter(client, "f") != file


def test_a_merge_keeps_each_later_expiry(server_with_old_items):
    client = server_with_old_items.client
    reserve_filter(client, "recent", 1000, "TTL", HOUR_MS, "ERRORRATE", 1e-6)
    insert_items(client, "recent", ["short"])
    client.execute_command("CF.MERGE", "all", "f", "recent")
    assert client.cf().mexists("all", "expired", "short", "live") == [0, 1, 1]
    assert get_info(client, "all")["Number of items inserted"] == 3


def test_a_merge_rejects_a_source_whose_time_is_ahead_of_the_clock(client):
    reserve_filter(client, "f", 1000, "TTL", HOUR_MS)
    insert_items(client, "f", ["a"])
    load_chunk(
        client,
        "future",
        replace_fields(dump_filter(client, "f"), time_ms=read_server_time_ms(client) + 2 * HOUR_MS),
    )
    with assert_rejected("ahead of the system clock"):
        client.execute_command("CF.MERGE", "f", "future")
    assert_all_found(client, {"f": ["a"]})


def test_a_dump_records_the_system_clock(server_with_old_items, tmp_path):
    client = server_with_old_items.client
    client.copy("f", "copied")
    client.execute_command("CF.MERGE", "merged", "f")
    for key in ("f", "copied", "merged"):
        file = dump_filter(client, key)
        assert not read_field(file, "required_flags") & MANUAL_CLOCK_FLAG
        (tmp_path / key).write_bytes(file)
        # The item "short" is live at the file's own time.
        assert look_up_in_file(tmp_path / key, ["short", "live"]) == [False, True]


def create_manual_clock_file(item_list, time_ms):
    return create_file(item_list, flags=MANUAL_CLOCK, ttl_ms=HOUR_MS, time_ms=time_ms)


def test_a_file_with_a_recent_manual_clock_continues_with_the_server_clock(start_server):
    primary, replica = start_server(*AOF_OPTIONS, tcp=True), start_server()
    client = primary.client
    replica.replicate_from(primary)
    file = create_manual_clock_file(["a"], read_server_time_ms(client) - 30 * MINUTE_MS)
    load_chunk(client, "f", file)
    flags = read_field(file, "required_flags") ^ MANUAL_CLOCK_FLAG
    assert dump_filter(client, "f") == replace_fields(file, required_flags=flags)
    assert client.cf().add("f", "b")
    assert_all_found(client, {"f": ["a", "b"]})
    expected = take_snapshot(client)
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


@pytest.mark.parametrize(
    ("version", "time_ms"), [(3, 0), (3, 5000), (3, 1_500_000_000_000), (2, 0)]
)
def test_a_file_whose_manual_clock_is_over_one_ttl_behind_is_rejected(client, version, time_ms):
    file = create_manual_clock_file(["a"], time_ms)
    file = convert_to_legacy_format(file) if version == 2 else file
    client.cf().add("f", "old")
    expected, message = dump_filter(client, "f"), f"manual clock at time_ms {time_ms}, so all"
    with assert_rejected(message):
        load_chunk(client, "f", file)
    load_chunk(client, "f", file, 0, 500)
    with assert_rejected(message):
        load_chunk(client, "f", file, 500)
    assert dump_filter(client, "f") == expected


def test_an_empty_file_with_an_unset_manual_clock_loads(client):
    load_chunk(client, "f", create_manual_clock_file([], 0))
    assert [client.cf().add("f", "a"), client.cf().exists("f", "a")] == [1, 1]


def test_a_ttl_on_an_insert_creates_an_expiring_filter(client):
    assert client.execute_command("CF.INSERT", "f", "TTL", HOUR_MS, "ITEMS", "a", "a") == [1, 1]
    assert (get_info(client, "f")["TTL"], client.cf().count("f", "a")) == (HOUR_MS, 1)
    assert client.ttl("f") == -1


def test_unsupported_commands_change_nothing(client):
    reserve_filter(client, "expiring", 1000, "TTL", HOUR_MS)
    reserve_filter(client, "plain", 1000)
    insert_items(client, "expiring", ["a"])
    expected = take_snapshot(client)
    for command, message in [
        ("CF.DEL expiring a", f"cannot be deleted from a filter with TTL {HOUR_MS}"),
        (f"CF.INSERT expiring TTL {HOUR_MS + 1} ITEMS b", f"TTL must be .* from 1 to {HOUR_MS}"),
        ("CF.INSERT plain TTL 5 ITEMS b", "items do not expire"),
        ("CF.SWEEP plain", "items do not expire"),
        ("CF.MERGE plain expiring", "differ in ttl_ms"),
    ]:
        with assert_rejected(message):
            client.execute_command(*command.split())
    assert take_snapshot(client) == expected


SHORT_LIVED_INSERT = "CF.INSERT f TTL 1 ITEMS a"
# The reply of each command if the item has not expired.
COMMANDS_AFTER_DELAY = {
    "CF.EXISTS f a": 1,
    "CF.MEXISTS f a": [1],
    "CF.COUNT f a": 1,
    "CF.ADDNX f a": 0,
    "CF.SWEEP f": 0,
    "CF.ADD f b": 1,
    "CF.COMPACT f": b"OK",
    "CF.MERGE g f": b"OK",
    "CF.MEXISTS g a b": [1, 1],
}


def test_the_time_is_frozen_in_a_transaction(client):
    transaction = client.pipeline()
    for command in [SHORT_LIVED_INSERT, "DEBUG SLEEP 0.02", *COMMANDS_AFTER_DELAY]:
        transaction.execute_command(*command.split())
    assert transaction.execute()[2:] == list(COMMANDS_AFTER_DELAY.values())
    assert not client.cf().exists("f", "a")


def test_the_time_is_frozen_in_a_script(client):
    def format_call(command):
        return f"redis.call({', '.join(map(repr, command.split()))})"

    calls = ", ".join(map(format_call, COMMANDS_AFTER_DELAY))
    script = f"{format_call(SHORT_LIVED_INSERT)} for _ = 1, 5e6 do end return {{{calls}}}"
    assert client.eval(script, 2, "f", "g") == list(COMMANDS_AFTER_DELAY.values())
    wait_until(lambda: client.eval(f"return {format_call('CF.EXISTS f a')}", 1, "f") == 0, "expiry")
