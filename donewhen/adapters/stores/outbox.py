"""A turn's report waits on this machine until the shared store has it, so an outage cannot lose a turn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from donewhen.adapters.atomic import replace_file
from donewhen.domain.commands import TurnReport
from donewhen.domain.errors import Damaged, Refused, Rewound, Unavailable
from donewhen.domain.goal import Goal
from donewhen.domain.values import Value
from donewhen.service.goals import Goals


class _Kept(Value, frozen=True):
    goal_id: str
    # The goal as the turn began. After a rewind, another turn may have the same step id.
    version: int
    updated_at: float
    report: TurnReport


class FileOutbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def keeping(self, goal: Goal, report: TurnReport) -> Iterator[None]:
        """It is written first, as the driver may die while it waits."""
        path = self._folder / f"{goal.id}.{report.fence}.{report.step_id}.turn"
        with suppress(OSError):  # a full disk here must not keep the turn from the store
            replace_file(path, msgspec.json.encode(_Kept(goal.id, goal.version, goal.updated_at, report)))
        try:
            yield
        except Rewound:  # its evidence may be gone too
            path.unlink(missing_ok=True)
            raise
        except Unavailable as error:
            if not path.exists():
                raise
            raise Unavailable(
                f"{error} The turn's record is kept on this machine. "
                "Once the store is back, any donewhen command here records it."
            ) from error
        path.unlink(missing_ok=True)

    def deliver(self, goals: Goals, tell: Callable[[str], None]) -> None:
        """Record what drivers left behind. What cannot be recorded yet stays, and holds up no command."""
        for path in sorted(self._folder.glob("*.turn")):
            with suppress(FileNotFoundError, msgspec.DecodeError, Damaged, Unavailable):
                if news := _record(goals, msgspec.json.decode(path.read_bytes(), type=_Kept)):
                    path.unlink()
                    tell(news)


def _record(goals: Goals, kept: _Kept) -> str | None:
    """Says what became of the turn, or nothing if its driver is still at it."""
    turn, report = f"The last turn that goal {kept.goal_id[:8]} ran on this machine", kept.report
    if not _began_in_this_log(goals, kept):
        return f"{turn} cannot be recorded, as the log was rewound to before it. Its files are untouched."
    goal = goals.look(kept.goal_id)
    if goal.fence == report.fence and goals.has_driver(goal.id):
        return None
    goals.advance(goal.id, report.fence, report.step_id, report)
    if goal.fence != report.fence:
        return f"{turn} counts only for its spend, as the goal has been taken or resumed since."
    return f"{turn} is now recorded."


def _began_in_this_log(goals: Goals, kept: _Kept) -> bool:
    try:
        return goals.at(kept.goal_id, kept.version).updated_at == kept.updated_at
    except Refused:
        return False
