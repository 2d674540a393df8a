from contextlib import ExitStack, closing

import pytest

from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.store import open_redis
from donewhen.adapters.wiring import SystemClock
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from tests.support.redis_servers import RedisServer, shared_server


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def url():
    return shared_server().url()


@pytest.fixture
def own_server(stack, tmp_path):
    """Starts a server that the test may stop or reconfigure."""
    return lambda *lines, **client: stack.enter_context(RedisServer(tmp_path / "redis", *lines, **client))


@pytest.fixture
def connect(stack, tmp_path):
    """A new process on the named machine."""

    def connect(url, machine="laptop", **options):
        store = open_redis(parse_address(url), tmp_path / machine, **options)
        return Goals(Log(stack.enter_context(closing(store))), SystemClock())

    return connect
