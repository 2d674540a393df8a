"""Write the sample store and export that every later version must open: python -m ops.freeze_samples

Run it only while the format is unreleased, or once it has a new number.
"""

import gzip
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from msgspec.structs import replace

from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.values import (
    Baseline,
    Checkout,
    CheckResult,
    Failure,
    Guards,
    Item,
    Limits,
    Parcel,
    Spend,
)
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.projections.inert import json_line
from donewhen.service.audit.export_format import FORMAT
from donewhen.service.audit.forgetting import forget
from donewhen.service.audit.receipts import issue_receipt
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.storage.log import Log
from donewhen.service.storage.store import Store
from donewhen.testing import FakeClock, Stage, Turn
from donewhen.testing.scripted import Ruling
from donewhen.testing.stage import PERSON
from tests.audit.stories import A, B, C, achieved, fork, owner
from tests.audit.vaults import exported

FOLDER = Path(__file__).parents[1] / "tests" / "audit" / "frozen" / f"format-{FORMAT}"
TROUBLED, CARRIED = "d" * 16, "e" * 16


def troubled(store: Store) -> None:
    """Everything that can go wrong on the way to Failed."""
    overloaded = Turn(failure=Failure("transient", "Overloaded."))
    turns = [overloaded, Turn(writes={"notes.md": "Straße 🙂"}, spend=Spend(500, 0.25)), Turn("I cannot.")]
    verdicts = [Ruling("wait", wait_seconds=60), "not_yet_met", "impossible"]
    checks = {"make test": lambda files: False}
    stage = Stage(turns, verdicts, checks=checks, store=store, goal_id=TROUBLED, clock=FakeClock(stride=10))
    stage.run("the build is green", limits=Limits(turns=2), owner=owner("night"), protect=["tests/**"])
    words = EvidenceBook(stage.goals.log, TROUBLED, stage.masker).store([Item("person", "Try again.")])
    for command in c.Prompt(words, actor=PERSON), c.Rewind(1, actor=PERSON), c.SeeMode("plan", actor=PERSON):
        stage.goals.send(TROUBLED, command)
    stage.take("morning")
    stage.clock.after(12, stage.edit)  # while the judge is thinking
    stage.clock.after(14, stage.pause)
    stage.resume(turns=5)
    stage.resume()


def carried(store: Store) -> None:
    """What only a move between machines, or a harness, records."""
    stage = Stage(verdicts=None, checks={"true": bool}, store=store, goal_id=CARRIED)
    goals, blob = stage.goals, partial(stage.goals.log.put_blob, CARRIED)
    parcel = Parcel(
        blob(b"label"), (blob(bytes(range(256))),), size=261, salt="salt", left_out=("large_files",)
    )
    baseline = Baseline("1" * 40, checkout=Checkout("app/", "2" * 40, "3" * 40), parcel=parcel)
    goals.set(replace(stage.set_command(owner=owner("laptop")), baseline=baseline))

    def report(news: c.Report) -> None:
        goal = goals.get(CARRIED)
        goals.advance(CARRIED, goal.fence, goal.work.id, news)

    report(c.TurnReport("4" * 40, conversation="conversation", parcel=parcel))
    stage.take("server")
    goals.send(CARRIED, c.Resume(arrival="The files have moved.", actor=PERSON))
    report(c.GuardsReport(Guards((CheckResult("true", 0, 0.5),)), "4" * 40, reported=True))


def fill(store: Store) -> None:
    first = achieved(store, A, protect=["docs/**"])
    fork(first, B)
    fork(first, C, 1)
    first.goals.send(C, c.Clear(actor=PERSON))
    forget(first.goals, C, PERSON)
    troubled(store)
    carried(store)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as home, patch("donewhen.service.storage.log.SNAPSHOT_EVERY", 20):
        with closing(open_sqlite(Path(home))) as store:
            fill(store)
            log = Log(store)
            kinds = {kind.__struct_config__.tag for kind in e.Event.__subclasses__()}
            if lacking := kinds - {news.topic for news in log.notifications(1, 10**6)}:
                raise SystemExit(f"Add these events to the story first: {lacking}")
            receipt = issue_receipt(log, A)
            (FOLDER / "export.jsonl").write_bytes(exported(store))
            (FOLDER / "receipt.json").write_bytes(json_line(receipt) + b"\n")
            (FOLDER / "receipt.md").write_text(markdown_of(receipt) + "\n")
        (FOLDER / "goals.db.gz").write_bytes(gzip.compress(Path(home, "goals.db").read_bytes(), mtime=0))


if __name__ == "__main__":
    main()
