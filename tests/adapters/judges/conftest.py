import pytest

from donewhen.service.ports import Question
from tests.support.stub_model import StubModel


class StopWhen:
    def __init__(self, condition=lambda: False):
        self.should_stop = condition


@pytest.fixture
def model():
    with StubModel() as model:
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
