"""A person in Codex with donewhen installed: through `codex exec`, or at the interactive terminal."""

import json
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from donewhen.adapters.hooks.codex import hooks_file
from donewhen.adapters.wiring import App
from tests.support.claude_code import Conversation, HostUser
from tests.support.cli import PATIENCE_SECONDS
from tests.support.hosts import codex_environment
from tests.support.stub_openai import StubModels
from tests.support.terminal import DOWN, ENTER, Terminal
from tests.support.waiting import wait_until

UNSANDBOXED = ("--sandbox", "danger-full-access")
UNTIL_DONE = '$donewhen --check "test -e done"'
_EMPTY_BOX = "Ask Codex to do anything"


class Exec(Conversation):
    """One `codex exec`, which lasts for one prompt and all that our hooks make of it."""

    def __init__(self, user: "CodexUser", *args: str) -> None:
        options = ("--json", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *UNSANDBOXED)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            ["codex", "exec", *options, *args], cwd=user.project, env=user.env, **streams
        )
        super().__init__(user, json.loads(self.process.stdout.readline())["thread_id"])

    def finish(self) -> "Exec":
        self.process.communicate(timeout=PATIENCE_SECONDS)
        self.is_left_alone()
        return self

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


class Interactive(Terminal):
    def __init__(self, user: "CodexUser", *args: str) -> None:
        super().__init__(["codex", "--no-alt-screen", *UNSANDBOXED, *args], user.project, user.env)
        self._user = user

    def trust_hooks(self) -> None:
        self.wait_for("Hooks need review")
        wait_until(lambda: self.press(DOWN) or self._soon_shows("\u203a 2. Trust all"))
        self.press(ENTER)

    def type(self, text: str) -> None:
        """As a paste, since Codex takes an Enter that follows quick typing for a new line."""
        self.wait_for(_EMPTY_BOX)
        self.press(f"\x1b[200~{text} \x1b[201~")
        wait_until(lambda: not self.shows(_EMPTY_BOX), every=0.05)
        self.press(ENTER)
        self.wait_for(_EMPTY_BOX)

    def _soon_shows(self, text: str) -> bool:
        try:
            self.wait_for(text, timeout=2)
        except AssertionError:  # Codex drops keys that come just after a question
            return False
        return True

    @property
    def conversation(self) -> Conversation:
        """The newest."""
        rollout = wait_until(lambda: max(self._user.config.glob("sessions/*/*/*/*.jsonl"), default=None))
        return Conversation(self._user, rollout.stem.partition("_")[0][-36:])


class CodexUser(HostUser):
    def __init__(self, scratch: Path, model) -> None:
        super().__init__(scratch, model)
        self.env |= codex_environment(scratch, model.url)
        self.config = Path(self.env["CODEX_HOME"])
        self.app = App(self.env)
        hooks_file.install(self.app)

    def exec(self, *args: str) -> Exec:
        self._windows.append(Exec(self, *args))
        return self._windows[-1]

    def interactive(self, *args: str) -> Interactive:
        self._windows.append(Interactive(self, *args))
        return self._windows[-1]


@pytest.fixture
def model():
    with StubModels() as model:
        yield model


@pytest.fixture
def user(tmp_path, model):
    with closing(CodexUser(tmp_path, model)) as user:
        yield user
    assert user.faults == ""
