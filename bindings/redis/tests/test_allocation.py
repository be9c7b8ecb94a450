"""Allocations that the operating system denies, and requests for huge pages."""

import contextlib
import re
import resource
from pathlib import Path

import pytest
import redis

from filters import MIB, generate_items, insert_items, insert_range, reserve_filter

# A copy of an argument of this size does not fit in the allocator's free memory.
LARGE_ARGUMENT = b"x" * (64 * MIB)


def read_process_file(server, name):
    return Path(f"/proc/{server.process.pid}/{name}").read_text()


@contextlib.contextmanager
def limit_address_space(server, headroom_bytes):
    """Permits the server to map only `headroom_bytes` more."""
    mapped_bytes = int(read_process_file(server, "statm").split()[0]) * resource.getpagesize()
    pid = server.process.pid
    soft_limit, hard_limit = resource.prlimit(pid, resource.RLIMIT_AS)
    resource.prlimit(pid, resource.RLIMIT_AS, (mapped_bytes + headroom_bytes, hard_limit))
    yield
    resource.prlimit(pid, resource.RLIMIT_AS, (soft_limit, hard_limit))


def execute_with_headroom(server, headroom_bytes, *arguments):
    """Returns the reply or error of a command that runs with `headroom_bytes` of address space.

    The command is queued first, so the limit does not apply to the server's copy of its arguments.
    """
    server.client.config_set("slowlog-log-slower-than", -1)
    with server.connect(single_connection_client=True) as client:
        client.execute_command("MULTI")
        client.connection.send_command(*arguments)
        assert client.connection.read_response() == b"QUEUED"
        with limit_address_space(server, headroom_bytes):
            [reply] = client.execute_command("EXEC")
    return reply


def test_a_partly_rejected_batch_does_not_copy_its_items(server, client):
    reserve_filter(client, "f", 100, "EXPANSION", 0)
    arguments = ("CF.INSERT", "f", "ITEMS", LARGE_ARGUMENT, *generate_items(1000))
    replies = execute_with_headroom(server, 8 * MIB, *arguments)
    assert (replies[0], -1 in replies) == (1, True)
    assert client.cf().exists("f", LARGE_ARGUMENT)


@pytest.mark.parametrize("command", ["CF.MERGE", "CF.MERGESUM", "CF.MERGEUNION"])
def test_a_merge_does_not_copy_its_key_names(server, client, command):
    insert_items(client, LARGE_ARGUMENT, ["a"])
    assert execute_with_headroom(server, 8 * MIB, command, "f", LARGE_ARGUMENT) == b"OK"
    assert client.cf().exists("f", "a")


def test_a_merge_of_too_many_sources_is_an_error_reply(server, client):
    error = execute_with_headroom(server, 8 * MIB, "CF.MERGE", "f", *range(600_000))
    assert isinstance(error, redis.ResponseError)
    assert re.search("out of memory|source filter was not found", str(error))
    assert client.dbsize() == 0


def test_a_dump_chunk_that_cannot_be_allocated_is_an_error_reply(server, client):
    client.cf().insert("f", ["a"], capacity=5_000_000)
    with limit_address_space(server, 0):
        # These filters use up the allocator's free blocks of the size of a chunk.
        with contextlib.suppress(redis.ResponseError):
            for key in range(100):
                reserve_filter(client, key, 1_500_000)
        with pytest.raises(redis.ResponseError, match="out of memory"):
            client.cf().scandump("f", 0)
    assert client.cf().scandump("f", 0)[0] == 4 * MIB


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), False),
        (("--disable-thp", "yes"), False),
        (("--disable-thp", "no"), True),
        (("--rename-command", "CONFIG", ""), False),
    ],
    ids=["default", "yes", "no", "no CONFIG command"],
)
def test_huge_pages_follow_disable_thp(start_server, options, expected):
    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        pytest.skip("needs a kernel with transparent huge pages")
    server = start_server(*options)
    reserve_filter(server.client, "f", 5_000_000, "EXPANSION", 0)
    insert_range(server.client, "f", 0, 100_000)
    # The flag "hg" marks a mapping that received MADV_HUGEPAGE.
    mappings = read_process_file(server, "smaps")
    assert bool(re.search(r"^VmFlags:.* hg\b", mappings, re.MULTILINE)) == expected
