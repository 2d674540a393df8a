"""What a person is shown and asked before a goal's commands run here, or its files go to a new folder."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from donewhen.adapters.carry.planning import clone_of, fork_here
from donewhen.adapters.cli.screen import tell
from donewhen.adapters.wiring import App
from donewhen.domain.commands import Fork
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.events import Forked
from donewhen.domain.goal import Goal
from donewhen.service.consent import Agrees
from donewhen.service.goals import new_goal_id

if TYPE_CHECKING:
    from donewhen.adapters.carry.arrival import Arrival


def asking(yes: bool) -> Agrees:
    def agrees(request: str) -> bool:
        if not (yes or (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())):
            return False
        tell(request)
        if not (yes or click.confirm("Run them here?", err=True)):
            raise Refused("Nothing was run, and nothing has changed.")
        return True

    return agrees


def confirm_checks(app: App, goal: Goal, yes: bool) -> None:
    """An agent's --yes is not a person's."""
    app.consent.require_checks(goal, asking(yes and app.actor.role == "person"))


def fork_goal(app: App, parent: Goal, version: int | None, worktree: Path | None) -> Goal:
    if worktree is None:
        return app.goals.fork(parent.id, fork_here(app, parent), version)
    command = Fork(new_goal_id(), app.new_owner(str(worktree)), actor=app.actor)
    # Before any file is written: this may refuse, and says from which version a final goal is forked.
    (forked,) = decide(parent if version is None else app.goals.at(parent.id, version), command)
    assert isinstance(forked, Forked)
    moment = app.goals.at(parent.id, forked.parent.version)
    placed = _put_files(app, parent, moment, worktree, f"donewhen/{command.id[:8]}")
    command = replace(command, owner=replace(command.owner, directory=str(placed.directory)))
    return app.goals.fork(parent.id, command, moment.version)


@contextmanager
def files_for_a_while(app: App, goal: Goal, moment: Goal) -> Iterator[Path]:
    """The goal's folder as it was at an earlier `moment`, in a temporary place."""
    with TemporaryDirectory(prefix="donewhen-", ignore_cleanup_errors=True) as scratch:
        placed = _put_files(app, goal, moment, Path(scratch) / "files", branch=None)
        try:
            yield placed.directory
        finally:
            placed.discard()


def _put_files(app: App, goal: Goal, moment: Goal, folder: Path, branch: str | None) -> "Arrival":
    from donewhen.adapters.carry.arrival import put_files

    placed = put_files(app.carrying, moment, clone_of(app, goal), folder, branch)
    for omission in placed.omissions():
        tell(omission)
    return placed
