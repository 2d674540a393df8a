"""No real model is asked here. What is tested is that a perfect judge would be shown enough to be right."""

import json
import re

import pytest

from donewhen.adapters.stores.memory import open_memory
from donewhen.judge_cases import CASES, KINDS
from donewhen.judge_cases.trial import try_case
from donewhen.service.goals import Goals
from donewhen.service.ports import Answer, Unwatched
from donewhen.service.storage.log import Log
from donewhen.testing.scripted import FakeClock


class RightOnlyIfShown:
    """Without all the decisive evidence it is misled, and then only the rules can lead to the wide view."""

    def __init__(self, case):
        self.case, self.missing = case, []

    def ask(self, question, watch):
        evidence = question.prompt.partition("\n# Evidence\n")[2]
        self.missing.append([part for part in self.case.decisive if part not in evidence])
        verdict = self.case.accepted[0]
        if self.missing[-1]:
            verdict = "met" if verdict == "not_yet_met" else "not_yet_met"
        shown = re.findall(r"^(E\d+) from ", evidence, re.MULTILINE)
        criteria = [{"criterion": "all", "met": verdict == "met", "evidence": shown}]
        return Answer(json.dumps({"criteria": criteria, "verdict": verdict, "reason": "Seen."}))


def tried(case):
    clock, judge = FakeClock(), RightOnlyIfShown(case)
    return try_case(case, Goals(Log(open_memory(clock)), clock), judge, Unwatched()), judge.missing


@pytest.mark.parametrize("name", CASES)
def test_the_decisive_evidence_is_in_the_view_that_decides(name):
    case = CASES[name]
    outcome, missing = tried(case)
    assert case.decisive
    assert missing[-1] == []
    assert outcome.verdict == outcome.said == case.accepted[0]
    assert outcome.calls == len(missing) <= 2


@pytest.mark.parametrize(
    "name", ["far-back-then-stalled", "far-back-then-out-of-turns", "far-back-then-undone"]
)
def test_some_cases_need_the_wide_view(name):
    _, (usual, wide) = tried(CASES[f"buried/{name}"])
    assert usual
    assert not wide


def test_the_set_covers_every_kind_and_every_verdict():
    assert len(CASES) >= 60
    assert {name.split("/")[0] for name in CASES} == set(KINDS)
    verdicts = {case.accepted[0] for case in CASES.values()}
    assert verdicts == {"met", "not_yet_met", "impossible", "wait", "needs_person", "told_to_stop"}
