"""One goal's evidence: masked and bounded on the way in, numbered on the way out."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import msgspec

from donewhen.domain.goal import Goal
from donewhen.domain.values import Difference, Evidence, Item
from donewhen.projections.evidence.files import listed_files
from donewhen.projections.evidence.ledger import Ledger
from donewhen.service.evidence.excerpts import both_ends
from donewhen.service.evidence.masking import Masker
from donewhen.service.ports import MAX_ITEM_BYTES, UNSEEN
from donewhen.service.storage.log import Log
from donewhen.service.storage.packing import MAX_BLOB_BYTES
from donewhen.service.storage.records import Record

MAX_TITLE_BYTES = 2000
MAX_NOTE_BYTES = 2000
MAX_BATCH_CHARS = MAX_BLOB_BYTES // 16  # it must read back, though masks and JSON escapes add to it
BATCHES_IN_MEMORY = 64
BYTES_IN_MEMORY = 1024 * 1024  # of items, beside the two largest batches

Files = Mapping[str, Difference]

_decode_items = msgspec.json.Decoder(tuple[Item, ...]).decode


class Exhibit(NamedTuple):
    """An item with its place in the goal."""

    number: int
    item: Item
    turn: int
    outdated: bool  # the files have changed since
    pre_check: bool = False  # they have, but only while the checks ran, which no rerun could get ahead of

    @property
    def name(self) -> str:
        return f"E{self.number}"


class _Batch(NamedTuple):
    items: Sequence[Item]
    last_write: int
    size: int


class EvidenceBook:
    def __init__(self, log: Log, goal_id: str, masker: Masker, ledger: Ledger | None = None) -> None:
        """An earlier book's `ledger` saves reading the history again."""
        self._log, self._goal_id, self._masker = log, goal_id, masker
        self._ledger = ledger or Ledger()
        self._batches: dict[str, _Batch] = {}  # read or stored lately
        # Every view shows the list of changed files, which may have come with a large turn long ago.
        self._listing = lru_cache(1)(self._item)

    def ledger(self, goal: Goal) -> Ledger:
        """As of this version of the goal, or a later one."""
        if self._ledger.version < goal.version:
            for record in self._log.records(self._goal_id, after=self._ledger.version):
                self.follow(record)
        return self._ledger

    def follow(self, record: Record) -> None:
        """Whoever reads the goal's events anyway can save the book from reading them too."""
        if record.originator_version == self._ledger.version + 1:
            self._ledger.apply(record.event)

    def clean(self, text: str, max_bytes: int = MAX_NOTE_BYTES) -> str:
        """Masked before it is cut, so that no secret is left half visible."""
        valid = text if text.isascii() else text.encode(errors="replace").decode()
        return both_ends(self._masker.mask(valid), max_bytes)

    def cleaned(self, items: Sequence[Item]) -> list[Item]:
        size = sum(min(len(item.text), MAX_ITEM_BYTES) + len(item.title) for item in items)
        share = MAX_ITEM_BYTES if size <= MAX_BATCH_CHARS else MAX_BATCH_CHARS // len(items)
        return [
            Item(
                item.origin,
                self.clean(item.text, min(share, MAX_ITEM_BYTES)),
                self.clean(item.title, min(share, MAX_TITLE_BYTES)),
                item.wrote_files,
            )
            for item in items
        ]

    def store(self, cleaned: Sequence[Item], files: Files | None = None) -> Evidence | None:
        if not cleaned:
            return None
        data = msgspec.json.encode(cleaned)
        digest = self._log.put_blob(self._goal_id, data)
        self._keep(digest, tuple(cleaned), len(data))  # the judge is about to be shown it
        origins = "".join(item.origin[0] for item in cleaned)
        listing = None if files is None else self._store_files(files)
        return Evidence(digest, origins, listing, any(item.wrote_files for item in cleaned))

    def store_prompt(self, words: str) -> Evidence | None:
        return self.store(self.cleaned([Item("person", words)]))

    def _store_files(self, files: Files) -> str:
        return self._log.put_blob(self._goal_id, msgspec.json.encode(listed_files(files, self.clean)))

    def store_text(self, text: str) -> str:
        return self._log.put_blob(self._goal_id, text.encode())

    # The standard library's JSON, because it can carry file names that are not valid UTF-8.
    def store_manifest(self, digests: dict[str, str]) -> str:
        return self.store_text(json.dumps(digests))

    def read_manifest(self, digest: str) -> dict[str, str]:
        return dict(json.loads(self._log.get_blob(self._goal_id, digest)))

    def exhibit(self, number: int, tree: str) -> Exhibit:
        """Item `number`, seen from a workspace whose files are now `tree`."""
        batch = self._ledger.batch_of(number)
        read = self._listing if number == self._ledger.workspace_item else self._item
        item, after_edits = read(batch.evidence.digest, number - batch.first)
        if tree == UNSEEN and batch.first < self._ledger.last_edited:  # only the items tell of changes
            after_edits = False
        if item.origin == "person" or (batch.tree == tree and after_edits):
            return Exhibit(number, item, batch.turn, outdated=False)
        pre_check = batch.tree == self._ledger.tree_before_checks and after_edits
        return Exhibit(number, item, batch.turn, outdated=not pre_check, pre_check=pre_check)

    def _item(self, digest: str, index: int) -> tuple[Item, bool]:
        """The item, and whether it follows every edit in its batch."""
        batch = self._batch(digest)
        return batch.items[index], index >= batch.last_write

    def _batch(self, digest: str) -> _Batch:
        if digest in self._batches:
            return self._batches[digest]
        data = self._log.get_blob(self._goal_id, digest)
        return self._keep(digest, _decode_items(data), len(data))

    def _keep(self, digest: str, items: Sequence[Item], size: int) -> _Batch:
        sizes = [size, *(batch.size for batch in self._batches.values())]
        if sum(sorted(sizes)[:-2]) > BYTES_IN_MEMORY or len(sizes) > BATCHES_IN_MEMORY:
            self._batches.clear()
        last_write = max((index for index, item in enumerate(items) if item.wrote_files), default=0)
        self._batches[digest] = _Batch(items, last_write, size)
        return self._batches[digest]
