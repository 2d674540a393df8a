"""A Hypothesis state machine that plays people, hosts and drivers against a harness."""

from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import Phase
from hypothesis import settings as Settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import Wait, Work
from donewhen.testing import samples
from donewhen.testing.harness import Harness, StoreHarness
from donewhen.testing.scripted import FakeClock
from donewhen.testing.trial import Trial

SESSIONS = ("alice", "bob", "carol")
SETUPS: dict[str, dict[str, Any]] = {
    "plain": {},
    "one_turn": {"turns": 1},
    "three_turns": {"turns": 3, "retries": 1, "stall_after": 1},
    "few_tokens": {"turns": 4, "tokens": 35},
    "no_judge": {"judge": None, "turns": 4, "stall_after": 2},
    "no_checks": {"checks": (), "turns": None, "wait_on_limit": True},
    "auto_permissions": {"mode": "plan", "auto_permissions": True, "checkin_minutes": 0},
}
_LONGEST_WAY_TO_A_STEP = 4

# The values of each rule's arguments, simplest first. None depends on the state, so runs shrink well.
CHOICES: dict[str, Sequence[Any]] = {
    "goal": (0, 1, 2),
    "session": SESSIONS,
    "setup": tuple(SETUPS),
    "news": tuple(news for of_step in samples.NEWS.values() for news in of_step),
    "request": samples.REQUESTS,
    "by": ("owner", "next session"),
    "back": (0, 1, 2, 3, 5, 8),
    "seconds": (1, 3600),
}


def _choosing(*names: str) -> dict[str, Any]:
    return {name: st.sampled_from(CHOICES[name]) for name in names}


class GoalMachine(RuleBasedStateMachine):
    """In each rule, `goal` is a place in the list of goals: open ones first, and then newest first."""

    def __init__(self, make_harness: Callable[[FakeClock], Harness] = StoreHarness) -> None:
        super().__init__()
        self.clock = FakeClock()
        self.trial = Trial(make_harness(self.clock))
        self._steps: list[tuple[Goal, Work | Wait]] = []  # each as its driver was given it

    @initialize(**_choosing("setup"))
    def start(self, setup: str) -> None:
        self.set_goal("alice", setup)

    @rule(**_choosing("session", "setup"))
    def set_goal(self, session: str, setup: str) -> None:
        self.trial.set(samples.set_goal(id=self._new_id(), session=session, **SETUPS[setup]))

    @rule(**_choosing("goal", "news"))
    def report(self, goal: int, news: str) -> None:
        """The driver reports this. On its way to such a step it reports what is ordinary."""
        goal_id = self._pick(goal).id
        for _ in range(_LONGEST_WAY_TO_A_STEP):
            state = self.trial.goal(goal_id)
            steps = [step for step in (state.wait, state.work) if step]
            if fitting := [step for step in steps if news in samples.NEWS[step.kind]]:
                self._report(state, fitting[0], news)
                return
            if steps:
                self._report(state, steps[0], next(iter(samples.NEWS[steps[0].kind])))

    @rule(**_choosing("back"))
    def report_late_or_again(self, back: int) -> None:
        """Success, for a step that was given out earlier, whatever has become of it since."""
        self._note_steps()
        if back < len(self._steps):
            state, step = self._steps[-1 - back]
            self._report(state, step, samples.SUCCESS[step.kind])

    @rule(**_choosing("goal", "request", "by"))
    def ask(self, goal: int, request: str, by: str) -> None:
        state = self._pick(goal)
        session = SESSIONS[(SESSIONS.index(state.owner.session) + (by != "owner")) % len(SESSIONS)]
        self.trial.send(state.id, samples.requests(state.fence, session)[request])

    @rule(**_choosing("goal"))
    def resume(self, goal: int) -> None:
        """A rule of its own, because so many of the others pause the goal."""
        self.ask(goal, "resume", "owner")

    @rule(**_choosing("goal", "session", "back"))
    def fork(self, goal: int, session: str, back: int) -> None:
        state = self._pick(goal)
        command = c.Fork(self._new_id(), samples.owner(session), actor=samples.person(session))
        self.trial.fork(state.id, command, max(1, state.version - back))

    @rule(**_choosing("goal"))
    def kill_driver(self, goal: int) -> None:
        if (state := self._pick(goal)).status is Status.ACTIVE:
            self.trial.kill_driver(state.id)

    @rule(**_choosing("seconds"))
    def let_time_pass(self, seconds: int) -> None:
        self.clock.advance(seconds)

    @rule()
    def restart_and_audit(self) -> None:
        self.trial.audit()

    def teardown(self) -> None:
        self.trial.harness.close()

    def _new_id(self) -> str:
        self._note_steps()
        return f"g{len(self.trial.goals) + 1}"

    def _pick(self, place: int) -> Goal:
        self._note_steps()
        goals = sorted(self.trial.goals, key=lambda goal: not goal.status.is_open)
        return goals[min(place, len(goals) - 1)]

    def _note_steps(self) -> None:
        recent = {(state.id, step.id) for state, step in self._steps[-2 * len(SESSIONS) :]}
        for state in self.trial.goals:
            step = state.wait or state.work
            if step and state.status is Status.ACTIVE and (state.id, step.id) not in recent:
                self._steps.append((state, step))

    def _report(self, state: Goal, step: Work | Wait, news: str) -> None:
        self._note_steps()
        report = samples.report_on(state, step, news, self.clock.now())
        self.clock.advance(report.time - self.clock.now())
        self.trial.send(state.id, replace(report, time=self.clock.now()))


def check_harness(make_harness: Callable[[FakeClock], Harness], settings: Settings | None = None) -> None:
    """Run the machine against new harnesses. A fault raises `Broken`, with the fewest steps that show it."""

    class Aimed(GoalMachine):
        def __init__(self) -> None:
            super().__init__(make_harness)

    Aimed.__name__ = GoalMachine.__name__  # the name in a failing run's printed steps
    phases = set(Settings(settings).phases) - {Phase.explain}  # slow, and the steps explain themselves
    chosen = Settings(settings, deadline=None, report_multiple_bugs=False, phases=phases)
    run_state_machine_as_test(Aimed, settings=chosen)
