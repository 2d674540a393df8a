"""Where a goal goes when it is taken or resumed. One that stays where it is imports no more than this."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from donewhen.adapters.wiring import App
from donewhen.domain import commands as c
from donewhen.domain.access import require_access
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import Place
from donewhen.service.goals import new_goal_id

if TYPE_CHECKING:
    from donewhen.adapters.carry.arrival import Arrival


class Move(NamedTuple):
    """The options of `resume` that say where a goal goes, and on whose word."""

    take: bool = False
    yes: bool = False
    worktree: Path | None = None
    keep_files: bool = False


def plan_move(app: App, goal: Goal, move: Move, actor: c.Actor, here: str) -> "tuple[str, Arrival | None]":
    """The folder that the goal will work in and, unless its files are there already, how they get there."""
    require_access(goal, c.Take(goal.owner, actor=actor) if move.take else c.Resume(actor=actor))
    if move.worktree and move.keep_files:
        raise Refused("--worktree fills a new folder, and --keep-files keeps this one. Give one of them.")
    if goal.status.is_open and goal.terms.protect and goal.baseline.protected is None:
        raise Refused(
            f"Goal {goal.short_id} was set over HTTP, and only its harness knows how its protected paths "
            "were. Nothing would protect them here. Resume it from that harness, or set it anew here."
        )
    is_at_home = goal.home.machine == app.machine
    stays = is_at_home and not move.worktree and (Path(goal.home.directory).is_dir() or not move.keep_files)
    if stays or not goal.status.is_open:
        return goal.home.directory, None
    from donewhen.adapters.carry.arrival import Arrival

    start = _first_folder_of(app, [goal.home] if move.take else [goal.owner.place, goal.home], here)
    arrival = Arrival(app.carrying, goal, start, move.worktree, move.keep_files)
    return str(arrival.directory), arrival


def directory_for(app: App, goal: Goal, here: str) -> str:
    """The goal's own folder or, for a goal from another machine, its like in the clone around `here`."""
    if goal.home.machine == app.machine:
        return goal.home.directory
    from donewhen.adapters.carry.locating import locate

    return str(locate(app.carrying, goal, Path(here)))


def fork_here(app: App, parent: Goal, host: str | None = None) -> c.Fork:
    """A fork on the files as they are now or, for another machine's goal, on those that it carried."""
    owner = replace(app.new_owner(directory_for(app, parent, app.directory)), host=host)
    return c.Fork(new_goal_id(), owner, awaits_files=parent.home.machine != app.machine, actor=app.actor)


def clone_of(app: App, goal: Goal) -> Path:
    """Where the goal is on this machine, if it is here, or else where the person is."""
    return _first_folder_of(app, [goal.owner.place, goal.home], app.directory)


def _first_folder_of(app: App, places: list[Place], otherwise: str) -> Path:
    known = (Path(place.directory) for place in places if place.machine == app.machine)
    return next(filter(Path.is_dir, known), Path(otherwise))
