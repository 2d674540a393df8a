from contextlib import closing

import pytest

from donewhen.testing import FakeClock
from tests.e2e.conftest import model, user  # noqa: F401
from tests.support.service import Service


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def service(tmp_path, clock):
    with closing(Service(tmp_path / "service", clock)) as service:
        yield service


@pytest.fixture
def api(service):
    return service.client
