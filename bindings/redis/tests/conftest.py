"""Fixtures. Every test also checks that its servers logged no crash."""

import contextlib

import pytest
import redis

from servers import LOOPBACK, Server, join_cluster

pytest.register_assert_rewrite("filters")


def pytest_addoption(parser):
    parser.addoption("--server", required=True, help="the redis-server or valkey-server to run")
    parser.addoption("--io-threads", action="store_true", help="run every server with I/O threads")


@pytest.fixture
def start_server(request):
    """Returns a function that starts a server, which is stopped after the test."""
    with contextlib.ExitStack() as stack:
        servers = []

        def start_and_register(*options, **settings):
            settings.setdefault("io_threads", request.config.getoption("--io-threads"))
            server = Server(request.config.getoption("--server"), *options, **settings)
            servers.append(stack.enter_context(server))
            return server

        yield start_and_register
        for log in (server.read_log() for server in servers):
            assert "BUG REPORT" not in log, log
            assert "panicked" not in log, log


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def cf(server, request):
    """The CF methods of redis-py, over RESP2 and RESP3."""
    with server.connect(request.param) as connection:
        yield connection.cf()


@pytest.fixture
def nodes(start_server):
    """Three primaries of one cluster."""
    nodes = [start_server(cluster=True) for _ in range(3)]
    join_cluster(nodes)
    return nodes


@pytest.fixture
def cluster(nodes):
    with redis.RedisCluster(LOOPBACK, nodes[0].port, protocol=2) as connection:
        yield connection
