"""Atomic slot migration: Redis's `CLUSTER MIGRATION` and Valkey's `CLUSTER MIGRATESLOTS`."""

import pytest

from filters import (
    MIB,
    OPTIONS_UNDER_1_MIB,
    assert_all_found,
    assert_rejected,
    create_filters_of_every_kind,
    dump_filter,
    generate_items,
    insert_items,
    load_chunk,
    reserve_filter,
    take_snapshot,
)
from servers import LOOPBACK, join_cluster, wait_until

# The slot of the hash tag {b}, which the source owns at first.
SLOT = 3300
# The hash tag of a slot that the target always owns.
TARGET_TAG = "{a}"
# A filter of this capacity takes 19.5 MB, which exceeds both limits.
LARGE_CAPACITY = 10_000_000
LIMITS = {"cuckoo.max-filter-size": "1mb", "maxmemory": "16mb"}


class Migration:
    """Moves `SLOT`. The source keeps accepting writes from `start` until `finish`."""

    def __init__(self, source, target):
        self.source, self.target = source, target

    def get_latest_state(self):
        jobs = self.list_jobs()
        return dict(zip(jobs[0][::2], jobs[0][1::2], strict=True))[b"state"] if jobs else None

    def start(self):
        """Returns once the target has applied the snapshot, so later writes are streamed."""
        self.block_handoff(True)
        self.request_migration()
        states = (self.STREAMING_STATE, *self.FINAL_STATES)
        wait_until(lambda: self.get_latest_state() in states, "the snapshot")

    def try_finish(self):
        """Returns whether the target took over the slot."""
        self.block_handoff(False)
        wait_until(lambda: self.get_latest_state() in self.FINAL_STATES, "the handoff")
        return self.get_latest_state() == self.FINAL_STATES[0]

    def finish(self):
        assert self.try_finish(), self.target.read_log()

    def cancel(self):
        self.request_cancellation()
        wait_until(lambda: self.get_latest_state() in self.FINAL_STATES, "the cancellation")
        wait_until(
            lambda: self.target.run_cluster_command("COUNTKEYSINSLOT", SLOT) == 0, "the cleanup"
        )


class RedisMigration(Migration):
    STREAMING_STATE = b"wait-stream-eof"
    FINAL_STATES = (b"completed", b"failed", b"canceled")

    def list_jobs(self):
        return self.target.run_cluster_command("MIGRATION", "STATUS", "ALL")

    def block_handoff(self, is_blocked):
        fail_point = ("migrate-main-channel", "handoff-prep") if is_blocked else ("", "")
        self.source.client.execute_command("DEBUG", "ASM-FAILPOINT", *fail_point)

    def request_migration(self):
        self.target.run_cluster_command("MIGRATION", "IMPORT", SLOT, SLOT)

    def request_cancellation(self):
        self.target.run_cluster_command("MIGRATION", "CANCEL", "ALL")


class ValkeyMigration(Migration):
    STREAMING_STATE = b"waiting-for-paused"
    FINAL_STATES = (b"success", b"failed", b"cancelled")

    def list_jobs(self):
        return self.target.run_cluster_command("GETSLOTMIGRATIONS")

    def block_handoff(self, is_blocked):
        arguments = ("SLOTMIGRATION", "PREVENT-PAUSE", int(is_blocked))
        self.source.client.execute_command("DEBUG", *arguments)

    def request_migration(self):
        target_id = self.target.run_cluster_command("MYID")
        self.source.run_cluster_command("MIGRATESLOTS", "SLOTSRANGE", SLOT, SLOT, "NODE", target_id)

    def request_cancellation(self):
        self.source.run_cluster_command("CANCELSLOTMIGRATIONS")


@pytest.fixture
def migration(start_server):
    source = start_server(cluster=True)
    info = source.client.info("server")
    is_valkey = "valkey_version" in info
    version = info["valkey_version" if is_valkey else "redis_version"]
    if tuple(map(int, version.split(".")[:2])) < ((9, 0) if is_valkey else (8, 4)):
        pytest.skip("needs Redis 8.4 or Valkey 9: see `make test-redis8` and `make test-valkey`")
    target = start_server("--appendonly", "yes", "--appendfsync", "always", cluster=True)
    join_cluster([source, target])
    return (ValkeyMigration if is_valkey else RedisMigration)(source, target)


def create_large_filter(client, key):
    reserve_filter(client, key, LARGE_CAPACITY)
    return insert_items(client, key, generate_items(1000))


def set_limit(migration, limit):
    """Lowers a limit of the target."""
    migration.target.client.config_set(limit, LIMITS[limit])


def assert_migrates_unchanged(migration):
    expected = take_snapshot(migration.source.client)
    migration.finish()
    assert sorted(migration.target.client.keys()) == sorted(expected)
    assert take_snapshot(migration.target.client) == expected


def assert_client_is_limited(client, tag, payload):
    with assert_rejected("Bad data"):
        client.restore(tag + "restored", 0, payload)
    with assert_rejected("max-filter-size"):
        reserve_filter(client, tag + "reserved", LARGE_CAPACITY)
    with assert_rejected("failed to copy"):
        client.copy(tag + "large", tag + "copied")


def test_every_kind_of_filter_migrates(migration):
    stored = create_filters_of_every_kind(migration.source.client, "{b}snapshot:")
    migration.start()
    stored |= create_filters_of_every_kind(migration.source.client, "{b}streamed:")
    assert_migrates_unchanged(migration)
    assert_all_found(migration.target.client, stored)


def test_the_snapshot_is_not_limited(migration):
    stored = create_large_filter(migration.source.client, "{b}")
    set_limit(migration, "cuckoo.max-filter-size")
    migration.start()
    assert_migrates_unchanged(migration)
    assert_all_found(migration.target.client, {"{b}": stored})


@pytest.mark.parametrize("command", ["RESTORE", "COPY", "CF.RESERVE", "CF.INSERT", "CF.LOADCHUNK"])
def test_a_streamed_command_that_creates_a_filter_is_not_limited(migration, command):
    client = migration.source.client
    set_limit(migration, "cuckoo.max-filter-size")
    migration.start()
    client.cf().insert("{b}first", ["a"], capacity=1_000_000)
    match command:
        case "RESTORE":
            client.restore("{b}second", 0, client.dump("{b}first"))
        case "COPY":
            client.copy("{b}first", "{b}second")
        case "CF.RESERVE":
            reserve_filter(client, "{b}second", 1_000_000)
        case "CF.INSERT":
            client.cf().insert("{b}second", ["a"], capacity=1_000_000)
        case "CF.LOADCHUNK":
            load_chunk(client, "{b}second", dump_filter(client, "{b}first"))
    assert client.cf().info("{b}second").size > MIB
    assert_migrates_unchanged(migration)


def test_streamed_adds_grow_a_filter_past_the_limit(migration):
    client = migration.source.client
    reserve_filter(client, "{b}", *OPTIONS_UNDER_1_MIB)
    set_limit(migration, "cuckoo.max-filter-size")
    migration.start()
    stored = insert_items(client, "{b}", generate_items(250_000))
    assert client.cf().info("{b}").size > MIB
    assert_migrates_unchanged(migration)
    assert_all_found(migration.target.client, {"{b}": stored})


@pytest.mark.parametrize("phase", ["snapshot", "stream"])
def test_counters_are_not_limited(migration, phase):
    client = migration.source.client
    set_limit(migration, "cuckoo.max-filter-size")
    if phase == "stream":
        migration.start()
    reserve_filter(client, "{b}", *OPTIONS_UNDER_1_MIB)
    bucket_count = client.cf().info("{b}").bucketNum
    insert_items(client, "{b}", generate_items(145_000) * 2)
    client.copy("{b}", "{b}copy")
    assert client.cf().info("{b}").bucketNum == bucket_count
    assert client.cf().info("{b}").size > MIB
    if phase == "snapshot":
        migration.start()
    assert_migrates_unchanged(migration)


def test_a_partly_loaded_filter_is_not_limited(migration):
    client = migration.source.client
    reserve_filter(client, "{b}", 2_000_000)
    file = dump_filter(client, "{b}")
    load_chunk(client, "{b}", file, 0, 2 * MIB)
    set_limit(migration, "cuckoo.max-filter-size")
    migration.start()
    load_chunk(client, "{b}", file, 2 * MIB)
    assert_migrates_unchanged(migration)


@pytest.mark.parametrize("phase", ["snapshot", "stream"])
def test_a_target_over_maxmemory_loses_no_item(migration, phase):
    source, target = migration.source, migration.target
    set_limit(migration, "maxmemory")
    if phase == "stream":
        migration.start()
    stored = {"{b}": create_large_filter(source.client, "{b}")}
    source.client.copy("{b}", "{b}copy")
    stored["{b}copy"] = stored["{b}"]
    if phase == "snapshot":
        migration.start()
    stored["{b}last"] = insert_items(source.client, "{b}last", generate_items(1000))
    # Redis ignores maxmemory during an import. Valkey aborts it, and the source keeps the slot.
    is_completed = migration.try_finish()
    assert is_completed == isinstance(migration, RedisMigration)
    assert_all_found((target if is_completed else source).client, stored)


def test_the_replica_and_the_aof_of_the_target_are_not_limited(migration, start_server):
    source, target = migration.source, migration.target
    replica = start_server("--cuckoo.max-filter-size", "1mb", cluster=True)
    replica.run_cluster_command("MEET", LOOPBACK, target.port, target.bus_port)
    wait_until(
        lambda: b"cluster_state:ok" in replica.run_cluster_command("INFO"), "the replica to join"
    )
    replica.run_cluster_command("REPLICATE", target.run_cluster_command("MYID"))
    replica.wait_for_replication(target)
    set_limit(migration, "cuckoo.max-filter-size")
    source.client.cf().insert("{b}snapshot", ["a"], capacity=1_000_000)
    migration.start()
    source.client.copy("{b}snapshot", "{b}streamed")
    expected = take_snapshot(source.client)
    migration.finish()

    replica.wait_for_replication(target)
    wait_until(
        lambda: len(replica.run_cluster_command("SLOTS")) == 4, "the replica to see the new owner"
    )
    with replica.connect(single_connection_client=True) as reader:
        reader.execute_command("READONLY")
        assert take_snapshot(reader) == expected
    target.restart("--cuckoo.max-filter-size", "1mb")
    wait_until(
        lambda: b"cluster_state:ok" in target.run_cluster_command("INFO"), "the target to rejoin"
    )
    assert take_snapshot(target.client) == expected


def test_clients_are_limited_during_and_after_an_import(migration):
    source, target = migration.source, migration.target
    create_large_filter(source.client, "{b}large")
    create_large_filter(target.client, TARGET_TAG + "large")
    payload = source.client.dump("{b}large")
    set_limit(migration, "cuckoo.max-filter-size")
    migration.start()
    assert_client_is_limited(target.client, TARGET_TAG, payload)
    with assert_rejected(str(SLOT)):
        target.client.execute_command("RESTORE-ASKING", "{b}restored", 0, payload)
    migration.finish()
    assert_client_is_limited(target.client, "{b}", payload)


def test_clients_are_limited_after_a_canceled_import(migration):
    source, target = migration.source, migration.target
    stored = create_large_filter(source.client, "{b}")
    set_limit(migration, "cuckoo.max-filter-size")
    migration.start()
    migration.cancel()
    assert_all_found(source.client, {"{b}": stored})
    target.run_cluster_command("SETSLOT", SLOT, "IMPORTING", source.run_cluster_command("MYID"))
    with assert_rejected("Bad data"):
        target.client.execute_command("RESTORE-ASKING", "{b}", 0, source.client.dump("{b}"))
