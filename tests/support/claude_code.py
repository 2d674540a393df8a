"""A person in Claude Code with the plugin installed: headless, or at the interactive terminal."""

import json
import subprocess
import threading
import uuid
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from donewhen.adapters.hooks.claude import plugin
from donewhen.adapters.wiring import App
from donewhen.domain.events import name_of
from donewhen.projections.status import status_of
from tests.support.cli import PATIENCE_SECONDS, User, until
from tests.support.hosts import DUMMY_KEY
from tests.support.stub_model import Call, Hang, Say, StubModel, bash
from tests.support.terminal import ENTER, Terminal
from tests.support.waiting import wait_until

ALLOW_BASH = ("--allowedTools", "Bash", "--permission-mode", "default")
STREAMS = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
JOB = bash(f"{until('job')}; touch done", run_in_background=True)
STEP_SECONDS = 40
UNTIL_DONE = '/donewhen --check "test -e done"'


class Conversation:
    """One session. Its goal is read in this process, which is far cheaper than running `donewhen status`."""

    def __init__(self, user: "HostUser", session: str) -> None:
        self.user, self.session = user, session

    def _read(self, what):
        with closing(App(self.user.env)) as app:
            goal = app.goals.of_session(app.machine, self.session)
            return what(app, goal) if goal else None

    @property
    def goal(self) -> dict | None:
        return self._read(lambda app, goal: status_of(goal, app.clock.now()))

    @property
    def state(self) -> tuple | None:
        goal = self.goal
        return goal and (goal["status"], goal["cause"] or goal["activity"])

    def events(self, *names: str) -> list:
        events = self._read(lambda app, goal: [record.event for record in app.goals.log.records(goal.id)])
        return [event for event in events or () if not names or name_of(event) in names]

    def reaches(self, status: str, detail: str | None = None) -> dict:
        try:
            wait_until(lambda: self.state == (status, detail), STEP_SECONDS, every=0.05)
        except AssertionError:
            raise AssertionError(f"{self.state} is not {status, detail}: {self.events()[-6:]}") from None
        return self.goal

    @property
    def drivers(self) -> list[psutil.Process]:
        return [driver for driver in self.user.drivers() if self.session in driver.info["cmdline"]]

    def is_left_alone(self) -> None:
        wait_until(lambda: not list((self.user.home / "sessions").glob(f"{self.session}.*.sock")))

    @property
    def transcript(self) -> list[dict]:
        (path,) = self.user.config.glob(f"projects/*/{self.session}.jsonl")
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]]


class Headless(Conversation):
    """`claude -p`, kept open for more input, as an editor or the SDK keeps it."""

    def __init__(self, user: "ClaudeUser", session: str, args, env) -> None:
        super().__init__(user, session)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = ["claude", "-p", *STREAMS, *args]
        self.process = subprocess.Popen(command, cwd=user.project, env=user.env | env, **pipes)
        self.output: list[dict] = []
        self._reader = threading.Thread(target=self._listen, daemon=True)
        self._reader.start()

    def _listen(self) -> None:
        for line in self.process.stdout:
            self.output.append(json.loads(line))

    def _write(self, **record) -> None:
        self.process.stdin.write(json.dumps(record).encode() + b"\n")
        self.process.stdin.flush()

    def send(self, text: str) -> None:
        self._write(type="user", message={"role": "user", "content": text})

    def ask(self, text: str) -> str:
        """Everything that is shown until the host hands control back."""
        self.is_idle()
        start = len(self.output)
        self.send(text)
        wait_until(lambda: any(r["type"] == "result" for r in self.output[start:]), STEP_SECONDS)
        return self._shown(start)

    def is_idle(self) -> None:
        def last_sign() -> str:
            signs = (record["type"] for record in reversed(self.output))
            return next((sign for sign in signs if sign in ("assistant", "user", "result")), "result")

        wait_until(lambda: last_sign() == "result", STEP_SECONDS)

    def _shown(self, start: int = 0) -> str:
        texts = (record.get("result") or record.get("content") for record in self.output[start:])
        return "\n".join(text for text in texts if isinstance(text, str))

    def wait_for(self, text: str) -> None:
        wait_until(lambda: text in self._shown(), STEP_SECONDS)

    def queue(self, text: str) -> None:
        """Send it during a turn, and wait until the host has it."""

        def queued() -> int:
            return sum(record.get("operation") == "enqueue" for record in self.transcript)

        wait_until(lambda: list(self.user.config.glob(f"projects/*/{self.session}.jsonl")))
        before = wait_until(queued, every=0.05)
        self.send(text)
        wait_until(lambda: queued() > before, every=0.05)

    def interrupt(self) -> None:
        self._write(type="control_request", request_id="esc", request={"subtype": "interrupt"})

    def exit(self) -> None:
        self.process.stdin.close()
        self.process.wait(PATIENCE_SECONDS)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Interactive(Conversation, Terminal):
    def __init__(self, user: "ClaudeUser", session: str, args, env) -> None:
        Conversation.__init__(self, user, session)
        Terminal.__init__(self, ["claude", *args], user.project, user.env | env)

    def type(self, text: str) -> None:
        """Enter is pressed once the text is in the box. Any sooner, it would be part of a paste."""
        wait_until(lambda: self._input_box == "", PATIENCE_SECONDS, every=0.05)
        self.press(text)
        typed = "".join(text.split())
        wait_until(lambda: (self._input_box or "").startswith(typed), every=0.05)
        self.press(ENTER)
        wait_until(lambda: not (self._input_box or "").startswith(typed), every=0.05)

    @property
    def _input_box(self) -> str | None:
        lines = self.lines
        rules = [number for number, line in enumerate(lines) if line.startswith("─" * 20)]
        if len(rules) < 2:
            return None
        text = "".join("".join(lines[rules[-2] + 1 : rules[-1]]).split())[1:]
        return "" if text.startswith(('Try"', "Pressup")) else text

    @property
    def indicator(self) -> str | None:
        return next((line.partition(": ")[2] for line in self.lines[-3:] if "donewhen: " in line), None)

    def indicates(self, text: str) -> None:
        wait_until(lambda: text in (self.indicator or ""), every=0.05)


class HostUser(User):
    """One who works inside any host."""

    def __init__(self, scratch: Path, model) -> None:
        super().__init__(scratch, model)
        self._windows: list = []

    def drivers(self) -> list[psutil.Process]:
        """Those of this home, which work in its sessions folder."""
        everything = psutil.process_iter(["cmdline", "cwd"])
        ours = (process for process in everything if process.info["cwd"] == str(self.home / "sessions"))
        return [process for process in ours if "donewhen.adapters.hooks" in (process.info["cmdline"] or ())]

    @property
    def faults(self) -> str:
        log = self.home / "sessions" / "faults.log"
        return log.read_text() if log.exists() else ""

    def close(self) -> None:
        for window in self._windows:
            with suppress(psutil.Error):
                shells = psutil.Process(window.process.pid).children(recursive=True)
                for process in [window.process, *shells]:
                    with suppress(psutil.Error):
                        process.kill()
            window.close()
        super().close()
        wait_until(lambda: not self.drivers(), every=0.05)


class ClaudeUser(HostUser):
    def __init__(self, scratch: Path, model) -> None:
        super().__init__(scratch, model)
        self.config = Path(self.env["CLAUDE_CONFIG_DIR"])
        # The claude command judges for a fraction of what importing the SDK costs.
        self.env["DONEWHEN_JUDGE"] = "claude"
        seen_it_all = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.config / ".claude.json").write_text(json.dumps(seen_it_all))
        self.install()

    def install(self) -> None:
        plugin.install(App(self.env))

    def remove_module(self) -> None:
        """As in a version of the host that has command hooks alone."""
        path = self.config / "skills/donewhen/hooks/hooks.json"
        path.write_text(json.dumps({"hooks": json.loads(path.read_text())["hooks"]}))

    def headless(self, *args: str, resume: Conversation | None = None, **env: str) -> Headless:
        return self._open(Headless, args, resume, env)

    def interactive(self, *args: str, resume: Conversation | None = None, **env: str) -> Interactive:
        return self._open(Interactive, args, resume, env)

    def _open(self, kind, args, resume, env):
        is_new = resume is None or "--fork-session" in args
        session = str(uuid.uuid4()) if is_new else resume.session
        naming = ["--session-id", session] if is_new else []
        if resume and "--continue" not in args:
            naming += ["--resume", resume.session]
        allowing = () if "--permission-mode" in args else ALLOW_BASH
        self._windows.append(kind(self, session, [*allowing, *args, *naming], env))
        return self._windows[-1]

    def once(self, prompt: str, *args: str) -> tuple[Conversation, str]:
        """Plain `claude -p PROMPT`, and what it printed."""
        session = str(uuid.uuid4())
        ran = subprocess.run(
            ["claude", "-p", prompt, *ALLOW_BASH, "--session-id", session, *args],
            cwd=self.project,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        return Conversation(self, session), ran.stdout + ran.stderr


def turns(*commands: str | Call):
    """An agent whose every turn is one tool call and a word about it. The last call repeats."""
    calls = [bash(command) if isinstance(command, str) else command for command in commands]
    remaining = iter(calls)
    return lambda request: Say("That is done.") if request.follows_tool_call else next(remaining, calls[-1])


def working(user, model, command=UNTIL_DONE, *args):
    """A session in the middle of its goal's second turn."""
    model.script(agent=[bash("echo one"), Say("One."), Hang()])
    claude = user.headless(*args)
    claude.send(command)
    model.wait_for("agent", 3)
    return claude


@pytest.fixture
def model():
    with StubModel() as model:
        yield model


@pytest.fixture
def user(tmp_path, model):
    with closing(ClaudeUser(tmp_path, model)) as user:
        yield user
    assert user.faults == ""
