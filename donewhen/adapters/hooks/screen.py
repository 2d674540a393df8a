"""What the person sees of their goal in the conversation."""

from collections.abc import Iterable

from donewhen.adapters.hooks.host import Signal
from donewhen.adapters.hooks.seat import Seat
from donewhen.domain import events as e
from donewhen.domain.goal import Goal
from donewhen.domain.values import Item, Spend
from donewhen.projections.advice import IN_ITS_SESSION, headline, what_next
from donewhen.projections.history import describe
from donewhen.projections.status import outcome_rows, setup_rows
from donewhen.projections.words import limits_text

_OBVIOUS_HERE = ("agent", "folder")
_TOLD = (e.Resumed, e.TurnStarted, e.GuardsRan, e.Judged, e.StepFailed, e.WaitStarted)


def summary(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    """Later lines of a value are indented, so that none can pass for a line of ours."""
    shown = ((name, value) for name, value in rows if name not in _OBVIOUS_HERE)
    lines = (f"  {name:<10} {value.removeprefix(IN_ITS_SESSION)}" for name, value in shown)
    return "\n".join([heading, *(line.replace("\n", "\n" + " " * 13) for line in lines)])


class Screen:
    """The `Observer` of a window's drives."""

    def __init__(self, seat: Seat) -> None:
        self._seat, self._window = seat, seat.window
        self._outcome_told: object = None
        self.announces_checks = False
        self.has_begun = False  # the drive holds the goal's lease, and has shown its first event

    def outcome(self, goal: Goal) -> str:
        self._outcome_told = _outcome(goal)
        return summary(headline(goal), outcome_rows(goal, self._seat.app.clock.now()))

    def reminder(self, goal: Goal) -> str:
        return summary(headline(goal), [("condition", goal.terms.condition), ("next", what_next(goal))])

    def finish(self, goal: Goal) -> None:
        if goal.owner.session != self._seat.session:
            self._window.show(f"Another session has taken goal {goal.short_id}, so it has stopped here.")
        elif self._outcome_told != _outcome(goal) and goal.cause not in ("replaced", "new_session"):
            self._window.show(self.outcome(goal))

    def event(self, event: e.Event, goal: Goal) -> None:
        self.has_begun = True
        match event:
            case e.GoalSet():
                rows = [*setup_rows(goal), ("limits", limits_text(goal.limits))]
                self._window.show(summary(f"Goal {goal.short_id} is set.", rows))
            case e.ModeSwitched():
                self._switch_mode(event, goal)
            case e.TurnStarted(why="start"):
                pass
            case e.WaitStarted(reason="permission") if not self._window.can_wake:
                pass  # it could be shown only once the person has answered
            case _ if isinstance(event, _TOLD):
                for tone, text in describe(event, goal):
                    if tone != "quiet":
                        self._window.show(text.replace("\n", "\n  "))

    def _switch_mode(self, event: e.ModeSwitched, goal: Goal) -> None:
        window = self._window
        if event.why == "seen":
            if event.mode == "plan" and not goal.policy.auto_permissions:
                self.notice("Plan mode is on, so no file can change until you approve a plan.")
        elif event.mode == window.mode:
            return
        elif event.why == "raised":
            self.notice("Auto mode starts when a command or an edit next needs permission.")
        elif event.mode == "plan" and window.can_wake:
            window.flush()  # the host runs no command of ours while it waits for the answer to another
            window.signal(Signal("plan"))
        else:
            self.notice(
                f"The permission mode was {event.mode}, and the host gives no way to restore it. "
                f"{self._seat.host.mode_advice}."
            )

    def notice(self, text: str) -> None:
        self._window.show(f"Note: {text}")

    def doing(self, what: str) -> None:
        if self.announces_checks:
            self._window.show(what[:1].upper() + what[1:])

    def saw(self, item: Item) -> None:
        """The host shows the agent's work itself."""

    def refused(self, call: str) -> None:
        """The host shows that too."""

    def spent(self, so_far: Spend) -> None:
        """The indicator has no room for it."""


def _outcome(goal: Goal) -> object:
    return goal.id, goal.fence, goal.status, goal.cause
