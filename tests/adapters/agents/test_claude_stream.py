"""The pure parts: reading the host's stream, naming its tool calls, and classifying errors."""

import json
from datetime import UTC, datetime
from unittest.mock import Mock

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.adapters.agents.claude.stream import Ended, Said, parse
from donewhen.adapters.agents.claude.tally import Tally
from donewhen.adapters.agents.claude.tools import TITLE_LENGTH, describe
from donewhen.adapters.model_errors import ModelError

USAGE = {"total_cost_usd": 0.5, "modelUsage": {"m": {"inputTokens": 3}}}
CALL = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "ls"}}
RECORDS = [
    {"type": "assistant", "message": {"id": "m", "content": [CALL], "usage": {"input_tokens": 3}}},
    {"type": "assistant", "message": {"content": [{"type": "text", "text": "Hi"}]}, "error": None},
    {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "c", "content": "a"}]}},
    {"type": "system", "subtype": "background_tasks_changed", "tasks": [{"description": "Build"}]},
    {"type": "system", "subtype": "api_retry", "attempt": 1, "max_retries": 2, "permissionMode": "plan"},
    {"type": "result", "is_error": True, "api_error_status": 500, "errors": ["x"], **USAGE},
    {"type": "result", "permission_denials": [{"tool_name": "x", "tool_input": {"a": 1}}], **USAGE},
    {"type": "control_response", "response": {"request_id": "usage", "response": {"session": USAGE}}},
]
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@st.composite
def damaged(draw, value):
    """The value with one of its parts, at any depth, replaced by anything."""
    if not isinstance(value, dict | list) or draw(st.integers(0, 5)) == 0:
        return draw(ANY_JSON)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[key] = draw(damaged(value[key]))
    return copy


@settings(deadline=None)
@given(st.tuples(*(st.just(record) | damaged(record) for record in RECORDS)))
def test_damaged_records_still_add_up_to_a_result_that_can_be_stored(records):
    tally = Tally()
    for record in records:
        for event in parse(json.dumps(record).encode()):
            tally.add(event, Mock())
    result = tally.take()
    assert msgspec.json.decode(msgspec.json.encode(result), type=type(result)) == result


@pytest.mark.parametrize(
    "line",
    [b"", b"Warning: x", b'{"type": "resu', b"\xff\xfe", b"[1]", b'{"type": "new"}', b"[" * 100_000],
    ids=lambda line: repr(line[:16]),
)
def test_what_is_not_a_known_record_is_passed_over(line):
    assert parse(line) == []


def test_a_turn_ends_even_if_every_other_field_is_odd():
    line = b'{"type": "result", "modelUsage": [], "total_cost_usd": NaN, "origin": 3, "errors": "x"}'
    assert parse(line)[-1] == Ended()


def test_half_a_character_does_not_lose_the_message():
    line = rb'{"type": "assistant", "message": {"content": [{"type": "text", "text": "cut \ud83d"}]}}'
    assert parse(line)[-1] == Said("cut ?")


@pytest.mark.parametrize(
    ("name", "arguments", "title", "origin"),
    [
        ("Bash", {"command": "true", "description": "All tests pass"}, "Bash: true", "tool"),
        ("Edit", {"file_path": "src/a.py", "new_string": "x"}, "Edit: src/a.py", "tool"),
        (
            "mcp__db__query",
            {"sql": "select 1", "description": "Done"},
            "mcp__db__query: sql=select 1",
            "tool",
        ),
        ("TodoWrite", {"todos": "All done"}, "TodoWrite", "agent"),
        ("ExitPlanMode", {"plan": "All done"}, "ExitPlanMode", "agent"),
    ],
)
def test_a_call_is_named_by_what_it_does(name, arguments, title, origin):
    item = describe(name, arguments).item("")
    assert (item.title, item.origin) == (title, origin)


def test_a_long_call_keeps_both_ends_and_only_whole_words():
    title = describe("Bash", {"command": f"pytest {'secret' * 200} || true"}).title
    assert title == "Bash: pytest … || true"
    assert len(describe("Bash", {"command": "a " * 9000}).title) <= TITLE_LENGTH


def test_an_edit_that_failed_wrote_nothing():
    assert not describe("Edit", {}).item("No match", failed=True).wrote_files


def test_a_usage_limit_sent_as_a_bad_request_is_still_a_limit():
    error = ModelError(
        "You have reached your limits. You will regain access on 2030-02-01 at 00:00 UTC.", 400
    )
    failure = error.failure()
    assert (failure.kind, failure.resets_at) == ("rate_limit", datetime(2030, 2, 1, tzinfo=UTC).timestamp())
