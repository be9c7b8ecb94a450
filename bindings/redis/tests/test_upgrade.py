"""AOF and RDB files from release 1.0.0, which generate_fixtures.py wrote."""

import hashlib
import json
import shutil

import pytest

from filters import (
    assert_all_found,
    assert_rejected,
    dump_filter,
    get_info,
    load_chunk,
    take_snapshot,
)
from generate_fixtures import ADDED_ITEMS, DELETED_COUNT, OPTIONS_DIRECTORY, PARTIAL_BYTES
from generate_fixtures import OUTPUT_DIRECTORY as FIXTURE_DIRECTORY

ACCEPTED = json.loads((FIXTURE_DIRECTORY / "accepted.json").read_text())


def restart_from_fixture(server, file_name, directory=FIXTURE_DIRECTORY):
    server.kill()
    is_aof = file_name.endswith(".aof")
    destination = server.directory / ("appendonly.aof" if is_aof else "dump.rdb")
    shutil.copy(directory / file_name, destination)
    server.restart("--appendonly", "yes" if is_aof else "no")


@pytest.mark.parametrize("file_name", ["appendonly.aof", "dump.rdb"])
@pytest.mark.parametrize("key", ACCEPTED)
def test_every_accepted_item_is_found(server, client, file_name, key):
    restart_from_fixture(server, file_name)
    assert_all_found(client, {key: ACCEPTED[key]})
    assert get_info(client, key)["Number of items inserted"] == len(ACCEPTED[key])


@pytest.mark.parametrize("file_name", ["appendonly.aof", "dump.rdb"])
def test_an_item_at_the_old_copy_limit_accepts_more_copies(server, client, file_name):
    restart_from_fixture(server, file_name)
    assert client.cf().insert("copies", ["a"] * 100) == [1] * 100
    assert client.cf().count("copies", "a") == 108
    expected = take_snapshot(client)
    client.execute_command("DEBUG", "RELOAD")
    assert take_snapshot(client) == expected


@pytest.mark.parametrize("file_name", ["commands.aof", "rewritten.aof", "dump.rdb"])
def test_every_filter_keeps_its_options_although_the_defaults_differ(server, client, file_name):
    restart_from_fixture(server, file_name, OPTIONS_DIRECTORY)
    expected = json.loads((OPTIONS_DIRECTORY / "expected.json").read_text())
    assert {key.decode() for key in client.keys("*")} == {*expected, "partial"}
    for key, saved in expected.items():
        assert_all_found(client, {key: ADDED_ITEMS[DELETED_COUNT:]})
        fields = get_info(client, key)
        assert fields == saved["info"] | {"Size": fields["Size"], "TTL": 0}, key
        # Replayed adds can take other slots than they did in that release.
        if file_name != "commands.aof":
            assert hashlib.sha256(dump_filter(client, key)).hexdigest() == saved["sha256"], key
    with assert_rejected("partly loaded"):
        client.cf().exists("partial", "a")
    load_chunk(client, "partial", dump_filter(client, "loaded"), PARTIAL_BYTES)
    assert dump_filter(client, "partial") == dump_filter(client, "loaded")
