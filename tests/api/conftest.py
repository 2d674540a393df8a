import os
from contextlib import closing
from unittest import mock

import pytest

from tests.support.cli import User, agree
from tests.support.stub_model import StubModel


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """This process is the user's program: it has their folder and their environment, and no other."""
    with (
        StubModel(judge=agree) as model,
        closing(User(tmp_path, model)) as user,
        mock.patch.dict(os.environ, user.env, clear=True),
    ):
        monkeypatch.chdir(user.project)
        yield user
