"""The quick form. `python -m ops.soak_kills` is the long one."""

from random import Random

import pytest

from tests.simulation.kills import kill_until_achieved


@pytest.mark.parametrize(("judge", "turns", "kills"), [("none", 12, 6), ("claude", 3, 3)])
def test_a_goal_survives_kills_at_random_moments(tmp_path, judge, turns, kills):
    assert kill_until_achieved(tmp_path, Random(1), turns=turns, kills=kills, judge=judge).total() > 0
