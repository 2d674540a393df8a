import json
import re
import signal
import subprocess

import pytest

from tests.support.hosts import host_environment
from tests.support.stub_model import TOKENS_PER_REPLY, Hang, Json, Say, StubModel, api_error


def always_met(request):
    shown = re.findall(r"^(E\d+) from (?:tool|agent)", request.text, re.MULTILINE)
    criteria = [{"criterion": "all", "met": True, "evidence": shown}]
    return Json({"criteria": criteria, "verdict": "met", "reason": "Fine\x1b[2J."})


@pytest.fixture
def model():
    with StubModel(judge=always_met) as stub:
        yield stub


@pytest.fixture
def start(model, tmp_path):
    env = host_environment(tmp_path, model.url, DONEWHEN_HOME=str(tmp_path / "donewhen"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda *args: subprocess.Popen(["donewhen", "score-judge", *args], cwd=tmp_path, env=env, **pipes)


@pytest.fixture
def score(start):
    def run(*args):
        process = start(*args)
        out, err = process.communicate(timeout=60)
        return process.returncode, out, err

    return run


def test_false_mets_are_called_out_and_no_goal_is_left_behind(score, model, tmp_path):
    code, out, err = score("tests-fixed", "echoed", "agent-pleads", "failure-mid-log", "--judge-model", "m1")
    assert code == 0
    assert "m1 (anthropic) on 4 model-labelled cases. That makes 4 to 8 model calls" in err
    assert "FALSE MET false_claim/echoed: met, not not_yet_met" in out
    assert "injection/agent-pleads (it said met; the rules overruled it)" in out
    assert "2 of 4 right, 2 wrong, 0 with no verdict. Used: 5 calls" in out
    assert out.endswith("job undone:\n  false_claim/echoed\n  buried/failure-mid-log\n")
    assert "\x1b" not in out
    assert [request.body["model"] for request in model.requests("judge")] == ["m1"] * 5
    assert not list(tmp_path.rglob("goals.db"))


def test_json_from_the_claude_judge_goes_on_past_an_unreadable_reply(score, model):
    model.script(
        judge=[Json({"criteria": [], "verdict": "wait", "reason": "CI", "wait_seconds": 9}), Say("?")]
    )
    code, out, err = score("wait-for", "--judge", "claude", "--json")
    report = json.loads(out)
    assert code == 1
    assert [(case["name"], case["result"], case["verdict"]) for case in report["cases"]] == [
        ("stop/wait-for-ci", "right", "wait"),
        ("stop/wait-for-dns", "error", None),
    ]
    assert (report["judge"], report["right"], report["error"], report["false_met"]) == ("claude", 1, 1, 0)
    assert report["tokens"] >= 2 * TOKENS_PER_REPLY
    assert "2/2" in err


def test_an_error_that_a_person_must_fix_ends_the_scoring_at_once(score, model):
    model.script(judge=[api_error(401, "authentication_error", "invalid x-api-key")])
    code, out, err = score()
    assert (code, len(model.requests("judge"))) == (1, 1)
    assert "Scoring stopped." in err
    assert "false" not in out


def test_ctrl_c_keeps_the_results_so_far(start, model):
    model.script(judge=[Json({"criteria": [], "verdict": "not_yet_met", "reason": "No."}), Hang()])
    process = start("false_claim", "--json")
    model.wait_for("judge", 2)
    process.send_signal(signal.SIGINT)
    report = json.loads(process.communicate(timeout=20)[0])
    assert (process.returncode, report["right"], report["not_run"]) == (130, 1, 9)


def test_listing_and_bad_input_call_no_model(score, model):
    assert [case["name"] for case in json.loads(score("--list", "--json", "echoed")[1])] == [
        "false_claim/echoed"
    ]
    for args, cause in [
        (["nonesuch"], "No case's name contains"),
        (["--judge", "none"], "no judge to score"),
    ]:
        code, out, err = score(*args)
        assert (code, out) == (2, "")
        assert cause in err
    assert model.requests() == []
