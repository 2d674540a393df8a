"""One goal, driven by Claude Code's own /goal or by donewhen, with the real host and a stub model."""

import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import psutil

from tests.support.hosts import host_environment
from tests.support.stub_model import Json, Reply, Request, Say, StubModel, bash

DONEWHEN = Path(sys.executable).with_name("donewhen")
CONDITION = "the migration reports that no record remains"
PROOF = "records remaining: 0"
_ALLOW = ("--allowedTools", "Bash")
_ITEM = re.compile(r"^(E\d+) from (\w+).*\n((?:[>\[].*\n?)*)", re.MULTILINE)

# Arguments: the call's number, the calls that remain, and the bytes to print.
_MIGRATE = """\
seq -f "migration batch $1: record %06g copied, checksum verified" 99999 | head -c $(($3 - 32))
printf '\\nrecords remaining: %s\\n' "$2"
"""


class Workload(NamedTuple):
    turns: int
    calls: int = 1  # shell calls in each turn
    call_bytes: int = 4096
    failing_check: bool = False  # every turn changes a file, and a check fails until the last


@dataclass
class Trace:
    """What the stub saw. Lists have an entry for each turn, or for each gap between two."""

    judge_bytes: int = 0
    judged_turns: list[int] = field(default_factory=list)  # an entry for each call
    pauses: list[float] = field(default_factory=list)  # seconds from a turn's last reply to the next request
    until_judge: list[float] = field(default_factory=list)  # and from that reply to the judge's request
    memory: list[int] = field(default_factory=list)  # of the process that was started, without its children


def with_goal_command(workload: Workload, scratch: Path) -> Trace:
    return _Run(workload).of(["claude", "-p", f"/goal {CONDITION}", *_ALLOW], scratch)


def with_donewhen(workload: Workload, scratch: Path) -> Trace:
    options = ["--judge", "anthropic", "--turns", str(workload.turns + 1)]
    if workload.failing_check:
        options += ["--check", f"grep -qx '{PROOF}' migration.log"]
    return _Run(workload).of([str(DONEWHEN), "run", CONDITION, *options, "--", *_ALLOW], scratch)


def with_bare_loop(workload: Workload, scratch: Path, work: str = "nothing") -> Trace:
    loop = Path(__file__).with_name("bare_loop.py")
    return _Run(workload).of([sys.executable, str(loop), work, str(workload.turns), *_ALLOW], scratch)


def with_plugin(workload: Workload, scratch: Path) -> Trace:
    command = f"/donewhen {CONDITION} --judge anthropic --turns {workload.turns + 1}"
    session = 'donewhen install claude && exec claude -p "$@"'
    return _Run(workload).of(["sh", "-c", session, "sh", command, *_ALLOW], scratch)


class _Run:
    def __init__(self, workload: Workload) -> None:
        self._workload, self._trace = workload, Trace()
        self._turn = self._calls = 0
        self._previous: Request | None = None

    def of(self, argv: list[str], scratch: Path) -> Trace:
        scratch = Path(mkdtemp(dir=scratch))
        work, output = scratch / "work", scratch / "output"
        work.mkdir()
        (work / "migrate.sh").write_text(_MIGRATE)
        with StubModel(self._agent, self._judge) as model, output.open("w") as sink:
            env = host_environment(scratch, model.url, DONEWHEN_HOME=str(scratch / "donewhen"))
            self._process = psutil.Popen(
                argv, cwd=work, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )
            code = self._process.wait()
        if code != 0 or self._turn != self._workload.turns:
            raise SystemExit(f"{argv} exited {code} after {self._turn} turns:\n{output.read_text()[-2000:]}")
        return self._trace

    def _agent(self, request: Request) -> Reply:
        workload = self._workload
        if not request.follows_tool_call:
            self._turn += 1
            self._trace.memory.append(self._process.memory_info().rss)
            if self._previous and self._previous.answered:
                self._trace.pauses.append(request.received - self._previous.answered)
        self._previous = request
        request.body["messages"] = []  # the stub keeps every request, which would take gigabytes
        if self._calls == self._turn * workload.calls:
            return Say("I ran the next batch of the migration.")
        self._calls += 1
        remaining = workload.turns * workload.calls - self._calls
        command = f"sh migrate.sh {self._calls} {remaining} {workload.call_bytes}"
        return bash(f"{command} | tee migration.log" if workload.failing_check else command)

    def _judge(self, request: Request) -> Reply:
        """It knows only what the request shows, and answers in the form that its asker expects."""
        if self._previous and self._previous.answered and self._turn not in self._trace.judged_turns[-1:]:
            self._trace.until_judge.append(request.received - self._previous.answered)
        self._trace.judge_bytes += request.size
        self._trace.judged_turns.append(self._turn)
        text, request.body["messages"] = request.text, []
        met = PROOF in text
        if "# Evidence\n" not in text:
            return Json({"ok": met, "reason": _reason(met)})
        items = _ITEM.findall(text) if met else []
        cited = [name for name, origin, body in items if origin == "tool" and PROOF in body]
        met = bool(cited)
        criterion = {"criterion": CONDITION, "met": met, "evidence": cited}
        return Json(
            {"criteria": [criterion], "verdict": "met" if met else "not_yet_met", "reason": _reason(met)}
        )


def _reason(met: bool) -> str:
    return "No record remains." if met else "Records remain."
