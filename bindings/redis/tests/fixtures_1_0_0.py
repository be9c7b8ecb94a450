"""Writes the files in fixtures/release-1.0.0 that are missing. It never replaces one.

Usage: fixtures_1_0_0.py SERVER MODULE, with Redis 7.0 and the module of release 1.0.0.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path

import redis

from filters import AOF_OPTIONS, delete_items, generate_items, get_info, insert_items, load_chunk
from servers import Server

OUTPUT_DIRECTORY = Path(__file__).parent / "fixtures/release-1.0.0"
# With each seed, release 1.0.0 accepts an item that only `add_accepted` stores in release 1.1.0.
SEEDS = {"CF.ADD": 5, "CF.ADDNX": 5, "CF.INSERT": 5, "CF.INSERTNX": 5}
MAX_CAPACITY = 960
ITEMS = [str(number) for number in range(1200)]

OPTIONS_DIRECTORY = OUTPUT_DIRECTORY / "options"
# The command that creates each filter. Most of them create another filter in later releases.
CREATING_COMMANDS = [
    "CF.ADD {} first",
    "CF.ADDNX {} first",
    "CF.INSERT {} ITEMS first",
    "CF.INSERTNX {} CAPACITY 100 ITEMS first",
    "CF.RESERVE {} 100",
    "CF.RESERVE {} 100 EXPANSION 2 MAXITERATIONS 50",
    "CF.RESERVE {} 100 EXPANSION 4 BUCKETSIZE 8",
    "CF.RESERVE {} 100 BUCKETSIZE 2",
    "CF.RESERVE {} 100 EXPANSION 2 SEMISORTED ERRORRATE 0.0001",
    "CF.RESERVE {} 1200 EXPANSION 0",
]
ADDED_ITEMS = generate_items(1100, "")
DELETED_COUNT = 10
# The key "partial" has this many bytes of the file of the key "loaded".
PARTIAL_BYTES = 500


def try_add(client: redis.Redis, command: str, key: str, item: str) -> bool:
    try:
        return client.execute_command(command, key, item) == 1
    except redis.ResponseError as error:
        if "Filter is full" not in str(error):
            raise
        return False


def overfill_filter(client: redis.Redis, command: str, key: str, seed: int) -> list[str]:
    """Fills a growing filter, overfills it with `command`, and returns the accepted items."""
    client.execute_command("CF.RESERVE", key, 120, "MAXCAPACITY", MAX_CAPACITY, "SEED", seed)
    accepted, excess = ITEMS[:MAX_CAPACITY], ITEMS[MAX_CAPACITY:]
    assert client.cf().insert(key, accepted) == [1] * MAX_CAPACITY
    if command in ("CF.ADD", "CF.ADDNX"):
        return accepted + [item for item in excess if try_add(client, command, key, item)]
    # A batch with a rejection is logged as CF.INSERT, so CF.INSERTNX gets one item per command.
    for batch in [excess] if command == "CF.INSERT" else [[item] for item in excess]:
        replies = client.execute_command(command, key, "ITEMS", *batch)
        accepted += [item for item, reply in zip(batch, replies, strict=True) if reply == 1]
    return accepted


def write_overfilled_fixtures(executable: str, module: Path) -> None:
    with Server(executable, *AOF_OPTIONS, module=module) as server:
        client = server.client
        accepted = {name: overfill_filter(client, name, name, seed) for name, seed in SEEDS.items()}
        replies = client.cf().insert("copies", ["a"] * 20)
        accepted["copies"] = ["a"] * replies.count(1)
        client.save()
        [aof] = server.directory.glob("appendonlydir/*.incr.aof")
        shutil.copy(aof, OUTPUT_DIRECTORY / "appendonly.aof")
        shutil.copy(server.directory / "dump.rdb", OUTPUT_DIRECTORY)
    (OUTPUT_DIRECTORY / "accepted.json").write_text(json.dumps(accepted) + "\n")


def write_options_fixtures(executable: str, module: Path) -> None:
    OPTIONS_DIRECTORY.mkdir()
    with Server(executable, *AOF_OPTIONS, "--aof-use-rdb-preamble", "no", module=module) as server:
        client = server.client
        keys = [command.replace("{} ", "") for command in CREATING_COMMANDS]
        for key, command in zip(keys, CREATING_COMMANDS, strict=True):
            client.execute_command(*(argument.format(key) for argument in command.split()))
            assert insert_items(client, key, ADDED_ITEMS) == ADDED_ITEMS
            delete_items(client, key, ADDED_ITEMS[:DELETED_COUNT])
        _, file = client.cf().scandump(keys[0], 0)
        client.cf().add("loaded", "replaced")
        for key in ("loaded", "partial"):
            load_chunk(client, key, file, 0, PARTIAL_BYTES)
        load_chunk(client, "loaded", file, PARTIAL_BYTES)
        expected = {
            key: {
                "info": get_info(client, key),
                "sha256": hashlib.sha256(client.cf().scandump(key, 0)[1]).hexdigest(),
            }
            for key in [*keys, "loaded"]
        }
        (OPTIONS_DIRECTORY / "expected.json").write_text(json.dumps(expected) + "\n")
        client.save()
        shutil.copy(server.directory / "dump.rdb", OPTIONS_DIRECTORY)
        [aof] = server.directory.glob("appendonlydir/*.incr.aof")
        shutil.copy(aof, OPTIONS_DIRECTORY / "commands.aof")
        server.rewrite_aof()
        [aof] = server.directory.glob("appendonlydir/*.base.aof")
        shutil.copy(aof, OPTIONS_DIRECTORY / "rewritten.aof")


if __name__ == "__main__":
    arguments = sys.argv[1], Path(sys.argv[2]).absolute()
    if not (OUTPUT_DIRECTORY / "accepted.json").exists():
        write_overfilled_fixtures(*arguments)
    if not OPTIONS_DIRECTORY.exists():
        write_options_fixtures(*arguments)
