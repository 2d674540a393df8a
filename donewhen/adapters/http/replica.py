"""One process of the service. All that it holds is a cache, or a connection."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache, partial
from typing import TypeVar

from eventsourcing.application import LRUCache

from donewhen.adapters.crews import make_judge
from donewhen.adapters.http.monitoring import Metrics, log
from donewhen.adapters.http.problems import NotFound
from donewhen.adapters.processes import Processes
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Damaged, DonewhenError, Refused, Rewound
from donewhen.domain.goal import Status
from donewhen.domain.values import HARNESS, Crew
from donewhen.projections.evidence.ledger import Ledger
from donewhen.projections.views.listing import Listing
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.goals import new_goal_id
from donewhen.service.ports import Judge
from donewhen.service.storage.loans import Loan
from donewhen.service.storage.log import CACHED_GOALS, no_such_goal

T = TypeVar("T")

MOST_JUDGINGS = 256
JUDGES_KEPT = 16
OTHER_THREADS = 64  # judges can never take these, however slow they are
GRACE_SECONDS = 20.0
LONGEST_SWEEP_GAP_SECONDS = 5.0


class Replica:
    def __init__(self, app: App) -> None:
        self.app, self.goals, self.finder, self.masker = app, app.goals, app.finder, app.masker
        self.lease_seconds = app.settings().lease_seconds
        self.metrics = Metrics()
        self._judgings = threading.BoundedSemaphore(MOST_JUDGINGS)
        self.stopping, self._gives_up_at = threading.Event(), math.inf
        self.fault: Rewound | None = None
        self._processes = Processes(new_goal_id())
        self._judges = lru_cache(JUDGES_KEPT)(partial(make_judge, processes=self._processes, env=app.env))
        self._ledgers: LRUCache[str, Ledger] = LRUCache(CACHED_GOALS)
        # The embedded store has no network to wait for, so threads that share it only fight over the GIL.
        self.turnstile: AbstractContextManager[object] = nullcontext() if app.shared else threading.Lock()
        self._threads = ThreadPoolExecutor(MOST_JUDGINGS + OTHER_THREADS)

    def stop(self) -> None:
        """A judge call that is under way has been paid for, so it gets some time to finish."""
        self._gives_up_at = min(self._gives_up_at, time.monotonic() + GRACE_SECONDS)
        self.stopping.set()

    def close(self) -> None:
        self._gives_up_at = 0.0
        self.stopping.set()
        self._threads.shutdown()
        self._processes.close()

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        """All that touches the store blocks, so it runs beside the event loop."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
        except Rewound as error:  # no cache can be trusted now, and a restart empties them all
            self.fault = error
            self.stop()
            raise

    async def sweep(self) -> None:
        """Downgrade the goals whose lease has run out, whether or not anybody asks about them."""
        while not self.stopping.is_set():
            try:
                await self.run(self._sweep)
            except DonewhenError as error:
                log("sweep_failed", error=str(error))
            await asyncio.sleep(min(self.lease_seconds / 2, LONGEST_SWEEP_GAP_SECONDS))

    def _sweep(self) -> None:
        active = self.finder.ask(Listing, lambda listing: listing.find(states=[Status.ACTIVE]))
        self.metrics.active_goals.set(len(active))
        for goal_id in active:
            known = self.goals.log.remembered(goal_id)
            is_busy = known and self.now() < known.goal.updated_at + self.lease_seconds
            if not (is_busy or self.goals.has_driver(goal_id)):
                with suppress(Damaged):
                    self.goals.look(goal_id)

    def now(self) -> float:
        return self.goals.clock.now()

    def resolve(self, name: str) -> str:
        """An id, from any unique prefix of it."""
        if self.goals.log.remembered(name) or (name.isalnum() and self.goals.log.exists(name)):
            return name
        try:
            if not self.goals.log.exists(goal_id := self.finder.id_of(name)):
                raise no_such_goal(goal_id)
        except Refused as refusal:
            raise NotFound(str(refusal)) from None
        return goal_id

    @contextmanager
    def judging(self) -> Iterator[bool]:
        """Whether a judge may be asked now. It never waits."""
        if self.stopping.is_set() or not self._judgings.acquire(blocking=False):
            yield False
            return
        try:
            yield True
        finally:
            self._judgings.release()

    def should_stop(self) -> bool:
        return time.monotonic() >= self._gives_up_at

    def judge_for(self, crew: Crew) -> Judge:
        """Without the agent and its arguments, which may have come from anywhere and can name programs."""
        judge = self._judges(Crew(HARNESS, (), crew.judge, crew.judge_model))
        assert judge is not None
        return judge

    def loan(self, goal_id: str, fence: int) -> Loan:
        return Loan.of_goal(self.goals.log.store, goal_id, fence, self.lease_seconds)

    @contextmanager
    def book(self, goal_id: str) -> Iterator[EvidenceBook]:
        """A ledger leaves the cache while it is in use, so that no two threads share one."""
        ledger = Ledger()
        with suppress(KeyError):
            ledger = self._ledgers.get(goal_id, evict=True)
        yield EvidenceBook(self.goals.log, goal_id, self.masker, ledger)
        self._ledgers.put(goal_id, ledger)
