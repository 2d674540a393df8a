"""One goal under more than one vendor, with the real hosts."""

import pytest

from tests.support.cli import ALLOW_BASH, agree
from tests.support.hosts import codex_environment
from tests.support.stub_model import TOKENS_PER_REPLY, Say, api_error, bash
from tests.support.stub_openai import patch

UNSANDBOXED = ("--", "--sandbox", "danger-full-access")
CHECK = ("--check", "test -e one -a -e two")
RATE_LIMIT = api_error(429, "rate_limit_error", "Slow down")


@pytest.fixture(autouse=True)
def _with_codex(user, model):
    user.env |= codex_environment(user.scratch, model.url)


def test_a_goal_that_claude_code_left_at_a_rate_limit_is_finished_by_codex(user, model):
    user.commit({"README": "Two files are wanted."})
    model.script(agent=[bash("echo first > one"), Say("One is made; two is left."), RATE_LIMIT], judge=agree)
    limited = user("run", "both files exist", *CHECK, "--judge", "claude", "--budget-usd", "5", *ALLOW_BASH)
    before = user.status()
    assert (limited.code, before["cause"], before["usd"] > 0) == (5, "rate_limited", True)

    model.script(agent=[bash("echo second > two; cat one two"), Say("Both are there.")])
    refused = user("resume", "--agent", "codex", *UNSANDBOXED)
    assert (refused.code, "--budget-usd none" in refused.err) == (2, True)
    finished = user("resume", "--agent", "codex", "--budget-usd", "none", *UNSANDBOXED)

    status, events = user.status(), user.events()
    assert (finished.code, status["id"], status["status"]) == (0, before["id"], "achieved")
    assert (status["agent"], status["judge"], status["turns_used"]) == ("codex", "codex", 2)
    briefing = next(request for request in model.requests("agent") if request.path == "/v1/responses").news
    for words in ("both files exist", "test -e one", "+first", "One is made; two is left."):
        assert words in briefing
    assert [event["version"] for event in events] == list(range(1, len(events) + 1))
    assert [event["outcome"] for event in events if "outcome" in event] == ["finished", "failed", "finished"]
    judgings = model.requests("judge")
    assert {request.path for request in judgings} == {"/v1/responses"}
    assert status["tokens"] == {"agent": 4 * TOKENS_PER_REPLY, "judge": len(judgings) * TOKENS_PER_REPLY}
    assert status["this_run"]["tokens"] == (2 + len(judgings)) * TOKENS_PER_REPLY
    assert status["usd"] is None  # Claude Code's part must not pass for the whole
    assert "at least $" in finished.out


def test_a_host_that_the_goal_comes_back_to_is_told_what_another_did(user, model):
    model.script(agent=[Say("The word is heron.")])
    user("run", *CHECK, "--agent", "codex", "--turns", "1", *UNSANDBOXED)
    user("resume", "--agent", "echo The word is egret.")

    user("resume", "--agent", "codex", *UNSANDBOXED)

    request, status = model.requests("agent")[-1], user.status()
    assert "heron" in request.text
    assert "egret" in request.news
    assert (status["turns_used"], status["tokens"]["agent"]) == (3, None)  # the plain command counted none


def test_codex_that_may_not_write_pauses_and_says_how_to_allow_it(user, model):
    model.script(agent=[patch("one", "first"), Say("I may not.")])

    ran = user("run", *CHECK, "--agent", "codex")

    status = user.status()
    assert "read-only by default" in ran.out + ran.err
    assert (ran.code, status["cause"], status["turns_used"]) == (5, "needs_person", 1)
    assert status["next"].endswith("-- --sandbox workspace-write")


def test_a_token_limit_stops_codex_inside_a_turn(user, model):
    model.script(agent=[bash("sleep 0.05")])
    ran = user("run", *CHECK, "--agent", "codex", "--tokens", "200", "--output", "json", *UNSANDBOXED)
    assert (ran.code, ran.json["cause"], ran.json["turns_used"]) == (4, "tokens", 1)


def test_a_compatible_server_judges_with_no_key(user, model):
    model.script(judge=agree)
    goal = ("run", "it is there", "--agent", "touch it", "--judge", "openai", "--judge-model", "qwen")
    ran = user(*goal, "--output", "json", OPENAI_API_KEY="")
    assert (ran.code, ran.json["judge_model"], ran.json["usd"]) == (0, "qwen", None)
    assert {request.path for request in model.requests()} == {"/v1/chat/completions"}
