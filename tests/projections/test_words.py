import pytest

from donewhen.domain.values import Limits, Spend
from donewhen.projections.words import dollars, duration, limits_text, spend_text, used_of


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0.0001, "1ms"),
        (0.013, "13ms"),
        (1.26, "1.3s"),
        (9.99, "10s"),
        (59.7, "1m"),
        (61, "1m 1s"),
        (3599.9, "1h"),
        (5400, "1h 30m"),
    ],
)
def test_a_duration_is_short_and_never_rounds_to_nothing(seconds, text):
    assert duration(seconds) == text


@pytest.mark.parametrize(
    ("usd", "text"),
    [(0, "$0.00"), (1e-6, "$0.0001"), (0.0016, "$0.0016"), (0.05, "$0.05"), (1234.5, "$1,234.50")],
)
def test_dollars_never_round_to_nothing(usd, text):
    assert dollars(usd) == text


def test_limits_name_only_what_is_set():
    assert limits_text(Limits(1, 2_000_000, 5400, 5)) == "1 turn, 2,000,000 tokens, 1h 30m, $5.00"
    assert limits_text(Limits()) == "none"


def test_unknown_spend_is_left_out():
    assert (spend_text(Spend()), spend_text(Spend(tokens=5))) == ("", "5 tokens")


def test_use_is_set_against_its_limit_if_there_is_one():
    limits = Limits(turns=50, usd=5)
    assert used_of("turns", 3, limits) == "3 of 50 turns"
    assert used_of("usd", 1.2, limits) == "$1.20 of $5.00"
    assert used_of("tokens", 1000, limits) == "1,000 tokens"
