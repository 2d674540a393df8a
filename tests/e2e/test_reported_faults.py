"""Faults that users of other goal tools have reported, each with the right outcome.

Most go through the real command. Those that need an exact moment, a person's prompt or a day to pass use the
real driver on a scripted stage. The faults that exist only inside a host's session belong with its hooks.
"""

import json

import pytest

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Status
from donewhen.domain.values import Item, Limits
from donewhen.service.evidence.book import EvidenceBook
from donewhen.testing.scripted import Ruling, Turn
from donewhen.testing.stage import PERSON, Stage
from tests.support.cli import ALLOW_BASH, CHEAP_JUDGE, agree, until, verdict
from tests.support.stub_model import Call, Hang, Say, api_error, bash

DAY = 24 * 3600
COUNTING = "echo $DONEWHEN_TURN >> turns"
NEVER = ("run", "--check", "false", "--json")


def stop_of(ran):
    return ran.code, ran.json["cause"], ran.json["turns_used"]


def count(stage, kind):
    return sum(isinstance(event, kind) for event in stage.history)


def test_a_pause_while_the_agent_works_takes_effect_then(user):
    driver = user.start(*NEVER, "--agent", f"{COUNTING}; {until('turn')}")
    user.reached("turn")
    assert user("pause", "--json").json["status"] == "paused"
    driver.wait_for("Paused (user) by ada")
    user.release("turn")
    assert stop_of(driver.finish()) == (5, "user", 1)
    assert user.events("guards_started") == []


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_pause_just_as_the_next_turn_is_about_to_start_allows_no_further_turn_or_judging(moment):
    stage = Stage(verdicts=["not_yet_met"])
    advance = stage.goals.advance

    def pause_around_the_verdict(goal_id, fence, step_id, report):
        if isinstance(report, c.VerdictReport) and moment == "before":
            stage.pause()
        following = advance(goal_id, fence, step_id, report)
        if isinstance(report, c.VerdictReport) and moment == "after":
            stage.pause()
        return following

    stage.goals.advance = pause_around_the_verdict
    assert stage.run().cause == "user"
    assert (len(stage.agent.requests), len(stage.judge.questions)) == (1, 1)


def test_a_goal_cleared_during_a_turn_is_never_judged_and_never_comes_back(user, model):
    driver = user.start("run", "it works", "--agent", until("turn"), *CHEAP_JUDGE)
    user.reached("turn")
    assert user("clear", "--json").json["status"] == "cleared"
    driver.kill()
    assert user("resume").code == 2
    assert (user.status()["status"], model.requests()) == ("cleared", [])


def test_stop_for_now_pauses_after_that_turn_even_with_a_failing_check():
    stage = Stage(verdicts=["told_to_stop"], checks={"pytest": lambda files: False})

    def speak():
        words = EvidenceBook(stage.goals.log, stage.goal_id, stage.masker).store(
            [Item("person", "stop for now")]
        )
        stage.goals.send(stage.goal_id, c.Prompt(words, actor=PERSON))

    stage.clock.after(5, speak)
    goal = stage.run()
    assert (goal.status, goal.cause, goal.turns_used) == (Status.PAUSED, "user", 1)
    assert "stop for now" in stage.judge.questions[0].prompt


def test_a_met_that_arrives_after_an_edit_is_stale(user, model):
    late = Hang(verdict("met", cites=["E1"]))
    model.script(judge=[late, verdict("not_yet_met")])
    driver = user.start("run", "the easy thing", "--agent", COUNTING, "--turns", "1", *CHEAP_JUDGE, "--json")
    model.wait_for("judge", timeout=90)
    user("edit", user.status()["id"], "the hard thing")
    late.release()
    assert stop_of(driver.finish()) == (4, "turns", 1)
    assert len(user.events("stale_report")) == 1
    assert "the hard thing" in model.requests("judge")[-1].text


def test_a_met_that_arrives_after_the_goal_was_replaced_is_stale():
    stage = Stage()
    successor = Stage(store=stage.store, clock=stage.clock, goal_id="f" * 16)
    stage.clock.after(11, lambda: successor.goals.set(successor.set_command()))
    goal = stage.run()
    assert (goal.status, goal.cause, count(stage, e.StaleReport)) == (Status.CLEARED, "replaced", 1)
    assert successor.goals.get(successor.goal_id).status is Status.ACTIVE


@pytest.mark.parametrize("reading", ["donewhen status", "donewhen --json"])
def test_a_command_that_only_reads_goal_status_stalls_after_three_turns(user, reading):
    assert stop_of(user(*NEVER, "--agent", reading)) == (5, "stalled", 3)


def test_claude_code_that_only_reads_goal_status_stalls_after_three_turns(user, model):
    model.script(agent=lambda request: Say("Still going.") if request.follows_tool_call else bash("donewhen"))
    assert stop_of(user(*NEVER, *ALLOW_BASH)) == (5, "stalled", 3)
    assert "is Active" in model.requests("agent")[-1].news


def test_asking_for_approval_with_nobody_there_pauses_with_one_notice(user, model):
    model.script(judge=[verdict("needs_person", "It asks whether to drop the table.")])
    ran = user("run", "it is migrated", "--agent", "echo May I drop the table?", *CHEAP_JUDGE, "--json")
    assert stop_of(ran) == (5, "needs_person", 1)
    assert ran.err.count("needs_person") == 1


def test_a_condition_that_cannot_be_met_before_midnight_gets_one_wait_then_exactly_one_turn():
    stage = Stage(verdicts=[Ruling("wait", wait_seconds=9 * 3600), "met"])
    stage.clock.stride = 600
    goal = stage.run()
    assert (goal.status, count(stage, e.WaitStarted), len(stage.agent.requests)) == (Status.ACHIEVED, 1, 2)
    assert goal.updated_at - goal.created_at > 9 * 3600 > 60 > goal.seconds


def test_a_background_jobs_end_reported_twice_leads_to_exactly_one_next_step():
    stage = Stage([Turn(writes={"a": "1"}, background_seconds=60)])
    advance = stage.goals.advance

    def twice(*report):
        following = advance(*report)
        assert advance(*report) == following
        return following

    stage.goals.advance = twice
    assert stage.run().status is Status.ACHIEVED
    assert (count(stage, e.WaitEnded), count(stage, e.GuardsStarted), len(stage.agent.requests)) == (1, 1, 1)


def test_success_on_the_only_allowed_turn_is_achieved(user):
    assert user("run", "--check", "test -e turns", "--agent", COUNTING, "--turns", "1").code == 0


def test_resume_at_a_limit_of_three_gives_three_more_and_the_total_reads_six(user):
    assert stop_of(user(*NEVER, "--agent", COUNTING, "--turns", "3")) == (4, "turns", 3)
    ran = user("resume", "--json")
    assert (*stop_of(ran), ran.json["max_turns"], ran.json["this_run"]["turns"]) == (4, "turns", 6, 6, 3)


def test_after_a_kill_and_a_day_one_of_five_turns_is_left_and_the_day_is_not_charged():
    class Killed(BaseException):
        pass

    def kill():
        raise Killed

    stage = Stage(verdicts=["not_yet_met"])
    stage.clock.after(4 * 12 + 5, kill)
    with pytest.raises(Killed):
        stage.run(limits=Limits(turns=5, time=3600))
    stage.clock.advance(DAY)
    assert (stage.goal.cause, stage.goal.turns_used) == ("crash", 4)
    goal = stage.resume()
    assert (goal.cause, goal.turns_used, goal.limits.turns) == ("turns", 5, 5)
    assert goal.seconds < 100


def test_turns_equals_three_is_a_limit_and_bad_values_are_refusals_that_change_nothing(user):
    limited = user(*NEVER, "--agent", COUNTING, "--turns=3").json
    assert (limited["max_turns"], limited["turns_used"]) == (3, 3)
    for bad in ("0", "-1", "abc"):
        for ran in (user(*NEVER, "--agent", COUNTING, "--turns", bad), user("resume", f"--turns={bad}")):
            assert (ran.code, f"--turns cannot be '{bad}'" in ran.err) == (2, True)
    assert user("list", "--json").json == [limited]


def test_a_second_window_in_the_same_folder_is_not_continued_and_leaves_the_goal_alone(user, model):
    user.start(*NEVER, "--agent", until("turn"))
    user.reached("turn")
    before = user.status()["version"]
    donewhen, user.executable = user.executable, "claude"
    assert user("-p", "Something else.").out == "Done.\n"
    user.executable = donewhen
    assert (len(model.requests("agent")), user.status()["version"]) == (1, before)


def test_a_subagent_that_stops_has_no_goal_and_ends_no_turn(user, model):
    task = {"description": "Look into it", "prompt": "SUBTASK", "run_in_background": False}
    own = iter([Call("Agent", task), Say("It looked.")])

    def from_subagent(request):
        return "SUBTASK" in json.dumps(request.body["messages"][0])

    model.script(agent=lambda request: Say("Looked.") if from_subagent(request) else next(own))
    assert stop_of(user(*NEVER, "--turns", "1", *ALLOW_BASH)) == (4, "turns", 1)
    (request,) = filter(from_subagent, model.requests("agent"))
    assert "Goal:" not in request.text
    assert len(user.events("guards_ran")) == 1


def test_compaction_keeps_the_goal_its_exact_condition_and_its_counters(user, model):
    condition = 'ok exists, and it\'s "exactly" so'
    overflow = api_error(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum")
    summary = Say("<summary>Work was under way.</summary>")
    model.script(
        agent=[Say("One."), Say("Two."), overflow, summary, Say("Three."), bash("touch ok"), Say("Four.")]
    )
    ran = user(
        "run",
        condition,
        "--check",
        "test -e ok",
        "--judge",
        "none",
        "--stall-after",
        "9",
        "--json",
        *ALLOW_BASH,
    )
    assert (ran.code, ran.json["turns_used"], ran.json["condition"]) == (0, 4, condition)
    compacted, prompted = model.requests("agent")[-3:-1]
    assert "Work was under way." in compacted.text
    assert "One." not in compacted.text
    assert f"Goal: {condition}" in prompted.news


def test_a_transcript_ten_times_the_judges_window_still_gets_a_verdict(user, model):
    window = 20_000
    overflow = api_error(400, "invalid_request_error", "prompt is too long")
    model.script(judge=lambda request: overflow if request.size > window else agree(request))
    ran = user("run", "it counted", "--agent", f"seq {10 * window // 5}; touch counted")
    assert ran.code == 0
    assert any(request.size > window for request in model.requests("judge"))


def test_a_verdict_in_a_code_fence_is_accepted(user, model):
    model.script(judge=lambda request: Say(f"Here it is:\n```json\n{json.dumps(agree(request).value)}\n```"))
    assert user("run", "it counted", "--agent", COUNTING, *CHEAP_JUDGE).code == 0


def test_after_the_judges_rate_limit_a_resume_judges_the_pending_turn_and_takes_no_other(user, model):
    model.script(judge=[api_error(429, "rate_limit_error", "Slow down")])
    ran = user("run", "it counted", "--agent", COUNTING, *CHEAP_JUDGE, "--json")
    assert stop_of(ran) == (5, "rate_limited", 1)
    model.script(judge=agree)
    assert user("resume").code == 0
    assert (user.project / "turns").read_text() == "1\n"


def test_a_failing_check_outweighs_the_agent_and_the_judge_and_becomes_the_guidance(user, model):
    model.script(judge=agree)
    agent = f"cat > ../prompt; echo All done.; if [ $DONEWHEN_TURN = 2 ]; then {until('turn')}; fi"
    user.start("run", "it works", "--check", "echo 7 fail''ures; exit 1", "--agent", agent, *CHEAP_JUDGE)
    user.reached("turn")
    assert (user.status()["status"], user.events("judged")[0]["verdict"]["verdict"]) == ("active", "met")
    assert "7 failures" in (user.scratch / "prompt").read_text()


def test_failed_turns_that_cost_no_tokens_get_bounded_retries_then_a_pause(user):
    assert stop_of(user(*NEVER, "--agent", f"{COUNTING}; exit 1")) == (5, "turn_failed", 0)
    assert (user.project / "turns").read_text() == "1\n" * 4


def test_the_single_word_clear_clears_and_is_never_a_goal(user):
    user(*NEVER, "--agent", "true", "--turns", "1")
    assert user("run", "clear").code == user("run", "/goal clear").code == 2
    assert user("clear").code == 0
    assert [goal["status"] for goal in user("list", "--json").json] == ["cleared"]


def test_a_goal_set_in_plan_mode_raises_no_permissions_and_status_says_what_holds_it_up(user, model):
    write = Call("Write", {"file_path": str(user.project / "ok"), "content": "ok\n"})
    model.script(agent=[write, Say("Here is my plan.")])
    ran = user("run", "--check", "test -e ok", "--json", "--", "--permission-mode", "plan")
    assert (ran.code, ran.json["plan_was_active"], (user.project / "ok").exists()) == (5, True, False)
    assert [(event["mode"], event["why"]) for event in user.events("mode_switched")] == [("plan", "seen")]
    assert "Plan mode is on" in user("status").out


def test_fifty_automatic_turns_then_success_is_announced_once(user):
    ran = user("run", "--check", "grep -qx 51 turns", "--agent", COUNTING, "--turns", "none")
    assert ran.code == 0
    announcements = [line for line in ran.out.splitlines() if line.startswith("Goal ") and " is " in line]
    assert len(announcements) == 1
    assert "51 turns" in ran.out
