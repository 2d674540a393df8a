"""The real `donewhen run` and `resume`, with SIGKILL at random moments, until the goal is Achieved.

The seed fixes the choices and the delays, but not what a real process is doing when a delay ends.
"""

import signal
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.adapters.wiring import SystemClock
from donewhen.domain import events as e
from donewhen.projections.audit.guarantees import check_history
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from tests.support.cli import PATIENCE_SECONDS, User, agree, verdict
from tests.support.stub_model import StubModel
from tests.support.waiting import wait_until

# Both leave an orphan behind, which only the watchdog can find.
AGENT = """
echo $DONEWHEN_TURN >> ../started; (sleep 600 >/dev/null 2>&1 &); sleep 0.04
echo $DONEWHEN_TURN > turn; echo $DONEWHEN_TURN >> ../finished; echo "Reached turn $DONEWHEN_TURN."
"""
CHECK = '(sleep 600 >/dev/null 2>&1 &); sleep 0.02; test "$(cat turn)" -ge {}'
STARTUP_SECONDS = 0.5
DRIVING_SECONDS = 0.3


def kill_until_achieved(scratch: Path, random, *, turns: int, kills: int, judge: str) -> Counter:
    """At most `kills` kills. Returns what the driver was doing at each."""

    def rule(request):
        return agree(request) if f"Reached turn {turns}." in request.text else verdict("not_yet_met")

    with StubModel(judge=rule) as model:
        user = User(scratch, model)
        user.write({"turn": "0"})
        if random.random() < 0.5:
            user.commit({})
        check = CHECK.format(turns if judge == "none" else 0)  # a failing check would spare the judge
        run = ("run", f"turn {turns} is reached", "--agent", AGENT, "--check", check, "--judge", judge)
        try:
            return _Ordeal(user, random).play(run, turns, kills)
        finally:
            user.close()


class _Ordeal:
    def __init__(self, user, random):
        self._user, self._random = user, random
        self._began = time.time() - 2  # a process's age is known only roughly
        self._history, self._killed_fences, self._seconds_alive = [], set(), 0.0

    def play(self, run, turns, kills):
        hit, goal = Counter(), None
        while goal is None or goal.status.is_open:
            started = time.time()
            running = self._user.start(*(("resume", goal.id) if goal else run))
            if hit.total() < kills:
                self._kill(running, goal.fence if goal else 0)
            ran = running.finish()
            self._seconds_alive += time.time() - started
            assert ran.code in (0, -signal.SIGKILL), ran
            wait_until(lambda: not self._left_running())
            goal, doing = self._inspect()
            if ran.code:
                hit[doing] += 1
        assert (goal.status, goal.turns_used) == ("achieved", turns)
        crashes = [event.cause for event in self._history if isinstance(event, e.Paused)]
        assert crashes == ["crash"] * len(self._killed_fences)
        return hit

    def _kill(self, running, old_fence):
        def is_driving():
            with self._goals() as goals:
                goal = goals and _only_goal(goals)
            return (goal and goal.fence > old_fence) or running.process.poll() is not None

        if self._random.random() < 0.15:
            time.sleep(self._random.uniform(0, STARTUP_SECONDS))
        else:
            wait_until(is_driving, PATIENCE_SECONDS)
            time.sleep(self._random.uniform(0, DRIVING_SECONDS))
        if running.process.poll() is None:
            running.kill()

    def _left_running(self):
        """All that this user started has their home, even a child that has not got as far as exec."""
        left, home = [], str(self._user.home)
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.create_time() > self._began and process.environ().get("DONEWHEN_HOME") == home:
                    left.append(process)
        return left

    @contextmanager
    def _goals(self):
        """None while there is no store: making it is the driver's job, which a kill may interrupt."""
        if not (self._user.home / "goals.db").exists():
            yield None
            return
        with closing(open_sqlite(self._user.home)) as store:
            yield Goals(Log(store), SystemClock())

    def _inspect(self):
        with self._goals() as goals:
            goal = goals and _only_goal(goals)
            if not goal:
                assert not self._noted("started")
                return None, "starting"
            doing = "starting" if goal.status.is_open else "ending"
            if goal.status == "active":
                doing = "starting" if goal.fence in self._killed_fences else goal.activity
                self._killed_fences.add(goal.fence)
                if self._random.random() < 0.7:  # otherwise the resume is the first to look
                    goal = goals.look(goal.id)
                    assert (goal.status, goal.cause) == ("paused", "crash"), goal
                    assert goals.look(goal.id) == goal
            self._check(goal, [record.event for record in goals.log.records(goal.id)])
        return goal, doing

    def _check(self, goal, history):
        assert history[: len(self._history)] == self._history, "the history was rewritten"
        self._history = history
        check_history(history)
        started, finished = self._noted("started"), self._noted("finished")
        assert Counter(started) <= Counter(
            event.turn for event in history if isinstance(event, e.TurnStarted)
        )
        assert max(started, default=0) <= goal.turns_used + 1, "a turn was lost"
        assert set(finished) >= set(range(1, goal.turns_used + 1)), "an unfinished turn was counted"
        assert goal.seconds <= self._seconds_alive, "time was charged while no driver lived"

    def _noted(self, name):
        path = self._user.scratch / name
        return list(map(int, path.read_text().split())) if path.exists() else []


def _only_goal(goals):
    return next((goals.get(first.originator_id) for first in goals.log.notifications(0, 1)), None)
