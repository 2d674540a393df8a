"""Each outcome has its own exit code, and nothing that goes wrong with the judge is success."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.cli import CHEAP_JUDGE, until, verdict
from tests.support.stub_model import Http, Json, Say, api_error

WORKS = ("--agent", "echo $DONEWHEN_TURN > work")
MET = verdict("met", cites=["E1"]).value


def ending(ran):
    assert ran.err.splitlines()[-1].startswith("  next"), "every stop ends with what to type next"
    return ran.code, ran.json["status"], ran.json["cause"]


def test_achieved_is_0(user):
    assert ending(user("run", "--check", "test -e work", *WORKS, "--json")) == (0, "achieved", None)


def test_failed_is_3(user, model):
    model.script(judge=[verdict("impossible", "Seven is not even.")])
    ran = user("run", "seven is even", *WORKS, *CHEAP_JUDGE, "--json")
    assert ending(ran) == (3, "failed", None)
    assert ran.json["reason"] == "Seven is not even."


def test_turn_limited_is_4(user):
    ran = user("run", "--check", "false", *WORKS, "--turns", "2", "--json")
    assert ending(ran) == (4, "turn_limited", "turns")


def test_paused_is_5(user):
    assert ending(user("run", "--check", "false", "--agent", "true", "--json")) == (5, "paused", "stalled")


def test_cleared_is_6(user):
    ran = user("run", "--check", "false", "--agent", "exit 127", "--json", DONEWHEN_ON_FATAL_ERROR="clear")
    assert ending(ran) == (6, "cleared", "fatal_error")


def test_a_store_that_cannot_be_written_is_1_and_no_further_turn_starts(user):
    driver = user.start(
        "run", "--check", "false", "--agent", f"echo $DONEWHEN_TURN >> turns; {until('turn')}"
    )
    user.reached("turn")
    with closing(sqlite3.connect(user.home / "goals.db")) as store:
        store.execute(
            "CREATE TRIGGER full BEFORE INSERT ON blobs BEGIN SELECT RAISE(ABORT, 'disk full'); END"
        )
    user.release("turn")
    ran = driver.finish()
    assert ran.code == 1
    assert "disk full" in ran.err
    assert (user.project / "turns").read_text() == "1\n"


UNREADABLE = [
    api_error(500, "api_error", "Internal error"),
    api_error(529, "overloaded_error", "Overloaded"),
    Http(200, "<html>Sign in to the network</html>", {"content-type": "text/html"}),
    Http(200, "{}"),
    Say(""),
    Say("Yes, the goal is met."),
    Say(json.dumps(MET)[:-20]),
    Say(json.dumps(MET), stop_reason="max_tokens"),
    Say(json.dumps(MET), stop_reason="refusal"),
    Say(json.dumps(MET) + json.dumps(verdict("not_yet_met").value)),
    Json(MET | {"verdict": "yes"}),
    Json({"ok": True}),
]


def test_no_reply_short_of_a_verdict_is_success_though_the_checks_pass(user, model):
    model.script(judge=UNREADABLE)
    retries = {"DONEWHEN_RETRIES": str(len(UNREADABLE) - 1), "DONEWHEN_RETRY_SECONDS": "0"}
    ran = user("run", "there is work", "--check", "test -e work", *WORKS, "--json", **retries)
    assert ending(ran) == (5, "paused", "judge_failed")
    assert len(model.requests("judge")) == len(user.events("step_failed")) == len(UNREADABLE)
    assert ran.json["turns_used"] == 1


@pytest.mark.parametrize(
    ("judge", "reply", "cause"),
    [
        ("anthropic", api_error(401, "authentication_error", "invalid x-api-key"), "needs_fix"),
        ("anthropic", api_error(429, "rate_limit_error", "Slow down"), "rate_limited"),
        ("claude", api_error(401, "authentication_error", "invalid x-api-key"), "needs_fix"),
        ("claude", api_error(400, "invalid_request_error", "Your credit balance is too low"), "needs_fix"),
        ("claude", api_error(404, "not_found_error", "model: nonesuch"), "needs_fix"),
        ("claude", api_error(400, "invalid_request_error", "prompt is too long"), "needs_fix"),
        ("claude", api_error(429, "rate_limit_error", "Slow down"), "rate_limited"),
        ("claude", api_error(500, "api_error", "Internal error"), "judge_failed"),
        ("claude", Say("Yes, the goal is met."), "judge_failed"),
    ],
)
def test_a_judges_error_pauses_and_never_clears(user, model, judge, reply, cause):
    model.script(judge=[reply])
    user.configure('on_fatal_error = "clear"\nretries = 0')
    ran = user("run", "there is work", "--check", "test -e work", *WORKS, "--judge", judge, "--json")
    assert ending(ran) == (5, "paused", cause)
    assert "haiku" in ran.json["reason"] or "judge" in ran.json["reason"], "it is not the agent's trouble"


@pytest.mark.parametrize(
    "judge",
    [[verdict("met")], [verdict("met", cites=["E99"])], [Json(MET | {"criteria": []})], [Json(MET)]],
    ids=["no citation", "an item it was not shown", "no criteria", "only the agent's word"],
)
def test_a_met_without_proof_is_not_success(user, model, judge):
    model.script(judge=judge)
    ran = user("run", "it is done", "--agent", "echo It is done.", "--turns", "1", *CHEAP_JUDGE, "--json")
    assert ending(ran) == (4, "turn_limited", "turns")


def test_the_agents_word_is_proof_only_when_trusted(user, model):
    model.script(judge=[Json(MET)])
    ran = user("run", "it is done", "--agent", "echo It is done.", "--trust-agent", *CHEAP_JUDGE, "--json")
    assert (ran.code, ran.json["proof"]) == (0, "agent_word")
