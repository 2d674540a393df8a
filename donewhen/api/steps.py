"""A goal that the caller's own loop drives, a turn at a time, with the driver of `donewhen run`."""

import asyncio
import inspect
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from typing import Any, Self

from donewhen.adapters.wiring import App
from donewhen.api.relay import STOPPED, PendingTurn, Relay, promise
from donewhen.api.values import Agent, Answer, Reply, Result, Turn
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.events import Event
from donewhen.domain.goal import Goal, Status
from donewhen.projections.history import describe, entry_of
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.launch import Interrupted
from donewhen.service.ports import Observer, Unwatched

OnEvent = Callable[[dict[str, Any]], object]
Drive = Callable[[App, Relay, Observer], Goal]

logger = logging.getLogger("donewhen")


class Steps:
    """Enter it with `with` or `async with`, loop over its turns, and `report` each one.

    Checks, judging, retries and waits happen between the turns. Leaving early pauses the goal.
    """

    def __init__(self, drive: Drive, on_event: OnEvent | None) -> None:
        self._drive, self._app, self._relay = drive, App(os.environ), Relay(lambda: self._goal.limits)
        self._follower, self._ended = _Follower(on_event), promise()
        self._offer = self._relay.offer
        self._thread = threading.Thread(target=self._run, name="donewhen", daemon=True)
        self._pending: PendingTurn | None = None
        self._reply: Reply | None = None

    @property
    def result(self) -> Result:
        """The goal as it was last seen. Once the loop has ended, that is its outcome."""
        return Result.of(self._goal, self._app.clock.now())

    def report(self, answer: Answer) -> None:
        """Say what the turn came to. It never blocks: it is recorded as the loop goes on, or is left."""
        if self._pending is None or self._reply is not None:
            raise Refused("No turn is waiting for a report. Report each turn once.")
        if not isinstance(answer, Reply | str | None):
            raise TypeError(f"An agent returns a str, a Reply or None, not {type(answer).__name__}.")
        self._reply = answer if isinstance(answer, Reply) else Reply(answer or "")

    def hear(self, words: str) -> None:
        """Record, during a turn, what the person has said. It is yours to pass on to the agent."""
        if self._pending is None:
            raise Refused("No turn is running. Call steps.hear(words) inside the loop.")
        goal, app = self._goal, self._app
        evidence = EvidenceBook(app.goals.log, goal.id, app.masker).store_prompt(words)
        app.goals.send(goal.id, c.Prompt(evidence, actor=app.person(goal.owner.session)))

    def drive(self, agent: Agent) -> Result:
        """Give every turn to `agent`, on this thread."""
        with self:
            for turn in self:
                if inspect.iscoroutine(answer := agent(turn)):
                    answer.close()
                if inspect.isawaitable(answer):
                    raise TypeError("This agent is async. Use run_async, or drive_async.")
                self.report(answer)
        return self.result

    async def drive_async(self, agent: Agent) -> Result:
        """As `drive`. An async agent is cancelled when it should stop. Any other runs in a thread."""
        async with self:
            async for _ in self:
                assert self._pending is not None
                self.report(await _answer_to(self._pending, agent))
        return self.result

    def __enter__(self) -> Self:
        self._start()
        try:
            wait([self._follower.begun, self._ended], return_when="FIRST_COMPLETED")
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        self._raise_refusal()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._leave()
        self._thread.join()
        self._conclude(error)

    def __iter__(self) -> Iterator[Turn]:
        while turn := self._accept(self._hand_back().result()):
            yield turn

    async def __aenter__(self) -> Self:
        self._start()
        try:
            await _first_of(self._follower.begun, self._ended)
        except BaseException as error:
            await self.__aexit__(None, error, None)
            raise
        self._raise_refusal()
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._leave()
        await _first_of(self._ended)
        self._conclude(error)

    async def __aiter__(self) -> AsyncIterator[Turn]:
        while turn := self._accept(await asyncio.wrap_future(self._hand_back())):
            yield turn

    @property
    def _goal(self) -> Goal:
        if self._follower.goal is None:
            raise Refused("Enter the steps first: with donewhen.start(...) as steps")
        return self._follower.goal

    def _start(self) -> None:
        if self._thread.ident is not None:
            raise Refused("These steps have been used. To carry on with their goal, call donewhen.resume.")
        self._thread.start()

    def _run(self) -> None:
        failure = None
        try:
            with closing(self._app), suppress(Interrupted):
                self._follower.goal = self._drive(self._app, self._relay, self._follower)
        except BaseException as error:  # the caller's thread raises it
            failure = error
        self._ended.set_result(failure)
        self._relay.offer.set_result(None)

    def _raise_refusal(self) -> None:
        if not self._follower.begun.done():
            self._conclude(None)

    def _hand_back(self) -> Future[PendingTurn | None]:
        _ = self._goal
        if self._pending:
            if self._reply is None:
                raise Refused("The last turn was not reported. Call steps.report(reply) after each one.")
            self._pending.reply.set_result(self._reply)
            self._pending = self._reply = None
        return self._offer

    def _accept(self, pending: PendingTurn | None) -> Turn | None:
        if pending is None:
            self._conclude(None)
            return None
        self._pending, self._offer = pending, pending.following
        return pending.turn

    def _leave(self) -> None:
        self._relay.leaving.set()  # first, so that the last report starts no further step
        if self._pending:
            self._reply = self._reply or STOPPED
            self._hand_back()
        self._relay.left.set_result(None)

    def _conclude(self, error: BaseException | None) -> None:
        if error is None and (failure := self._ended.result()):
            raise failure
        if error and (goal := self._follower.goal) and goal.status is Status.PAUSED:
            error.add_note(f"Goal {goal.short_id} is Paused. To carry on: donewhen.resume({goal.id!r})")


async def _first_of(*futures: Future[Any] | asyncio.Future[Any]) -> None:
    await asyncio.wait(map(asyncio.wrap_future, futures), return_when=asyncio.FIRST_COMPLETED)


async def _answer_to(pending: PendingTurn, agent: Agent) -> Answer:
    """However it ends, the agent has gone before its turn is recorded and the lease is freed."""
    called = asyncio.ensure_future(asyncio.to_thread(agent, pending.turn))
    try:
        answer = await asyncio.shield(called)
    except asyncio.CancelledError:
        pending.end()
        await _first_of(called)
        raise
    if not inspect.isawaitable(answer):
        return answer
    work = asyncio.ensure_future(answer)
    try:
        await _first_of(work, pending.stop)
    finally:
        work.cancel()
        await _first_of(work)
    return STOPPED if work.cancelled() else work.result()


class _Follower(Unwatched):
    def __init__(self, on_event: OnEvent | None) -> None:
        self._on_event = on_event
        self.goal: Goal | None = None
        self.begun: Future[None] = promise()

    def event(self, event: Event, goal: Goal) -> None:
        self.goal = goal
        if not self.begun.done():
            self.begun.set_result(None)
        for line in describe(event, goal):
            logger.info("%s", line.text)
        if self._on_event:
            self._on_event(entry_of(event, goal.id, goal.version))

    def notice(self, text: str) -> None:
        logger.warning("%s", text)
