"""The live view, on a pseudo-terminal."""

import os
import pty
import re
import select
import signal
import termios

import pytest

from tests.support.cli import ALLOW_BASH, CHEAP_JUDGE, until, verdict
from tests.support.stub_model import Hang, Say, bash
from tests.support.waiting import wait_until

COLUMNS = 60


class Terminal:
    def __init__(self, user, *args):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, COLUMNS))
        env = {"TERM": "xterm", "LANG": "C.UTF-8"}
        self.process = user.spawn(*args, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        self._theirs, self.raw = theirs, b""

    @property
    def text(self):
        while select.select([self._ours], [], [], 0)[0]:
            self.raw += os.read(self._ours, 65536)
        return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", self.raw.decode(errors="replace"))

    def shows(self, *texts):
        wait_until(lambda: all(text in self.text for text in texts), timeout=90)

    def close(self):
        os.close(self._ours)
        os.close(self._theirs)


@pytest.fixture
def terminal(user):
    opened = []
    yield lambda *args: opened.append(Terminal(user, *args)) or opened[-1]
    for screen in opened:
        screen.close()


def test_each_activity_is_shown_with_its_spend_and_ctrl_c_says_what_to_type(user, model, terminal):
    judging = Hang(verdict("wait", "The nightly build has not run.", wait_seconds=3600))
    words = "I will [bold]look[/bold] \x1b[2J " + "and look " * 20
    model.script(agent=[bash(f"touch ok; {until('turn')}"), Say(words)], judge=[judging])
    user.write({"check.sh": f"test -e ok && {{ {until('check')}; }}"})
    limits = ("--turns", "9", "--tokens", "5k", "--time", "1h", "--budget-usd", "5")
    screen = terminal(
        "run", "the build is green", "--check", "sh check.sh", *limits, *CHEAP_JUDGE, *ALLOW_BASH
    )

    screen.shows("Turn 1 of 9: working", "Bash: touch ok", "s of 1h", " of 5,000 tokens", "of $5.00")
    user.release("turn")
    screen.shows("Turn 1 of 9: checking  sh check.sh", r"I will [bold]look[/bold] \x1b[2J")
    user.release("check")
    screen.shows("Turn 1 of 9: judging", "check passed: `sh check.sh`")
    judging.release()
    screen.shows("judge: wait. The nightly build has not run.", "Waiting as the judge advised")
    screen.process.send_signal(signal.SIGINT)
    screen.shows("is Paused (interrupted)", "next       donewhen resume")

    assert screen.process.wait(60) == 130
    assert b"\x1b[2J" not in screen.raw
    assert screen.raw.rindex(b"\x1b[?25h") > screen.raw.rindex(b"\x1b[?25l"), "the cursor is visible"
    prose = [line for line in re.split("[\r\n]", screen.text) if "and look" in line]
    assert len(prose) > 1
    assert all(line.startswith("  ") and len(line) <= COLUMNS for line in prose)


def test_a_plain_commands_latest_line_is_shown_while_it_works(user, terminal):
    user.write({"agent.sh": f"echo Compiling 3 of 7; {until('turn')}"})
    terminal("run", "--check", "false", "--agent", "sh agent.sh").shows("working  Compiling 3 of 7")
    assert user.status()["activity"] == "working"
