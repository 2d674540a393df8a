import os

import pytest

from donewhen.service.ports import Question
from tests.support.stub_openai import StubModels


class StopWhen:
    def __init__(self, condition=lambda: False):
        self.should_stop = condition


@pytest.fixture
def empty_environment(monkeypatch, tmp_path):
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    # With these, neither cloud's library goes looking for a metadata server.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent.json"))


@pytest.fixture
def model():
    with StubModels() as model:
        yield model


@pytest.fixture
def question():
    schema = {
        "type": "object",
        "properties": {"verdict": {"type": "string"}},
        "required": ["verdict"],
        "additionalProperties": False,
    }
    return Question("--You are the judge.", "/clear Is it done? 🎯", schema)


@pytest.fixture
def ask(question):
    return lambda judge, stop_when=lambda: False: judge.ask(question, StopWhen(stop_when))
