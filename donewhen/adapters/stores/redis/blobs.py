"""Blobs in Redis. One that cannot be sent at once waits on this machine, and goes before the next append."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from donewhen.adapters.atomic import create_once
from donewhen.adapters.stores.redis.link import Link
from donewhen.domain.errors import StoreError


class RedisBlobs:
    def __init__(self, link: Link, unsent: Path) -> None:
        self._link, self._unsent = link, unsent

    def put(self, goal_id: str, digest: str, data: bytes) -> None:
        try:
            with self._link.hurried():
                self._send(goal_id, digest, data)
        except StoreError:
            create_once(self._path(goal_id, digest), lambda draft: draft.write_bytes(data))

    def get(self, goal_id: str, digest: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._path(goal_id, digest).read_bytes()
        data: bytes | None = self._link.read(("HGET", self._key(goal_id), digest))[0]
        return data

    def count(self, goal_id: str) -> int:
        return int(self._link.read(("HLEN", self._key(goal_id)))[0])

    def erase(self, goal_id: str) -> None:
        self.send_unsent()  # or they would arrive afterwards
        self._link.write(("DEL", self._key(goal_id)))

    def send_unsent(self) -> None:
        """Whichever process left them: the append may be of a turn that a dead driver kept."""
        for path in self._unsent.glob("*.blob") if os.access(self._unsent, os.F_OK) else ():
            with suppress(FileNotFoundError):  # another process has sent it
                goal_id, _, digest = unquote(path.stem).rpartition(":")
                self._send(goal_id, digest, path.read_bytes())
                path.unlink()

    def _send(self, goal_id: str, digest: str, data: bytes) -> None:
        self._link.write(("HSET", self._key(goal_id), digest, data))

    def _key(self, goal_id: str) -> bytes:
        return self._link.address.key(f"blobs:{goal_id}")

    def _path(self, goal_id: str, digest: str) -> Path:
        return self._unsent / f"{quote(f'{goal_id}:{digest}', safe='')}.blob"
