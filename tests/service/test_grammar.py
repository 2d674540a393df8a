import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.domain.errors import Refused
from donewhen.service.grammar import MAX_COMMAND_CHARS, Request, parse_command


def goal(condition, **flags):
    return Request("set", condition, flags=flags)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", Request("status")),
        ("/donewhen", Request("status")),
        ("--help", Request("help")),
        *((word, Request("clear")) for word in ("clear", "stop", "off", "reset", "none", "Cancel", "Stop!")),
        ("pause 3fa9", Request("pause", goal_id="3fa9")),
        ("clear 3f", Request("clear", goal_id="3f")),
        ("resume --turns 5", Request("resume", flags={"turns": 5})),
        ("resume 3fa9 --take", Request("take", goal_id="3fa9")),
        ("take 3fa9 --yes --keep-files", Request("take", goal_id="3fa9", yes=True, keep_files=True)),
        ("resume --yes --turns 5", Request("resume", flags={"turns": 5}, yes=True)),
        ("setup.sh --yes works", goal("setup.sh --yes works")),
        ("edit 2000 rows load", Request("edit", "2000 rows load")),
        ("edit 3fa9c2d1 rows load", Request("edit", "rows load", "3fa9c2d1")),
        ("clear the build cache", goal("clear the build cache")),
        ("stop the flaky tests", goal("stop the flaky tests")),
        ("clear dead", goal("clear dead")),
        ("set up CI", goal("set up CI")),
        ("/donewhen /goal it works", goal("it works")),
        ("set it works --turns 5", goal("it works", turns=5)),
        ("--turns=3 it works", goal("it works", turns=3)),
        ("it works \u2014turns none --no-trust-agent", goal("it works", turns=None, trust_agent=False)),
        ("it works --Turns 3 --budget_usd 2", goal("it works", turns=3, budget_usd=2)),
        ("`fmt --check` and ls --all pass", goal("`fmt --check` and ls --all pass")),
        ('a 5" screen --turns 3 --judge "claude"', goal('a 5" screen', turns=3, judge="claude")),
        ("--check 'a b' --protect t/**", Request("set", checks=("a b",), protect=("t/**",))),
    ],
)
def test_what_a_command_means(text, expected):
    assert parse_command(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *((f"it works --turns {value}", "--turns") for value in ("0", "-1", "abc", "")),
        ("it works --max-turns 3", "Did you mean --turns"),
        ("it works --check pytest -q", "follows the options"),
        ('it works --check "open', "needs one value"),
        ("it works --take", "Only resume"),
        ("set", "Say when"),
        ("edit it works --turns 3", "only the condition"),
        ("pause --now", "pause does not take --now"),
        ("clear --turns 3", "clear does not take --turns"),
        ("resume --turns 3 --check x", "resume does not take --check"),
        pytest.param("x" * (MAX_COMMAND_CHARS + 1), "too long", id="too long"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(Refused, match=cause):
        parse_command(text)


PIECES = ["it's", '"a b"', '5"', "`x`", "$(ls)", "\n", " ", "\\", "--all", "é", ";", "clear"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES)), st.text(min_size=1), st.integers(1, 10**6))
def test_the_condition_and_a_quoted_check_are_kept_as_typed_and_no_limit_is_lost(pieces, check, turns):
    condition = " ".join(["the", *pieces, "end"])
    quoted = check.replace("\\", "\\\\").replace('"', '\\"')
    request = parse_command(f'{condition} --turns {turns} --check "{quoted}"')
    assert request == Request("set", condition, checks=(check,), flags={"turns": turns})
