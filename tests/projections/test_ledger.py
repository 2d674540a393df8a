from donewhen.domain import events as e
from donewhen.domain.values import Criterion, Evidence, Guards, Verdict
from donewhen.projections.evidence.ledger import RESULTS_REMEMBERED, Ledger


def ledger_of(*events):
    ledger = Ledger()
    for event in events:
        ledger.apply(event)
    return ledger


def turn(origins, tree="t", **more):
    return e.TurnEnded(1, "finished", tree, evidence=Evidence("digest", origins), **more)


def checks(origins):
    return e.GuardsRan(Guards(), "t", Evidence("digest", origins))


def judged(*criteria, counts_as="not_yet_met"):
    return e.Judged(Verdict(criteria, "not_yet_met", ""), counts_as)


def test_items_are_numbered_across_batches_and_newer_checks_and_file_lists_replace_older():
    ledger = ledger_of(
        turn("taw"), checks("cc"), e.PersonSpoke(Evidence("d", "p")), turn("tw", "u"), checks("cc")
    )
    assert "".join(map(ledger.letter, range(1, 11))) == "tawccptwcc"
    assert list(ledger.newest_first()) == [10, 9, 8, 7, 6, 2, 1]
    assert (ledger.person_items, ledger.workspace_item, ledger.listed_tree) == ([6], 8, "u")


def test_a_dropped_branch_stops_counting_and_later_items_count():
    assert list(ledger_of(turn("ttt"), e.HistoryMoved(1), turn("t")).newest_first()) == [4, 1]


def test_cited_items_are_real_ones_of_met_criteria_with_each_criterions_first_in_front():
    first = Criterion("a", True, ("E1", "E2", "E0", "E99", "E" + "9" * 5000, "4", "E1"))
    ledger = ledger_of(
        turn("tttt"), judged(first, Criterion("b", True, ("E3",)), Criterion("c", False, ("E4",)))
    )
    assert ledger.cited == [1, 3, 2]


def test_citations_outlast_a_verdict_that_lists_no_criteria():
    assert ledger_of(turn("t"), judged(Criterion("a", True, ("E1",))), judged()).cited == [1]


def test_a_verdict_that_the_wide_view_will_replace_settles_nothing():
    ledger = ledger_of(turn("t"), judged(Criterion("a", True, ("E1",)), counts_as=None))
    assert (ledger.judged_through, ledger.cited) == (0, [])


def test_only_the_newest_results_are_remembered():
    ledger = ledger_of(turn("t", new_results=tuple(map(str, range(RESULTS_REMEMBERED + 1)))))
    assert (ledger.has_seen("0"), ledger.has_seen("1")) == (False, True)
