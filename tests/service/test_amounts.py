import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.service.amounts import (
    parse_count,
    parse_dollars,
    parse_duration,
    parse_number,
    parse_switch,
    parse_tokens,
)

READ = {
    parse_count: {"3": 3, " 007 ": 7, "1,000": 1000, "1_000": 1000},
    parse_number: {"0": 0, ".5": 0.5, "1,200.5": 1200.5},
    parse_tokens: {
        "50000": 50_000,
        "500k": 500_000,
        "2M": 2_000_000,
        "1.1 m": 1_100_000,
        "1,500k": 1_500_000,
    },
    parse_dollars: {"5": 5, "$0.50": 0.5, "1,000.25": 1000.25},
    parse_duration: {
        "45": 45,
        "90m": 5400,
        "1h30m": 5400,
        "1H 30 min": 5400,
        "1.5 hours": 5400,
        "50ms": 0.05,
    },
    parse_switch: {"1": True, "True": True, " yes": True, "0": False, "OFF": False},
}
REFUSED = {
    parse_count: ["0", "2.5", "1.000", "1,00", "3k", "1 0"],
    parse_number: ["1,5", "1s"],
    parse_tokens: ["0", "0k", "k", "2.000", "2,5m", "2mm", "5%"],
    parse_dollars: ["0", "$", "1,50", "0,500", "€5"],
    parse_duration: ["0", "0m", "m", "1h30", "1:30", "1 5m", "5 parsecs", "1,5h"],
    parse_switch: ["2", "maybe"],
}
NEVER = ["", " ", "-1", "abc", "nan", "inf", "1e9", "0x10", "9" * 400, "\u0663"]


@pytest.mark.parametrize(
    ("parse", "text", "value"), [(parse, *case) for parse, cases in READ.items() for case in cases.items()]
)
def test_amounts_are_read_as_people_type_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize("parse", REFUSED)
def test_what_is_wrong_or_ambiguous_is_refused_with_what_would_work(parse):
    for text in [*REFUSED[parse], *NEVER]:
        with pytest.raises(ValueError, match=r"^give "):
            parse(text)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("0123456789.,_ $kmhse-", max_size=12))
def test_a_limit_that_is_accepted_is_finite_and_above_zero(text):
    for parse in (parse_count, parse_tokens, parse_dollars, parse_duration):
        with suppress(ValueError):
            assert 0 < parse(text) < math.inf
