"""Starting a run: setting a new goal, or resuming one, and driving it while holding its lease."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import Baseline, CheckResult
from donewhen.service import carrying
from donewhen.service.consent import runnables_of
from donewhen.service.driver import Driver, Rig
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.masking import Masker
from donewhen.service.evidence.reporting import result_of, tampered_paths
from donewhen.service.goals import Goals, id_in_use
from donewhen.service.storage.store import Lease

LISTED_PATHS_BYTES = 1000


class Interrupted(Exception):
    """The person stopped a run before it had changed anything."""


class _UntilInterrupted(NamedTuple):
    rig: Rig

    def should_stop(self) -> bool:
        return self.rig.interrupted()


def refuse_secrets(masker: Masker, texts: Iterable[str]) -> None:
    """These are stored and shown as they are, so masking them would change what they mean."""
    for text in texts:
        if secret := masker.find(text):
            raise Refused(
                f"The goal contains a secret ({secret}), which would be stored in its log. "
                "Put it in an environment variable, and write the variable's name in single quotes."
            )


def start(goals: Goals, command: c.Set, rig: Rig) -> Goal:
    with begun(goals, command, rig) as driver:
        return driver.run()


@contextmanager
def begun(goals: Goals, command: c.Set, rig: Rig) -> Iterator[Driver]:
    """The goal is set, and its lease held, for a caller that has something to finish before it drives."""
    terms, crew = command.terms, command.crew
    decide(None, command)  # a refusal should not have to wait for the checks
    refuse_secrets(rig.masker, [terms.condition, *terms.checks, *terms.protect, crew.agent, *crew.agent_args])
    command = replace(command, baseline=_take_baseline(goals, command, rig))
    lease = goals.lease(command.id)
    if lease is None:
        raise id_in_use(command.id)
    with _driving(goals, lease, rig):
        if rig.consent:  # it was typed here
            rig.consent.give(command.id, runnables_of(terms, crew, command.policy))
        yield Driver(goals, goals.set(command), lease, rig)


def _take_baseline(goals: Goals, command: c.Set, rig: Rig) -> Baseline:
    terms, workspace = command.terms, rig.workspace
    checks = tuple(_try_check(check, command.policy.check_timeout, rig) for check in terms.checks)
    if checks and all(check.exit_code == 0 for check in checks):
        rig.observer.notice("Every check passes already, so the checks cannot show that anything was done.")
    protected = None
    if terms.protect:
        for glob in workspace.unmatched(terms.protect):
            rig.observer.notice(f"--protect {glob} matches no file yet.")
        book = EvidenceBook(goals.log, command.id, rig.masker)
        protected = book.store_manifest(workspace.protected(terms.protect))
    baseline = Baseline(workspace.baseline(), protected, checks, workspace.checkout())
    if rig.courier:
        return carrying.with_first_parcel(command.id, baseline, rig.courier, rig.observer)
    return baseline


def _try_check(command: str, timeout: float, rig: Rig) -> CheckResult:
    rig.observer.doing(f"first run of {command}")
    run = rig.workspace.run_check(command, timeout, _UntilInterrupted(rig))
    if run is None:
        raise Interrupted
    if program := rig.workspace.missing_program(command, run):
        raise Refused(
            f"The check `{command}` needs {program}, which is not installed or not on PATH. "
            "Install it, or activate its environment, and try again."
        )
    if run.exit_code is None:
        rig.observer.notice(f"The check `{command}` timed out. If it needs longer, raise --check-timeout.")
    return result_of(command, run)


def resume(goals: Goals, goal_id: str, command: c.Resume | c.Prompt, rig: Rig) -> Goal:
    """A person's prompt resumes a goal too, where its cause allows."""
    if isinstance(command, c.Resume) and command.crew:
        refuse_secrets(rig.masker, [command.crew.agent, *command.crew.agent_args])

    @cache
    def say_why() -> None:
        rig.observer.notice("Waiting for the previous driver to finish its turn.")

    def on_wait() -> None:
        if rig.interrupted():
            raise Interrupted
        say_why()

    before = goals.look(goal_id)
    goal, lease = goals.resume(goal_id, command, on_wait, partial(_prepare, goals, command, rig))
    with _driving(goals, lease, rig):
        return Driver(goals, goal, lease, rig, shown=before).run()


def _prepare(goals: Goals, command: c.Resume | c.Prompt, rig: Rig, goal: Goal) -> str:
    """Every surface resumes through here, so none can run what has not been confirmed."""
    if rig.consent:
        rig.consent.require(goal, command)
    rig.children.sweep()
    if rig.courier:
        carrying.check_key(goal, rig.courier, rig.observer)
    if not (rig.receiver and goal.awaits_files):
        return ""
    arrival = rig.receiver(goal)
    book = EvidenceBook(goals.log, goal.id, rig.masker)
    if paths := ", ".join(tampered_paths(goal, rig.workspace, book)):
        rig.observer.notice(
            "Protected paths differ here, which rules out success. If git ignores them, copy them over: "
            + book.clean(paths, LISTED_PATHS_BYTES)
        )
    return rig.masker.mask(arrival)


@contextmanager
def _driving(goals: Goals, lease: Lease, rig: Rig) -> Iterator[None]:
    """The lease is released last, so that the next driver never meets this one's agent."""
    with ExitStack() as stack:
        stack.callback(goals.release, lease)
        stack.callback(rig.children.close)
        stack.callback(rig.agent.close)
        yield
