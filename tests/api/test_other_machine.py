"""A program carries on a goal that another machine set."""

import os
from pathlib import Path

import pytest

import donewhen
from tests.support.redis_servers import shared_server


def add_a_line(turn):
    with Path("lines").open("a") as lines:
        lines.write(f"turn {turn.number}\n")


def test_it_confirms_the_checks_and_gets_the_files(user):
    os.environ |= {"DONEWHEN_STORE": shared_server().url(), "DONEWHEN_KEY": "a passphrase for the team"}
    goal = donewhen.run(None, add_a_line, checks=["test $(wc -l < lines) = 2"], turns=1)
    os.environ["DONEWHEN_HOME"] = str(user.scratch / "server")
    (user.scratch / "there").mkdir()
    os.chdir(user.scratch / "there")

    with pytest.raises(donewhen.Refused, match="check: test"):
        donewhen.resume(goal.id, take=True).drive(add_a_line)
    assert not Path("lines").exists()
    assert donewhen.resume(goal.id, take=True, yes=True).drive(add_a_line).status == "achieved"
    assert Path("lines").read_text() == "turn 1\nturn 2\n"
