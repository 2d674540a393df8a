"""On a terminal: the same lines, above a status line that keeps moving."""

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.spinner import Spinner
from rich.text import Text

from donewhen.adapters.cli.progress import Lines
from donewhen.adapters.cli.signals import StopRequest
from donewhen.domain.events import Event, Spent
from donewhen.domain.goal import Goal
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import NO_SPEND, Spend
from donewhen.projections.advice import WAITS
from donewhen.projections.status import usage
from donewhen.projections.words import duration, printable
from donewhen.service.ports import Clock


class LiveLines(Lines):
    def __init__(self, clock: Clock, stop: StopRequest) -> None:
        super().__init__(clock, stop)
        self._doing, self._turn_spend = "", NO_SPEND
        self._spinner = Spinner("dots", style="cyan")
        self._live = Live(
            console=Console(),
            get_renderable=self._footer,
            refresh_per_second=8,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()
        self._live.console.show_cursor()  # after a SIGKILL, nothing would give it back

    def event(self, event: Event, goal: Goal) -> None:
        if not isinstance(event, Spent) and not (goal.work and self._goal and goal.work == self._goal.work):
            self._doing, self._turn_spend = "", NO_SPEND
        super().event(event, goal)

    def _passing(self, what: str) -> None:
        self._doing = printable(" ".join(what.split()))

    def spent(self, so_far: Spend) -> None:
        self._turn_spend = so_far

    def close(self) -> None:
        with self._stopping_if_nobody_reads():
            self._live.stop()

    def _write(self, text: str) -> None:
        with self._stopping_if_nobody_reads():
            self._live.console.print(Text.from_ansi(text), soft_wrap=True)

    def _footer(self) -> RenderableType:
        now = self._clock.now()
        state = Text.assemble(self._spinner.render(now), " ", (self._activity(now), "bold"))  # type: ignore[arg-type]
        state.append(f"  {self._doing}", "dim")
        state.no_wrap, state.overflow = True, "ellipsis"
        # The cursor rests on an empty line, so the echo of Ctrl+C cannot wrap and strand the lines above.
        return Group(state, Padding(Text(self._figures(now), "dim"), (0, 0, 0, 2), expand=False), Text())

    def _figures(self, now: float) -> str:
        if (goal := self._goal) is None:
            return "Ctrl+C stops"
        running = goal.work if isinstance(goal.work, RunTurn) else None
        figures = usage(goal, now, self._turn_spend.beyond(running.charged) if running else NO_SPEND)
        del figures["turns"]  # the line above has them
        return " · ".join([figures.pop("time"), *figures.values(), "Ctrl+C pauses"])

    def _activity(self, now: float) -> str:
        goal = self._goal
        if self._stop.is_set():
            return "Stopping"
        if goal is None:
            return "Starting"
        if goal.activity == "waiting" and goal.wait:
            left = duration(max(round(goal.wait.deadline - now), 1))
            return f"Waiting {WAITS[goal.wait.reason]}, {left} left"
        turn = goal.work.number if isinstance(goal.work, RunTurn) else goal.turns_used
        of = f" of {goal.limits.turns}" if goal.limits.turns else ""
        return f"Turn {turn}{of}: {goal.activity or 'finishing'}"
