"""`CF.SCANDUMP` and `CF.LOADCHUNK`, and their files in the C library."""

import pytest

from filters import (
    AOF_OPTIONS,
    assert_rejected,
    count_found,
    dump_chunks,
    dump_filter,
    generate_items,
    get_info,
    insert_items,
    load_chunk,
    reserve_filter,
    take_snapshot,
)
from headers import (
    BASE_BYTES,
    HEADER_BYTES,
    MANUAL_CLOCK_FLAG,
    NORMALIZATION_FLAG,
    convert_to_legacy_format,
    read_field,
    replace_fields,
)
from library import KEYED_HASH, create_file, look_up_in_file
from servers import ROOT, wait_until

GOLDEN_DIRECTORY = ROOT / "tests/golden"


@pytest.fixture
def file(client):
    reserve_filter(client, "source", 1000)
    insert_items(client, "source", generate_items(1000))
    return dump_filter(client, "source")


def test_a_large_filter_round_trips_in_chunks(cf):
    cf.create("f", 5_000_000)
    cf.insert("f", generate_items(1000))
    pairs = dump_chunks(cf.client, "f")
    assert len(pairs) > 2
    for iterator, data in pairs:
        assert cf.loadchunk("g", iterator, data) == b"OK"
    assert dump_chunks(cf.client, "g") == pairs
    assert all(cf.mexists("g", *generate_items(1000)))
    assert list(cf.scandump("f", pairs[-1][0] + 1)) == [0, None]
    with assert_rejected("changed during the dump"):
        cf.scandump("f", 10 * pairs[0][0])


def test_a_dump_opens_with_cuckoo_load(file, tmp_path):
    (tmp_path / "f").write_bytes(file)
    assert all(look_up_in_file(tmp_path / "f", generate_items(1000)))


@pytest.mark.parametrize("flags", [0, KEYED_HASH])
def test_a_file_from_the_library_round_trips_unchanged(client, flags):
    file = create_file(generate_items(900), user_data=42, flags=flags)
    load_chunk(client, "f", file)
    assert count_found(client, "f", generate_items(900)) == 900
    assert dump_filter(client, "f") == file
    assert client.cf().info("f").expansionRate == 0


def test_golden_files_load_in_small_chunks(client):
    files = [path.read_bytes() for path in GOLDEN_DIRECTORY.rglob("*.cuckoo")]
    assert files
    for file in files:
        is_legacy = read_field(file, "version") < 3
        if not is_legacy and read_field(file, "required_flags") & MANUAL_CLOCK_FLAG:
            flags = read_field(file, "required_flags") ^ MANUAL_CLOCK_FLAG
            file = replace_fields(file, required_flags=flags)
        cuts = [0, *range(BASE_BYTES, len(file), 333), len(file) - 1, len(file)]
        for start, end in zip(cuts, cuts[1:], strict=False):
            load_chunk(client, "f", file, start, end)
        dump = dump_filter(client, "f")
        assert (convert_to_legacy_format(dump) if is_legacy else dump) == file


@pytest.mark.parametrize("cut", [BASE_BYTES, 200, HEADER_BYTES - 1, HEADER_BYTES])
def test_a_load_that_is_cut_in_the_header_survives_a_restart(client, file, cut):
    load_chunk(client, "f", file, 0, cut)
    client.execute_command("DEBUG", "RELOAD")
    load_chunk(client, "f", file, cut)
    assert dump_filter(client, "f") == file


def test_a_damaged_header_is_rejected_by_the_chunk_that_completes_it(client, file):
    load_chunk(client, "f", file, 0, BASE_BYTES)
    with assert_rejected("header is damaged"):
        load_chunk(client, "f", file[:150] + b"\xff" + file[151:], BASE_BYTES, 500)
    client.execute_command("DEBUG", "RELOAD")
    load_chunk(client, "f", file, BASE_BYTES)
    assert dump_filter(client, "f") == file


def test_an_unknown_required_flag_is_rejected_by_name(client, file):
    with assert_rejected("required flag 0x100000"):
        load_chunk(client, "f", replace_fields(file, required_flags=1 << 20), 0, BASE_BYTES)


def test_info_shows_the_key_format(client):
    def get_key_format(key):
        fields = get_info(client, key)
        return fields["Key format"], fields["Normalization"]

    reserve_filter(client, "text", 1000)
    assert get_key_format("text") == ("unknown", "unknown")
    client.cf().add("text", "12345678")
    assert get_key_format("text") == ("bytes", "unknown")
    file = dump_filter(client, "text")
    flags = read_field(file, "optional_flags") | NORMALIZATION_FLAG
    for bits, name in enumerate(["none", "trim", "nfc", "trim,nfc"]):
        load_chunk(client, "text", replace_fields(file, optional_flags=flags, normalization=bits))
        assert get_key_format("text") == ("bytes", name)

    load_chunk(client, "ids", create_file(range(1000), "cuckoo_add_u64"))
    client.cf().add("ids", "text")
    assert get_key_format("ids") == ("integer", "unknown")
    assert count_found(client, "ids", [n.to_bytes(8, "little") for n in range(1000)]) == 1000


def test_an_empty_filter_with_only_redisbloom_options_is_dumped_only_on_request(cf):
    cf.create("f", 1000, expansion=2, bucket_size=2, max_iterations=50)
    assert list(cf.scandump("f", 0)) == [0, None]
    load_chunk(cf.client, "g", dump_filter(cf.client, "f"))
    assert get_info(cf.client, "g")["Capacity"] == 1000


@pytest.mark.parametrize(
    "options", ["TTL 60000", "SEED 7", "ERRORRATE 0.001", "MAXCAPACITY 5000", "SEMISORTED"]
)
def test_an_empty_filter_with_other_options_is_dumped(start_server, options):
    server = start_server(*AOF_OPTIONS)
    client = server.client
    client.execute_command("CF.RESERVE", "f", 1000, *options.split())
    file = dump_filter(client, "f")
    load_chunk(client, "loaded", file)
    client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    client.execute_command("CF.MERGE", "merged", "f")
    for _ in range(2):
        assert list(client.cf().scandump("f", 0)) == [len(file), file]
        for key in ("loaded", "copied", "restored", "merged"):
            assert client.cf().scandump(key, 0)[1] == dump_filter(client, key), key
        server.restart()


def test_a_filter_whose_items_have_all_expired_is_dumped(client):
    def is_empty_after_sweep():
        client.execute_command("CF.SWEEP", "f")
        return client.cf().info("f").insertedNum == 0

    client.execute_command("CF.INSERT", "f", "TTL", 1, "ITEMS", "a")
    wait_until(is_empty_after_sweep, "the item to expire")
    assert client.cf().scandump("f", 0)[1] == dump_filter(client, "f")


def test_the_previous_filter_serves_until_the_last_chunk(client, file):
    cf = client.cf()
    cf.add("f", "old")
    client.expire("f", 1000)
    load_chunk(client, "f", file, 0, 500)
    client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    for key in ("f", "copied", "restored"):
        assert cf.add(key, "during") == 1
        assert cf.mexists(key, "old", "during") == [1, 1]
        load_chunk(client, key, file, 500)
        assert dump_filter(client, key) == file
    assert client.ttl("f") > 0


@pytest.mark.parametrize("failure_kind", ["checksum", "abort"])
def test_a_failed_load_leaves_the_previous_filter_and_frees_its_chunks(start_server, failure_kind):
    primary, replica = start_server(*AOF_OPTIONS, tcp=True), start_server()
    client = primary.client
    replica.replicate_from(primary)
    client.cf().insert("source", ["new"], capacity=10_000)
    client.cf().add("f", "old")
    file, expected = dump_filter(client, "source"), take_snapshot(client)
    load_chunk(client, "f", file, 0, 5000)
    assert client.cf().info("f").size > expected[b"f"][1]["size"] + 5000
    if failure_kind == "abort":
        assert client.execute_command("CF.LOADCHUNK", "f", "ABORT") == b"OK"
    else:
        with assert_rejected("table is damaged"):
            load_chunk(client, "f", file[:-20] + b"\xff" * 20, 5000)
    assert take_snapshot(client) == expected
    replica.wait_for_replication(primary)
    assert take_snapshot(replica.client) == expected
    primary.restart()
    assert take_snapshot(client) == expected


def test_aborting_a_load_into_a_new_key_deletes_the_key(client, file):
    load_chunk(client, "f", file, 0, 500)
    assert client.execute_command("CF.LOADCHUNK", "f", "ABORT") == b"OK"
    assert client.keys() == [b"source"]
    for key in ("f", "source"):
        with assert_rejected("no load is in progress"):
            client.execute_command("CF.LOADCHUNK", key, "ABORT")


def test_a_partly_loaded_filter_rejects_commands(client, file):
    cf = client.cf()
    load_chunk(client, "f", file, 0, 500)
    client.expire("f", 1000)
    client.copy("f", "copied")
    client.restore("restored", 0, client.dump("f"))
    for key in ("f", "copied", "restored"):
        for call in (cf.exists, cf.mexists, cf.count, cf.add, cf.addnx, cf.delete, cf.scandump):
            with assert_rejected("partly loaded"):
                call(key, 0)
        for call in (cf.insert, cf.insertnx):
            with assert_rejected("partly loaded"):
                call(key, ["a"])
        load_chunk(client, key, file, 500)
        assert dump_filter(client, key) == file
    assert client.ttl("f") > 0


def test_a_rejected_chunk_does_not_modify_the_upload(client, file):
    with assert_rejected("no load is in progress"):
        load_chunk(client, "f", file, 500)
    load_chunk(client, "f", file, 0, 500)
    for message, arguments in [
        ("starts at byte 500", (file, 501)),
        ("starts at byte 500", (file, 499)),
        ("past the end", (file + b"x", 500)),
        ("table is damaged", (file[:-20] + b"\xff" * 20, 500)),
    ]:
        with assert_rejected(message):
            load_chunk(client, "f", *arguments)
    load_chunk(client, "f", file, 500)
    assert dump_filter(client, "f") == file


def test_an_invalid_first_chunk_preserves_the_existing_filter(client, file):
    for message, chunk in [
        ("empty", b""),
        ("magic", b"\x01" + b"\0" * 200),
        ("truncated", file[: BASE_BYTES - 1]),
        ("header is damaged", file[:40] + b"\xff" + file[41:]),
        ("table is damaged", file[:-20] + b"\xff" * 20),
        ("past the end", file + b"x"),
    ]:
        with assert_rejected(message):
            load_chunk(client, "f", chunk)
        is_file = chunk.startswith(file[:8])
        with assert_rejected(message if is_file else "^Couldn't load chunk!$"):
            load_chunk(client, "source", chunk)
    with assert_rejected("^Couldn't load chunk!$"):
        load_chunk(client, "source", file, 500)
    assert dump_filter(client, "source") == file


def test_a_dump_that_spans_a_write_does_not_load(client):
    cf = client.cf()
    reserve_filter(client, "f", 3_000_000)
    cf.add("f", "a")
    first = cf.scandump("f", 0)
    insert_items(client, "f", generate_items(1000))
    cf.loadchunk("g", *first)
    with assert_rejected("table is damaged"):
        cf.loadchunk("g", *cf.scandump("f", first[0]))
    with assert_rejected("partly loaded"):
        cf.exists("g", "item:0")
