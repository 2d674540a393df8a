"""Tools for testing code that is built on donewhen.

What needs Hypothesis, from the `testing` extra, is in `donewhen.testing.strategies` and `.machine`.
"""

from donewhen.projections.audit.guarantees import GUARANTEES, Broken, check_history
from donewhen.testing.harness import Harness, StoreHarness
from donewhen.testing.scenario import given
from donewhen.testing.scripted import FakeClock, ScriptedAgent, ScriptedJudge, ScriptedWorkspace, Turn
from donewhen.testing.stage import Stage

__all__ = [
    "GUARANTEES",
    "Broken",
    "FakeClock",
    "Harness",
    "ScriptedAgent",
    "ScriptedJudge",
    "ScriptedWorkspace",
    "Stage",
    "StoreHarness",
    "Turn",
    "check_history",
    "given",
]
