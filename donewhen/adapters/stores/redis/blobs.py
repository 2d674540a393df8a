"""Blobs in Redis. One that cannot be sent at once waits on this machine, and goes before the next append."""

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from donewhen.adapters.home import create_once
from donewhen.adapters.stores.redis.link import Link
from donewhen.domain.errors import StoreError


class RedisBlobs:
    def __init__(self, link: Link, unsent: Path) -> None:
        self._link, self._unsent = link, unsent

    def put(self, digest: str, data: bytes) -> None:
        try:
            with self._link.hurried():
                self._send(digest, data)
        except StoreError:
            create_once(self._path(digest), lambda draft: draft.write_bytes(data))

    def get(self, digest: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._path(digest).read_bytes()
        data: bytes | None = self._link.read(("GET", self._key(digest)))[0]
        return data

    def send_unsent(self) -> None:
        """Whichever process left them: the append may be of a turn that a dead driver kept."""
        for path in self._unsent.glob("*.blob") if os.access(self._unsent, os.F_OK) else ():
            with suppress(FileNotFoundError):  # another process has sent it
                self._send(unquote(path.stem), path.read_bytes())
                path.unlink()

    def close(self) -> None:
        pass

    def _send(self, digest: str, data: bytes) -> None:
        self._link.write(("SET", self._key(digest), data, "NX"))

    def _key(self, digest: str) -> bytes:
        return self._link.address.key(f"blob:{digest}")

    def _path(self, digest: str) -> Path:
        return self._unsent / f"{quote(digest, safe='')}.blob"
