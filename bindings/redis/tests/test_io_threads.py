"""Servers with I/O threads, which can look up the keys of a command outside the main thread."""

import contextlib
import subprocess

from filters import insert_items, reserve_filter
from servers import TIMEOUT_SECONDS, join_cluster

REQUEST_COUNT = 48_000


def test_every_command_has_static_key_specifications(client):
    # `COMMAND` reports a command that the server must call to find its keys as "movablekeys".
    commands = {name: info for name, info in client.command().items() if name.startswith("cf.")}
    assert len(commands) == 18
    assert [name for name, info in commands.items() if "movablekeys" in info["flags"]] == []


def test_merges_run_concurrently_with_other_writes(start_server):
    # In cluster mode, the server looks up the keys of every command.
    server = start_server("--appendonly", "yes", cluster=True, io_threads=True)
    client = server.client
    join_cluster([server])
    reserve_filter(client, "{f}source", 100)
    insert_items(client, "{f}source", ["a"])

    # Python clients are too slow to keep the main thread and the I/O threads busy at the same time.
    benchmark = ["redis-benchmark", "-s", server.socket, "-c", "8", "-P", "16", "-q"]
    with contextlib.ExitStack() as stack:
        processes = []
        for command in (["CF.MERGE", "{f}sum", "{f}source"], ["INCR", "{f}counter"]):
            arguments = [*benchmark, "-n", str(REQUEST_COUNT), *command]
            processes.append(stack.enter_context(subprocess.Popen(arguments)))
            stack.callback(processes[-1].kill)
        assert [process.wait(TIMEOUT_SECONDS) for process in processes] == [0, 0]
    merge_count = client.info("commandstats")["cmdstat_cf.merge"]["calls"]
    assert client.cf().count("{f}sum", "a") == merge_count >= REQUEST_COUNT
