"""Claude Code as the agent: one headless process for many turns."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Literal

from msgspec.structs import replace

from donewhen.adapters.agents.claude.host import Host, Inbox, Over
from donewhen.adapters.agents.claude.process import GRACE_SECONDS, child_environment
from donewhen.adapters.agents.claude.sessions import has_conversation, session_args
from donewhen.adapters.agents.claude.stream import Event, Returned
from donewhen.adapters.agents.claude.tally import Tally
from donewhen.adapters.model_errors import cannot_start
from donewhen.adapters.processes import Processes
from donewhen.domain.values import Failure
from donewhen.service.ports import PULSE_SECONDS, TurnRequest, TurnResult, TurnWatch, Watch

Ending = Literal["finished", "stopped", "out_of_budget"]

_ROUNDING_USD = 1e-6


class ClaudeAgent:
    def __init__(
        self,
        processes: Processes,
        *,
        directory: Path,
        args: Sequence[str],
        session: str,
        conversation: str | None,
        env: Mapping[str, str],
    ) -> None:
        self._processes = processes
        self._directory = directory
        self._args = args
        self._session = session
        self._earlier = conversation
        self._env = env
        self._inbox = Inbox()
        self._tally = Tally()
        self._host: Host | None = None
        self._host_usd_left = math.inf  # of the cap that the host was started with
        self._unasked_turn: str | None = None

    def remembers(self) -> bool:
        if self._host and self._host.alive:
            return True
        return has_conversation(self._session, self._env) or has_conversation(self._earlier, self._env)

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        usd_left = math.inf if request.usd_left is None else request.usd_left
        turn, self._unasked_turn = self._unasked_turn, None
        try:
            host = self._host if self._host and turn else self._idle_host(request.goal_id, usd_left)
        except OSError as error:
            return TurnResult(failure=cannot_start("claude", error))
        if request.mode and request.mode != self._tally.mode:
            host.set_mode(request.mode)
        over, ending = self._follow(host, turn or host.prompt(request.prompt), usd_left, watch)
        if ending != "finished" and over.background:  # it would go on working, and spending
            self.close()
            over = replace(over, background=())
        result = self._tally.take()
        self._host_usd_left -= result.spend.usd or 0
        failure = over.failure if ending == "finished" else None
        if failure and over.out_of_budget:  # at a cap in the person's own arguments
            failure = Failure("needs_fix", failure.message)
        return replace(
            result, ending=ending, failure=failure, background=over.background, conversation=self._session
        )

    def await_background(self, watch: Watch) -> Literal["work_ended", "agent_woke"] | None:
        if self._host and not self._unasked_turn:
            self._unasked_turn = self._host.listen(watch)
        if self._unasked_turn:
            return "agent_woke"
        return None if watch.should_stop() else "work_ended"

    def hold(self) -> None:
        self._unasked_turn = None
        if self._host:
            self._host.hold()

    def close(self) -> None:
        if self._host:
            self._host.close()
        self._host = self._unasked_turn = None

    def _idle_host(self, goal_id: str, usd_left: float) -> Host:
        self.hold()
        # A process's cap cannot be changed, so a larger allowance takes a new process.
        if self._host and self._host.alive and usd_left <= self._host_usd_left + _ROUNDING_USD:
            return self._host
        self.close()
        args = [*self._args, *session_args(self._session, self._earlier, self._env)]
        if usd_left < math.inf:
            args += ["--max-budget-usd", str(max(usd_left, _ROUNDING_USD))]
        env = child_environment(self._env, DONEWHEN_GOAL=goal_id)
        self._host = Host(self._processes, args, self._directory, env, self._inbox)
        self._host_usd_left, self._tally.mode = usd_left, None
        return self._host

    def _follow(self, host: Host, turn: str, usd_left: float, watch: TurnWatch) -> tuple[Over, Ending]:
        ending: Ending = "finished"
        kill_at = math.inf
        events = _with_pulses(self._inbox)
        while True:
            event = next(events)
            if isinstance(event, Over) and event.turn == turn:
                return event, _ending(event, ending, usd_left)
            if isinstance(event, Event):
                self._tally.add(event, watch)
            # The host's own cap knows nothing of what the judge has spent since the host started.
            if isinstance(event, Returned) and usd_left < math.inf:
                host.ask_for_total()
            if ending == "finished":
                if usd_left < math.inf and (self._tally.spend.usd or 0) >= usd_left:
                    ending = "out_of_budget"
                elif event is None and watch.should_stop():
                    ending = "stopped"
                if ending != "finished":
                    host.interrupt()
                    kill_at = time.monotonic() + GRACE_SECONDS
            elif time.monotonic() >= kill_at:
                host.kill()
                kill_at = math.inf


def _with_pulses(inbox: Inbox) -> Iterator[Event | Over | None]:
    """Each event as soon as it arrives, and None once a pulse, however busy or quiet the host is."""
    while True:
        pulse = time.monotonic() + PULSE_SECONDS
        with suppress(Empty):
            while (wait := pulse - time.monotonic()) > 0:
                yield inbox.get(timeout=wait)
        yield None


def _ending(over: Over, ours: Ending, usd_left: float) -> Ending:
    if ours == "stopped":
        return ours
    if over.failure is None:  # it had finished before the budget could cut it short
        return "finished"
    return "out_of_budget" if over.out_of_budget and usd_left < math.inf else ours
