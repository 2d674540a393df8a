"""Both real stores, with the access of someone who can write to them behind donewhen's back."""

import sqlite3
from contextlib import closing
from io import BufferedReader, BytesIO

from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.store import open_redis
from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.service.audit.exporting import export_store
from donewhen.service.audit.importing import import_goals
from donewhen.service.audit.verifying import Verifier
from donewhen.service.finding import Finder
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.testing.scripted import FakeClock
from donewhen.testing.stage import PERSON
from tests.support.redis_servers import shared_server


def exported(store) -> bytes:
    lines = []
    export_store(Log(store), lines.append)
    return b"".join(lines)


def imported(store, data: bytes, actor=PERSON):
    return import_goals(Goals(Log(store), FakeClock()), BufferedReader(BytesIO(data)), actor)


def faults(store):
    return list(Verifier(Log(store)).store())


class Vault:
    """An event is (topic, state), a blob is its packed bytes, and None is neither."""

    def __init__(self, folder):
        self.folder = folder
        self.store = self.connect()

    def close(self):
        self.store.close()

    def goals(self, clock=None):
        """With nothing cached, as in a new process."""
        return Goals(Log(self.store), clock or FakeClock())

    def finder(self, name="views.db"):
        return Finder(self.goals(), self.folder / name)

    def events(self):
        """By stream and version, in the log's order."""
        news = Log(self.store).notifications(1, 10**6)
        return {(n.originator_id, n.originator_version): (n.topic, n.state) for n in news}


class SQLiteVault(Vault):
    def connect(self):
        self._places = {}
        return open_sqlite(self.folder)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "goals.db")) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            return connection.execute(statement, values).fetchall()

    def set_event(self, stream, version, event, table="events"):
        table, key = f"stored_{table}", (stream, version)
        query = f"DELETE FROM {table} WHERE originator_id = ? AND originator_version = ? RETURNING rowid"
        for (rowid,) in self.sql(query, *key):
            self._places[table, key] = rowid
        if event:
            columns = "rowid, originator_id, originator_version, topic, state"
            place = self._places.get((table, key))
            self.sql(f"INSERT INTO {table} ({columns}) VALUES (?, ?, ?, ?, ?)", place, *key, *event)

    def set_blob(self, goal_id, digest, packed):
        self.sql("DELETE FROM blobs WHERE goal = ? AND digest = ?", goal_id, digest)
        if packed is not None:
            self.sql("INSERT INTO blobs VALUES (?, ?, ?)", goal_id, digest, packed)


class RedisVault(Vault):
    def connect(self):
        self._places, self.url, self._client = {}, shared_server().url(), shared_server().client
        self._address = parse_address(self.url)
        return open_redis(self._address, self.folder)

    def set_event(self, stream, version, event, table="events"):
        key = self._address.key(f"{table}:{stream}")
        for member in self._client.zrangebyscore(key, version, version):
            self._places[key, version] = member.split(b" ", 3)[:3]
        self._client.zremrangebyscore(key, version, version)
        if event:
            place = self._places.get((key, version), [b"%d" % version, b"0", b"none"])
            self._client.zadd(key, {b" ".join([*place, event[0].encode(), event[1]]): version})

    def set_blob(self, goal_id, digest, packed):
        key = self._address.key(f"blobs:{goal_id}")
        self._client.hdel(key, digest)
        if packed is not None:
            self._client.hset(key, digest, packed)


VAULTS = {"sqlite": SQLiteVault, "redis": RedisVault}
