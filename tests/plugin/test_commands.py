"""/donewhen in the real Claude Code, headless."""

import json

from tests.support.claude_code import JOB, UNTIL_DONE, turns
from tests.support.cli import agree, until, verdict
from tests.support.stub_model import TOKENS_PER_REPLY, Call, Hang, Say, bash
from tests.support.waiting import wait_until


def test_a_goal_runs_to_success_with_each_verdict_shown(user, model):
    condition = 'it\'s "done": $HOME and !`touch ran`\nstay as typed'
    model.script(agent=turns("echo earlier work", "echo first", "echo proof"))
    model.script(judge=lambda r: agree(r) if "proof" in r.text else verdict("not_yet_met", "Show more."))
    claude = user.headless()
    claude.ask("look around")
    assert not (user.home / "sessions").exists(), "with no goal, no hook gets as far as Python"

    shown = claude.ask(f"/donewhen {condition} --turns=3")

    assert "judge: not yet met. Show more." in shown
    assert "is Achieved" in shown
    goal = claude.goal
    assert (goal["condition"], goal["turns_used"], goal["max_turns"]) == (condition, 2, 3)
    assert goal["tokens"]["agent"] == 4 * TOKENS_PER_REPLY, "what was spent before the goal is not charged"
    assert goal["usd"] > 0
    assert not (user.project / "ran").exists()
    prompts = [request.news for request in model.requests("agent")]
    assert condition in prompts[2]
    assert "Show more." in prompts[4]
    assert "earlier work" in model.requests("judge")[0].text
    claude.is_left_alone()
    assert [path.name for path in (user.home / "sessions").iterdir()] == ["faults.log"]


def test_commands_that_start_no_turn_call_no_model(user, model):
    model.script(agent=turns("echo one"))
    claude = user.headless()
    assert "has no goal" in claude.ask("/donewhen clear")
    assert claude.goal is None, "the single word is never a condition"
    assert "is TurnLimited" in claude.ask(f"{UNTIL_DONE} --turns 1")
    before, calls = claude.goal["version"], len(model.requests())

    assert "--turns cannot be '0'" in claude.ask("/donewhen anything --turns 0")
    assert "not installed" in claude.ask('/donewhen anything --check "no-such-program"')
    assert claude.goal["version"] == before
    assert "is edited" in claude.ask("/donewhen edit it works")
    assert "it works" in claude.ask("/donewhen")
    assert "is Cleared (user)" in claude.ask("/donewhen cancel")

    assert len(model.requests()) == calls
    assert not any(record.get("is_error") for record in claude.output)
    assert "stopped by hook" not in claude.ask("/donewhen status")


def test_a_set_that_the_host_cannot_run_does_not_leave_the_goal_active(user, model):
    claude = user.headless("--disallowedTools", "Bash")

    claude.send(UNTIL_DONE)

    claude.reaches("paused", "interrupted")
    model.script(agent=turns(Call("Read", {"file_path": "missing"})))
    claude.send("go on")
    claude.reaches("paused", "stalled")


def test_a_clear_sent_during_a_turn_acts_before_any_judging_and_lasts(user, model):
    user.remove_module()
    model.script(agent=turns(until("working")))
    claude = user.headless()
    claude.send("/donewhen it works")
    user.reached("working")

    claude.queue("/donewhen clear")
    user.release("working")
    claude.exit()
    user.headless(resume=claude).ask("hello")

    assert claude.state == ("cleared", "user")
    assert claude.goal["turns_used"] == 1
    assert model.requests("judge") == []


def test_the_work_goes_on_after_a_status_sent_during_a_turn(user, model):
    model.script(agent=turns(until("working"), "touch done"))
    claude = user.headless()
    claude.send(UNTIL_DONE)
    user.reached("working")

    claude.queue("/donewhen status")
    user.release("working")

    claude.wait_for("is Active")
    assert claude.reaches("achieved")["turns_used"] == 2
    assert claude.events("person_spoke") == []


def test_stop_for_now_in_chat_pauses_and_no_prompt_rearms_it(user, model):
    model.script(agent=turns(f"date +%N > changed; {until('working')}"))
    model.script(judge=lambda r: verdict("told_to_stop" if "stop for now" in r.text else "not_yet_met"))
    claude = user.headless()
    claude.send('/donewhen it works --check "false"')
    user.reached("working")

    claude.queue("stop for now")
    user.release("working")

    claude.reaches("paused", "user")
    claude.wait_for("is Paused (user)")
    claude.ask("what time is it?")
    assert claude.state == ("paused", "user")
    assert claude.goal["turns_used"] == 1


def test_a_pause_from_a_terminal_during_judging_starts_no_further_turn(user, model):
    thinking = Hang(verdict("not_yet_met"))
    model.script(judge=[thinking])
    claude = user.headless()
    claude.send("/donewhen it works")
    model.wait_for("judge")

    assert user("pause").code == 0
    thinking.release()

    claude.wait_for("is Paused (user)")
    claude.is_left_alone()
    assert len(model.requests("agent")) == 1


def test_the_agents_shell_may_read_and_pause_but_not_clear(user, model):
    model.script(agent=turns("donewhen clear; donewhen status; donewhen pause"))
    conversation, _ = user.once(UNTIL_DONE)

    told = model.requests("agent")[1].news
    assert "Anything else is for the person" in told
    assert "is Active" in told
    assert conversation.state == ("paused", "user")
    assert conversation.events("paused")[0].actor == "agent"


def test_a_subagent_has_no_goal_but_its_spend_counts(user, model):
    delegate = Call("Agent", {"description": "Help", "prompt": "Do it.", "run_in_background": False})
    model.script(agent=[delegate, bash("touch done"), Say("I did it."), Say("It is done.")])

    conversation, _ = user.once(UNTIL_DONE)

    goal = conversation.goal
    assert (goal["status"], goal["turns_used"]) == ("achieved", 1)
    assert goal["tokens"]["agent"] == 4 * TOKENS_PER_REPLY == len(model.requests()) * TOKENS_PER_REPLY


def test_a_token_limit_stops_a_turn_that_would_never_end(user, model):
    model.script(agent=[bash("echo again")])

    conversation, _ = user.once(f"{UNTIL_DONE} --tokens 500")

    assert conversation.state == ("turn_limited", "tokens")


def test_past_a_limit_the_end_of_background_work_starts_no_turn_but_the_person_does(user, model):
    model.script(agent=[JOB, bash("echo again")])
    claude = user.headless()
    claude.send(f"{UNTIL_DONE} --tokens 500")
    claude.reaches("turn_limited", "tokens")
    model.script(agent=[Say("Hello to you.")])

    user.release("job")
    claude.wait_for("starts no turn")

    assert "Hello to you." not in str(claude.output)
    claude.send("hello")
    claude.wait_for("Hello to you.")


def test_run_drives_each_turn_once_with_the_plugin_installed(user, model):
    model.script(agent=turns("echo one", "touch done"))

    ran = user("run", "--check", "test -e done", "--json", "--", "--allowedTools", "Bash")

    assert (ran.json["status"], ran.json["turns_used"]) == ("achieved", 2)
    assert len(model.requests("agent")) == 4
    assert not (user.home / "sessions").exists()


def test_fifty_turns_and_a_success_make_one_notification(user, model):
    news = user.scratch / "news"
    user.env["DONEWHEN_NOTIFY"] = f'{{ echo "$GOAL_STATUS"; cat; }} >> {news}'
    model.script(agent=turns(*(f"echo {number}" for number in range(49)), "touch done"))

    user.once(UNTIL_DONE)

    wait_until(lambda: news.exists() and news.read_text().endswith("}\n"))
    state, status = news.read_text().splitlines()
    assert (state, json.loads(status)["turns_used"]) == ("achieved", 50)


def test_it_stands_aside_for_the_built_in_goal(user, model):
    working = Hang()
    model.script(agent=[working, Say("Done.")])
    claude = user.headless()
    claude.send("/goal the tests pass")
    model.wait_for("agent")
    claude.interrupt()
    wait_until(lambda: any(record["type"] == "result" for record in claude.output))
    wait_until(lambda: "goal_status" in str(claude.transcript))

    assert "/goal is active in this session" in claude.ask(UNTIL_DONE)
    assert claude.goal is None

    claude.ask("/goal clear")
    assert "is TurnLimited" in claude.ask(f"{UNTIL_DONE} --turns 1")
