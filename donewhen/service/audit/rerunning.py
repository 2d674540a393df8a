"""Running a goal's checks again, and holding the results against those that were recorded."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import CheckResult, Value
from donewhen.projections.audit.receipt import Review
from donewhen.service.evidence.excerpts import both_ends
from donewhen.service.evidence.masking import Masker
from donewhen.service.ports import Watch, Workspace
from donewhen.service.storage.log import Log

OUTPUT_BYTES = 2000


class Recorded(NamedTuple):
    goal: Goal  # when its files were last checked
    checks: tuple[CheckResult, ...]


class CheckAgain(Value, frozen=True):
    command: str
    agrees: bool
    recorded_exit_code: int | None
    exit_code: int | None
    output: str


class Rerun(Value, frozen=True):
    id: str
    tree: str
    agrees: bool  # every check ran, and passed or failed as it had
    checks: tuple[CheckAgain, ...]


def recorded_checks(log: Log, goal: Goal, version: int) -> Recorded:
    review = Review(record.event for record in islice(log.records(goal.id), version))
    if not (review.reviewed and review.guarded and review.guarded.guards.checks):
        raise Refused(f"No check of goal {goal.short_id} has run after a turn, so none can be run again.")
    # Its id names the stream and the blobs. Before a fork, it was the parent's.
    return Recorded(replace(review.reviewed, id=goal.id), review.guarded.guards.checks)


def run_again(recorded: Recorded, workspace: Workspace, masker: Masker, watch: Watch) -> Iterator[CheckAgain]:
    """Ends early if the watch says stop."""
    for check in recorded.checks:
        run = workspace.run_check(check.command, recorded.goal.policy.check_timeout, watch)
        if run is None:
            return
        agrees, output = (run.exit_code == 0) == (check.exit_code == 0), masker.mask(run.output)
        yield CheckAgain(
            check.command, agrees, check.exit_code, run.exit_code, both_ends(output, OUTPUT_BYTES)
        )
