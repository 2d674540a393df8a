"""Every kind of store, as tests reach it: opened afresh, raced from many workers, and damaged by hand."""

import multiprocessing
import sqlite3
import threading
from contextlib import closing
from queue import SimpleQueue

from eventsourcing.persistence import StoredEvent
from eventsourcing.popo import POPOApplicationRecorder

from donewhen.adapters.stores.memory import open_memory
from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.store import open_redis
from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.adapters.wiring import SystemClock
from donewhen.domain import commands as c
from donewhen.domain.values import Crew, Limits, Owner, Terms
from donewhen.service.goals import Goals, new_goal_id
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import SESSION_PREFIX
from donewhen.testing.stage import PERSON
from tests.support.redis_servers import shared_server


def owner(session="session", directory="/workspace"):
    return Owner(session, PERSON.machine, directory)


def set_goal(goals, session="session", condition="it works", directory="/workspace", goal_id=None):
    """Active, with no driver: hold its lease, or the next look records a crash."""
    crew, goal_id = Crew("agent", judge="judge"), goal_id or new_goal_id()
    return goals.set(
        c.Set(goal_id, Terms(condition), Limits(), crew, owner(session, directory), actor=PERSON)
    )


def edit(goals, goal_id, times=1):
    for _ in range(times):
        goal = goals.send(goal_id, c.Edit(f"after version {goals.get(goal_id).version}", actor=PERSON))
    return goal


class Site:
    """One store. A new kind supplies `connect`, `rewrite`, and what its workers are made of."""

    def __init__(self, folder):
        self.folder, self._opened = folder, []

    def open(self):
        """A service with nothing cached, as in a new process."""
        self._opened.append(self.connect())
        return Goals(Log(self._opened[-1]), SystemClock())

    def close(self):
        while self._opened:
            self._opened.pop().close()

    def race(self, count, work):
        """`work(number, together)` in that many workers. `together()` returns once all have called it."""
        self.close()  # an SQLite connection must not cross a fork
        barrier, results = self.Barrier(count), self.Queue()

        def run(number):
            try:
                results.put((number, work(number, lambda: barrier.wait(60)), None))
            except BaseException as error:
                results.put((number, None, repr(error)))
                barrier.abort()

        workers = [self.Worker(target=run, args=(number,), daemon=True) for number in range(count)]
        for worker in workers:
            worker.start()
        _, values, errors = zip(*sorted(results.get(timeout=120) for _ in workers), strict=True)
        for worker in workers:
            worker.join()
        assert not any(errors), errors
        return list(values)

    def rows(self, table="events"):
        """Everything stored, as (stream, version, topic, state)."""
        found = []
        self.rewrite(lambda rows: found.extend(rows) or rows, table)
        return found

    def put_back(self, events):
        """As from a backup that was made after so many events."""
        self.rewrite(lambda rows: rows[:events])


class MemorySite(Site):
    Worker, Barrier, Queue = threading.Thread, threading.Barrier, SimpleQueue

    def __init__(self, folder):
        super().__init__(folder)
        self._store = open_memory(SystemClock())

    def connect(self):
        return self._store

    def rewrite(self, change, table="events"):
        recorder = self._store.factory.aggregate_recorder(table)
        rows = change([tuple(vars(stored).values()) for stored in recorder._stored_events])
        recorder.__init__()
        POPOApplicationRecorder._insert_events(recorder, [StoredEvent(*row) for row in rows])


class ProcessSite(Site):
    _fork = multiprocessing.get_context("fork")
    Worker, Barrier, Queue = _fork.Process, _fork.Barrier, _fork.Queue


class SQLiteSite(ProcessSite):
    def connect(self):
        return open_sqlite(self.folder)

    def rewrite(self, change, table="events"):
        with closing(sqlite3.connect(self.folder / "goals.db")) as connection, connection:
            rows = change(connection.execute(f"SELECT * FROM stored_{table} ORDER BY rowid").fetchall())
            connection.execute(f"DELETE FROM stored_{table}")
            connection.executemany(f"INSERT INTO stored_{table} VALUES (?, ?, ?, ?)", rows)


class RedisSite(ProcessSite):
    """A namespace of the tests' shared server."""

    def __init__(self, folder):
        super().__init__(folder)
        self._client, self._address = shared_server().client, parse_address(shared_server().url())

    def connect(self):
        return open_redis(self._address, self.folder)

    def rewrite(self, change, table="events"):
        """Each event keeps a place that the log has for it, so that this is damage and no rewind."""
        prefix, places, rows = self._address.key(f"{table}:"), {}, []
        keys = self._client.keys(prefix + b"*")
        for key in keys:
            for member in self._client.zrange(key, 0, -1):
                version, position, append, topic, state = member.split(b" ", 4)
                rows.append((key.removeprefix(prefix).decode(), int(version), topic.decode(), state))
                places[rows[-1][:2]] = int(position), append
        rows.sort(key=lambda row: (places[row[:2]][0], row[0].startswith(SESSION_PREFIX), row[1]))
        changed = change(rows)
        for key in keys:
            self._client.delete(key)
        for stream, version, topic, state in changed:
            place = places.get((stream, version), (0, b"none"))
            member = b"%d %d %s %s %s" % (version, *place, topic.encode(), state)
            self._client.zadd(prefix + stream.encode(), {member: version})

    def put_back(self, events):
        super().put_back(events)
        log = self._address.key("log")
        kept = self._client.xrange(log, "-", events)
        self._client.delete(log)
        for position, fields in kept:
            self._client.xadd(log, fields, position)


SITES = {"memory": MemorySite, "sqlite": SQLiteSite, "redis": RedisSite}
