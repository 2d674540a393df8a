"""The importer's fuzz target. A fuzzer cannot guess hashes, so its input is also tried with right ones."""

import json
from contextlib import suppress
from hashlib import sha256

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain.errors import Refused
from donewhen.domain.events import Event
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.projections.history import describe
from donewhen.projections.status import status_of, status_rows
from donewhen.projections.timeline import entry_data
from donewhen.projections.views.stats import GROUPINGS, stats_of
from donewhen.projections.views.tallies import tally_of
from donewhen.service.audit.following import timeline_of
from donewhen.service.audit.receipts import issue_receipt
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import link
from donewhen.testing import FakeClock, Stage, Turn
from donewhen.testing.scripted import Ruling
from tests.audit.stories import A
from tests.audit.vaults import exported, faults, imported


def importer(data):
    for candidate in data, _sealed(data):
        store = open_memory(FakeClock())
        try:
            imported(store, candidate)
        except Refused as refusal:
            message = str(refusal)
        else:
            _require_usable(store)
            continue
        assert len(message) < 1200
        assert (Log(store).end(), store.blobs.count(A)) == (0, 0)


def _require_usable(store):
    assert faults(store) == []
    imported(copy := open_memory(FakeClock()), data := exported(store))
    assert exported(copy) == data
    goals = Goals(Log(store), FakeClock())
    for goal_id in {json.loads(line).get("goal") for line in data.splitlines()} - {None}:
        goal = goals.look(goal_id)
        entries = list(timeline_of(goals, goal, with_evidence=True))
        for entry in entries:
            assert entry_data(entry, goal_id)
            assert status_of(entry.goal, goal.updated_at)
            list(describe(entry.event, entry.goal)), list(status_rows(entry.goal, goal.updated_at))
        assert markdown_of(issue_receipt(goals.log, goal_id))
        assert stats_of([tally_of(entry.event for entry in entries)], GROUPINGS).total.goals == 1


def _sealed(data):
    """Each line is an event's body or, after "=", a blob. "#2" stands for the second blob's digest."""
    lines, digests, head, version = [{"type": "donewhen_export", "format": 1}], [], b"", 0
    for text in data.decode(errors="replace").split("\n"):
        if text.startswith("="):
            digests.append(sha256(text[1:].encode()).hexdigest())
            lines.append({"type": "blob", "goal": A, "digest": digests[-1], "text": text[1:]})
            continue
        for number, digest in enumerate(digests, 1):
            text = text.replace(f'"#{number}"', f'"{digest}"')
        head, kind = link(head, A, version := version + 1, text.encode()), ""
        with suppress(IndexError):
            kind = text.split('"')[3]
        lines.append(
            {
                "type": "event",
                "goal": A,
                "version": version,
                "event": kind,
                "hash": head.decode(),
                "body": text,
            }
        )
    lines.append({"type": "end", "goals": 1, "events": version, "blobs": len(digests)})
    return "\n".join(map(json.dumps, lines)).encode()


def _unsealed(export):
    lines, digests = [], []
    for line in map(json.loads, export.splitlines()[1:-1]):
        digests += [line["digest"]] if "digest" in line else []
        lines.append(line.get("body") or "=" + line["text"].replace("\n", " "))
    text = "\n".join(lines)
    for number, digest in enumerate(digests, 1):
        text = text.replace(digest, f"#{number}")
    return text


def _seeds():
    verdicts = [Ruling("wait", wait_seconds=5), "met"]
    stage = Stage([Turn(writes={"a": "b"})], verdicts, checks={"true": bool}, goal_id=A)
    stage.run()
    checked = Stage([Turn(writes={"a": "b"})], None, checks={"true": bool}, goal_id=A)
    checked.run()
    exports = exported(stage.store), exported(checked.store)
    return [exports[1].decode(), *map(_unsealed, exports)]


SEEDS = _seeds()
WORDS = [
    *(f'{{"type":"{kind.__struct_config__.tag}"' for kind in Event.__subclasses__()),
    *["\n", "\r\n", "\ufeff", "\n=", '"#1"', "../", "-"],
]
