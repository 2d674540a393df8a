import subprocess
from contextlib import closing
from random import Random
from typing import get_args, get_origin

import msgspec
import pytest

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.errors import Refused
from donewhen.domain.values import Limits
from donewhen.projections.evidence.digests import blob_digests
from donewhen.service.audit.forgetting import forget
from donewhen.service.audit.receipts import issue_receipt
from donewhen.service.storage.log import Log
from donewhen.testing.stage import PERSON
from tests.audit.stories import A, B, C, achieved, false_claim, fork
from tests.audit.vaults import VAULTS, exported, faults


def test_it_erases_one_goal_and_breaks_no_other(vault):
    stage, twin = achieved(vault.store, A), achieved(vault.store, C)
    fork(stage, B)
    assert set(map(tuple, map(blob_digests, stage.history))) == set(
        map(tuple, map(blob_digests, twin.history))
    )
    stray = stage.goals.log.put_blob(A, b"evidence of a report that came too late")
    held = vault.store.blobs.count(A)
    assert forget(stage.goals, A, PERSON) == held
    assert (vault.store.blobs.count(A), vault.store.blobs.get(A, stray)) == (0, None)
    assert (stage.goal.status, stage.history[-1].actor, faults(vault.store)) == ("achieved", "person:ada", [])
    assert f'"blob","goal":"{A}"'.encode() not in exported(vault.store)
    assert false_claim(vault.store, B).resume().status == "achieved"


def test_nothing_is_left_in_sqlites_files(tmp_path):
    """Not in the journal, in a free page, or in the slack of a page whose rows have been moved."""
    random = Random(0)
    with closing(VAULTS["sqlite"](tmp_path)) as vault, closing(VAULTS["sqlite"](tmp_path)):
        log, traces = Log(vault.store), {f"goal{number}": [] for number in range(12)}
        while traces:
            for _ in range(60):
                goal_id, data = (
                    random.choice(list(traces)),
                    random.randbytes(random.choice([40, 300, 900, 9000])),
                )
                log.store.blobs.put(goal_id, data.hex()[:64], data)
                traces[goal_id] += [data[:16], data[-16:]]
            goal_id = random.choice(list(traces))
            assert traces[goal_id][0] in b"".join(map(_read, tmp_path.glob("goals.db*")))
            log.erase_blobs(goal_id)
            left = b"".join(map(_read, tmp_path.glob("goals.db*")))
            assert not [trace for trace in traces.pop(goal_id) if trace in left]


def _read(path):
    """In another process, as closing a file would drop this one's locks on it."""
    return subprocess.check_output(["cat", path])


def test_a_forget_that_was_cut_short_is_reported_and_can_be_finished(vault):
    stage = achieved(vault.store)
    version = stage.goals.send(A, c.Forget(actor=PERSON)).version
    (fault,) = faults(vault.store)
    assert f"donewhen forget {A}" in fault.problem
    assert forget(stage.goals, A, PERSON) > 0
    assert (faults(vault.store), stage.goal.version, forget(stage.goals, A, PERSON)) == ([], version, 0)


def test_a_receipt_says_that_the_evidence_is_gone():
    stage = achieved()
    forget(stage.goals, A, PERSON)
    receipt = issue_receipt(stage.goals.log, A)
    (cited,) = receipt.criteria[0].evidence
    assert (cited.origin, cited.excerpt, receipt.files) == ("check", None, None)
    assert "evidence_forgotten" in receipt.cautions


def test_refusals():
    stage = false_claim()
    stage.run(limits=Limits(turns=1))
    with pytest.raises(Refused, match="Clear it first"):
        forget(stage.goals, A, PERSON)
    stage.clear()
    with pytest.raises(Refused, match="An agent may"):
        forget(stage.goals, A, c.Actor("agent"))
    lease = stage.goals.lease(A)
    with pytest.raises(Refused, match="still running"):
        forget(stage.goals, A, PERSON)
    lease.release()
    assert forget(stage.goals, A, PERSON) > 0
    for version in None, 3:
        with pytest.raises(Refused, match="forgotten"):
            fork(stage, B, version)


# Every text field of every event is either here or a digest that `blob_digests` gives.
NOT_BLOBS = """
    actor agent agent_args checks command condition conversation criterion directory evidence host id judge
    judge_model machine message mode model new_results note objection origins protect reason refused session
    tampered tree goal request arrival base error folder head salt
"""


def filled(kind, path, texts):
    """A value with every field set. Each text is its own path."""
    if kind is str:
        texts.add(path)
        return path
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        return kind(
            **{f.name: filled(f.type, f"{path}.{f.name}", texts) for f in msgspec.structs.fields(kind)}
        )
    parts = [filled(part, path, texts) for part in get_args(kind) if part not in (type(None), ...)]
    return tuple(parts) if get_origin(kind) is tuple else next(iter(parts), None)


@pytest.mark.parametrize("kind", e.Event.__subclasses__(), ids=lambda kind: kind.__name__)
def test_no_field_that_names_a_blob_is_missed(kind):
    texts = set()
    found = blob_digests(filled(kind, kind.__name__, texts))
    unknown = {path for path in texts if path.rpartition(".")[2] not in NOT_BLOBS.split()}
    assert set(found) == unknown, "add each new field to blob_digests or to NOT_BLOBS"


def test_every_blob_that_a_run_stores_is_found():
    stage = achieved(protect=["docs/**"])
    assert len(
        {digest for event in stage.history for digest in blob_digests(event)}
    ) == stage.store.blobs.count(A)


def test_it_writes_in_proportion_to_the_goal_and_not_to_the_store(tmp_path):
    with closing(VAULTS["sqlite"](tmp_path)) as vault:
        for number in range(100):
            vault.store.blobs.put(f"goal{number}", "digest", Random(number).randbytes(20_000))
        vault.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        before = _read(tmp_path / "goals.db")
        vault.store.blobs.erase("goal0")
        after = _read(tmp_path / "goals.db")
    assert sum(before[at : at + 4096] != after[at : at + 4096] for at in range(0, len(before), 4096)) < 20
