import re

from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.service.evidence.clues import Clues
from donewhen.service.evidence.excerpts import both_ends, excerpt

MARK = re.compile(r"\n?\[… ([\d,]+) bytes omitted …\]\n?")
WORDS = st.sampled_from(["\n", " ", "FAILED", "invoice", "ok", "x" * 300])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(WORDS, min_size=1, max_size=12), st.integers(1, 200), st.integers(64, 3000))
def test_an_excerpt_fits_and_its_marks_say_exactly_what_is_missing(words, repeats, budget):
    text = "<" + "".join(words) * repeats + ">"
    short = excerpt(text, budget, Clues("the invoice is sent").places_in)
    assert len(short.encode()) <= budget
    position = 0
    for index, part in enumerate(MARK.split(short)):
        if index % 2:
            position += int(part.replace(",", ""))
        else:
            assert text.startswith(part, position)
            position += len(part)
    assert position == len(text)


def test_a_cut_never_turns_ten_failures_into_none():
    for budget in range(100, 140):
        assert set(MARK.sub(" ", both_ends("10 failed " * 100, budget)).split()) == {"10", "failed"}


def test_a_rare_clue_beats_a_common_one_and_brings_its_next_line():
    rows = [f"test_orders_{n} handles an error" for n in range(2000)]
    rows[700:700] = ["test_Refunds FAILED", "expected 3, got 4"]
    short = excerpt("\n".join(rows), 1500, Clues("orders and refunds work").places_in)
    assert "\ntest_Refunds FAILED\nexpected 3, got 4\n" in short


def test_terms_are_found_across_case_endings_and_scripts():
    clues = Clues("All migrations of the API finish, 在庫が正しい, Счета")
    assert clues.terms_in("MIGRATED api") == [b"api", b"migrat"]
    assert clues.terms_in("在庫: 3")
    assert clues.terms_in("счета")
    assert not clues.terms_in("all of the rest")
