"""Restarts from RDB and AOF files, and the server's commands that move a whole value."""

import itertools
import threading

import pytest
import redis

from filters import (
    AOF_OPTIONS,
    append_to_aof,
    assert_all_found,
    assert_rejected,
    count_found,
    create_filters_of_every_kind,
    dump_filter,
    generate_items,
    insert_items,
    load_chunk,
    reserve_filter,
    take_snapshot,
)
from servers import wait_until

# The server options of each persistence method, and the function that writes its file.
PERSISTENCE_METHODS = {
    "RDB": ((), lambda server: server.client.save()),
    "AOF": (AOF_OPTIONS, lambda server: None),
    "AOF rewritten as RDB": (AOF_OPTIONS, lambda server: server.rewrite_aof()),
    "AOF rewritten as commands": (
        (*AOF_OPTIONS, "--aof-use-rdb-preamble", "no"),
        lambda server: server.rewrite_aof(),
    ),
}
parametrize_persistence = pytest.mark.parametrize(
    ("options", "persist"), PERSISTENCE_METHODS.values(), ids=PERSISTENCE_METHODS
)


@parametrize_persistence
def test_a_restart_restores_identical_filters(start_server, options, persist):
    server = start_server(*options)
    expected_items = create_filters_of_every_kind(server.client)
    expected = take_snapshot(server.client)
    persist(server)
    server.restart("--cuckoo.default-capacity", 5)
    assert take_snapshot(server.client) == expected
    assert_all_found(server.client, expected_items)


@parametrize_persistence
def test_a_chunked_load_resumes_after_a_restart(start_server, options, persist):
    server = start_server(*options)
    server.client.cf().insert("source", ["a"], capacity=500_000)
    file = dump_filter(server.client, "source")
    server.client.cf().add("replaced", "old")
    for key in ("f", "replaced"):
        load_chunk(server.client, key, file, 0, 600_000)
    persist(server)
    server.restart()
    with assert_rejected("partly loaded"):
        server.client.cf().exists("f", "a")
    assert server.client.cf().mexists("replaced", "old", "a") == [1, 0]
    for key in ("f", "replaced"):
        load_chunk(server.client, key, file, 600_000)
        assert dump_filter(server.client, key) == file


@parametrize_persistence
def test_a_lower_size_limit_does_not_prevent_a_restart(start_server, options, persist):
    server = start_server(*options)
    server.client.cf().insert("f", ["a"], capacity=2_000_000)
    persist(server)
    server.restart("--cuckoo.max-filter-size", "1mb")
    assert server.client.cf().exists("f", "a")


def test_sigkill_loses_no_acknowledged_item(start_server):
    server, acknowledged = start_server(*AOF_OPTIONS), []

    def write_until_killed(cf):
        try:
            for step in itertools.count():
                batch = [f"{step}:{number}" for number in range(50)]
                assert cf.add("f", step) == 1
                acknowledged.append(step)
                assert cf.insert("f", batch) == [1] * 50
                acknowledged.extend(batch)
        except redis.ConnectionError:
            pass

    reserve_filter(server.client, "f", 1000, "EXPANSION", 1024)
    with server.connect() as connection:
        writer = threading.Thread(target=write_until_killed, args=[connection.cf()])
        writer.start()
        wait_until(lambda: len(acknowledged) > 3000, "the filter to grow")
        server.rewrite_aof()
        target_count = len(acknowledged) + 3000
        wait_until(lambda: len(acknowledged) > target_count, "writes after the rewrite")
        server.kill()
        writer.join()
    server.restart()
    assert count_found(server.client, "f", acknowledged) == len(acknowledged)


@pytest.mark.parametrize(
    "failing_command",
    ["CF.ADD f a", "CF.ADDNX f a", "CF.INSERT f ITEMS a", "CF.INSERTNX f ITEMS a"]
    + ["CF.MERGE f missing", "CF.SWEEP f 1"],
)
def test_a_failed_replay_marks_the_filter_as_diverged(start_server, failing_command):
    server = start_server(*AOF_OPTIONS, "--aof-use-rdb-preamble", "no")
    client = server.client
    reserve_filter(client, "f", 100, "EXPANSION", 0, "ERRORRATE", 1e-6)
    stored = insert_items(client, "f", generate_items(2000))
    assert len(stored) == 4 * client.cf().info("f").bucketNum, "every slot is used"
    file = dump_filter(client, "f")
    append_to_aof(server, failing_command)
    for persist in (server.rewrite_aof, lambda: client.execute_command("DEBUG", "RELOAD")):
        server.restart()
        persist()
        with assert_rejected("missed a write"):
            client.cf().exists("f", "z")
    assert "a filter now refuses commands" in server.read_log()
    load_chunk(client, "f", file)
    assert_all_found(client, {"f": stored})


def test_copies_are_equal_and_independent(client):
    def get_digest(key):
        return client.execute_command("DEBUG", "DIGEST-VALUE", key)

    cf = client.cf()
    cf.add("f", "a")
    client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    assert get_digest("f") == get_digest("copied") == get_digest("restored")
    cf.delete("f", "a")
    assert get_digest("f") != get_digest("copied")
    assert [cf.exists(key, "a") for key in ("f", "copied", "restored")] == [0, 1, 1]
    assert client.type("f") == b"cuckoo-cf"
