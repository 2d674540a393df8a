import os
import uuid

import pytest

from donewhen.adapters.agents.command import CommandAgent, ensure_runnable
from donewhen.adapters.processes import Processes
from donewhen.domain.errors import Refused
from donewhen.domain.values import Failure, Item
from donewhen.service.ports import TurnRequest, TurnResult
from tests.support.waiting import is_running


class Onlooker:
    """Stops the turn at the first line of progress, if it is impatient."""

    def __init__(self, impatient=False):
        self.impatient, self.lines, self.items = impatient, [], []
        self.doing, self.saw = self.lines.append, self.items.append

    def should_stop(self):
        return self.impatient and bool(self.lines)


@pytest.fixture(scope="module")
def processes():
    with Processes(str(uuid.uuid4())) as processes:
        yield processes


@pytest.fixture
def take_turn(processes, tmp_path):
    def take_turn(command, *args, watch=None, directory=tmp_path):
        agent = CommandAgent(processes, command, args=args, directory=directory, env=os.environ)
        return agent.take_turn(TurnRequest("goal-1", 7, "Fix the café."), watch or Onlooker())

    return take_turn


def test_a_turn_gets_the_prompt_and_gives_its_output(take_turn):
    watch = Onlooker()
    result = take_turn('echo "$DONEWHEN_GOAL $DONEWHEN_TURN" >&2; cat', watch=watch)
    output = Item(origin="agent", title="output", text="goal-1 7\nFix the café.")
    assert (result, watch.items) == (TurnResult(items=(output,)), [output])


def test_silence_is_no_evidence(take_turn):
    assert take_turn("echo") == TurnResult()


def test_arguments_are_never_parsed_again(take_turn):
    assert take_turn("printf '<%s>'\n", "a b", "$HOME; *", "").items[0].text == "<a b><$HOME; *><>"


@pytest.mark.parametrize(
    ("command", "failure"),
    [
        ("seq 3; exit 9", Failure("transient", "The agent command exited with code 9: 3")),
        ("exit 126", Failure("needs_fix", "The agent command exited with code 126: it printed nothing")),
        ("echo no; exit 127", Failure("needs_fix", "The agent command exited with code 127: no")),
    ],
)
def test_an_exit_code_is_a_failure(take_turn, command, failure):
    assert take_turn(command).failure == failure


def test_death_by_signal_is_transient(take_turn):
    failure = take_turn("kill -9 $$").failure
    assert failure.kind == "transient"
    assert "signal 9" in failure.message


def test_the_watch_hears_the_latest_whole_line_and_can_stop_the_turn(take_turn):
    watch = Onlooker(impatient=True)
    result = take_turn(r'printf "old\n$$\nunfinished"; sleep 600', watch=watch)
    [pid] = watch.lines
    assert (result.ending, result.failure) == ("stopped", None)
    assert not is_running(int(pid))


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (" ", "is empty"),
        ("no-such-agent --yes", "no-such-agent is not on PATH"),
        ("MODEL=small 'no such agent'; true", "no such agent is not on PATH"),
        ("./missing.sh", "does not exist"),
        ("./agent.sh", "chmod"),
    ],
)
def test_what_plainly_cannot_run_is_refused(tmp_path, command, complaint):
    (tmp_path / "agent.sh").touch()
    with pytest.raises(Refused, match=complaint):
        ensure_runnable(command, tmp_path, os.environ)


@pytest.mark.parametrize(
    "command",
    [
        "cat",
        "/bin/sh agent.sh",
        "cd sub && ./agent",
        "if true; then cat; fi",
        "$AGENT",
        "~/bin/agent",
        "PATH=bin agent",
        "work () { cat; }; work",
        "no-such-agent || cat",
        "2>/dev/null cat",
    ],
)
def test_the_rest_is_let_through(tmp_path, command):
    ensure_runnable(command, tmp_path, os.environ)
