"""The quick form. `python -m ops.soak_simulation` is the long one, and its `--show` replays a seed."""

import pytest

from donewhen.adapters.stores.memory import MemoryLeases
from donewhen.domain.values import Spend
from donewhen.service.driver import Driver
from donewhen.service.goals import Goals
from tests.simulation import plots
from tests.simulation.witness import Witness
from tests.simulation.world import FAULTS, at_every_call, drawn

PORTS = {
    "events",
    "snapshots",
    "blobs",
    "leases",
    "lease",
    "service",
    "agent",
    "judge",
    "workspace",
    "children",
}
SEEDS = range(300)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_fault_at_every_port_call(fault):
    met = {port for world in at_every_call(plots.one_turn(), fault) for port, _ in world.play().injected}
    assert met >= PORTS - {"snapshots"}  # a first run loads nothing


@pytest.mark.parametrize("seeds", [SEEDS[start : start + 50] for start in SEEDS[::50]], ids=str)
def test_drawn_schedules(seeds):
    injected = set()
    for seed in seeds:
        print("seed", seed)
        injected |= {fault for _, fault in drawn(seed).play().injected}
    assert injected >= set(FAULTS) - {"clear"}


def test_a_seed_replays_exactly():
    for seed in range(10):
        assert drawn(seed).play().person.history == drawn(seed).play().person.history


def _forget_stale_turns(self, goal_id, fence, step_id, report, advance=Goals.advance):
    return advance(self, goal_id, fence, step_id, report) if self.get(goal_id).fence == fence else None


def _take_each_step_twice(self, goal, step, take=Driver._take):
    return take(self, goal, step) and take(self, goal, step)


@pytest.mark.parametrize(
    ("where", "name", "bug", "finding"),
    [
        (Witness, "_sweep", lambda self: None, "two agents"),
        (MemoryLeases, "lapsed_at", lambda self, goal_id: 0.0, "taken for dead|swept away"),
        (Goals, "advance", _forget_stale_turns, "turn was lost|judge's spend"),
        (Driver, "_take", _take_each_step_twice, "no turn started"),
        (Driver, "_wait", lambda self, wait: None, "does not end"),
        (Spend, "beyond", lambda self, charged: self, "charged"),
    ],
    ids=["no sweep", "no lease", "stale turns dropped", "steps repeated", "endless wait", "spend repeated"],
)
def test_it_finds_a_planted_bug(monkeypatch, where, name, bug, finding):
    monkeypatch.setattr(where, name, bug)
    monkeypatch.setattr("tests.simulation.world.MOST_CALLS", 5000)
    with pytest.raises(AssertionError, match=finding):
        all(drawn(seed).play() for seed in SEEDS)
