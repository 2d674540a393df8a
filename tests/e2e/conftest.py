from contextlib import closing

import pytest

from tests.support.cli import User
from tests.support.stub_openai import StubModels


@pytest.fixture
def model():
    with StubModels() as model:
        yield model


@pytest.fixture
def user(tmp_path, model):
    with closing(User(tmp_path, model)) as user:
        yield user
