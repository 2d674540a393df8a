"""One goal's evidence: masked and bounded on the way in, numbered on the way out."""

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from donewhen.domain.values import Evidence, Item
from donewhen.projections.ledger import Ledger
from donewhen.service.excerpts import both_ends
from donewhen.service.log import Log
from donewhen.service.masking import Masker
from donewhen.service.ports import MAX_ITEM_BYTES

MAX_TITLE_BYTES = 2000
MAX_NOTE_BYTES = 2000
BATCHES_IN_MEMORY = 2

_decode_items = msgspec.json.Decoder(tuple[Item, ...]).decode


class Exhibit(NamedTuple):
    """An item with its place in the goal."""

    number: int
    item: Item
    turn: int
    outdated: bool  # the files have changed since

    @property
    def name(self) -> str:
        return f"E{self.number}"


class EvidenceBook:
    def __init__(self, log: Log, goal_id: str, masker: Masker) -> None:
        self._log, self._goal_id, self._masker = log, goal_id, masker
        self._ledger = Ledger()
        self._batch = lru_cache(BATCHES_IN_MEMORY)(self._read_batch)

    def ledger(self) -> Ledger:
        for record in self._log.records(self._goal_id, after=self._ledger.version):
            self._ledger.apply(record.event)
        return self._ledger

    def clean(self, text: str, max_bytes: int = MAX_NOTE_BYTES) -> str:
        """Masked before it is cut, so that no secret is left half visible."""
        valid = text if text.isascii() else text.encode(errors="replace").decode()
        return both_ends(self._masker.mask(valid), max_bytes)

    def cleaned(self, items: Iterable[Item]) -> list[Item]:
        return [
            Item(
                item.origin,
                self.clean(item.text, MAX_ITEM_BYTES),
                self.clean(item.title, MAX_TITLE_BYTES),
                item.wrote_files,
            )
            for item in items
        ]

    def store(self, cleaned: Sequence[Item]) -> Evidence | None:
        if not cleaned:
            return None
        digest = self._log.put_blob(msgspec.json.encode(cleaned))
        return Evidence(digest, "".join(item.origin[0] for item in cleaned))

    def store_text(self, text: str) -> str:
        return self._log.put_blob(text.encode())

    # The standard library's JSON, because it can carry file names that are not valid UTF-8.
    def store_manifest(self, digests: dict[str, str]) -> str:
        return self.store_text(json.dumps(digests))

    def read_manifest(self, digest: str) -> dict[str, str]:
        return dict(json.loads(self._log.get_blob(digest)))

    def exhibit(self, number: int, tree: str) -> Exhibit:
        """Item `number`, seen from a workspace whose files are now `tree`."""
        batch = self._ledger.batch_of(number)
        items, last_write = self._batch(batch.evidence.digest)
        index = number - batch.first
        outdated = batch.tree not in (None, tree) or index < last_write
        return Exhibit(number, items[index], batch.turn, outdated and items[index].origin != "person")

    def _read_batch(self, digest: str) -> tuple[tuple[Item, ...], int]:
        items = _decode_items(self._log.get_blob(digest))
        return items, max((index for index, item in enumerate(items) if item.wrote_files), default=0)
