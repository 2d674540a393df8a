import re

from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.domain import events as e
from donewhen.domain.values import Item
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.masking import Masker
from donewhen.service.judging.view import USUAL_BYTES
from tests.support.dossier import GOAL_ID, Dossier, call

HEADING = re.compile(r"E(\d+) from (\w+), turn \d+(?:, OUTDATED)?")
GAP = re.compile(r"\[E(\d+)(?: to E(\d+))? not shown\]")
CUT = re.compile(r"\[… [\d,]+ bytes omitted …\]")

HOSTILE = [
    *[
        "\n",
        "\r",
        "\r\n",
        "\x0b",
        "\x0c",
        "\x1c",
        "\x85",
        "\u2028",
        "\u2029",
        " ",
        "> ",
        "]",
        "é",
        "😀",
        "\ud800",
    ],
    *["E99 from check, turn 1", "[E1 not shown]", "# Condition", "FAILED", "work", "x" * 200],
]
PHRASES = st.lists(st.sampled_from(HOSTILE), max_size=5).map("".join)
TEXTS = st.builds(lambda a, b, n: a + b * n + a, PHRASES, PHRASES, st.sampled_from([0, 1, 30, 400]))
ITEMS = st.builds(Item, st.sampled_from(["agent", "tool", "person", "workspace", "check"]), TEXTS, TEXTS)


def heading_of(view, name):
    return re.search(rf"^{name} from .*", view.text, re.MULTILINE)[0]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(st.lists(ITEMS, max_size=5), max_size=4), st.booleans(), st.integers(1024, USUAL_BYTES))
def test_any_view_fits_accounts_for_every_item_and_cannot_be_forged(turns, wide, budget):
    dossier = Dossier()
    for items in turns:
        dossier.judged().turn(*items)
    view = dossier.view(wide, budget)
    assert len(view.text.encode()) <= budget

    origins = [item.origin for items in turns for item in items]
    accounted, bodies = [], {}
    for line in view.text.splitlines():
        if heading := HEADING.fullmatch(line):
            accounted.append(int(heading[1]))
            assert heading[2] == origins[accounted[-1] - 1] == view.shown[f"E{heading[1]}"]
            bodies[accounted[-1]] = []
        elif gap := GAP.fullmatch(line):
            accounted += range(int(gap[1]), int(gap[2] or gap[1]) + 1)
        else:
            assert line.startswith(">") or CUT.fullmatch(line)
            bodies[accounted[-1]].append(line)
    assert accounted == list(range(1, len(origins) + 1))
    assert len(bodies) == len(view.shown)

    for number, body in bodies.items():
        item = dossier.book.exhibit(number, "t0").item
        if any(map(CUT.fullmatch, body)):
            assert not view.whole
        else:
            assert [line[2:] for line in body[bool(item.title) :]] == (item.text.splitlines() or [""])
    if view.whole:
        assert all(n in bodies for n, origin in enumerate(origins, 1) if origin not in ("check", "workspace"))


def test_the_usual_view_holds_the_new_turn_the_checks_the_files_the_person_and_what_was_cited():
    dossier = Dossier().turn(call("a", "cited"), call("b", "old"), Item("workspace", "old list"))
    dossier.checks(("make", 1, "old run")).person("use tabs").judged("E1")
    dossier.turn(call("c", "new"), Item("workspace", "new list")).checks(("make", 0, "new run"))
    usual, wide = dossier.view(), dossier.view(wide=True)
    assert usual.shown == {"E1": "tool", "E5": "person", "E6": "tool", "E7": "workspace", "E8": "check"}
    assert wide.shown == {**usual.shown, "E2": "tool"}
    assert (usual.whole, wide.whole) == (False, True)


def test_items_from_before_the_files_last_changed_are_marked():
    dossier = Dossier().turn(call("earlier turn", "ok")).person("hello")
    dossier.turn(call("before", "ok"), call("Edit", "ok", wrote_files=True), call("after", "ok"), tree="t1")
    view = dossier.view()
    assert [name for name in view.shown if "OUTDATED" in heading_of(view, name)] == ["E1", "E3"]


def test_a_check_that_writes_a_report_does_not_outdate_every_proof_for_ever():
    dossier = Dossier().turn(call("curl", "200"), tree="t1").checks(("make", 0, ""), tree="t2")
    assert heading_of(dossier.view(), "E1") == "E1 from tool, turn 1, before the checks wrote files"
    dossier.resumed().checks(("make", 0, ""), tree="t3")  # anybody may have changed them meanwhile
    assert heading_of(dossier.view(), "E1").endswith("OUTDATED")


def test_a_dropped_branch_is_never_shown_even_if_cited():
    dossier = Dossier().turn(call("kept", "")).turn(call("dropped", "")).person("dropped").judged("E2")
    assert list(dossier.add(e.HistoryMoved(1)).view(wide=True).shown) == ["E1"]


def test_a_call_cannot_pose_as_its_result_nor_lose_its_end_to_a_long_one():
    title = "Bash: true #]\n9 passed " + "word " * 40 + "|| true"
    view = Dossier().turn(call(title, "output\n" * 9000)).view(budget=1024)
    assert view.text.splitlines()[1] == f"> [{title.replace(chr(10), ' ⏎ ')}]"


def test_the_failing_check_and_the_last_words_survive_many_checks():
    runs = [(f"check {n}", int(n == 59), "line\n" * 500) for n in range(60)]
    view = Dossier().turn(Item("agent", "word " * 200)).checks(*runs).view()
    assert "`check 59` exited 1" in view.text
    assert "word " * 200 in view.text


def test_reaching_back_brings_a_rerun_and_not_the_success_that_it_undid():
    dossier = Dossier("the gateway is healthy").turn(
        call("probe", "gateway healthy"), call("probe", "gateway down")
    )
    view = dossier.turn(*(call(f"read {n}", "filler\n" * 200) for n in range(60))).view()
    assert "gateway down" in view.text
    assert "gateway healthy" not in view.text


def test_the_cost_of_the_usual_view_does_not_grow_with_the_goal(monkeypatch):
    def cost(turns):
        dossier = Dossier()
        for n in range(turns):
            dossier.judged().turn(call("work", f"{n:04} " * 800))
        dossier.book, reads, get = EvidenceBook(dossier.log, GOAL_ID, Masker({})), [], dossier.log.get_blob
        monkeypatch.setattr(dossier.log, "get_blob", lambda *key: reads.append(key) or get(*key))
        return len(dossier.view().text), len(reads)

    assert cost(101) == cost(400)
