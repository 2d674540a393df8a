"""A person at a terminal: a project, an empty home, the real `donewhen` executable and a stub model."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.hosts import host_environment
from tests.support.stub_model import Json, Request, StubModel
from tests.support.waiting import is_running, wait_until

DONEWHEN = str(Path(sys.executable).with_name("donewhen"))
ALLOW_BASH = ("--", "--allowedTools", "Bash")
# The claude command judges for a fraction of what importing the SDK costs.
CHEAP_JUDGE = ("--judge", "claude")
PATIENCE_SECONDS = 90


def until(name: str) -> str:
    """Shell that announces itself in `../NAME.pid`, and then waits for `User.release(NAME)`."""
    announce = f"echo $$ > ../{name}.tmp; mv ../{name}.tmp ../{name}.pid"
    return f"{announce}; until [ -e ../{name} ]; do sleep 0.02; done"


def verdict(kind: str, reason: str = "So it seems.", cites=(), wait_seconds=None) -> Json:
    criteria = [{"criterion": "the job is done", "met": kind == "met", "evidence": list(cites)}]
    return Json({"criteria": criteria, "verdict": kind, "reason": reason, "wait_seconds": wait_seconds})


def agree(request: Request) -> Json:
    """A judge that always says `met`, citing whatever it was shown."""
    return verdict("met", "It is all there.", re.findall(r"^(E\d+) from", request.text, re.MULTILINE))


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def json_lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Running:
    def __init__(self, process: subprocess.Popen, out: Path, err: Path) -> None:
        self.process, self._out, self._err = process, out, err

    @property
    def out(self) -> str:
        return self._out.read_text()

    def wait_for(self, text: str) -> None:
        wait_until(lambda: text in self._out.read_text() + self._err.read_text(), PATIENCE_SECONDS)

    def finish(self) -> Ran:
        code = self.process.wait(PATIENCE_SECONDS)
        ran = Ran(code, self._out.read_bytes().decode(), self._err.read_bytes().decode())
        assert "Traceback" not in ran.err, ran.err
        return ran

    def kill(self) -> list[str]:
        """SIGKILL the driver alone. Returns the names of what it had started, once all of that has gone."""
        started = {}
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                started[child.pid] = child.name()
        self.process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(is_running, started)))
        return list(started.values())


class User:
    def __init__(self, scratch: Path, model: StubModel) -> None:
        self.scratch, self.model, self.executable = scratch, model, DONEWHEN
        self.project, self.home = scratch / "project", scratch / "donewhen"
        self.project.mkdir()
        self.env = host_environment(
            scratch,
            model.url,
            USER="ada",
            DONEWHEN_HOME=str(self.home),
            DONEWHEN_RETRY_SECONDS="0.01",
            CLAUDE_CODE_MAX_RETRIES="0",
        )
        self._started: list[subprocess.Popen] = []

    def start(self, *args, stdin: bytes = b"", **env: str) -> Running:
        given, out, err = (self.scratch / f"{len(self._started)}.{name}" for name in ("in", "out", "err"))
        given.write_bytes(stdin)
        with given.open() as source, out.open("w") as stdout, err.open("w") as stderr:
            return Running(self.spawn(*args, stdin=source, stdout=stdout, stderr=stderr, env=env), out, err)

    def spawn(self, *args, env=None, **streams) -> subprocess.Popen:
        env = self.env | (env or {})
        self._started.append(subprocess.Popen([self.executable, *args], cwd=self.project, env=env, **streams))
        return self._started[-1]

    def __call__(self, *args, **more) -> Ran:
        return self.start(*args, **more).finish()

    def status(self, *args) -> dict:
        return self("status", *args, "--json").json

    def events(self, *types: str) -> list[dict]:
        return [event for event in self("log", "--json").json_lines if not types or event["type"] in types]

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)

    def commit(self, files: dict[str, str]) -> None:
        self.write(files)
        for args in (["init", "--quiet", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Start"]):
            self.git(*args)

    def git(self, *args: str) -> str:
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *args]
        return subprocess.check_output(command, cwd=self.project, env=self.env, text=True)

    def configure(self, toml: str) -> None:
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(toml)

    def path_without_claude(self) -> str:
        folder = self.scratch / "bin"
        folder.mkdir(exist_ok=True)
        for program in ("sh", "git"):
            (folder / program).symlink_to(shutil.which(program))
        return str(folder)

    def reached(self, name: str) -> int:
        """The process id of the shell in `until(name)`, once it is there."""
        path = self.scratch / f"{name}.pid"
        wait_until(path.exists, PATIENCE_SECONDS)
        return int(path.read_text())

    def release(self, name: str) -> None:
        (self.scratch / name).touch()

    def close(self) -> None:
        for process in self._started:
            process.kill()
            process.wait()
