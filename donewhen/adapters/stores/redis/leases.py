"""Leases that every machine can see.

The server's clock says when one ends. Its holder gives it up earlier, by a clock of its own, and also
locks a file that is named after its token: on its own machine, its death is known at once.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewhen.adapters.stores.file_leases import FileLease, FileLeases
from donewhen.adapters.stores.redis.link import Link, Script
from donewhen.domain.errors import StoreError

# Of a lease's length. The rest is for stopping the agent, and for clocks that run at different rates.
TRUSTED_SHARE = 0.9
RENEWALS_PER_LEASE = 10
_LEASE = Script("lease.lua")
# Unlike time.monotonic(), this goes on while a laptop sleeps. So does CLOCK_MONOTONIC on macOS.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)

OnRenewal = Callable[[str, float], None]


def _now() -> float:
    return time.clock_gettime(_CLOCK)


class _State(NamedTuple):
    holder: str
    last_alive: float  # by this machine's clock, or 0 if it was never held


class RedisLeases:
    """`on_renewal` hears, on any thread, a goal's id and the seconds for which its lease is now certain."""

    def __init__(self, link: Link, seconds: float, locks: Path, on_renewal: OnRenewal) -> None:
        self.link, self.seconds, self.on_renewal = link, seconds, on_renewal
        self._folder, self._locks = locks, FileLeases(locks)
        self._held: set[RedisLease] = set()

    def acquire(self, goal_id: str) -> "RedisLease | None":
        if self.lapsed_at(goal_id) is None:
            return None
        token = os.urandom(12).hex()
        lock = self._locks.acquire(token)
        assert lock
        lease = RedisLease(self, goal_id, token, lock)
        self._held.add(lease)
        try:
            if lease.begin():
                return lease
        except BaseException:
            lease.release()
            raise
        lease.release()
        return None

    def lapsed_at(self, goal_id: str) -> float | None:
        state = self.ask(goal_id, "look")
        if not state.holder:
            return state.last_alive
        died_at = self._locks.lapsed_at(state.holder)
        if not died_at:  # its lock is held, or is on another machine
            return None
        self.end(goal_id, state.holder, died_at)
        return died_at

    def lend(self, name: str, holder: str, seconds: float) -> bool:
        self.lapsed_at(name)  # which frees the lease of a driver that died on this machine
        return self.ask(name, "acquire", holder, seconds).holder == holder

    def extend_loan(self, name: str, holder: str, seconds: float) -> bool:
        return self.ask(name, "renew", holder, seconds).holder == holder

    def end_loan(self, name: str, holder: str) -> None:
        self.ask(name, "release", holder)

    def ask(self, goal_id: str, action: str, token: str = "", seconds: float = 0) -> _State:
        key, words = self.link.address.key(f"lease:{goal_id}"), (action, token, round(seconds * 1000))
        holder, age = self.link.run(_LEASE, [key], words, write=action != "look")
        return _State(holder.decode(), 0.0 if age < 0 else time.time() - age / 1000)

    def end(self, goal_id: str, token: str, last_alive: float) -> None:
        self.ask(goal_id, "release", token, max(0.0, time.time() - last_alive))
        (self._folder / token).unlink(missing_ok=True)

    def forget(self, lease: "RedisLease") -> None:
        self._held.discard(lease)

    def close(self) -> None:
        for lease in list(self._held):
            lease.release()


class RedisLease:
    """A thread renews it, so it outlasts a long snapshot, but not a process that is frozen or cut off."""

    def __init__(self, leases: RedisLeases, goal_id: str, token: str, lock: FileLease) -> None:
        self._leases, self._goal_id, self._token, self._lock = leases, goal_id, token, lock
        self._certain_until, self._last_alive = 0.0, time.time()
        self._over = threading.Event()
        self._released = False

    def begin(self) -> bool:
        if not self._extend("acquire"):
            return False
        # An answer that took long, as in an outage, leaves too little time that is certain.
        if self._certain_until < _now() + self._leases.seconds / 2 and not self._extend("acquire"):
            return False
        threading.Thread(target=self._keep, name="lease", daemon=True).start()
        return True

    def renew(self) -> bool:
        """It never waits for the server. Once it has said no, it always will."""
        if not self._is_held():
            return False
        self._last_alive = time.time()
        return self._lock.renew()

    def release(self) -> None:
        if self._released:
            return
        self._released = True
        self._over.set()
        # If the server is away, the unlocked file tells this machine, and the others wait for the end.
        with suppress(StoreError), self._leases.link.hurried():
            self._leases.end(self._goal_id, self._token, self._last_alive)
        self._lock.release()
        self._leases.forget(self)

    def _is_held(self) -> bool:
        if _now() >= self._certain_until:
            self._over.set()
        return not self._over.is_set()

    def _keep(self) -> None:
        while not self._over.wait(self._leases.seconds / RENEWALS_PER_LEASE) and self._is_held():
            with suppress(StoreError):
                if not self._extend("renew"):
                    self._over.set()

    def _extend(self, action: str) -> bool:
        leases, asked_at = self._leases, _now()
        granted = leases.ask(self._goal_id, action, self._token, leases.seconds).holder == self._token
        if not granted or (action == "renew" and not self._is_held()):
            return False
        self._certain_until = asked_at + leases.seconds * TRUSTED_SHARE
        leases.on_renewal(self._goal_id, self._certain_until - _now())
        return True
