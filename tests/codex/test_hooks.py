"""A goal inside `codex exec`, through the real hooks."""

import signal

from tests.support.claude_code import turns
from tests.support.cli import agree, until, verdict
from tests.support.codex import UNTIL_DONE
from tests.support.stub_model import TOKENS_PER_REPLY, Call, Hang, Say, api_error, bash


def test_a_goal_is_set_continued_and_achieved_with_earlier_work_as_evidence(user, model):
    model.script(agent=turns("echo heron", "echo one", "touch done"))
    model.script(judge=lambda r: agree(r) if "touch done" in r.text else verdict("not_yet_met", "Touch it."))
    chat = user.exec("hello").finish()
    assert not (user.home / "sessions").exists()
    condition = 'the `$job` is "done" \\ 完了 ' + "and then some, " * 250 + "to the end"

    codex = user.exec("resume", chat.session, f"$donewhen {condition}").finish()

    goal, agent = codex.goal, model.requests("agent")
    assert (goal["status"], goal["condition"], goal["turns_used"]) == ("achieved", condition, 2)
    assert (goal["agent"], goal["judge"]) == ("codex", "codex")
    judgings = len(model.requests("judge"))
    assert goal["tokens"] == {"agent": 4 * TOKENS_PER_REPLY, "judge": judgings * TOKENS_PER_REPLY}
    assert f"Goal: {condition}" in agent[2].news
    assert "Touch it." in agent[4].news
    assert "before the goal was set, Shell: echo heron" in model.requests("judge")[0].text
    assert len(agent) == 6


def test_pause_resume_interrupt_and_fork(user, model):
    model.script(agent=turns(until("first")))
    codex = user.exec(UNTIL_DONE)
    user.reached("first")
    assert user("pause").code == 0
    user.release("first")
    assert (codex.finish().state, len(model.requests())) == (("paused", "user"), 2)

    user.exec("resume", codex.session, "/donewhen edit the job is done").finish()
    assert (codex.goal["condition"], len(model.requests())) == ("the job is done", 2)

    model.script(agent=[Hang()])
    resumed = user.exec("resume", codex.session, "$donewhen resume")
    model.wait_for("agent", 3)
    resumed.process.send_signal(signal.SIGINT)
    assert resumed.finish().state == ("paused", "interrupted")

    fork = user.exec("fork", codex.session, "$donewhen").finish()
    assert (fork.state, fork.goal["turns_used"]) == (("paused", "forked"), 1)
    model.script(agent=turns("touch done"))
    assert user.exec("resume", fork.session, "$donewhen resume").finish().state == ("achieved", None)
    assert codex.state == ("paused", "interrupted")

    assert user.exec("resume", codex.session, "carry on").finish().state == ("achieved", None)
    assert codex.goal["tokens"]["agent"] == 4 * TOKENS_PER_REPLY


def test_past_a_limit_no_further_tool_runs(user, model):
    model.script(agent=lambda r: Say("Stopping.") if "no further tool" in r.news else bash("echo >> calls"))

    codex = user.exec(f"{UNTIL_DONE} --tokens {2 * TOKENS_PER_REPLY}")

    assert codex.finish().state == ("turn_limited", "tokens")
    assert len((user.project / "calls").read_text()) == len(model.requests()) - 2


def test_a_compacted_conversation_is_given_the_goal_again(user, model):
    model.script(agent=[bash("touch done"), Say("A summary."), Say("Done.")])

    codex = user.exec("--config", "model_auto_compact_token_limit=100", UNTIL_DONE).finish()

    assert codex.state == ("achieved", None)
    assert "The goal still stands" in model.requests()[-1].news


def test_a_subagent_works_for_the_goal_and_does_not_end_its_turn(user, model):
    spawn = Call("collaboration.spawn_agent", {"task_name": "make", "message": "$donewhen clear"})
    own = iter([spawn, Call("collaboration.wait_agent", {"timeout_ms": 20_000}), Say("Done.")])
    subagents = iter([bash("touch done"), Say("Made.")])

    def script(request):
        main = model.requests()[0].body["prompt_cache_key"]
        return next(own if request.body["client_metadata"]["thread_id"] == main else subagents)

    model.script(agent=script)
    goal = user.exec(UNTIL_DONE).finish().goal

    assert (goal["status"], goal["turns_used"]) == ("achieved", 1)
    assert goal["tokens"]["agent"] == 5 * TOKENS_PER_REPLY


def test_an_api_error_which_fires_no_hook_pauses_the_goal_with_its_cause(user, model):
    model.script(agent=[api_error(429, "usage_limit_reached", "Limit")])
    assert user.exec(UNTIL_DONE).finish().state == ("paused", "rate_limited")


def test_when_codex_is_killed_the_goal_is_paused(user, model):
    model.script(agent=[Hang()])
    codex = user.exec(UNTIL_DONE)
    model.wait_for("agent")
    codex.process.kill()
    codex.reaches("paused", "crash")


def test_a_goal_with_no_rollout_for_evidence_is_not_set(user, model):
    assert (user.exec("--ephemeral", UNTIL_DONE).finish().goal, model.requests()) == (None, [])


def test_a_goal_goes_from_a_session_to_the_command_line_with_its_conversation(user, model):
    model.script(agent=[Say("Remember quince."), bash("touch done"), Say("Done.")])
    goal = user.exec(f"{UNTIL_DONE} --turns 1 --auto-permissions").finish()
    assert [event for event in goal.events("mode_switched") if event.why == "raised"] == []

    ran = user("resume", goal.goal["id"], "--take", "--json", "--", "--sandbox", "danger-full-access")

    assert (ran.code, ran.json["agent"]) == (0, "codex")
    assert "quince" in model.requests()[1].text.removesuffix(model.requests()[1].news)
