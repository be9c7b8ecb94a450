"""AOF and RDB files that releases 1.0.0 and 1.1.0 wrote."""

import hashlib
import json
import tarfile

import pytest

from filters import (
    AOF_OPTIONS,
    HOUR_MS,
    append_to_aof,
    assert_all_found,
    assert_rejected,
    count_numbered_items,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    load_chunk,
    read_server_time_ms,
    take_snapshot,
)
from fixtures_1_0_0 import ADDED_ITEMS, DELETED_COUNT, OPTIONS_DIRECTORY, PARTIAL_BYTES
from fixtures_1_0_0 import OUTPUT_DIRECTORY as FIXTURE_DIRECTORY
from fixtures_1_1_0 import ARCHIVE_PATH, LARGE_CAPACITY, LONG_TTL_MS, LOW_RATE
from fixtures_1_1_0_sizing import SIZING_ARCHIVE_PATH, read_dimensions
from headers import convert_to_legacy_format, read_field
from library import MANUAL_CLOCK, create_file

ACCEPTED = json.loads((FIXTURE_DIRECTORY / "accepted.json").read_text())
DEFAULT_FIELDS = {"TTL": 0, "Keyed hash": 0, "Removal unsafe": 0, "Allow unsafe removal": 0}


def restart_from_file(server, file_name, contents):
    server.kill()
    is_aof = file_name.endswith(".aof")
    (server.directory / ("appendonly.aof" if is_aof else "dump.rdb")).write_bytes(contents)
    server.restart("--appendonly", "yes" if is_aof else "no")


def restart_from_fixture(server, file_name, directory=FIXTURE_DIRECTORY):
    restart_from_file(server, file_name, (directory / file_name).read_bytes())


def restart_from_archive(server, file_name):
    """Loads a file of release 1.1.0, and returns the expected counts by key."""
    with tarfile.open(ARCHIVE_PATH) as archive:
        restart_from_file(server, file_name, archive.extractfile(file_name).read())
        return json.load(archive.extractfile("expected.json"))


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
        assert fields == fields | saved["info"] | {"Size": fields["Size"]} | DEFAULT_FIELDS, key
        # Replayed adds can take other slots than they did in that release.
        if file_name != "commands.aof":
            file = convert_to_legacy_format(dump_filter(client, key))
            assert hashlib.sha256(file).hexdigest() == saved["sha256"], key
    with assert_rejected("partly loaded"):
        client.cf().exists("partial", "a")
    load_chunk(
        client, "partial", convert_to_legacy_format(dump_filter(client, "loaded")), PARTIAL_BYTES
    )
    assert dump_filter(client, "partial") == dump_filter(client, "loaded")


@pytest.mark.parametrize("file_name", ["commands.aof", "rewritten.aof", "dump.rdb"])
def test_every_item_from_release_1_1_0_has_its_count(server, client, file_name):
    expected = restart_from_archive(server, file_name)
    assert {key.decode() for key in client.keys("*")} == set(expected)
    for key, saved in expected.items():
        assert get_info(client, key)["Number of items inserted"] == sum(saved["counts"]), key
        assert_counts_match(client, key, **saved)
    # That release filled this table further than a growing one is now, so these adds must catch up.
    new_items = generate_items(20_000, "new")
    assert insert_items(client, "doubling", new_items) == new_items
    assert_counts_match(client, "doubling", **expected["doubling"])


def assert_merges_with_new_filter(client, key, command, item_list):
    """`command` created `key`. It has `{}` for the key, and no seed."""
    seed = read_field(dump_filter(client, key), "seed")
    client.execute_command(*command.format("new").split(), "SEED", seed)
    client.cf().add("new", "new")
    client.execute_command("CF.MERGE", key, "new")
    client.execute_command("CF.MERGE", "new", key)
    assert_all_found(client, dict.fromkeys([key, "new"], [*item_list, "new"]))
    client.delete("new")


@pytest.mark.parametrize("file_name", ["commands.aof", "rewritten.aof", "dump.rdb"])
def test_filters_from_release_1_0_0_merge_with_new_ones(server, client, file_name):
    restart_from_fixture(server, file_name, OPTIONS_DIRECTORY)
    for key in json.loads((OPTIONS_DIRECTORY / "expected.json").read_text()):
        fields = get_info(client, key)
        # That release had other defaults, so the command states them.
        command = "CF.RESERVE {{}} {Capacity} MAXCAPACITY {Max capacity} BUCKETSIZE {Bucket size}"
        rate = " ERRORRATE 0.0001" if "ERRORRATE" in key else ""
        item_list = ADDED_ITEMS[DELETED_COUNT:]
        assert_merges_with_new_filter(client, key, command.format_map(fields) + rate, item_list)


@pytest.mark.parametrize("file_name", ["commands.aof", "rewritten.aof", "dump.rdb"])
def test_filters_from_release_1_1_0_merge_with_new_ones(server, client, file_name):
    expected = restart_from_archive(server, file_name)
    low_rate = " ".join(map(str, LOW_RATE))
    for key, arguments in {
        "created-by-add": "1024 EXPANSION 2",
        "grown": f"500 {low_rate}",
        "grown-semi-sorted": f"500 SEMISORTED {low_rate}",
        "grown-two-slots": f"500 BUCKETSIZE 2 {low_rate}",
        "repeated": f"500 {low_rate}",
        "union": f"500 {low_rate}",
        "addnx-high-rate": "500 MAXCAPACITY 2000 ERRORRATE 0.1",
        "expiring": f"500 TTL {LONG_TTL_MS} {low_rate}",
        "doubling": f"{LARGE_CAPACITY} MAXCAPACITY {2 * LARGE_CAPACITY} ERRORRATE 0.07",
    }.items():
        item_list = [item for item, count in enumerate(expected[key]["counts"][:5000]) if count]
        assert_merges_with_new_filter(client, key, f"CF.RESERVE {{}} {arguments}", item_list)


def read_sizing_fixture(file_name):
    with tarfile.open(SIZING_ARCHIVE_PATH) as archive:
        return archive.extractfile(file_name).read()


def test_a_command_gives_the_same_dimensions_as_in_release_1_1_0(client):
    expected = json.loads(read_sizing_fixture("dimensions.json"))
    mismatches = [
        (arguments, actual, dimensions)
        for arguments, dimensions in expected.items()
        if (actual := read_dimensions(client, arguments)) != dimensions
    ]
    assert mismatches == []


def test_every_item_that_overfilled_a_filter_in_release_1_1_0_is_replayed(server, client):
    restart_from_file(server, "overfilled.aof", read_sizing_fixture("overfilled.aof"))
    accepted = json.loads(read_sizing_fixture("accepted.json"))
    assert_all_found(client, accepted)
    for key, item_list in accepted.items():
        fields = get_info(client, key)
        assert fields["TTL"] or fields["Number of items inserted"] == len(item_list), key


def test_a_replayed_file_with_an_unset_clock_accepts_writes(start_server):
    server = start_server(*AOF_OPTIONS)
    client = server.client
    file = create_file(["expired"], flags=MANUAL_CLOCK, ttl_ms=HOUR_MS)
    file = convert_to_legacy_format(file)
    append_to_aof(
        server,
        *([b"CF.LOADCHUNK", key, b"%d" % len(file), file] for key in (b"f", b"unchanged")),
        f"CF.SWEEP f {read_server_time_ms(client)}",
        "CF.ADD f live",
        "CF.MERGE f unchanged",
    )
    server.restart()
    assert client.cf().add("unchanged", "live")
    for key in ("f", "unchanged"):
        assert client.cf().mexists(key, "expired", "live") == [0, 1]
