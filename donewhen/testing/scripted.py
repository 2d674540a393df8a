"""Stand-ins for the driver's ports. With them a goal that would take hours runs in milliseconds.

A script is a list with one entry for each call. Its last entry is repeated for as long as calls come.
`donewhen.testing.stage.Stage` wires all of these to the real driver.
"""

import re
from bisect import insort
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, TypeVar

import msgspec
from pathspec import GitIgnoreSpec

from donewhen.domain.events import Event, name_of
from donewhen.domain.goal import Goal
from donewhen.domain.values import NO_SPEND, Criterion, Failure, Item, Origin, Spend, Verdict, VerdictKind
from donewhen.projections.evidence.files import differences_between
from donewhen.service.ports import (
    Answer,
    Changes,
    CheckRun,
    Question,
    TurnRequest,
    TurnResult,
    TurnWatch,
    Watch,
)

T = TypeVar("T")
Action = Callable[[], object]
Check = Callable[[Mapping[str, str]], object]  # given the files, says whether it passes

PULSES_PER_STEP = 10
_HEADING = re.compile(r"^(E\d+) from (\w+), turn \d+$", re.MULTILINE)


class FakeClock:
    """Time passes only in `sleep`. With a `stride`, no sleep is shorter, which makes long waits cheap."""

    def __init__(self, now: float = 1_800_000_000.0, stride: float = 0.0) -> None:
        self._now, self.stride = now, stride
        self._alarms: list[tuple[float, Action]] = []

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self.advance(max(seconds, self.stride))

    def advance(self, seconds: float) -> None:
        until = self._now + seconds
        while self._alarms and self._alarms[0][0] <= until:
            due, action = self._alarms.pop(0)
            self._now = max(self._now, due)
            action()
        self._now = max(self._now, until)

    def after(self, seconds: float, action: Action) -> None:
        """Call `action` once that much time has passed, in the middle of whatever is running then."""
        insort(self._alarms, (self._now + seconds, action), key=lambda alarm: alarm[0])


def _lasts(clock: FakeClock, seconds: float, watch: Watch) -> bool:
    """Let the time pass as a real step would. False if the watch said stop first."""
    for _ in range(PULSES_PER_STEP):
        clock.advance(seconds / PULSES_PER_STEP)
        if watch.should_stop():
            return False
    return True


def _entry(script: Sequence[T], call: int) -> T:
    return script[min(call, len(script)) - 1]


class ScriptedWorkspace:
    """Files in a dict. A check that is not in `checks` counts as a program that is not installed."""

    def __init__(self, clock: FakeClock, checks: Mapping[str, Check] | None = None) -> None:
        self.files: dict[str, str] = {}
        self.checks = dict(checks or {})
        self.check_seconds = 1.0
        self.checks_run: list[str] = []
        self._clock = clock
        self._trees: dict[str, dict[str, str]] = {}

    def snapshot(self) -> str:
        name = sha256(msgspec.json.encode(self.files, order="sorted")).hexdigest()[:12]
        self._trees[name] = dict(self.files)
        return name

    def baseline(self) -> str:
        return self.snapshot()

    def checkout(self) -> None:
        return None

    def changes(self, baseline: str, snapshot: str) -> Changes:
        after = self._trees[snapshot]
        before_and_after = (
            {path: sha256(text.encode()).hexdigest() for path, text in files.items()}
            for files in (self._trees.get(baseline, {}), after)
        )
        files = differences_between(*before_and_after)
        return Changes("\n".join(f"{path}: {after.get(path, '(removed)')}" for path in files), files)

    def protected(self, globs: Sequence[str]) -> dict[str, str]:
        matched = GitIgnoreSpec.from_lines(globs).match_files(self.files)
        return {path: sha256(self.files[path].encode()).hexdigest() for path in matched}

    def unmatched(self, globs: Sequence[str]) -> list[str]:
        return [glob for glob in globs if not self.protected([glob])]

    def missing_program(self, command: str, run: CheckRun) -> str | None:
        return None if command in self.checks else command.split()[0]

    def run_check(self, command: str, timeout: float, watch: Watch) -> CheckRun | None:
        self.checks_run.append(command)
        if not _lasts(self._clock, min(self.check_seconds, timeout), watch):
            return None
        if self.check_seconds > timeout:
            return CheckRun(None, "", timeout)
        if command not in self.checks:
            return CheckRun(127, "not found", self.check_seconds)
        passed = self.checks[command](self.files)
        return CheckRun(0 if passed else 1, "passed" if passed else "failed", self.check_seconds)


@dataclass(frozen=True)
class Turn:
    """What an agent does in one turn. With neither `writes` nor new `runs`, the turn is idle."""

    says: str = "Done."
    writes: Mapping[str, str] = field(default_factory=dict)  # path: text
    runs: Mapping[str, str] = field(default_factory=dict)  # command: output
    seconds: float = 10.0
    spend: Spend = NO_SPEND  # spread evenly over the turn
    failure: Failure | None = None
    refused: tuple[str, ...] = ()
    background_seconds: float = 0.0  # how long work that it leaves running goes on
    wakes: bool = False  # whether the end of that work starts a turn unasked


class ScriptedAgent:
    """With an empty script, every turn changes a file."""

    def __init__(self, clock: FakeClock, workspace: ScriptedWorkspace, script: Sequence[Turn] = ()) -> None:
        self.script = list(script)
        self.requests: list[TurnRequest] = []
        self.holds = 0
        self._clock, self._workspace = clock, workspace
        self._background_until, self._wakes = 0.0, False

    def remembers(self) -> bool:
        return bool(self.requests)

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        self.requests.append(request)
        call = len(self.requests)
        turn = _entry(self.script or [Turn(writes={"work.txt": str(call)})], call)
        spend = NO_SPEND
        for pulse in range(1, PULSES_PER_STEP + 1):
            self._clock.advance(turn.seconds / PULSES_PER_STEP)
            watch.spent(spend := _part_of(turn.spend, pulse))
            if watch.should_stop():
                return TurnResult(spend=spend, ending="stopped")
        return self._finish(turn, watch)

    def _finish(self, turn: Turn, watch: TurnWatch) -> TurnResult:
        self._workspace.files.update(turn.writes)
        items = [Item("tool", output, command) for command, output in turn.runs.items()]
        items.append(Item("agent", turn.says))
        for item in items:
            if item.title:
                watch.doing(item.title)
            watch.saw(item)
        for call in turn.refused:
            watch.refused(call)
        if turn.background_seconds:
            self._background_until, self._wakes = self._clock.now() + turn.background_seconds, turn.wakes
        background = ("a job",) if self._clock.now() < self._background_until else ()
        return TurnResult(tuple(items), turn.spend, "finished", turn.failure, background, turn.refused)

    def await_background(self, watch: Watch) -> Literal["work_ended", "agent_woke"] | None:
        while (left := self._background_until - self._clock.now()) > 0:
            if watch.should_stop():
                return None
            self._clock.sleep(min(left, 1.0))
        return "agent_woke" if self._wakes else "work_ended"

    def hold(self) -> None:
        self.holds += 1

    def close(self) -> None:
        self._background_until = 0.0


def _part_of(whole: Spend, pulses: int) -> Spend:
    tokens, usd = whole.tokens, whole.usd
    return Spend(tokens and tokens * pulses // PULSES_PER_STEP, usd and usd * pulses / PULSES_PER_STEP)


@dataclass(frozen=True)
class Ruling:
    """A verdict that cites the newest up-to-date item in the view, the agent's own words last."""

    verdict: VerdictKind
    reason: str = "As scripted."
    wait_seconds: float | None = None
    spend: Spend = NO_SPEND
    cites: Origin | None = None  # only an item of this origin will do


Reply = VerdictKind | Ruling | Failure | Answer


class ScriptedJudge:
    def __init__(self, clock: FakeClock, script: Sequence[Reply] = ("met",)) -> None:
        self.script = list(script)
        self.seconds = 2.0
        self.questions: list[Question] = []
        self._clock = clock

    def ask(self, question: Question, watch: Watch) -> Answer | None:
        self.questions.append(question)
        reply = _entry(self.script, len(self.questions))
        if not _lasts(self._clock, self.seconds, watch):
            return None
        if isinstance(reply, Answer):
            return reply
        if isinstance(reply, Failure):
            return Answer(failure=reply)
        return _answer(Ruling(reply) if isinstance(reply, str) else reply, question)


def _answer(ruling: Ruling, question: Question) -> Answer:
    shown = [heading for heading in _HEADING.findall(question.prompt) if ruling.cites in (None, heading[1])]
    best_last = sorted(shown, key=lambda heading: heading[1] != "agent")
    criterion = Criterion("the condition", ruling.verdict == "met", tuple(name for name, _ in best_last[-1:]))
    verdict = Verdict((criterion,), ruling.verdict, ruling.reason, ruling.wait_seconds)
    return Answer(msgspec.json.encode(verdict).decode(), ruling.spend, "scripted")


class RecordingObserver:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.activities: list[str] = []
        self.items: list[Item] = []
        self.refusals: list[str] = []
        self.spends: list[Spend] = []
        self.notices: list[str] = []

    @property
    def event_names(self) -> list[str]:
        return [name_of(event) for event in self.events]

    def event(self, event: Event, goal: Goal) -> None:
        self.events.append(event)

    def doing(self, what: str) -> None:
        self.activities.append(what)

    def saw(self, item: Item) -> None:
        self.items.append(item)

    def refused(self, call: str) -> None:
        self.refusals.append(call)

    def spent(self, so_far: Spend) -> None:
        self.spends.append(so_far)

    def notice(self, text: str) -> None:
        self.notices.append(text)
