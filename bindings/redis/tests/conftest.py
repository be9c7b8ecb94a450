"""Fixtures. Every test also checks that its servers logged no crash."""

import contextlib

import pytest
import redis

from servers import LOOPBACK, Server, join_cluster

pytest.register_assert_rewrite("filters")


def pytest_addoption(parser):
    parser.addoption("--server", required=True, help="the redis-server or valkey-server to run")


@pytest.fixture
def start(request):
    """Starts a server with the given options. It is stopped after the test."""
    with contextlib.ExitStack() as stack:
        servers = []

        def start_one(*options, **settings):
            server = Server(request.config.getoption("--server"), *options, **settings)
            servers.append(stack.enter_context(server))
            return server

        yield start_one
        for log in (server.log() for server in servers):
            assert "BUG REPORT" not in log, log
            assert "panicked" not in log, log


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def client(server):
    return server.client


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def cf(server, request):
    """redis-py's own CF methods, over each protocol."""
    with server.connect(request.param) as connection:
        yield connection.cf()


@pytest.fixture
def nodes(start):
    """Three primaries of one cluster."""
    nodes = [start(cluster=True) for _ in range(3)]
    join_cluster(nodes)
    return nodes


@pytest.fixture
def cluster(nodes):
    with redis.RedisCluster(LOOPBACK, nodes[0].port, protocol=2) as connection:
        yield connection
