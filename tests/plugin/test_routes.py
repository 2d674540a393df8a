"""Every way in and out of a session, in the real Claude Code, headless."""

import pytest

from tests.support.claude_code import UNTIL_DONE, Conversation, turns, working
from tests.support.cli import until
from tests.support.stub_model import Say, api_error, bash
from tests.support.waiting import is_running, wait_until


def test_a_killed_driver_takes_its_checks_with_it_and_leaves_the_session_working(user, model):
    model.script(agent=turns("touch started"))
    claude = user.headless()
    claude.send(f"/donewhen --check 'test -e started && {{ {until('checking')}; }}'")
    check = user.reached("checking")

    (driver,) = claude.drivers
    driver.kill()

    claude.wait_for("is Paused (crash)")
    wait_until(lambda: not is_running(check))
    assert "That is done." in claude.ask("still there?")
    assert claude.state == ("paused", "crash")


def test_a_new_conversation_clears_the_goal(user, model):
    claude = user.headless()
    claude.ask(f"{UNTIL_DONE} --turns 1")

    claude.ask("/clear")

    claude.reaches("cleared", "new_session")
    assert "has no goal" in claude.ask("/donewhen")


def test_compaction_keeps_the_goal_its_condition_and_its_counters(user, model):
    too_long = api_error(400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum")
    script = iter([bash("echo one"), Say("One."), too_long, Say("<summary>Some work.</summary>")])
    then = turns("touch done")
    model.script(agent=lambda request: next(script, None) or then(request))

    conversation, _ = user.once("/donewhen the `done` file exists --check 'test -e done' --judge none")

    assert any(record.get("subtype") == "compact_boundary" for record in conversation.transcript)
    after = model.requests("agent")[4].text
    assert "The goal still stands.\n\nGoal: the `done` file exists" in after
    assert (conversation.goal["status"], conversation.goal["turns_used"]) == ("achieved", 2)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (api_error(401, "authentication_error", "invalid x-api-key"), "needs_fix"),
        (api_error(429, "rate_limit_error", "slow down"), "rate_limited"),
    ],
)
def test_an_api_error_keeps_its_cause_though_the_host_exits_at_once(user, model, error, cause):
    model.script(agent=[error])

    conversation, _ = user.once(UNTIL_DONE)

    assert conversation.state == ("paused", cause)


def test_the_hosts_cap_on_continuations_pauses_the_goal(user, model):
    conversation, _ = user.once(f"{UNTIL_DONE} --stall-after 20")

    assert conversation.state == ("paused", "interrupted")
    assert conversation.goal["turns_used"] == len(model.requests("agent")) == 9


def test_a_turn_that_ends_with_no_hook_does_not_leave_the_goal_active(user, model):
    model.script(agent=[bash("echo again")])
    claude = user.headless("--max-turns", "2")

    claude.send(UNTIL_DONE)

    claude.reaches("paused", "interrupted")


def test_another_hook_that_ends_the_turn_pauses_the_goal(user, model):
    halt = '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "cat ../halt.json"}]}]}}'
    (user.scratch / "halt.json").write_text('{"continue": false}')
    claude = user.headless("--settings", halt)

    claude.send(UNTIL_DONE)

    assert claude.reaches("paused", "interrupted")["turns_used"] == 1


def test_two_windows_on_one_session_never_both_drive(user, model):
    first = working(user, model)
    wait_until(lambda: list(user.config.glob("projects/*/*.jsonl")) and "One." in str(first.transcript))
    model.script(agent=turns("echo chat", "touch done"))
    second = user.headless(resume=first)

    second.ask("hello")
    assert "already Active under another driver" in second.ask("/donewhen resume")
    assert (first.state, len(model.requests())) == (("active", "working"), 5)
    wait_until(lambda: "already Active" in str(first.transcript))
    second.ask("/donewhen status")

    assert "is Achieved" in second.ask("/donewhen take")
    assert [event.cause for event in second.events("paused")] == ["handed_over"]
    assert first.goal["turns_used"] == 2


def test_a_goal_moves_from_run_into_a_session_and_back(user, model):
    started = user("run", "--check", "test -e done", "--agent", "date +%N", "--turns", "1", "--json").json
    model.script(agent=turns("echo in the session", "touch done"))

    conversation, _ = user.once("/donewhen take")
    assert (conversation.goal["id"], conversation.goal["turns_used"]) == (started["id"], 2)
    assert user("resume").code == 2

    back = user("resume", "--take", "--json", "--", "--allowedTools", "Bash").json
    assert (back["status"], back["turns_used"]) == ("achieved", 3)
    assert "in the session" in model.requests("agent")[-1].text, "the conversation goes with it"
    assert Conversation(user, conversation.session).goal is None
