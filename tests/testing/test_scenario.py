"""The given-when-then helper accepts nothing but the exact outcome."""

import pytest

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.testing import given
from tests.domain.stories import DONE, ENDED, working


@pytest.mark.parametrize(
    "expected", [[], [ENDED], [e.GuardsStarted(), ENDED], [ENDED, e.GuardsStarted(), e.JudgingStarted()]]
)
def test_a_partial_match_fails(expected):
    with pytest.raises(AssertionError, match=r"Got:\n  TurnEnded\(.*\)\n  GuardsStarted"):
        working().when(DONE).then(*expected)


def test_a_refusal_must_happen_and_say_exactly_that():
    with pytest.raises(AssertionError, match="Got:\n  TurnEnded"):
        working().when(DONE).then_refused("No.")
    with pytest.raises(AssertionError, match="Got: There is no goal"):
        given().when(c.Pause()).then_refused("There is no goal.")


def test_a_history_can_be_told_as_events():
    story = working().after(DONE)
    assert given(*story.events).goal == story.goal
