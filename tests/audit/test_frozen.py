"""What an earlier release wrote must open in every later one. `ops.freeze_samples` made these files."""

import gzip
from contextlib import closing
from pathlib import Path

import pytest

from donewhen.projections.timeline import entry_data
from donewhen.service.audit.following import timeline_of
from donewhen.service.audit.receipts import claims_in, faults_of
from donewhen.service.audit.statistics import gather_stats
from tests.audit.stories import A, B, C, false_claim
from tests.audit.vaults import SQLiteVault, exported, faults, imported

FORMAT_1 = Path(__file__).with_name("frozen") / "format-1"
EXPORT = (FORMAT_1 / "export.jsonl").read_bytes()
OUTCOMES = {
    A: ("achieved", 2),
    B: ("paused", 2),
    C: ("cleared", 0),
    "d" * 16: ("failed", 3),
    "e" * 16: ("achieved", 1),
}


@pytest.fixture
def frozen(tmp_path):
    (tmp_path / "goals.db").write_bytes(gzip.decompress((FORMAT_1 / "goals.db.gz").read_bytes()))
    with closing(SQLiteVault(tmp_path)) as vault:
        yield vault


def require_as_frozen(vault):
    goals = vault.goals()
    assert faults(vault.store) == []
    assert exported(vault.store).splitlines()[1:] == EXPORT.splitlines()[1:]
    for goal_id, outcome in OUTCOMES.items():
        goal = goals.get(goal_id)
        assert (goal.status, goal.turns_used) == outcome
        story = [entry_data(entry, goal_id) for entry in timeline_of(goals, goal, with_evidence=True)]
        assert len(story) == goal.version
    for name in "receipt.md", "receipt.json":
        (claim,) = claims_in((FORMAT_1 / name).read_bytes())
        assert list(faults_of(claim, goals.log, goals.get(A))) == []
    assert gather_stats(vault.finder())[0].total.turns.total == 6
    assert false_claim(vault.store, B).resume().status == "achieved"


def test_the_store_opens(frozen):
    require_as_frozen(frozen)


def test_the_export_imports(vault):
    imported(vault.store, EXPORT)
    require_as_frozen(vault)
