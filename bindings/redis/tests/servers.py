"""Server processes for the tests, each with a temporary directory."""

import contextlib
import ctypes
import functools
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

ROOT = Path(__file__).resolve().parents[3]
MODULE = ROOT / "target/release/libcuckoo_redis.so"
LOOPBACK = "127.0.0.1"
TIMEOUT_SECONDS = 60
PR_SET_PDEATHSIG = 1


def wait_until(condition, description):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out after {TIMEOUT_SECONDS} s waiting for {description}")
        time.sleep(0.01)


def find_free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


def set_parent_death_signal():
    """Makes the kernel send SIGKILL to the server when the test process exits."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@functools.cache
def get_io_thread_options(executable):
    """Returns the options with which I/O threads read and parse commands at any load."""
    version = subprocess.check_output([Path(executable).absolute(), "--version"], text=True)
    if version.startswith("Valkey"):
        return ("--io-threads", 4, "--io-threads-always-active", "yes")
    return ("--io-threads", 4, "--io-threads-do-reads", "yes")


class ServerExitedError(Exception):
    """The server exited during startup. The message is its log."""


class Server:
    """Listens on a Unix socket and, with `tcp` or `cluster`, on loopback."""

    def __init__(
        self, executable, *options, tcp=False, cluster=False, io_threads=False, module=MODULE
    ):
        self._directory = tempfile.TemporaryDirectory(prefix="cuckoo-")
        self.directory = Path(self._directory.name)
        self.socket = self.directory / "socket"
        self.port, self.bus_port = find_free_ports(2) if tcp or cluster else (0, 0)
        self.process = None
        self.command = [
            *(Path(executable).absolute(), "--loadmodule", module, "--dir", self.directory),
            *("--bind", LOOPBACK, "--port", self.port, "--unixsocket", self.socket),
            *("--save", "", "--enable-debug-command", "local", "--repl-diskless-sync-delay", 0),
            *(("--cluster-enabled", "yes", "--cluster-port", self.bus_port) if cluster else ()),
            *(get_io_thread_options(executable) if io_threads else ()),
            *options,
        ]
        self.client = self.connect()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()
        self._directory.cleanup()

    def connect(self, protocol=2, **options):
        # A retry could repeat an add, or hide a crash.
        return redis.Redis(
            unix_socket_path=str(self.socket),
            protocol=protocol,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=TIMEOUT_SECONDS,
            **options,
        )

    def start(self, *options):
        with (self.directory / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [str(argument) for argument in (*self.command, *options)],
                stdout=log,
                stderr=log,
                preexec_fn=set_parent_death_signal,
            )
        wait_until(self._is_ready, "the server to start")

    def _is_ready(self):
        if self.process.poll() is not None:
            raise ServerExitedError(self.read_log())
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False

    def kill(self):
        """Sends SIGKILL, and waits for the process to exit."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self, *options):
        self.kill()
        self.client.connection_pool.disconnect()
        self.start(*options)

    def read_log(self):
        return (self.directory / "log").read_text(errors="replace")

    def rewrite_aof(self):
        def is_idle():
            fields = self.client.info("persistence")
            return not (fields["aof_rewrite_in_progress"] or fields["aof_rewrite_scheduled"])

        wait_until(is_idle, "an earlier rewrite")
        self.client.bgrewriteaof()
        wait_until(is_idle, "the rewrite")
        assert self.client.info("persistence")["aof_last_bgrewrite_status"] == "ok"

    def replicate_from(self, primary):
        self.client.replicaof(LOOPBACK, primary.port)
        self.wait_for_replication(primary)

    def wait_for_replication(self, primary):
        target_offset = primary.client.info("replication")["master_repl_offset"]

        def is_synchronized():
            fields = self.client.info("replication")
            return (
                fields["master_link_status"] == "up"
                and fields["master_repl_offset"] >= target_offset
            )

        wait_until(is_synchronized, "the replica")

    def run_cluster_command(self, *arguments):
        return self.client.execute_command("CLUSTER", *arguments)


def join_cluster(nodes):
    """Assigns an equal slot range to each node, and waits until the cluster state is ok."""
    bounds = [16384 * index // len(nodes) for index in range(len(nodes) + 1)]
    for index, node in enumerate(nodes):
        node.run_cluster_command("ADDSLOTSRANGE", bounds[index], bounds[index + 1] - 1)
        node.run_cluster_command("SET-CONFIG-EPOCH", index + 1)
    for index, node in enumerate(nodes):
        for other in nodes[:index]:
            node.run_cluster_command("MEET", LOOPBACK, other.port, other.bus_port)
    wait_until(
        lambda: all(b"cluster_state:ok" in node.run_cluster_command("INFO") for node in nodes),
        "the cluster",
    )
