import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.domain import events as e
from donewhen.domain.values import Item
from donewhen.projections.evidence.ledger import Ledger
from donewhen.service.evidence.novelty import MOST_RECORDED, new_results
from tests.support.dossier import call

ID = "3fa9c2d1"
TIMED = [
    "{bar} 3 passed in {n}.{m}s {bar}",
    "ok  \tpkg\t{n}.{m}s\nDone in {n} ms, {m}µs each, {n}m{m}s in all",
    "2026-01-05T09:30:{s:02}.{m}Z started",
    "# duration_ms {n}.{m}\nTime: 00:{s:02}.{m}, Memory: 4 MB",
    '{{"took":{n},"elapsed": {m}}}',
]


def is_new(item, after):
    ledger = Ledger()
    ledger.apply(e.TurnEnded(1, "finished", "t", new_results=new_results([after], ledger, ID)))
    return bool(new_results([item], ledger, ID))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(TIMED), st.integers(0, 9999), st.integers(0, 999), st.sampled_from([1, 400]))
def test_timings_are_not_news(template, n, m, repeats):
    def output(n, m):
        return call("Bash: test", template.format(n=n, m=m, s=n % 60, bar="=" * (20 - len(str(n)))) * repeats)

    assert not is_new(output(n, m), after=output(1, 5))


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("3 failed in 1s", "2 failed in 1s"),
        ("3 skipped", "4 skipped"),
        ("a.py:12:34: error", "a.py:13:34: error"),
        ("loss 0.31", "loss 0.29"),
        ("row\n" * 5000 + "queued" + "\nrow" * 5000, "row\n" * 5000 + "done" + "\nrow" * 5000),
    ],
    ids=lambda text: text[:16],
)
def test_any_other_difference_is(before, now):
    assert is_new(call("Bash: x", now), after=call("Bash: x", before))


@pytest.mark.parametrize(
    "command",
    [
        "donewhen",
        "donewhen status --json 2>&1 | head",
        "cd /app && .venv/bin/donewhen --json status",
        "sleep 5; python3 -m donewhen log",
    ],
)
def test_reading_status_is_no_tool_call(command):
    assert new_results([call(f"Bash: {command}", "anything")], Ledger(), ID) == ()


def test_status_beside_other_output_is_left_out_of_it():
    def output(origin, turn, result="1 failed"):
        status = f'Goal {ID} is Active: working.\n  used {turn} turns\n{{"id":"{ID}00","version":{turn}}}'
        return Item(origin, f"{result}\n{status}\n", "Bash: pytest; donewhen status")

    for origin in ("tool", "agent"):
        assert not is_new(output(origin, 2), after=output(origin, 1))
        assert is_new(output(origin, 2, "1 passed"), after=output(origin, 1))
        assert new_results([output(origin, 1, "")], Ledger(), ID) == ()


def test_only_results_count_and_a_turn_records_a_bounded_number():
    assert new_results([Item("agent", "words"), Item("workspace", "a diff")], Ledger(), ID) == ()
    assert len(new_results([call("Read", f"file {n}") for n in range(200)], Ledger(), ID)) == MOST_RECORDED
