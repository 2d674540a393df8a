"""Building a driver's `Rig`: its agent, judge and workspace. Only a command that runs things imports this."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from donewhen.adapters.crews import make_agent, make_judge
from donewhen.adapters.notifying import Notifying
from donewhen.adapters.processes import Processes
from donewhen.adapters.wiring import App
from donewhen.adapters.workspace.local import LocalWorkspace
from donewhen.domain.goal import Goal
from donewhen.domain.values import Crew, Owner
from donewhen.service.carrying import Courier
from donewhen.service.driver import Rig
from donewhen.service.ports import Agent, Observer, Workspace

if TYPE_CHECKING:
    from donewhen.adapters.carry.arrival import Arrival


@contextmanager
def rig_for(
    app: App,
    goal_id: str,
    owner: Owner,
    crew: Crew,
    observer: Observer,
    interrupted: Callable[[], bool],
    *,
    agent: Agent | None = None,
    conversation: str | None = None,
    arrival: "Arrival | None" = None,
) -> Iterator[Rig]:
    """A host or a harness brings its own `agent`. Otherwise one is started, to continue `conversation`."""
    # With the goal's id, donewhen knows a call from the agent's own shell, or from code that it wrote.
    env = app.environment_for_children(DONEWHEN_GOAL=goal_id)
    if notify := app.settings(only={"notify"}).notify:
        observer = Notifying(observer, notify, app.env)
    with Processes(goal_id) as processes:
        app.driven[goal_id] = processes
        yield Rig(
            agent=agent or make_agent(crew, owner, conversation, processes, env),
            judge=make_judge(crew, processes, env),
            workspace=_workspace(app, Path(owner.directory), processes, env),
            children=processes,
            masker=app.masker,
            observer=observer,
            interrupted=interrupted,
            outbox=app.outbox,
            courier=_courier(app, owner, crew),
            receiver=partial(_receive, app, arrival, observer),
            consent=app.consent,
        )


@contextmanager
def workspace_for_checks(app: App, goal_id: str, folder: Path) -> Iterator[Workspace]:
    """For running a goal's checks with no driver. A driver that starts meanwhile leaves them alone."""
    with Processes(f"checks_of_{goal_id}") as processes:
        yield _workspace(app, folder, processes, app.environment_for_children(DONEWHEN_GOAL=goal_id))


def _workspace(app: App, folder: Path, processes: Processes, env: Mapping[str, str]) -> Workspace:
    home = app.home
    return LocalWorkspace(folder, private=home.snapshots, exclude=home.data, processes=processes, env=env)


def _courier(app: App, owner: Owner, crew: Crew) -> Courier | None:
    if app.shared is None:
        return None
    from donewhen.adapters.carry.hosts import transcripts_for
    from donewhen.adapters.carry.sender import Sender

    limit = int(app.settings(only={"carry_limit_mb"}).carry_limit_mb * 1_000_000)
    host = transcripts_for(crew.agent, app.env)
    return Sender(app.carrying, Path(owner.directory), host, limit, app.masker.mask)


def _receive(app: App, planned: "Arrival | None", observer: Observer, goal: Goal) -> str:
    from donewhen.adapters.carry.arrival import receive

    return receive(app.carrying, goal, planned, lambda text: observer.notice(app.masker.mask(text)))
