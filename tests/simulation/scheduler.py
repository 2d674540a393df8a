"""Simulated processes. Each is a thread, but only one runs at a time, and the fake time decides which."""

from heapq import heappop, heappush
from itertools import count
from threading import Semaphore, Thread


class Scheduler:
    def __init__(self):
        self.now = 1_800_000_000.0
        self.errors = []
        self._sleepers, self._order, self._threads = [], count(), []

    def spawn(self, work, after=0.0):
        def run():
            baton.acquire()
            try:
                work()
            except BaseException as error:
                self.errors.append(error)
            self._wake_next()

        baton = self._book(self.now + after)
        self._threads.append(Thread(target=run, daemon=True))
        self._threads[-1].start()

    def sleep(self, seconds):
        until = self.now + seconds
        if until < self._sleepers[0][0]:  # nobody else is due, so no switch is needed
            self.now = until
        else:
            baton = self._book(until)
            self._wake_next()
            baton.acquire()

    def run(self, work):
        """Returns once `work`, and everything that it spawned, has ended."""
        self.spawn(work)
        idle = self._book(float("inf"))
        self._wake_next()
        idle.acquire()
        while self._threads:
            self._threads.pop().join()
        if self.errors:
            raise self.errors[0]

    def _book(self, when):
        baton = Semaphore(0)
        heappush(self._sleepers, (when, next(self._order), baton))
        return baton

    def _wake_next(self):
        when, _, baton = heappop(self._sleepers)
        if self._sleepers:  # the last one is `run` itself, which waits for all the others
            self.now = when
        baton.release()
