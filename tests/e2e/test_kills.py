"""SIGKILL of the driver at each kind of step. `Running.kill` waits until all that it started has gone."""

import signal

import pytest

from tests.support.cli import ALLOW_BASH, CHEAP_JUDGE, agree, until, verdict
from tests.support.stub_model import TOKENS_PER_REPLY, Hang, Say, bash
from tests.support.waiting import is_running, wait_until

COUNTING = "echo $DONEWHEN_TURN >> turns"


def assert_crashed(user, turns_used):
    for _ in range(2):
        status = user.status()
        assert (status["status"], status["cause"], status["turns_used"]) == ("paused", "crash", turns_used)
    assert len(user.events("paused")) == 1
    return status


def resumed(user, turns_used):
    ran = user("resume", "--json")
    assert (ran.code, ran.json["turns_used"], ran.json["max_turns"]) == (0, turns_used, 50), ran
    counted = [event["turn"] for event in user.events("turn_ended")]
    assert counted == list(range(1, turns_used + 1))
    return ran.json


def test_during_a_commands_turn(user):
    agent = f"if [ $DONEWHEN_TURN = 2 ]; then sleep 600 & {until('turn')}; fi; {COUNTING}"
    driver = user.start("run", "--check", "grep -q 2 turns", "--agent", agent)
    user.reached("turn")
    assert "sh" in driver.kill()
    assert_crashed(user, turns_used=1)
    user.release("turn")
    assert resumed(user, turns_used=2)["this_run"]["turns"] == 1
    assert (user.project / "turns").read_text() == "1\n2\n"


def test_during_a_check(user):
    driver = user.start("run", "--check", f"test -e turns && {{ {until('check')}; }}", "--agent", COUNTING)
    check = user.reached("check")
    driver.kill()
    assert not is_running(check)
    assert_crashed(user, turns_used=1)
    user.release("check")
    resumed(user, turns_used=1)
    assert (user.project / "turns").read_text() == "1\n"


def test_during_a_judging_by_the_sdk(user, model):
    model.script(judge=[Hang()])
    driver = user.start("run", "there is a count", "--agent", COUNTING)
    model.wait_for("judge", timeout=90)
    driver.kill()
    assert_crashed(user, turns_used=1)
    model.script(judge=agree)
    resumed(user, turns_used=1)
    assert (user.project / "turns").read_text() == "1\n"


def test_during_a_turn_of_claude_code(user, model):
    model.script(agent=[Say("My first words."), bash(until("turn")), bash("touch ok"), Say("Made it.")])
    driver = user.start("run", "--check", "test -e ok", *ALLOW_BASH)
    tool = user.reached("turn")
    transcripts = user.scratch / "home" / ".claude" / "projects"
    wait_until(lambda: any("My first words." in path.read_text() for path in transcripts.glob("*/*.jsonl")))
    assert "claude" in driver.kill()
    assert not is_running(tool)
    before = assert_crashed(user, turns_used=1)
    assert before["tokens"]["agent"] >= TOKENS_PER_REPLY
    after = resumed(user, turns_used=2)
    assert after["tokens"]["agent"] == before["tokens"]["agent"] + 2 * TOKENS_PER_REPLY
    assert "My first words." in model.requests("agent")[-1].text, "the same conversation goes on"


@pytest.mark.parametrize("step", ["check", "judging"])
def test_between_the_turns_of_claude_code(user, model, step):
    model.script(agent=[bash("touch ok"), Say("My first words."), Say("Still so.")], judge=[Hang()])
    check = f"test -e ok && {{ {until('check')}; }}"
    driver = user.start("run", "ok exists", "--check", check, *CHEAP_JUDGE, *ALLOW_BASH)
    user.reached("check")
    if step == "judging":
        user.release("check")
        model.wait_for("judge", timeout=90)
    assert driver.kill().count("claude") >= (2 if step == "judging" else 1)
    assert assert_crashed(user, turns_used=1)["tokens"]["agent"] == 2 * TOKENS_PER_REPLY
    user.release("check")
    replies = iter([verdict("not_yet_met")])
    model.script(judge=lambda request: next(replies, None) or agree(request))
    assert resumed(user, turns_used=2)["tokens"]["agent"] == 3 * TOKENS_PER_REPLY
    assert "ok exists" in model.requests("agent")[-1].news
    assert "touch ok" in str(model.requests("agent")[-1].body["messages"]), "the same conversation goes on"


@pytest.mark.parametrize(
    ("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 5), (signal.SIGHUP, 5), (signal.SIGTSTP, 5)]
)
def test_a_gentler_signal_stops_the_turn_and_pauses_in_good_order(user, sent, code):
    driver = user.start("run", "--check", "false", "--agent", until("turn"), "--json")
    agent = user.reached("turn")
    driver.process.send_signal(sent)
    ran = driver.finish()
    assert (ran.code, ran.json["cause"], ran.json["turns_used"]) == (code, "interrupted", 0)
    assert not is_running(agent)
    assert f"donewhen resume {ran.json['id'][:8]}" in ran.err


def test_ctrl_c_during_the_first_run_of_a_check_sets_no_goal(user):
    driver = user.start("run", "--check", until("check"), "--agent", "true")
    check = user.reached("check")
    driver.process.send_signal(signal.SIGINT)
    assert driver.finish().code == 130
    assert not is_running(check)
    assert user("list", "--json").json == []
