from contextlib import closing

import pytest

from tests.support.cli import User
from tests.support.stub_model import StubModel


@pytest.fixture
def model():
    with StubModel() as model:
        yield model


@pytest.fixture
def user(tmp_path, model):
    with closing(User(tmp_path, model)) as user:
        yield user
