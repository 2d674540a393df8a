"""The examples in the manual run, and print what it says they print."""

import re

import pytest

from donewhen.testing import GUARANTEES, Broken
from tests.support.manual import DOCS, examples

ASKS_TO_RESUME = "ask(by='owner', goal=0, request='resume')"
EXAMPLES = examples("testing.md")


@pytest.mark.parametrize(("code", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(code, shown, capsys):
    if not shown.startswith("Broken: "):
        exec(code, {"__name__": "example"})
        assert capsys.readouterr().out == shown
        return
    with pytest.raises(Broken) as broken:
        exec(code, {"__name__": "example"})
    # Two rules can resume a goal, and either makes a shortest run.
    steps = "\n".join(broken.value.__notes__).replace(ASKS_TO_RESUME, "resume(goal=0)")
    assert f"Broken: {broken.value}\n{steps}\n".startswith(shown)


def test_every_guarantee_is_listed_under_its_number():
    listed = re.findall(r"^\| (\d+) \|.*\| `(\w+)` \|$", (DOCS / "guarantees.md").read_text(), re.MULTILINE)
    assert listed == [(str(number), check.__name__) for number, check in enumerate(GUARANTEES, 1)]
