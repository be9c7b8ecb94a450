"""Filters with a keyed hash, and the secrecy of hash keys and seeds."""

import contextlib

import pytest
import redis

from filters import (
    AOF_OPTIONS,
    assert_all_found,
    assert_rejected,
    count_found,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    load_chunk,
    reserve_filter,
)
from headers import BASE_BYTES, read_field
from library import look_up_in_file

# Each byte of the key is printable, so that `MONITOR` would show a chunk with it unescaped.
KEY_BYTES = b"secret_hash_key_"
HASH_KEY = KEY_BYTES.hex()
SEED = 8675309123456789


def reserve_keyed_filter(client, key, *options):
    client.execute_command("CF.RESERVE", key, 1000, *options)


def read_hash_key(client, key):
    return read_field(dump_filter(client, key), "hash_key").to_bytes(16, "little")


def test_each_filter_gets_a_random_key(client, tmp_path):
    for key in ("f", "g"):
        reserve_keyed_filter(client, key, "KEYEDHASH")
    assert len({read_hash_key(client, "f"), read_hash_key(client, "g"), bytes(16)}) == 3
    assert get_info(client, "f")["Keyed hash"] == 1
    item_list = generate_items(20_000)
    assert insert_items(client, "f", item_list) == item_list
    assert_all_found(client, {"f": item_list})
    assert count_found(client, "f", generate_items(20_000, "absent")) <= 0.01 * 20_000
    (tmp_path / "f").write_bytes(dump_filter(client, "f"))
    assert all(look_up_in_file(tmp_path / "f", item_list))


def test_only_filters_with_the_same_key_merge(client):
    reserve_keyed_filter(client, "a", "HASHKEY", HASH_KEY)
    reserve_keyed_filter(client, "b", "keyedhash", "hashkey", HASH_KEY.upper())
    reserve_keyed_filter(client, "random", "KEYEDHASH")
    reserve_filter(client, "seeded", 1000)
    for key in ("a", "b"):
        client.cf().add(key, key)
    client.execute_command("CF.MERGE", "all", "a", "b")
    assert_all_found(client, {"all": ["a", "b"]})
    assert read_hash_key(client, "all") == KEY_BYTES
    for source, message in [("random", "different hash keys"), ("seeded", "only some .* keyed")]:
        with assert_rejected(f"{message}.* same HASHKEY"):
            client.execute_command("CF.MERGE", "all", source)


@pytest.mark.parametrize("hash_key", ["", "00" * 16, "ab" * 15, "ab" * 17, "xy" * 16, "a" * 31])
def test_an_invalid_key_is_rejected(client, hash_key):
    with assert_rejected("HASHKEY must be 32 hexadecimal digits"):
        reserve_keyed_filter(client, "f", "HASHKEY", hash_key)
    assert client.dbsize() == 0


@pytest.mark.parametrize("options", [("KEYEDHASH",), ("HASHKEY", HASH_KEY)])
def test_a_seed_is_rejected_with_a_keyed_hash(client, options):
    with assert_rejected("SEED cannot be combined"):
        reserve_filter(client, "f", 1000, *options)


def run_commands_with_secrets(client):
    """Returns the replies and errors."""
    reserve = f"CF.RESERVE f 1000 HASHKEY {HASH_KEY}"
    replies = []
    for command in [
        *(reserve, reserve, "CF.INFO f", "CF.DEBUG f"),
        f"CF.RESERVE seeded 1000 SEED {SEED}",
        f"CF.RESERVE invalid 0 HASHKEY {HASH_KEY}",
        f"CF.RESERVE invalid 1000 KEYEDHASH {HASH_KEY}",
        f"CF.RESERVE invalid 1000 HASHKEY {HASH_KEY}0",
        "CF.MERGE f seeded",
    ]:
        try:
            replies.append(client.execute_command(*command.split()))
        except redis.ResponseError as error:
            replies.append(error)
    transaction = client.pipeline()
    transaction.execute_command("CF.RESERVE", "queued", 1000, "HASHKEY", HASH_KEY).execute()
    file = dump_filter(client, "f")
    load_chunk(client, "loaded", file, 0, BASE_BYTES)
    load_chunk(client, "loaded", file, BASE_BYTES)
    return [*replies, get_info(client, "f")]


def test_secrets_appear_in_no_reply_or_log(start_server):
    options = ("--slowlog-log-slower-than", 0, "--slowlog-max-len", 10_000, "--loglevel", "debug")
    primary, replica = start_server(*AOF_OPTIONS, *options, tcp=True), start_server(*options)
    servers, client = (primary, replica), primary.client
    replica.replicate_from(primary)
    with contextlib.ExitStack() as stack:
        monitors = [stack.enter_context(server.client.monitor()) for server in servers]
        outputs = run_commands_with_secrets(client)
        replica.wait_for_replication(primary)
        for server, monitor in zip(servers, monitors, strict=True):
            server.client.echo("end")
            commands = list(iter(lambda it=monitor: it.next_command()["command"], "ECHO end"))
            slow_log = server.client.slowlog_get(10_000)
            for entries in (commands, slow_log):
                assert "HASHKEY (redacted)" in repr(entries)
            outputs += [commands, slow_log]
    primary.restart()
    text = repr(outputs) + primary.read_log() + replica.read_log()
    assert [secret for secret in (HASH_KEY, KEY_BYTES.decode(), str(SEED)) if secret in text] == []
    for server in servers:
        for key in ("f", "queued", "loaded"):
            assert read_hash_key(server.client, key) == KEY_BYTES
