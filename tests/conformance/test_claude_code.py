"""What a user of Claude Code's /goal expects."""

from donewhen.service.grammar import parse_command
from tests.support.claude_code import JOB, UNTIL_DONE, turns, working
from tests.support.cli import agree, verdict
from tests.support.stub_model import api_error


def test_three_verdicts_with_reasons_a_bare_status_and_clear_by_any_name(user, model):
    model.script(agent=turns("echo one", "echo two", "echo three"))
    model.script(judge=[verdict("not_yet_met", "Half is left."), verdict("impossible", "The API is gone.")])
    claude = user.headless()

    shown = claude.ask("/donewhen the client works")
    assert "not yet met. Half is left." in shown
    assert "impossible. The API is gone." in shown
    assert "is Failed" in claude.ask("/donewhen")

    model.script(judge=agree)
    assert "met. It is all there." in claude.ask("/donewhen the stub works")

    aliases = ("clear", "stop", "off", "reset", "none", "cancel")
    assert {parse_command(alias).verb for alias in aliases} == {"clear"}


def test_a_stalled_goal_stops_and_the_indicator_has_its_elapsed_time(user, model):
    model.script(agent=turns("donewhen status"))

    conversation, _ = user.once(UNTIL_DONE)

    assert conversation.state == ("paused", "stalled")
    elapsed = int(conversation.goal["time_used_seconds"])
    assert user("statusline").out == f"goal: Paused (stalled) · {elapsed}s · 3 of 50 turns\n"


def test_failed_turns_are_retried_three_times_and_then_a_prompt_rearms(user, model):
    model.script(agent=[api_error(500, "api_error", "boom")])
    claude = user.headless()
    claude.send(UNTIL_DONE)

    assert claude.reaches("paused", "turn_failed")["turns_used"] == 0
    assert [turn.retry for turn in claude.events("turn_started")] == [False, True, True, True]
    assert claude.events("person_spoke") == []

    model.script(agent=turns("touch done"))
    claude.send("try again")
    claude.reaches("achieved")


def test_check_ins_back_off_and_there_are_three_at_most(user, model):
    model.script(agent=turns(JOB, *(f"echo {number}" for number in range(20))))
    claude = user.headless(DONEWHEN_CHECKIN_MINUTES="0.002")

    claude.send(UNTIL_DONE)

    model.wait_for("agent", 14)
    claude.reaches("active", "waiting")
    gaps = [round(wait.until - wait.time, 2) for wait in claude.events("wait_started")]
    assert gaps == [0.12, 0.24, 0.48, 24 * 3600]
    assert sum("has not reported back" in request.news for request in model.requests("agent")) == 3


def test_a_fatal_error_can_clear_the_goal(user, model):
    user.configure('on_fatal_error = "clear"')
    model.script(agent=[api_error(401, "authentication_error", "invalid x-api-key")])

    conversation, _ = user.once(UNTIL_DONE)

    assert conversation.state == ("cleared", "fatal_error")


def test_a_clean_exit_pauses_and_only_a_prompt_after_reopening_spends(user, model):
    claude = working(user, model, f"{UNTIL_DONE} --turns 5")
    claude.process.terminate()
    claude.process.wait()
    claude.reaches("paused", "session_closed")

    model.script(agent=turns("touch done"))
    again = user.headless("--continue", resume=claude)
    assert "is Paused (session_closed)" in again.ask("/donewhen")
    assert len(model.requests()) == 3

    again.ask("carry on")
    goal = claude.goal
    assert (goal["status"], goal["turns_used"], goal["max_turns"]) == ("achieved", 2, 5)
    assert goal["this_run"]["turns"] == 1
    assert "Goal: every check passes" in model.requests("agent")[3].news


def test_a_headless_goal_stops_at_its_dollar_cap(user, model):
    model.script(agent=turns(*(f"echo {number}" for number in range(50))))

    conversation, _ = user.once(f"{UNTIL_DONE} --budget-usd 0.004")

    assert conversation.state == ("turn_limited", "usd")
    (hosts_own,) = (
        record["totalCostUSD"] for record in conversation.transcript if record["type"] == "cost-state"
    )
    assert conversation.goal["usd"] == round(hosts_own, 6)


def test_with_hooks_off_the_command_says_why_and_calls_no_model(user, model):
    _, said = user.once(UNTIL_DONE, "--settings", '{"disableAllHooks": true}')

    assert "hooks did not run" in said
    assert model.requests() == []
