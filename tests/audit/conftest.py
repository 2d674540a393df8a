from contextlib import closing

import pytest

from tests.audit.vaults import VAULTS
from tests.support.cli import User
from tests.support.stub_model import StubModel


@pytest.fixture(params=VAULTS)
def vault(request, tmp_path):
    with closing(VAULTS[request.param](tmp_path / "home")) as vault:
        yield vault


@pytest.fixture
def other_vault(vault, tmp_path):
    """An empty store of the other kind."""
    (kind,) = set(VAULTS.values()) - {type(vault)}
    with closing(kind(tmp_path / "other home")) as other:
        yield other


@pytest.fixture
def user(tmp_path):
    with StubModel() as model, closing(User(tmp_path, model)) as user:
        yield user
