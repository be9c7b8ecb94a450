"""AOF and RDB files that releases 1.0.0 and 1.1.0 wrote."""

import hashlib
import json
import tarfile

import pytest

from filters import (
    assert_all_found,
    assert_rejected,
    count_numbered_items,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    load_chunk,
    take_snapshot,
)
from fixtures_1_0_0 import ADDED_ITEMS, DELETED_COUNT, OPTIONS_DIRECTORY, PARTIAL_BYTES
from fixtures_1_0_0 import OUTPUT_DIRECTORY as FIXTURE_DIRECTORY
from fixtures_1_1_0 import ARCHIVE_PATH

ACCEPTED = json.loads((FIXTURE_DIRECTORY / "accepted.json").read_text())


def restart_from_file(server, file_name, contents):
    server.kill()
    is_aof = file_name.endswith(".aof")
    (server.directory / ("appendonly.aof" if is_aof else "dump.rdb")).write_bytes(contents)
    server.restart("--appendonly", "yes" if is_aof else "no")


def restart_from_fixture(server, file_name, directory=FIXTURE_DIRECTORY):
    restart_from_file(server, file_name, (directory / file_name).read_bytes())


def assert_counts_match(client, key, counts, has_exact_counts):
    """Without `has_exact_counts`, a false positive may raise the count of an item."""
    actual_counts = count_numbered_items(client, key, len(counts))
    mismatches = [
        (item, actual, expected)
        for item, (actual, expected) in enumerate(zip(actual_counts, counts, strict=True))
        if actual < expected or (has_exact_counts and actual > expected)
    ]
    assert mismatches[:10] == [], key
    assert_all_found(client, {key: [item for item, count in enumerate(counts) if count]})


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


@pytest.mark.parametrize("file_name", ["commands.aof", "rewritten.aof", "dump.rdb"])
def test_every_item_from_release_1_1_0_has_its_count(server, client, file_name):
    with tarfile.open(ARCHIVE_PATH) as archive:
        expected = json.load(archive.extractfile("expected.json"))
        restart_from_file(server, file_name, archive.extractfile(file_name).read())
    assert {key.decode() for key in client.keys("*")} == set(expected)
    for key, saved in expected.items():
        assert get_info(client, key)["Number of items inserted"] == sum(saved["counts"]), key
        assert_counts_match(client, key, **saved)
    # These items complete the doubling that was in progress when the files were written.
    new_items = generate_items(20_000, "new")
    assert insert_items(client, "doubling", new_items) == new_items
    assert_counts_match(client, "doubling", **expected["doubling"])
