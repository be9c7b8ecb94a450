"""Runs the examples in docs/redis.md."""

import re
import shlex
import subprocess

from filters import dump_filter
from servers import LOOPBACK, ROOT

MANUAL = (ROOT / "docs/redis.md").read_text()


def extract_code_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", MANUAL, re.MULTILINE | re.DOTALL)


def test_console_examples_match_their_output(start_server):
    [setup], session = extract_code_blocks("sh"), "".join(extract_code_blocks("console"))
    _, flag, module, *options = shlex.split(setup.splitlines()[-1])
    assert flag == "--loadmodule"
    server = start_server(*options, module=ROOT / module)
    transcript = ""
    for command in re.findall(r"^> (.*)", session, re.MULTILINE):
        cli = ["redis-cli", "-s", server.socket, "--no-raw", *shlex.split(command)]
        transcript += f"> {command}\n{subprocess.check_output(cli, text=True)}"
    assert transcript == session


def test_the_file_example_round_trips_a_filter(server, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REDIS_URL", f"unix://{server.socket}")
    client.cf().insert("coupons", ["SPRING"], capacity=5_000_000)
    exec(extract_code_blocks("python")[0], {})
    file = (tmp_path / "coupons.cuckoo").read_bytes()
    assert dump_filter(client, "coupons") == file == dump_filter(client, "coupons-again")


def test_the_cluster_example_uses_every_node(nodes, monkeypatch):
    monkeypatch.setenv("REDIS_URL", f"redis://{LOOPBACK}:{nodes[0].port}")
    _, example = extract_code_blocks("python")
    exec(example, {})
    assert all(node.client.dbsize() >= 15 for node in nodes)
